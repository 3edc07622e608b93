import type { Connection } from "../../../config/types.ts";
import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readLog } from "./logs.ts";

const MAX_NOTED = 100;
const LINES_SEARCHED = 500;

/** The request ids that this process cancelled. They are needed if the key may not read the Hub's log. */
const cancelledIds = new WeakMap<Connection, string[]>();

export function noteCancelled({ connection }: Context, requestId: string): void {
  cancelledIds.set(connection, [requestId, ...(cancelledIds.get(connection) ?? [])].slice(0, MAX_NOTED));
}

/** A cancel restores the earlier status, so only the Hub's log distinguishes it from a successful job. */
export async function wasCancelled(context: Context, requestId: string): Promise<boolean> {
  if (cancelledIds.get(context.connection)?.includes(requestId)) return true;
  const log = await valueOrProblem(readLog(context, "get_hub_logs", {}, LINES_SEARCHED));
  if (log instanceof ProviderProblem) {
    if (log.reason === "permission_denied") return false;
    throw log;
  }
  return log.text.split("\n").some((line) => line.includes(requestId) && /\babort\b/.test(line));
}
