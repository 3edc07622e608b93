import { groupBy } from "../../core/collections.ts";
import { mapConcurrently } from "../../core/concurrently.ts";
import { Problem, toProblem } from "../../core/problem.ts";
import type { Priority } from "../../transport/rate-limit.ts";
import { CallScope } from "../runtime/call-scope.ts";

const READS_AT_ONCE = 6;
/** No read starts later than this. MCP clients commonly give up on a call after 60 s. */
const MAX_READING_MS = 25_000;
/** Up to this many reads on a connection count as ones that the caller asked for. More must leave room for those. */
const FEW = 5;

export interface Limits<Item> {
  connectionOf(item: Item): string;
  /** How many items of this one's connection a call reads. */
  maxOf(item: Item): number;
  /** How the caller can get the items that were left out. */
  advice: string;
}

/**
 * Runs a read with a redactor of its own. With a shared one, text that a caller has put into one resource would be
 * masked with the secrets of all the others, and so could test guesses at them. `read` must mask what it returns.
 */
export async function readApart<Value>(
  scope: CallScope,
  read: (own: CallScope) => Promise<Value>,
): Promise<Value> {
  const own = new CallScope(scope.engine, scope.request);
  own.outdated = scope.outdated;
  try {
    return await read(own);
  } catch (error) {
    const problem = toProblem(error);
    problem.message = own.redactor.output(problem.message, scope.echoes);
    throw problem;
  }
}

/** Reads items apart, a few at a time on each connection. An item that failed or was left out gets a problem. */
export async function readEach<Item, Value>(
  scope: CallScope,
  items: Item[],
  { connectionOf, maxOf, advice }: Limits<Item>,
  read: (own: CallScope, item: Item, priority: Priority) => Promise<Value>,
): Promise<(readonly [Item, Value | Problem])[]> {
  const leftOut = (limit: string) => new Problem("too_large", `Not read: one call reads ${limit}. ${advice}`);
  const readOne = async (item: Item, index: number, count: number) => {
    if (index >= maxOf(item)) return leftOut(`at most ${maxOf(item)} resources of "${connectionOf(item)}"`);
    if (Date.now() - scope.startedAt > MAX_READING_MS)
      return leftOut(`for at most ${MAX_READING_MS / 1000} s`);
    return readApart(scope, (own) => read(own, item, count > FEW ? "topology" : "read")).catch(toProblem);
  };
  const reads = [...groupBy(items, (item) => [connectionOf(item)]).values()].map((same) =>
    mapConcurrently(
      same,
      READS_AT_ONCE,
      async (item, index) => [item, await readOne(item, index, same.length)] as const,
    ),
  );
  return (await Promise.all(reads)).flat();
}
