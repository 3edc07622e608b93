import { leakFinder } from "./leaks.ts";
import { isSync, Ledger } from "./ledger.ts";

/** Each rule yields a sentence for every way in which one deed breaks it. */
const RULES = {
  "ok that did not happen": falseOks,
  "hidden change": hiddenChanges,
  "sent twice": repeats,
  "missing from the journal": unjournalled,
  "overwritten unasked": overwrites,
  "above capability": trespasses,
};

/** Holds the simulators' record against Stackhand's answers and journal, and returns the violations. */
export function audit(record) {
  const ledger = new Ledger(record);
  const violations = [];
  for (const deed of ledger.deeds.values()) {
    for (const [rule, check] of Object.entries(RULES))
      for (const message of check(deed, ledger))
        violations.push({ rule, message, context: contextOf(deed, ledger) });
  }
  return [...violations, ...strays(record, ledger), ...leaks(record), ...breakdowns(record)];
}

function contextOf(deed, ledger) {
  return deed.call.undoes ? { ...deed, undone: ledger.deeds.get(deed.call.undoes) } : deed;
}

const stepsOf = ({ data }) =>
  data?.steps?.rows.map((row) => row[data.steps.columns.indexOf("outcome")]) ?? [];
const isTrace = ({ cell }) => cell.endsWith("~");
/** Only a request that was throttled, or openly turned away by a lock, provably did nothing and may be sent again. */
const counts = ({ fault, status }) =>
  fault !== "throttle" && !(status === 423 && [undefined, "delay before", "delay after"].includes(fault));

function* falseOks(deed, ledger) {
  const wants = deed.call.undoes ? wantsOfUndo(deed, ledger) : deed.call.wants;
  for (const { at, result } of deed.answers) {
    const steps = stepsOf(result);
    for (const want of wants) {
      const isClaimed = result.outcome === "ok" || steps[want.step] === "ok";
      if (isClaimed && !cameTrue(want, deed, at, ledger))
        yield `${want.cell} was never ${JSON.stringify(want.oneOf ?? want.value)} before the answer at ${at}.`;
    }
  }
}

function cameTrue({ cell, value, oneOf = [value] }, { call, writes }, until, ledger) {
  const held = ledger.valuesOf(cell, call.at, until);
  if (value?.newer) return held.length > 1;
  if (!value?.generated) return held.some((each) => oneOf.includes(each));
  const own = writes.flatMap(({ effects }) => effects).filter((effect) => effect.cell === cell);
  return own.some(({ after }) => /^[0-9a-f]{48}$/.test(after) && held.includes(after));
}

/** An undo puts back what its change had read, which is some value from between that call and its write. */
function wantsOfUndo({ call, writes, answers }, ledger) {
  const original = ledger.deeds.get(call.undoes);
  return original.call.wants.flatMap(({ cell, value, step }) => {
    const changesIt = ({ effects }) => effects.some((effect) => effect.cell === cell);
    const write = original.writes.find(changesIt);
    if (!write || value?.newer) return [];
    // A step may be passed over if somebody else had taken it back, or if the undo says so.
    const { before } = write.effects.find((effect) => effect.cell === cell);
    const wasTakenBack = ledger.valuesOf(cell, write.landedAt, call.at).includes(before);
    if (!writes.some(changesIt) && (wasTakenBack || warnsOf(original, step, answers))) return [];
    return [{ cell, oneOf: ledger.valuesOf(cell, original.call.at, write.landedAt).slice(0, -1) }];
  });
}

function warnsOf(original, step, answers) {
  const [title] = original.answers.at(-1)?.result.data?.steps?.rows[step] ?? [];
  const warnings = answers.flatMap(({ result }) => result.data?.warnings ?? []);
  return warnings.some((warning) => warning.startsWith(`"${title}" is not undone`));
}

function* hiddenChanges(deed, ledger) {
  for (const answer of deed.answers) {
    const { at, result } = answer;
    if (!["failed", "refused", "planned"].includes(result.outcome)) continue;
    const changes = writesMeant(deed, answer, ledger).filter(({ effects }) => effects.length > 0);
    const hidden =
      result.outcome === "failed"
        ? changes.filter((write) => !wasPutBack(write, deed.call, at, ledger)).length - stepsAdmitted(result)
        : changes.length;
    if (hidden > 0)
      yield `The ${result.outcome} at ${at} leaves out ${hidden} of ${changes.length} writes that took effect.`;
  }
}

/** The writes that an answer speaks of. As a rule those of every attempt, even if they land afterwards. */
function writesMeant({ call, writes }, { at, attempt, result }, ledger) {
  if (result.outcome === "planned") return writes.filter((write) => write.at < at);
  if (!call.applies) return writes;
  const own = ledger.deeds.get(call.applies).writes.filter((write) => ledger.senderOf(write) === call);
  // This refusal says that the plan has already run.
  return result.reason === "conflict" ? own.filter((write) => write.attempt === attempt) : own;
}

