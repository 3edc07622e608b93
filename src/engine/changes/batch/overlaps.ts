import { isDeepStrictEqual } from "node:util";
import { stringsIn } from "../../../core/json-paths.ts";
import { Problem } from "../../../core/problem.ts";
import { parseRef } from "../../../core/ref.ts";
import { isJsonObject } from "../../../core/result.ts";
import type { CallScope } from "../../runtime/call-scope.ts";
import { prepareStep } from "../../steps/prepare.ts";
import type { Intent, StepRequest } from "../../steps/types.ts";
import { subjectOf } from "./subjects.ts";
import type { BatchCall, Earlier } from "./types.ts";

/**
 * A workflow works out its steps from the state before the batch. Refuses one that would overwrite an earlier call's
 * work, as a firewall's whole list of rules does.
 */
export async function requireNoOverlap(scope: CallScope, earlier: Earlier, step: StepRequest): Promise<void> {
  const subject = subjectOf(step);
  if (!subject || !setsValues(step)) return;
  for (const other of earlier.steps.filter((each) => setsValues(each) && subjectOf(each) === subject)) {
    if (other.operation === step.operation && !disagree(other.args, step.args)) continue;
    // A subject can be the parent of what a step changes, as a zone is of a record.
    const target = await targetOf(scope, step);
    if (target && target === (await targetOf(scope, other)))
      throw overlap(`It changes ${target}, and would not know what call ${other.call} has changed there.`);
  }
}

/** A rotation finds who holds the secret before the batch runs, and would lock out a holder that an earlier call adds. */
export function requireNoNewHolder({ firstEdit }: Earlier, { findsHolders }: Intent): void {
  if (!findsHolders || !firstEdit) return;
  throw new Problem(
    "conflict",
    `It would miss a resource that call ${firstEdit} gives the old password to. Put it before that call.`,
  );
}

/** A workflow finds out what is unused from the state before the batch, so it cannot see a use that another call adds. */
export function requireUnusedByOthers(
  calls: BatchCall[],
  index: number,
  { removesUnused = [] }: Intent,
): void {
  for (const name of removesUnused) {
    const pattern = new RegExp(`(?<![\\w.-])${name.replace(/\W/g, "\\$&")}(?![\\w.-])`, "i");
    const user = calls.findIndex(
      ({ args }, other) => other !== index && stringsIn(args).some(({ text }) => pattern.test(text)),
    );
    if (user >= 0)
      throw new Problem(
        "conflict",
        `Call ${index + 1} removes ${name} as unused, and call ${user + 1} names it. Make these calls one after the other.`,
      );
  }
}

/** The resource that a workflow's step stops for good, as a move does with the original. */
export function stoppedBy(step: StepRequest): string | undefined {
  const subject = subjectOf(step);
  const ref = step.within ? undefined : parseRef(subject ?? "");
  const stop = ref && step.handle.kind(ref.kind).control?.stop?.(ref.id);
  return stop?.operation === step.operation ? subject : undefined;
}

/** A name stands for the resource that has it before the batch runs, and not for a copy that takes it over. */
export function requireInService({ stopped }: Earlier, step: StepRequest): void {
  const stop = stopped.find(({ ref }) => ref === subjectOf(step));
  if (!stop) return;
  throw new Problem(
    "conflict",
    `It changes ${stop.ref}, which call ${stop.call} takes out of service. Make this call after the batch.`,
  );
}

function setsValues({ within, activates, cleansUp, foreseen }: StepRequest): boolean {
  return !(within || activates || cleansUp || foreseen);
}

/** Whether two sets of arguments give the same setting different values. A flag, such as `preview`, is no setting. */
function disagree(one: unknown, other: unknown): boolean {
  if (typeof one === "boolean") return false;
  if (!isJsonObject(one) || !isJsonObject(other)) return !isDeepStrictEqual(one, other);
  return Object.keys(one).some((key) => Object.hasOwn(other, key) && disagree(one[key], other[key]));
}

async function targetOf(scope: CallScope, step: StepRequest): Promise<string | undefined> {
  return (await prepareStep(scope, step, { defersObstacle: () => true })).record.target;
}

function overlap(why: string): Problem {
  return new Problem(
    "conflict",
    `${why} A workflow is worked out before the batch runs, so make this call after the batch.`,
  );
}
