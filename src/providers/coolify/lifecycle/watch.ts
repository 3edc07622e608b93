import type { Context } from "../../../catalog/context.ts";
import type { Check } from "../../../catalog/operation.ts";
import { isStale, isUp, STALE_STATUS, statusOf } from "../api/status.ts";
import { readWorkload, type Workload, type WorkloadKind } from "../api/workloads.ts";

const LEAST_PATIENCE_MS = 1000;
const PATIENCE_IN_SETTLING_TIMES = 12;

/** What was seen of a workload so far. It is kept in the receipt, so that another process can carry on. */
export interface Watch {
  upSince?: number;
  restarts?: number;
  sawDown?: boolean;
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
export function awaitUp(context: Context, kind: WorkloadKind, row: Workload, since: number, watch: Watch) {
  const status = statusOf(row);
  const restarts = row.restart_count ?? 0;
  const crashed = restarts > (watch.restarts ?? restarts);
  const answer = (verdict: Check["status"], message: string, seen: Watch): Check<Watch> => ({
    status: verdict,
    message,
    receipt: { ...watch, restarts, ...seen },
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

  const target = context.ref(kind, row.uuid);
  const hasLog = !status.startsWith("exited");
  const source = hasLog ? {} : { source: "build" };
  return {
    ...answer(
      "failed",
      `"${row.name}" is not up: it ${crashed ? "keeps restarting" : `reads ${status}`}.`,
      down,
    ),
    next: [
      kind === "service" || (kind === "database" && !hasLog)
        ? { tool: "get", args: { target } }
        : { tool: "logs", args: { target, ...source } },
    ],
  };
}

export interface Relaunch {
  kind: WorkloadKind;
  uuid: string;
  wasUp: boolean;
}

/** A database or service keeps no record of a start, so only a change of its status shows that one happened. */
export async function awaitRelaunch(context: Context, subject: Relaunch, sentAt: number, watch: Watch) {
  const row = await readWorkload(context, subject.kind, subject.uuid);
  const check = awaitUp(context, subject.kind, row, sentAt, watch);
  if (check.status !== "confirmed" || !subject.wasUp || watch.sawDown) return check;
  const message =
    `"${row.name}" reads ${statusOf(row)}, as it did before. ` +
    `Coolify keeps no record of restarting a ${subject.kind}, so that does not prove that it happened.`;
  return { ...check, status: outOfPatience(context, sentAt) ? "unavailable" : "pending", message } as const;
}
