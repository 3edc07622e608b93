import type { Context } from "../provider-api/context.ts";

/** How long `check` may keep answering `pending`: a fixed time plus a multiple of the connection's `settleMs`. */
export interface Timeout {
  fixedMs?: number;
  /** `settleMs` is 5 s by default, so 12 periods are a minute. Users raise it for a slow provider. */
  settlePeriods?: number;
}

/** Whether the timeout has passed since `since`, which is in milliseconds since the epoch. */
export function isOverdue(
  { connection }: Pick<Context, "connection">,
  since: number,
  { fixedMs = 0, settlePeriods = 0 }: Timeout,
): boolean {
  return Date.now() - since >= fixedMs + settlePeriods * connection.settleMs;
}
