const groupBy = (items, keyOf) => {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return (key) => groups.get(key) ?? [];
};

/** CaddyUI's step is up to two requests: the row, and then this one, which only pushes what is stored. */
export const isSync = ({ request }) => request.startsWith("POST /caddy/reload");

/** Looks things up in a run's record. A deed is a call with all that was sent and said because of it. */
export class Ledger {
  deeds;
  #history;
  #calls;
  #writesOn;

  constructor({ calls, writes, history, journal }) {
    this.#history = history;
    this.#calls = new Map(calls.map((call) => [call.id, call]));
    const touches = writes.flatMap((write) => write.effects.map(({ cell }) => ({ cell, write })));
    this.#writesOn = groupBy(touches, ({ cell }) => cell);

    const deedOf = (call) => call?.applies ?? call?.id;
    const writesOf = groupBy(writes, (write) => deedOf(this.senderOf(write)));
    const entriesOf = groupBy(journal, ({ caller, requestId }) => `${caller} ${requestId}`);
    const answersOn = groupBy(
      calls.flatMap(({ answers }) => answers),
      ({ result }) => result.change,
    );
    this.deeds = new Map(
      calls.map((call) => {
        const entries = call.args.request_id ? entriesOf(`${call.caller} ${call.args.request_id}`) : [];
        // An answer that names a change speaks of that change, whichever call got it.
        const answers = [
          ...call.answers.filter(({ result }) => !result.change),
          ...entries.flatMap(({ id }) => answersOn(id)),
        ];
        return [call.id, { call, entries, answers, writes: writesOf(call.id) }];
      }),
    );
  }

  senderOf({ attempt }) {
    return this.#calls.get(Number.parseInt(attempt, 10));
  }

  /** The values that a cell had at any moment between two times. */
  valuesOf(cell, from, until) {
    const history = this.#history[cell] ?? [];
    const later = history.filter(({ at }) => at > from && at < until);
    return [history.findLast(({ at }) => at <= from)?.value, ...later.map(({ value }) => value)];
  }

  /** The writes that changed a cell between two times, in the order in which they landed. */
  writesOn(cell, from, until) {
    return this.#writesOn(cell)
      .map(({ write }) => write)
      .filter(({ landedAt }) => landedAt > from && landedAt < until)
      .sort((a, b) => a.landedAt - b.landedAt);
  }
}
