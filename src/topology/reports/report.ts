import { toProblem } from "../../core/problem.ts";
import type { Result, Unchecked } from "../../core/result.ts";
import type { ReportHooks } from "../../provider-api/report-hooks.ts";
import type { Node } from "../node.ts";

export type Report = Pick<Result, "message" | "data" | "unchecked" | "next">;

export function reportHooksOf({ connection, resource }: Node): ReportHooks {
  return connection.provider.reportHooks?.[resource.kind] ?? {};
}

export function failureOf(source: string, error: unknown): Unchecked {
  const { reason, message } = toProblem(error);
  return { source, reason, message };
}
