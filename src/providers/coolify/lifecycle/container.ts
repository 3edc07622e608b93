import { hasReason } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { containersOf, isOnSwarm, type Workload, type WorkloadKind, workloadPath } from "../api/workloads.ts";
import { readDatabaseLog } from "../logs/database.ts";
import { containerLogRoute, requestLog } from "../logs/route.ts";

/** Each container costs Coolify an SSH command on the server. */
const MAX_CONTAINERS_CHECKED = 5;

/**
 * Whether Coolify serves a workload's log, which it refuses for a stopped container. Undefined if the reply might be
 * about another container, or about none.
 *
 * The answer is no proof, since the route also says "not running" when its SSH command fails. It is only newer than
 * the stored status. Use it to question that status, and never to confirm or fail a change by itself.
 */
export async function servesLog(context: Context, kind: WorkloadKind, row: Workload) {
  // For a compose application the route sees only one container, which may be a job that is meant to exit.
  if (isOnSwarm(row) || row.build_pack === "dockercompose") return undefined;
  if (kind === "service") {
    const containers = containersOf(row).filter((container) => !container.exclude_from_status);
    if (containers.length > MAX_CONTAINERS_CHECKED) return undefined;
    const answers = await Promise.all(
      containers.map((container) => containerServesLog(context, row, container)),
    );
    return new Set(answers).size === 1 ? answers[0] : undefined;
  }
  return wasServed(
    kind === "database"
      ? readDatabaseLog(context, row, 1)
      : requestLog(context, workloadPath(kind, row.uuid, "/logs"), 1),
  );
}

export function containerServesLog(context: Context, service: Workload, container: { uuid: string }) {
  return wasServed(requestLog(context, containerLogRoute(service, container), 1));
}

async function wasServed(request: Promise<string>): Promise<boolean | undefined> {
  const log = await valueOrProblem(request);
  if (typeof log === "string") return true;
  return hasReason(log, "conflict") ? false : undefined;
}
