import type { Change } from "../../store/change.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/types.ts";
import { visibleImpact } from "./present-plan.ts";
import { describePrice } from "./price.ts";
import { argumentsOf } from "./sent-arguments.ts";

/** A longer plan cannot reasonably be read in a client's dialog. */
export const MAX_PROMPT_LENGTH = 16_000;

/** The whole plan as text, for an MCP client to show to a person. */
export function approvalPromptFor(scope: CallScope, plan: Change, steps: RunningStep[]): string {
  const { confirm, dangers } = plan;
  const unsent = steps.filter(({ record }) => record.progress === "unsent");
  const records = unsent.map(({ record }) => record);
  return [
    `An agent wants to ${confirm}.`,
    ...records.flatMap(({ price }) => (price ? [describePrice(price)] : [])),
    ...new Set([...dangers, ...records.flatMap((record) => [...record.dangers, ...record.warnings])]),
    ...(visibleImpact(scope, plan)?.sentences ?? []),
    ...records.flatMap(({ irreversible, within, activates }) =>
      irreversible && !within && !activates ? [`It cannot be undone: ${irreversible}`] : [],
    ),
    ...unsent.flatMap((step) => linesOf(scope, step)),
  ].join("\n");
}

function linesOf(scope: CallScope, step: RunningStep): string[] {
  const { operation, target, diff } = step.record;
  return [
    target ? `${operation} on ${target}` : operation,
    ...diff.map(
      ({ field, before, after }) => `${field}: ${JSON.stringify(before)} -> ${JSON.stringify(after)}`,
    ),
    ...argumentsOf(step, "client").map(
      ({ argument, value }) => `${argument}: ${JSON.stringify(scope.redactor.value(value))}`,
    ),
  ];
}
