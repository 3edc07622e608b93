import { hasReason, Problem, ProviderProblem, toProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Log, LogQuery } from "../../../provider-api/resource.ts";
import { explainNoLog, readContainerLog } from "../../../provider-kit/containers/logs.ts";
import { readContainers } from "../../../provider-kit/containers/read.ts";
import { containerLabelsOf } from "../api/addresses.ts";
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

const DOCKER_ADVICE = "A Docker connection to its server would reach that log.";

/** Reads from Coolify if it can serve the log, and otherwise from a Docker connection that has the container. */
export async function readRuntimeLog(
  context: Context,
  kind: WorkloadKind,
  uuid: string,
  { container, lines, timestamps }: LogQuery,
): Promise<Log> {
  const row = await readWorkload(context, kind, uuid);
  if (isOnSwarm(row)) {
    throw new Problem(
      "unsupported",
      "Coolify serves no logs from a Swarm. Use docker service logs on its manager.",
    );
  }
  const target = context.ref(kind, uuid);
  const chosen = kind === "service" ? chooseContainer(target, row, container) : undefined;
  const query = { container: chosen?.name ?? container, lines: Math.min(lines, MAX_LINES), timestamps };
  const log =
    kind !== "service" && (container || row.build_pack === "dockercompose")
      ? await readChosenLog(context, kind, row, query)
      : await readFromCoolify(context, kind, row, query).catch((error: unknown) =>
          readAfterRefusal(context, kind, row, query, error),
        );
  const notes = [await learnSecrets(context, kind, row), log.note];
  return {
    ...log,
    text: timestamps ? log.text : context.redactor.output(log.text),
    note: notes.filter(Boolean).join(" ") || undefined,
  };
}

async function readFromCoolify(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  query: LogQuery,
): Promise<Log> {
  const chosen = containersOf(row).find(({ name }) => name === query.container);
  const route = chosen
    ? containerLogRoute(row, chosen, query.timestamps)
    : workloadPath(kind, row.uuid, "/logs");
  const request =
    kind === "database"
      ? readDatabaseLog(context, row, query.lines, query.timestamps)
      : requestLog(context, route, query.lines, query.timestamps);
  return { text: await (kind === "application" ? request : needsVersion("4.2.0", `${kind} logs`, request)) };
}

/** Returns the log, or else a sentence that says why Docker has none. */
async function readFromDocker(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  query: LogQuery,
  isRequired = false,
) {
  const reading = await readContainers(context, { labels: containerLabelsOf(row.uuid), isRequired });
  const log = await readContainerLog(context.ref(kind, row.uuid), reading, query).catch((error: unknown) => {
    if (hasReason(error, "not_found")) throw error;
    reading.problems.push(toProblem(error).message);
  });
  return log ?? explainNoLog(reading, DOCKER_ADVICE);
}

/** Coolify can choose a container only in a service, so Docker is asked first. */
async function readChosenLog(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  query: LogQuery,
): Promise<Log> {
  const fromDocker = await readFromDocker(context, kind, row, query, query.container !== undefined);
  if (typeof fromDocker !== "string") return fromDocker;
  if (query.container) {
    throw new Problem(
      "unsupported",
      `Coolify can select a container only in a service. Leave out container. ${fromDocker}`,
    );
  }
  const log = await readFromCoolify(context, kind, row, query).catch((error: unknown) => {
    throw hasReason(error, "conflict") ? notRunningProblem(context, kind, row, query, fromDocker) : error;
  });
  return { ...log, note: "Coolify shows only the first container of a compose application." };
}

/** Coolify refuses a stopped container, one that it confuses with another, and before 4.2 all but an application's. */
async function readAfterRefusal(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  query: LogQuery,
  refusal: unknown,
): Promise<Log> {
  if (!hasReason(refusal, "conflict", "ambiguous", "unsupported")) throw refusal;
  const fromDocker = await readFromDocker(context, kind, row, query);
  if (typeof fromDocker !== "string") return fromDocker;
  if (refusal.reason === "conflict") throw notRunningProblem(context, kind, row, query, fromDocker);
  refusal.message += ` ${fromDocker}`;
  throw refusal;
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

function notRunningProblem(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  { container }: LogQuery,
  aboutDocker: string,
): Problem {
  const cause = `"${container ?? row.name}" is not running, and Coolify serves no log of a stopped container.`;
  if (kind === "application") {
    return new ProviderProblem("conflict", `${cause} Its last build log may say why. ${aboutDocker}`, {
      next: [{ tool: "logs", args: { target: context.ref(kind, row.uuid), source: "build" } }],
    });
  }
  return new ProviderProblem(
    "conflict",
    `${cause} Start it, or use docker logs on its server. ${aboutDocker}`,
  );
}
