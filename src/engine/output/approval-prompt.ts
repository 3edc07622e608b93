import type { Change } from "../../store/change.ts";
import { describePrice } from "../gate/spend-limits.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/prepare.ts";
import { visibleImpact } from "./present-plan.ts";
import { argumentsOf } from "./sent-arguments.ts";

/** Nobody reads more in a client's dialog. */
export const MAX_PROMPT_LENGTH = 16_000;

/** The whole plan as text, for a client to put to a person. */
export function approvalPromptFor(scope: CallScope, plan: Change, works: RunningStep[]): string {
  const { confirm, dangers } = plan;
  const unsent = works.filter(({ step }) => step.progress === "unsent");
  const steps = unsent.map(({ step }) => step);
  return [
    `An agent wants to ${confirm}.`,
    ...steps.flatMap(({ price }) => (price ? [describePrice(price)] : [])),
    ...new Set([...dangers, ...steps.flatMap((step) => [...step.dangers, ...step.warnings])]),
    ...(visibleImpact(scope, plan)?.sentences ?? []),
    ...steps.flatMap(({ irreversible, within, activates }) =>
      irreversible && !within && !activates ? [`It cannot be undone: ${irreversible}`] : [],
    ),
    ...unsent.flatMap((work) => linesOf(scope, work)),
  ].join("\n");
}

function linesOf(scope: CallScope, work: RunningStep): string[] {
  const { operation, target, diff } = work.step;
  return [
    target ? `${operation} on ${target}` : operation,
    ...diff.map(
      ({ field, before, after }) => `${field}: ${JSON.stringify(before)} -> ${JSON.stringify(after)}`,
    ),
    ...argumentsOf(work, "client").map(
      ({ argument, value }) => `${argument}: ${JSON.stringify(scope.redactor.value(value))}`,
    ),
  ];
}
