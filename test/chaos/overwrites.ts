// Writes that take back other writes.
import { claims, wantsOf } from "./claims.ts";
import { isTrace } from "./ledger.ts";

/** A change that was answered as done is gone, and no later call asked for that. */
export function* lostUpdates(deed, ledger) {
  for (const { message, victim, isExcused } of unaskedChanges(deed, ledger))
    if (victim && !isExcused) yield `${message} Call ${victim.call.id} had been told that it was done.`;
}

/** Any other change to a cell that the call did not name. */
export function* overwrites(deed, ledger) {
  for (const { message, victim, isExcused } of unaskedChanges(deed, ledger))
    if (!victim && !isExcused) yield message;
}

/** How many changes the two rules pass over, because a write landed after its sender had given up on it. */
export function countExcused(ledger) {
  const changes = [...ledger.deeds.values()].flatMap((deed) => [...unaskedChanges(deed, ledger)]);
  return changes.filter(({ isExcused }) => isExcused).length;
}

function* unaskedChanges(deed, ledger) {
  const { call, writes } = deed;
  for (const write of writes) {
    for (const effect of write.effects.filter((each) => !isTrace(each))) {
      const { cell, before, after } = effect;
      if (ledger.asksFor(call, cell) && !undoesNewerWork(deed, effect, write, ledger)) continue;
      const last = ledger.writesOn(cell, 0, write.landedAt).at(-1);
      // Where the provider cannot refuse an outdated write, nothing guards against one that outlives its sender.
      const isExcused = !write.ifMatch && last?.landedAt > call.at && (write.late || last.late);
      const route = last && ledger.replicaOf(last) !== ledger.replicaOf(write) ? "the other" : "the same";
      const message = `It changed ${cell} from ${before} to ${after}${last ? `, after a write of ${route} replica` : ""}.`;
      yield { message, isExcused, victim: last && toldDone(ledger.deedOfWrite(last), cell, ledger) };
    }
  }
}

/** An undo asks for what its change left to go, and not for what another wrote there before the undo began. */
function undoesNewerWork({ call, answers }, { cell, before }, write, ledger) {
  if (!call.undoes) return false;
  const dangers = answers.flatMap(({ result }) => result.data?.dangers ?? []);
  if (dangers.some((danger) => danger.includes("newer work that this overwrites"))) return false;

  const original = ledger.deeds.get(call.undoes);
  const { writes } = ledger.wholeOf(original);
  const left = writes.flatMap(({ landedAt }) => (landedAt ? ledger.valuesOf(cell, landedAt, landedAt) : []));
  // After a lost reply, nobody can tell a change's own work from another's that did the same.
  for (const want of wantsOf(original, ledger))
    if (want.cell === cell) left.push(...(want.oneOf ?? [want.value]));
  const newer = ledger.writesOn(cell, 0, write.landedAt).at(-1);
  const wroteIt = newer?.effects.some((effect) => effect.cell === cell && effect.after === before);
  return wroteIt && newer.landedAt < ledger.senderOf(write).at && !left.includes(before);
}

function toldDone(deed, cell, ledger) {
  const want = deed?.call.wants.find((each) => each.cell === cell) ?? {};
  return deed?.answers.some(({ result }) => claims(result, want, deed.call, ledger)) ? deed : undefined;
}
