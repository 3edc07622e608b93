const groupBy = (items, keyOf) => {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return (key) => groups.get(key) ?? [];
};

export const isTrace = ({ cell }) => cell.endsWith("~");
export const effectsOf = (writes) => writes.flatMap(({ effects }) => effects);

/** The second request of one step: CaddyUI pushes what is stored, and Coolify gets back the labels that it remade. */
export const isFollowUp = ({ request }) =>
  /^POST \/caddy\/reload|^PATCH \S+ \[\{\},\{"custom_labels":"[^"]*"\}\]$/.test(request);

/** Looks things up in a run's record. A deed is a call with all that was sent and said because of it. */
export class Ledger {
  deeds;
  #history;
  #calls;
  #routes;
  #writesOn;
  #entries;
  #undosOf;
  #deedOfChange;

  constructor({ calls, writes, history, journal, routes }) {
    this.#routes = routes;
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
    const deeds = [...this.deeds.values()];
    this.#entries = new Map(journal.map((entry) => [entry.id, entry]));
    this.#undosOf = groupBy(deeds, ({ call }) => call.undoes);
    this.#deedOfChange = new Map(deeds.flatMap((deed) => deed.entries.map(({ id }) => [id, deed])));
  }

  replicaOf({ attempt }) {
    return this.#routes.get(attempt);
  }

  entry(change) {
    return this.#entries.get(change);
  }

  deedOfChange(change) {
    return this.#deedOfChange.get(change);
  }

  deedOfWrite(write) {
    const sender = this.senderOf(write);
    return this.deeds.get(sender?.applies ?? sender?.id);
  }

  /** All calls to undo this call's change. */
  undosOf({ id }) {
    return this.#undosOf(id);
  }

  /** The call that first asked for what this one resumes or undoes, or else itself. */
  originOf(call) {
    const earlier = this.#calls.get(call.undoes ?? call.resumes);
    return earlier ? this.originOf(earlier) : call;
  }

  /** A deed with those that it goes on from, as a resume or the rest of an undo: since when, and all their writes. */
  wholeOf(deed) {
    const earlier = this.deeds.get(deed.call.resumes) ?? this.deedOfChange(deed.entries[0]?.resumes);
    if (!earlier) return { ...deed, since: deed.call.at };
    const { since, writes } = this.wholeOf(earlier);
    return { ...deed, since, writes: [...writes, ...deed.writes] };
  }

  /** The steps of a change that are its own, and not taken over as finished from the one that it goes on from. */
  ownSteps({ steps, resumes }) {
    const finished =
      this.entry(resumes)?.steps.filter(({ outcome }) => /^(ok|accepted)$/.test(outcome)) ?? [];
    return steps.filter(({ sentAt }) => !finished.some((step) => step.sentAt === sentAt));
  }

  /** Whether a call, or the one that it goes back to, named this cell. */
  asksFor(call, cell) {
    const { wants, replaces } = this.originOf(call);
    return wants.some((want) => want.cell === cell) || (replaces !== undefined && cell.startsWith(replaces));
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
