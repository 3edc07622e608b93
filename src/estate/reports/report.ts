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
