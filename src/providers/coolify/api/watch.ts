import type { Context } from "../../../provider-api/context.ts";

const MIN_TIMEOUT_MS = 1000;
/** In settling times. With the default of 5 s these are one minute and six. */
const JOB_TIMEOUT = 12;
const STATUS_TIMEOUT = 72;

export const UNREADABLE = {
  status: "unavailable",
  message: "This token may not read, so the result cannot be checked. Give it the read ability too.",
} as const;

/** Whether a background job of Coolify's has had the time that it usually needs. */
export function outOfPatience({ connection }: Context, since: number): boolean {
  return Date.now() - since > MIN_TIMEOUT_MS + JOB_TIMEOUT * connection.settleMs;
}

/** Whether a stored status should have caught up. Coolify refreshes it every minute, and Coolify Cloud every five. */
export function isStatusOverdue({ connection }: Context, since: number): boolean {
  return Date.now() - since > MIN_TIMEOUT_MS + STATUS_TIMEOUT * connection.settleMs;
}

/** For work in a background job that has not shown yet: wait, then say whether upstream had taken it. */
export function stillWaiting(context: Context, sent: { sentAt: number; delivery: string }, message: string) {
  if (!outOfPatience(context, sent.sentAt)) return { status: "pending", message } as const;
  return { status: sent.delivery === "unknown" ? "untouched" : "mismatch", message } as const;
}
