import { stringsIn } from "../../../core/json-paths.ts";
import { hasReason, Problem } from "../../../core/problem.ts";
import { parseRef } from "../../../core/ref.ts";
import type { CallScope } from "../../runtime/call-scope.ts";
import { inCall } from "../../steps/draft.ts";
import type { Intent, StepRequest } from "../../steps/types.ts";
import { sharedCreationOf, withAddressPlaceholders, withInputs } from "./inputs.ts";
import {
  requireInService,
  requireNoNewHolder,
  requireNoOverlap,
  requireUnusedByOthers,
  stoppedBy,
} from "./overlaps.ts";
import { creationOf, subjectOf, upcomingFrom } from "./subjects.ts";
import type { BatchCall, Earlier } from "./types.ts";

/** Joins the steps of several calls into one intent, in which a later call can use what an earlier one creates. */
export async function batchIntent(scope: CallScope, calls: BatchCall[]): Promise<Intent> {
  const earlier: Earlier = { steps: [], upcoming: [], stopped: [] };
  const warnings: string[] = [];
  const titles: (string | undefined)[] = [];
  for (const [index, call] of calls.entries()) {
    const intent = await inCall(index + 1, addCall(scope, earlier, call, index + 1));
    requireUnusedByOthers(calls, index, intent);
    warnings.push(...(intent.warnings ?? []));
    titles.push(intent.title);
  }
  return { steps: earlier.steps, warnings, title: titles.every(Boolean) ? titles.join("; ") : undefined };
}

async function addCall(scope: CallScope, earlier: Earlier, call: BatchCall, number: number): Promise<Intent> {
  const intent = await intentOf(scope, earlier, call);
  if (intent.undoes || intent.resumes)
    throw new Problem(
      "unsupported",
      "A batch cannot resume or undo another change. Make that call by itself.",
    );
  requireNoNewHolder(earlier, intent);

  const steps: StepRequest[] = [];
  const shared = new Map<string | undefined, string>();
  for (const request of intent.steps) {
    const creation = sharedCreationOf(earlier, request);
    if (creation) {
      shared.set(request.name, creation);
      continue;
    }
    const step = await withInputs(scope, earlier, inOwnNamespace(request, number, shared));
    requireInService(earlier, step);
    if (call.mayOverwrite) await requireNoOverlap(scope, earlier, step);
    markForUndo(earlier, call, step);
    steps.push(step);
  }
  earlier.steps.push(...steps);
  if (!intent.findsHolders && !call.changesNoSetting) earlier.firstEdit ??= number;
  const stopped = call.readsTargets ? steps.flatMap((step) => stoppedBy(step) ?? []) : [];
  earlier.stopped.push(...stopped.map((ref) => ({ ref, call: number })));
  for (const step of steps) earlier.upcoming.push(...upcomingFrom(step, earlier.upcoming.length));
  return intent;
}

async function intentOf(scope: CallScope, { upcoming }: Earlier, call: BatchCall): Promise<Intent> {
  scope.upcoming = call.readsTargets ? [] : upcoming;
  try {
    return await call.buildIntent(
      call.readsTargets ? call.args : withAddressPlaceholders(upcoming, call.args),
    );
  } catch (error) {
    const words = stringsIn(call.args).flatMap(({ text }) => text.split(/[/:]/));
    const used = upcoming.find(({ resource }) => words.includes(resource.name));
    if (!used || !call.readsTargets || !hasReason(error, "not_found")) throw error;
    throw new Problem(
      "not_found",
      `It has to read ${used.resource.name} to work out its steps, and call ${used.step.call} only creates that when the batch runs. ` +
        "Make this call after the batch, or pass what it would set, such as a domain, in that call.",
    );
  } finally {
    scope.upcoming = [];
  }
}

/**
 * Two workflows may give their steps the same names. A group that is named by a ref is shared on purpose.
 * `shared` has the names of earlier calls' steps that stand in for this call's.
 */
function inOwnNamespace(
  step: StepRequest,
  call: number,
  shared: Map<string | undefined, string>,
): StepRequest {
  const own = (name: string) => shared.get(name) ?? `${name} in call ${call}`;
  const { name, group, takes } = step;
  return {
    ...step,
    call,
    name: name && own(name),
    group: group && (parseRef(group) ? group : own(group)),
    takes: takes?.map((input) => ({ ...input, from: own(input.from) })),
  };
}

/** Tells an undo which steps need no inverse, and which put earlier ones into effect. */
function markForUndo({ steps, upcoming }: Earlier, call: BatchCall, step: StepRequest): void {
  const subject = subjectOf(step);
  if (!subject) return;
  const created = creationOf(upcoming, subject);
  const operation = step.handle.operation(step.operation);
  if (created && (call.staysWithinTargets || !(operation && "undo" in operation && operation.undo))) {
    step.within = true;
    return;
  }

  const edits = steps.filter((each) => each.group === subject && !each.activates);
  if (edits.length > 0 && activatesVariables(step, subject))
    Object.assign(step, { group: subject, activates: true });
  else if (call.changesNoSetting) step.within = true;
}

function activatesVariables({ handle, operation }: StepRequest, subject: string): boolean {
  const ref = parseRef(subject);
  if (!ref) return false;
  const { env, deploy, control } = handle.kind(ref.kind);
  const calls = [env?.activate(ref.id), deploy?.(ref.id, {}), control?.restart?.(ref.id)];
  return calls.some((call) => call?.operation === operation);
}
