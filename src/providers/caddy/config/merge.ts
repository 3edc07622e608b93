import { isDeepStrictEqual as same } from "node:util";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject } from "../../../core/result.ts";
import { digest, formatPath, keysOf, type Path, valueAt } from "../../../provider-kit/caddy/json.ts";

/** A config before and after a write, without the keys that the write does not change. */
export const transition = z.object({ from: z.unknown(), to: z.unknown() });
export type Transition = z.output<typeof transition>;

export function transitionOf(from: unknown, to: unknown): Transition {
  if (!isJsonObject(from) || !isJsonObject(to)) return { from, to };
  const changed = keysOf(from, to)
    .filter((key) => !same(valueAt(from, [key]), valueAt(to, [key])))
    .map((key) => ({ key, ...transitionOf(valueAt(from, [key]), valueAt(to, [key])) }));
  const side = (name: keyof Transition) =>
    Object.fromEntries(
      changed.flatMap((entry) => (entry[name] === undefined ? [] : [[entry.key, entry[name]]])),
    );
  return { from: side("from"), to: side("to") };
}

export function reversed({ from, to }: Transition): Transition {
  return { from: to, to: from };
}

/** The one range in which two lists differ, found by removing their common start and end. */
export function spliceOf(from: unknown[], to: unknown[]) {
  const shortest = Math.min(from.length, to.length);
  let start = 0;
  while (start < shortest && same(from[start], to[start])) start++;
  let tail = 0;
  while (start + tail < shortest && same(from.at(-1 - tail), to.at(-1 - tail))) tail++;
  return { start, removed: from.slice(start, from.length - tail), added: to.slice(start, to.length - tail) };
}

export class MergeConflict extends Problem {
  constructor(readonly path: Path) {
    super(
      "conflict",
      `The config at ${formatPath(path)} is not as expected. Read it again with caddy.get_config.`,
    );
  }
}

/** Applies a transition to a config that others may have edited since: a three-way merge. */
export function merge({ from, to }: Transition, current: unknown, path: Path = []): unknown {
  if (same(from, to)) return current;
  if (same(from, current)) return to;
  if (Array.isArray(current)) {
    const [fromList, toList] = [from ?? [], to ?? []];
    if (Array.isArray(fromList) && Array.isArray(toList) && !same(fromList, toList)) {
      return mergeLists(fromList, toList, current, path);
    }
  }
  if (isJsonObject(current)) {
    const [fromFields, toFields] = [from ?? emptyLike(to), to ?? emptyLike(from)];
    if (isJsonObject(fromFields) && isJsonObject(toFields)) {
      const entries = keysOf(current, fromFields, toFields).map((key) => {
        const inner = { from: valueAt(from, [key]), to: valueAt(to, [key]) };
        return [key, merge(inner, valueAt(current, [key]), [...path, key])];
      });
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    }
  }
  throw new MergeConflict(path);
}

/** The merged config, or the conflict that prevents it. */
export function tryMerge(change: Transition, current: unknown): { config: unknown } | MergeConflict {
  try {
    return { config: merge(change, current) };
  } catch (error) {
    if (error instanceof MergeConflict) return error;
    throw error;
  }
}

/** A parent object that was created only to hold one key may stay, because others may have added keys to it. */
function emptyLike(value: unknown): object | undefined {
  return isJsonObject(value) && Object.keys(value).length === 1 && !value.listen ? {} : undefined;
}

/** Finds elements by content, because any insertion shifts the indexes. */
function mergeLists(from: unknown[], to: unknown[], current: unknown[], path: Path): unknown[] {
  const { start, removed, added } = spliceOf(from, to);
  const [fromKeys, currentKeys] = [from.map(digest), current.map(digest)];
  const count = (keys: string[], key: string) => keys.filter((other) => other === key).length;
  const intact = [...removed, ...added]
    .map(digest)
    .every((key) => count(fromKeys, key) === count(currentKeys, key));

  if (!intact) {
    // Somebody edited the same element, but perhaps another part of it, such as another site inside a wildcard.
    const isSameElement = (item: unknown) => same(identityOf(item), identityOf(removed[0]));
    const unique = [from, current].every((list) => list.filter(isSameElement).length === 1);
    if (removed.length !== 1 || added.length !== 1 || !unique) throw new MergeConflict(path);
    const index = current.findIndex(isSameElement);
    return current.with(index, merge({ from: removed[0], to: added[0] }, current[index], [...path, index]));
  }

  const indexByKey = new Map(numbered(currentKeys).map((key, index) => [key, index]));
  const positions = numbered(fromKeys).map((key) => indexByKey.get(key));
  const first = positions[start];
  if (removed.length > 0) {
    const inOnePiece = first !== undefined && same(current.slice(first, first + removed.length), removed);
    if (!inOnePiece) throw new MergeConflict(path);
    return current.toSpliced(first, removed.length, ...added);
  }

  // Insert between the old neighbours, after any routes added there since, but before a catch-all.
  const after = positions.slice(0, start).findLast((position) => position !== undefined) ?? -1;
  const before =
    positions.slice(start).find((position) => position !== undefined && position > after) ?? current.length;
  const catchAll = current.findIndex((item, index) => index > after && !valueAt(item, ["match"]));
  return current.toSpliced(catchAll < 0 ? before : Math.min(before, catchAll), 0, ...added);
}

function identityOf(element: unknown): unknown[] {
  return ["@id", "match", "handler"].map((key) => valueAt(element, [key]));
}

/** Numbers repeated keys, so that equal elements can be distinguished. */
function numbered(keys: string[]): string[] {
  const seen = new Map<string, number>();
  return keys.map((key) => {
    const occurrence = (seen.get(key) ?? 0) + 1;
    seen.set(key, occurrence);
    return `${key}:${occurrence}`;
  });
}
