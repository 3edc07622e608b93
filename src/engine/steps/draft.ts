import { randomBytes } from "node:crypto";
import { Problem } from "../../core/problem.ts";
import type { Prepared } from "../../provider-api/write.ts";
import type { Change } from "../../store/change.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { prepareStep } from "./prepare.ts";
import type { Draft, Intent, PreparedStep, RunningStep, StepRequest } from "./types.ts";

const MAX_STEPS = 200;
const MAX_TITLE_LENGTH = 500;

/** Prepares every step of an intent, and puts them into a change. The gate then decides its effect. */
export async function draftChange(
  scope: CallScope,
  tool: string,
  intent: Intent,
  generated = new Map<string, string>(),
): Promise<Draft> {
  if (intent.steps.length > MAX_STEPS) {
    throw new Problem(
      "too_large",
      `This would take ${intent.steps.length} steps, and a change has at most ${MAX_STEPS}. Split it into several calls.`,
    );
  }
  const steps = (intent.done ?? []).map(carryOver);
  for (const [index, request] of intent.steps.entries()) {
    const defersObstacle = (prepared: Prepared) =>
      request.restores ? index > 0 : followsCallOnSameResource(steps, request, prepared);
    steps.push(await inCall(request.call, prepareStep(scope, request, { generated, defersObstacle })));
  }

  const records = steps.map(({ record }) => record);
  records[0]?.warnings.push(...scope.redactor.value(intent.warnings ?? []));
  const title = intent.title ?? records.map((record) => record.title).join("; ");
  const change: Change = {
    id: `chg_${randomBytes(5).toString("hex")}`,
    caller: scope.caller.id,
    createdAt: Date.now(),
    phase: "planned",
    leaseUntil: 0,
    version: 0,
    tool,
    title: shortenTitle(scope.redactor.text(title), steps.length),
    effect: "write",
    dangers: [],
    together: intent.together ?? false,
    fingerprint: "",
    undoes: intent.undoes,
    resumes: intent.resumes,
    resumable: intent.resumable,
    steps: records,
  };
  return { change, steps };
}

/** Makes a failure say which call of a batch it belongs to. */
export function inCall<Value>(call: number | undefined, work: Promise<Value>): Promise<Value> {
  return work.catch((error: unknown) => {
    if (call && error instanceof Problem) error.message = `Call ${call}: ${error.message}`;
    throw error;
  });
}

/** In a batch, an earlier call may clear the way for a later one, as a stop does for a change of a server's type. */
function followsCallOnSameResource(earlier: PreparedStep[], { call }: StepRequest, later: Prepared): boolean {
  const refs = [later.target ?? [], later.affects ?? []].flat();
  return earlier.some(
    ({ record, sealed }) =>
      sealed.request.call !== call &&
      [record.target, ...record.affects].some((ref) => ref && refs.includes(ref)),
  );
}

/** A finished step's dangers were already accepted and its price counted. It is only kept so that it can be undone. */
function carryOver(step: RunningStep): PreparedStep {
  const warnings = step.record.warnings.filter((each) => step.sealed.request.warnings?.includes(each));
  const settled = step.record.progress !== "unsent" && {
    dangers: [],
    warnings,
    affects: [],
    price: undefined,
  };
  const record = { ...step.record, ...settled };
  return { ...step, record, interrupts: false, premise: [record.operation, record.target] };
}

/** A plan is confirmed by repeating its title, so the title must be one line of limited length. */
function shortenTitle(title: string, stepCount: number): string {
  const line = title.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length <= MAX_TITLE_LENGTH
    ? line
    : `${line.slice(0, MAX_TITLE_LENGTH).toWellFormed()}... (${stepCount} steps in all)`;
}
