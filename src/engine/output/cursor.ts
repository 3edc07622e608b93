import { createHash } from "node:crypto";
import { Problem } from "../../core/problem.ts";

/** A short id for a query or for a position in a log. */
export function shortHash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 6);
}

/** The cursor is only valid for a call with the same `query`. */
export function encodeCursor(query: unknown, position: (string | number)[]): string {
  return [shortHash(query), ...position].join("-");
}

export function decodeCursor(query: unknown, cursor: string): string[] {
  const [hash, ...position] = cursor.split("-");
  if (hash === shortHash(query) && position.length > 0) return position;
  throw new Problem(
    "invalid_arguments",
    "This cursor does not belong to these arguments. Repeat the call that gave it, with the cursor added, or leave it out.",
  );
}