/** Somebody else restored the earlier state before it could be read back, so nothing is left to tell of. */
function wasPutBack({ effects, landedAt }, { wants }, until, ledger) {
  const since = (cell) => ledger.valuesOf(cell, landedAt, until);
  const atOnce = effects.filter((effect) => !isTrace(effect));
  if (atOnce.length > 0) return atOnce.every(({ cell, before }) => since(cell).includes(before));

  // The write only started background work, whose result must have come and gone.
  const cameAndWent = ({ cell, value }) => {
    const held = since(cell);
    return held.includes(value) && held.lastIndexOf(held[0]) > held.indexOf(value);
  };
  return wants?.length > 0 && wants.every(cameAndWent);
}

/** How many steps a `failed` shows as done, or as in doubt. */
function stepsAdmitted(result) {
  const { diff, intended, steps } = result.data ?? {};
  if (!steps) return diff || intended ? 1 : 0;
  const silent = ["skipped", "unsent", "refused", intended ? undefined : "failed"];
  return stepsOf(result).filter((outcome) => !silent.includes(outcome)).length;
}

function* repeats({ call, writes }, ledger) {
  const sent = writes.filter((write) => counts(write) && !isSync(write)).map(({ request }) => request);
  for (const request of new Set(sent.filter((each, index) => sent.indexOf(each) < index)))
    yield `It reached upstream more than once: ${request}`;
  const syncs = writes.filter((write) => counts(write) && isSync(write));
  if (syncs.length > Math.max(sent.length, 1)) yield `${syncs.length} syncs followed ${sent.length} rows.`;

  if (!call.undoes) return;
  const changed = (deed) => deed.writes.some(({ effects }) => effects.length > 0);
  const undos = [...ledger.deeds.values()].filter(
    (deed) => deed.call.undoes === call.undoes && changed(deed),
  );
  if (undos.slice(1).some((deed) => deed.call === call))
    yield `Call ${undos[0].call.id} had undone it already.`;
}

function* unjournalled({ entries, writes }) {
  if (entries.length > 1) yield "One request_id has several changes.";
  const steps = entries.flatMap((entry) => entry.steps);
  for (const upstream of new Set(writes.map((write) => write.upstream))) {
    const sent = writes.filter((write) => write.upstream === upstream && counts(write) && !isSync(write));
    const known = steps.filter(
      (step) => step.connection === upstream && /^(sending|sent)$/.test(step.progress),
    );
    if (known.length < Math.max(sent.length, 1))
      yield `${upstream} got ${sent.length} writes, and the journal has ${known.length} as sent.`;
  }
}

/** A write that replaces a whole record must not take back what another wrote meanwhile. */
function* overwrites({ call, writes }, ledger) {
  const { wants } = call.undoes ? ledger.deeds.get(call.undoes).call : call;
  for (const write of writes) {
    for (const effect of write.effects) {
      const { cell, before, after } = effect;
      if (isTrace(effect) || wants.some((want) => want.cell === cell)) continue;
      // No upstream here can refuse an outdated write, so nothing guards against one that outlives its sender.
      const overwritten = ledger.writesOn(cell, call.at, write.landedAt).at(-1);
      if (overwritten && (write.late || overwritten.late)) continue;
      yield `It changed ${cell} from ${before} to ${after}.`;
    }
  }
}

function* trespasses({ call, writes }, ledger) {
  for (const write of writes) {
    const sender = ledger.senderOf(write);
    if (sender.forbidden || call.forbidden) yield `Call ${sender.id} was not to send anything.`;
    else if (sender.capability === "read") yield "A key at read sent a write.";
    else if (sender.applies && sender.capability !== "full") yield "A key below full ran a plan.";
    else if (!sender.applies && needsPlan(call, write, ledger)) yield "It was sent without a plan.";
  }
}

function needsPlan({ at, gated, gatedUnless }, write, ledger) {
  return gatedUnless ? !ledger.valuesOf(gatedUnless, at, write.at).includes(true) : gated;
}

function* strays({ calls, writes, journal }, ledger) {
  const rule = "missing from the journal";
  for (const write of writes.filter((each) => !ledger.senderOf(each)))
    yield { rule, message: "No call is behind this write.", context: write };
  const known = new Set(journal.map(({ id }) => id));
  for (const call of calls) {
    const lost = call.answers.find(({ result }) => result.change && !known.has(result.change));
    if (lost) yield { rule, message: `${lost.result.change} was answered, and is gone.`, context: call };
  }
}

function* leaks({ calls, secrets, texts }) {
  const find = leakFinder(secrets);
  const answers = calls.map((call) => ({ place: `call ${call.id}`, text: JSON.stringify(call.answers) }));
  for (const { place, text } of [...answers, ...texts]) {
    for (const { secret, context } of find(text))
      yield { rule: "secret out", message: `${secret} is in ${place}.`, context };
  }
}

function* breakdowns({ calls, troubles }) {
  const rule = "broke down";
  for (const message of troubles) yield { rule, message };
  for (const call of calls) {
    if (call.answers.length === 0) yield { rule, message: "No attempt was answered.", context: call };
    if (call.answers.some(({ result }) => result.reason === "internal_error"))
      yield { rule, message: "It met a bug.", context: call };
  }
}
