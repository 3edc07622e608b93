import { inspect } from "node:util";

const MAX_SHOWN = 10;

export function tally(names) {
  const counts = {};
  for (const name of names.toSorted()) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

/** The calls whose change was answered `ok`, to whichever call. */
function okCalls(calls) {
  const results = calls.flatMap(({ answers }) => answers.map(({ result }) => result));
  const confirmed = new Set(results.filter(({ outcome }) => outcome === "ok").map(({ change }) => change));
  return calls.filter(({ args, answers }) => {
    const change = args.request_id && answers[0]?.result.change;
    return change && confirmed.has(change);
  });
}

/** Names the calls that take several steps, or go on from another. */
function kindOf({ tool, args, undoes, retriesUndo }, calls) {
  if (retriesUndo) return "undo after a failed undo";
  if (undoes) return calls[undoes - 1].undoes ? "undo of an undo" : undefined;
  return tool === "expose" ? tool : args.operation?.match(/^stack\..*/)?.[0];
}

export function figuresOf({ made, calls, writes, fired, kills }) {
  const results = calls.slice(0, made).flatMap(({ answers }) => answers[0]?.result ?? []);
  const effective = writes.filter(({ effects }) => effects.length > 0);
  return {
    calls: made,
    repeated: calls.filter(({ attempts }) => attempts > 1).length,
    outcomes: tally(results.map(({ outcome }) => outcome)),
    reasons: tally(results.flatMap(({ reason }) => reason ?? [])),
    okByTool: tally(calls.flatMap(({ tool, answers }) => (answers[0]?.result.outcome === "ok" ? tool : []))),
    okByKind: tally(okCalls(calls).flatMap((call) => kindOf(call, calls) ?? [])),
    writes: writes.length,
    tookEffect: tally(effective.map(({ provider }) => provider)),
    faults: Object.fromEntries(Object.entries(fired).sort()),
    kills,
  };
}

/** The first few of each rule, with the call, what it sent and what it was told. */
export function describeViolations(seed, violations) {
  const rules = Object.keys(tally(violations.map(({ rule }) => rule)));
  return rules
    .flatMap((rule) => violations.filter((each) => each.rule === rule).slice(0, MAX_SHOWN))
    .map(({ rule, message, context }) => {
      const details = inspect(context, { depth: null, breakLength: 160, compact: 6 });
      return `Seed ${seed}, ${rule}: ${message}\n${details}`;
    });
}
