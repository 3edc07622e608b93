import type { Context } from "../../../catalog/context.ts";
import type { Check } from "../../../catalog/operation.ts";
import { isStale, isUp, STALE_STATUS, statusOf } from "../api/status.ts";
import { readWorkload, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { runsNow } from "./container.ts";

const LEAST_PATIENCE_MS = 1000;
const PATIENCE_IN_SETTLING_TIMES = 12;

/** What was seen of a workload so far. It is kept in the receipt, so that another process can carry on. */
export interface Watch {
  upSince?: number;
  restarts?: number;
  sawDown?: boolean;
  /** The status and its timestamp at the last look. */
  reading?: string;
  /** Coolify has renewed the status since the work was done, so it describes the new container. */
  renewed?: boolean;
}

export const UNREADABLE = {
  status: "unavailable",
  message: "This token may not read, so the result cannot be checked. Give it the read ability too.",
} as const;

/** Coolify refreshes a status about once a minute, which is how long the default settling time waits. */
export function outOfPatience({ connection }: Context, since: number): boolean {
  return Date.now() - since > LEAST_PATIENCE_MS + PATIENCE_IN_SETTLING_TIMES * connection.settleMs;
}

/** For work in a background job that has not shown yet: wait, then say whether upstream had taken it. */
export function stillWaiting(context: Context, sent: { sentAt: number; delivery: string }, message: string) {
  if (!outOfPatience(context, sent.sentAt)) return { status: "pending", message } as const;
  return { status: sent.delivery === "unknown" ? "untouched" : "mismatch", message } as const;
}

/**
 * The stored status lags, so no single reading counts: `running` may still describe the old container,
 * and `exited` the moment before the new one. It is up once it has stayed so, and down once patience ends.
 */
function watchStatus(context: Context, kind: WorkloadKind, row: Workload, since: number, watch: Watch) {
  const status = statusOf(row);
  const restarts = row.restart_count ?? 0;
  const crashed = restarts > (watch.restarts ?? restarts);
  const reading = `${status} ${row.last_online_at}`;
  const renewed = watch.renewed || reading !== (watch.reading ?? reading);
  const answer = (verdict: Check["status"], message: string, seen: Watch): Check<Watch> => ({
    status: verdict,
    message,
    receipt: { ...watch, restarts, reading, renewed, ...seen },
    data: { status },
  });

  if (isUp(row) && !crashed) {
    const upSince = watch.upSince ?? Date.now();
    return Date.now() - upSince >= context.connection.settleMs
      ? answer("confirmed", `"${row.name}" is up (${status}).`, { upSince })
      : answer("pending", `"${row.name}" reads ${status}; watching that it stays up.`, { upSince });
  }
  const down = { upSince: undefined, sawDown: true };
  if (!outOfPatience(context, since))
    return answer("pending", `"${row.name}" is not up yet (${status}).`, down);
  if (isStale(row)) return answer("mismatch", `"${row.name}" may not be up. ${STALE_STATUS}`, down);

  const message = `"${row.name}" is not up: it ${crashed ? "keeps restarting" : `reads ${status}`}.`;
  const next = whereToLook(context, kind, row, !status.startsWith("exited"));
  return { ...answer("failed", message, down), next };
}

function whereToLook(context: Context, kind: WorkloadKind, row: Workload, hasLog: boolean) {
  const target = context.ref(kind, row.uuid);
  if (kind === "service" || (kind === "database" && !hasLog)) return [{ tool: "get", args: { target } }];
  return [{ tool: "logs", args: hasLog ? { target } : { target, source: "build" } }];
}

function foundStopped(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  check: Check<Watch>,
): Check<Watch> {
  return {
    status: "failed",
    message: `"${row.name}" is not up: its container does not run, though its status still reads ${statusOf(row)}.`,
    receipt: { ...check.receipt, upSince: undefined, sawDown: true },
    data: { status: "exited" },
    next: whereToLook(context, kind, row, false),
  };
}

/** A status that has stayed up counts only if it is known to be new, or the container was just seen to run. */
function requireEvidence(
  context: Context,
  row: Workload,
  since: number,
  check: Check<Watch>,
  runs?: boolean,
) {
  if (check.status !== "confirmed" || check.receipt?.renewed) return check;
  const status = statusOf(row);
  if (runs) {
    const message = `"${row.name}" is up: its container runs. Its status (${status}) may be older than that container.`;
    return { ...check, message };
  }
  const message = `"${row.name}" reads ${status}, but that may describe the old container, and the new one cannot be asked.`;
  return { ...check, status: outOfPatience(context, since) ? "unavailable" : "pending", message } as const;
}

/** A finished deployment has started its container, so one that does not run has died. */
export async function awaitDeployed(context: Context, row: Workload, since: number, watch: Watch) {
  const check = watchStatus(context, "application", row, since, watch);
  if (!isUp(row)) return check;
  const runs = await runsNow(context, "application", row);
  if (runs === false) return foundStopped(context, "application", row, check);
  return requireEvidence(context, row, since, check, runs);
}

export interface Relaunch {
  kind: WorkloadKind;
  uuid: string;
  wasUp: boolean;
  state?: string;
}

/** A database or service keeps no record of a start, so only a change of its state shows that one happened. */
export async function awaitRelaunch(
  context: Context,
  { kind, uuid, wasUp, state }: Relaunch,
  sentAt: number,
  watch: Watch,
): Promise<Check<Watch>> {
  const row = await readWorkload(context, kind, uuid);
  const check = watchStatus(context, kind, row, sentAt, { renewed: !wasUp, ...watch });
  if (check.status !== "confirmed") return check;
  const overdue = outOfPatience(context, sentAt);
  if (wasUp && state !== "exited" && !watch.sawDown) {
    const message =
      `"${row.name}" reads ${statusOf(row)}, as it did before. ` +
      `Coolify keeps no record of restarting a ${kind}, so that does not prove that it happened.`;
    return { ...check, status: overdue ? "unavailable" : "pending", message };
  }
  const runs = await runsNow(context, kind, row);
  if (runs !== false) return requireEvidence(context, row, sentAt, check, runs);
  const stopped = foundStopped(context, kind, row, check);
  // The start is a background job, which may not have had its turn.
  return overdue ? stopped : { ...stopped, status: "pending", next: undefined };
}
