import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import type { Sealer } from "../../store/sealer.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { type PreparedStep, prepareStep, type RunningStep, type StepRequest } from "./prepare.ts";

const MAX_STEPS = 200;
const MAX_TITLE_LENGTH = 500;

/** What a write tool wants done. */
export interface Intent {
  steps: StepRequest[];
  /** Names the whole; by default the steps' titles are joined. */
  title?: string;
  /** Send every step before waiting for any, instead of one at a time. */
  together?: boolean;
  /** The change that this one reverses. */
  undoes?: string;
  /** The change that this one goes on with, and the steps of it that are done. */
  resumes?: string;
  done?: RunningStep[];
  resumable?: boolean;
}

/** A change that has been prepared and is not in the journal yet. */
export interface Draft {
  change: Change;
  works: PreparedStep[];
}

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
  const works = (intent.done ?? []).map(carriedOver);
  for (const [index, request] of intent.steps.entries())
    works.push(await prepareStep(scope, { ...request, early: request.restores && index > 0 }, generated));

  const steps = works.map(({ step }) => step);
  const together = intent.together ?? false;
  const interrupted = countInterrupted(works, intent);
  const dangers =
    interrupted > 1 ? [`Interrupts ${interrupted} resources${together ? " at once" : ""}.`] : [];
  const destructive = dangers.length > 0 || steps.some((step) => step.dangers.length > 0);
  const title = intent.title ?? steps.map((step) => step.title).join("; ");

  const change: Change = {
    id: `chg_${randomBytes(5).toString("hex")}`,
    caller: scope.caller.id,
    createdAt: Date.now(),
    phase: "planned",
    leaseUntil: 0,
    version: 0,
    tool,
    title: shorten(scope.redactor.text(title), steps.length),
    effect: destructive ? "destructive" : "write",
    dangers,
    together,
    fingerprint: "",
    undoes: intent.undoes,
    resumes: intent.resumes,
    resumable: intent.resumable,
    steps,
  };
  return { change, works };
}

/** Makes steps fit for the journal, which other callers read. */
export function sealSteps({ redactor }: CallScope, sealer: Sealer, works: RunningStep[]): void {
  for (const { step, secrets } of works) {
    const { diff } = step;
    step.diff = redactor.stored(diff);
    if (!isDeepStrictEqual(step.diff, diff)) secrets.authorsDiff = diff;
    step.sealed = sealer.seal(secrets);
  }
}

function countInterrupted(works: PreparedStep[], { together }: Intent): number {
  const interrupting = works.filter((work) => work.interrupts);
  return together ? interrupting.length : new Set(interrupting.map(({ step }) => step.target)).size;
}

/** Its danger was accepted and its price paid, so only what an undo needs remains. */
function carriedOver(work: RunningStep): PreparedStep {
  const step = { ...work.step, dangers: [], warnings: [], affects: [], price: undefined };
  return { ...work, step, interrupts: false, premise: [step.operation, step.target] };
}

/** On one line and of a length that can be typed, since a plan's title is its confirmation. */
function shorten(title: string, steps: number): string {
  const line = title.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length <= MAX_TITLE_LENGTH
    ? line
    : `${line.slice(0, MAX_TITLE_LENGTH).toWellFormed()}... (${steps} steps in all)`;
}
