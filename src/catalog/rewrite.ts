import { isDeepStrictEqual } from "node:util";
import { Problem, toProblem } from "../core/problem.ts";
import { inTurn } from "../core/turns.ts";

/**
 * For a `send` that replaces a whole record to change a part of it. No upstream guards against a lost update,
 * so such writes to one record take turns, and each reads what the one before it left.
 */
export function rewrite<Current, Reply>(
  record: string,
  read: () => Promise<Current>,
  write: (current: Current) => Promise<Reply>,
): Promise<Reply> {
  return inTurn(`rewrite ${record}`, async () => {
    const current = await read().catch((error: unknown) => {
      // As upstream's own problem it would leave the write in doubt.
      const { reason, message } = toProblem(error);
      throw new Problem(reason, `Nothing was sent: ${record} could not be read first. ${message}`);
    });
    return write(current);
  });
}

/** The same, where the dangers and the diff were judged on the whole record, so that it must not have moved. */
export function rewriteUnlessChanged<Current, Reply>(
  record: string,
  prepared: Current,
  read: () => Promise<Current>,
  write: () => Promise<Reply>,
): Promise<Reply> {
  return rewrite(record, read, (current) => {
    if (isDeepStrictEqual(current, prepared)) return write();
    throw new Problem(
      "conflict",
      `Nothing was sent: ${record} has just been changed, and this write would take that back. Make the call again, with a new request_id if it had one.`,
    );
  });
}
