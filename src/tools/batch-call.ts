import { isDeepStrictEqual } from "node:util";
import { BATCH, batchOf, fitsInBatch, MAX_CALLS } from "../core/batch.ts";
import { isJsonObject, isTable, type NextCall, type Result, type Table } from "../core/result.ts";
import { MAX_NEXT_BYTES, sizeOf, takeWithin } from "../engine/output/fit-result.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import { isOnAllowList } from "../engine/runtime/operation-rules.ts";
import { isOffered } from "./offer.ts";

/** Adds to `next` one call that makes all the fixes in the rows of a report or a diagnosis, if there are several. */
export function withBatchOfFixes({ engine, caller }: CallScope, result: Result): Result {
  if (!isOffered(engine, caller, { needs: "write" }) || !isOnAllowList(caller.permissions, BATCH))
    return result;
  const tables = isJsonObject(result.data) ? Object.values(result.data).filter(isTable) : [];
  const fixes = tables
    .flatMap(fixesIn)
    .filter((fix, index, all) => all.findIndex((other) => isDeepStrictEqual(other, fix)) === index);
  const next = result.next ?? [];
  const calls = takeWithin(fixes.slice(0, MAX_CALLS), MAX_NEXT_BYTES - sizeOf([...next, batchOf([])]));
  if (calls.length < 2) return result;
  const cut = `The batch in next has the first ${calls.length} of ${fixes.length} fixes.`;
  const message = calls.length < fixes.length ? `${result.message} ${cut}` : result.message;
  return { ...result, message, next: [...next, batchOf(calls)] };
}

/** A consequence goes away with its cause, and a warning may be how the operator wants it. */
function fixesIn({ columns, rows }: Table): NextCall[] {
  const cell = (row: unknown[], column: string) => row[columns.indexOf(column)];
  return rows
    .filter((row) => (cell(row, "weight") ?? "cause") === "cause")
    .map((row) => cell(row, "fix"))
    .filter(fitsInBatch);
}
