import type { Upkeep } from "../../catalog/upkeep.ts";
import { toProblem } from "../../core/problem.ts";
import type { Result, Unchecked } from "../../core/result.ts";
import type { Node } from "../node.ts";

export type Report = Pick<Result, "message" | "data" | "unchecked" | "next">;

export function upkeepOf({ holder, resource }: Node): Upkeep {
  return holder.provider.upkeep?.[resource.kind] ?? {};
}

export function failureOf(source: string, error: unknown): Unchecked {
  const { reason, message } = toProblem(error);
  return { source, reason, message };
}

export function groupBy<Item, Key>(items: Item[], keysOf: (item: Item) => Key[]): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key) ?? [];
      group.push(item);
      groups.set(key, group);
    }
  }
  return groups;
}
