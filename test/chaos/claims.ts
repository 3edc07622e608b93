// What answers claim, and whether the provider bears it out.
import { effectsOf, isTrace } from "./ledger.ts";

export const stepsOf = ({ data }) =>
  data?.steps?.rows.map((row) => row[data.steps.columns.indexOf("outcome")]) ?? [];

/** Whether a result says that this want is done. */
export function claims(result, { step }, { unreadable }, ledger) {
  if (result.outcome === "ok") return true;
  if (unreadable) return result.outcome === "accepted" && result.verification === "unavailable";
  const index =
    step instanceof RegExp
      ? ledger.entry(result.change)?.steps.findIndex(({ operation }) => step.test(operation))
      : step;
  return stepsOf(result)[index] === "ok";
}

export const describeWant = ({ cell, value, oneOf }) => `${cell} was never ${JSON.stringify(oneOf ?? value)}`;

export const wantsOf = (deed, ledger) => (deed.call.undoes ? wantsOfUndo(deed, ledger) : deed.call.wants);

export function cameTrue({ cell, value, oneOf = [value] }, deed, until, ledger) {
  const { since, writes } = ledger.wholeOf(deed);
  const held = ledger.valuesOf(cell, since, until);
  if (value?.newer) return held.length > 1;
  if (!value?.generated) return held.some((each) => oneOf.includes(each));
  const own = effectsOf(writes).filter((effect) => effect.cell === cell);
  return own.some(({ after }) => /^[0-9a-f]{48}$/.test(after) && held.includes(after));
}

/** An undo puts back what its change had read, which is some value from between that call and its write. */
function wantsOfUndo({ call, writes, answers }, ledger) {
  const original = ledger.wholeOf(ledger.deeds.get(call.undoes));
  const { wants } = ledger.originOf(call);
  return wants.flatMap(({ cell, value, step }) => {
    const changesIt = ({ effects }) => effects.some((effect) => effect.cell === cell);
    const write = original.writes.find(changesIt);
    if (!write || value?.newer || isTrace({ cell })) return [];
    const oneOf = ledger.valuesOf(cell, original.since, write.landedAt).slice(0, -1);
    // A step may be passed over if somebody else or an earlier undo had taken it back, or if the undo says so.
    const earlierUndos = ledger.undosOf(original.call).flatMap((undo) => undo.writes.filter(changesIt));
    const restored = earlierUndos.some(({ landedAt }) => landedAt < call.at) ? oneOf : oneOf.slice(-1);
    const wasTakenBack = ledger
      .valuesOf(cell, write.landedAt, call.at)
      .some((each) => restored.includes(each));
    if (!writes.some(changesIt) && (wasTakenBack || warnsOf(original, step, answers, ledger))) return [];
    return [{ cell, oneOf }];
  });
}

function warnsOf(original, step, answers, ledger) {
  const { change, data } = original.answers.at(-1)?.result ?? {};
  const operations = ledger.entry(change)?.steps.map(({ operation }) => operation) ?? [];
  const titles = (data?.steps?.rows ?? [])
    // The steps of an undo come in another order than those that the wants name.
    .filter((_, index) => original.call.undoes || step === index || step.test?.(operations[index]))
    .map(([title]) => title);
  const warnings = answers.flatMap(({ result }) => result.data?.warnings ?? []);
  return titles.some((title) => warnings.some((warning) => warning.startsWith(`"${title}" is not undone`)));
}

export function* falseOks(deed, ledger) {
  const wants = wantsOf(deed, ledger);
  for (const { at, result } of deed.answers) {
    for (const want of wants) {
      if (claims(result, want, deed.call, ledger) && !cameTrue(want, deed, at, ledger))
        yield `${describeWant(want)} before the answer at ${at}.`;
    }
  }
}

/** A change reads as undone only by an undo that was confirmed, and that the provider bears out. */
export function* falseUndones({ answers }, ledger) {
  for (const { at, result } of answers) {
    const by = result.data?.undone_by;
    if (!by) continue;
    const undo = ledger.deedOfChange(by);
    const open = ledger.entry(by)?.steps.find(({ outcome }) => outcome !== "ok");
    if (!undo || open) {
      yield `At ${at} it read as undone by ${by}, which was never confirmed.`;
      continue;
    }
    for (const want of wantsOfUndo(undo, ledger).filter((each) => !cameTrue(each, undo, at, ledger)))
      yield `At ${at} it read as undone by ${by}, and ${describeWant(want)}.`;
  }
}
