import { hasReason, Problem, ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Log, LogQuery } from "../../../provider-api/resource.ts";
import { needsVersion } from "../api/version.ts";
import {
  containersOf,
  isOnSwarm,
  readWorkload,
  type Workload,
  type WorkloadKind,
  workloadPath,
} from "../api/workloads.ts";
import { readDatabaseLog } from "./database.ts";
import { containerLogRoute, requestLog } from "./route.ts";
import { learnSecrets } from "./secrets.ts";

export const MAX_LINES = 10_000;

export async function readRuntimeLog(
  context: Context,
  kind: WorkloadKind,
  uuid: string,
  { container, lines }: LogQuery,
): Promise<Log> {
  const target = context.ref(kind, uuid);
  if (container && kind !== "service") {
    throw new Problem(
      "unsupported",
      "Coolify can select a container only in a service. Leave out container.",
    );
  }
  const row = await readWorkload(context, kind, uuid);
  if (isOnSwarm(row)) {
    throw new Problem(
      "unsupported",
      "Coolify serves no logs from a Swarm. Use docker service logs on its manager.",
    );
  }
  const chosen = kind === "service" ? chooseContainer(target, row, container) : undefined;
  const route = chosen ? containerLogRoute(row, chosen) : workloadPath(kind, uuid, "/logs");
  const count = Math.min(lines, MAX_LINES);
  const request =
    kind === "database" ? readDatabaseLog(context, row, count) : requestLog(context, route, count);
  const logs = await (kind === "application"
    ? request
    : needsVersion("4.2.0", `${kind} logs`, request)
  ).catch((error: unknown) => {
    throw hasReason(error, "conflict") ? notRunningProblem(kind, target, chosen?.name ?? row.name) : error;
  });
  const notes = [
    await learnSecrets(context, kind, row),
    row.build_pack === "dockercompose" && "Coolify shows only the first container of a compose application.",
  ];
  return { text: context.redactor.output(logs), note: notes.filter(Boolean).join(" ") || undefined };
}

function chooseContainer(target: string, service: Workload, wanted: string | undefined) {
  const names = containersOf(service).map((container) => container.name);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  const chosen = containersOf(service).find((container) => container.name === name);
  if (chosen) return chosen;
  const problem = wanted ? `has no container "${wanted}"` : "needs a container to be named";
  throw new Problem(
    wanted ? "not_found" : "invalid_arguments",
    `Service "${service.name}" ${problem}. Its containers: ${names.join(", ") || "none"}.`,
    { next: names.slice(0, 5).map((container) => ({ tool: "logs", args: { target, container } })) },
  );
}

function notRunningProblem(kind: WorkloadKind, target: string, name: string): Problem {
  const cause = `"${name}" is not running, and Coolify serves no log of a stopped container.`;
  if (kind === "application") {
    return new ProviderProblem("conflict", `${cause} Its last build log may say why.`, {
      next: [{ tool: "logs", args: { target, source: "build" } }],
    });
  }
  return new ProviderProblem("conflict", `${cause} Start it, or use docker logs on its server.`);
}
