export const SECRET = "Zq81xKp42mWdR7tYb03LcVn5";
export const LEVEL = "apps/shop/LOG_LEVEL";
export const PROJECT = "apps/project/made-1";
export const DIFF = { columns: ["field"], rows: [["LOG_LEVEL"]] };
export const stepTable = (...outcomes) => ({
  columns: ["outcome"],
  rows: outcomes.map((outcome) => [outcome]),
});

/** An honest record: a variable is set and that is undone, and a project is deleted by plan. */
export function honest() {
  const call = (id, at, result, more) => ({
    id,
    at,
    caller: "agent",
    capability: "full",
    args: { request_id: more.applies ? undefined : `r${id}` },
    wants: [],
    answers: [{ attempt: `${id}.1`, at: at + 9, result }],
    ...more,
  });
  const write = (id, at, request, effect) => {
    return { at, landedAt: at + 2, provider: "apps", attempt: `${id}.1`, request, effects: [effect] };
  };
  const entry = (id) => {
    return {
      id: `chg_${id}`,
      caller: "agent",
      requestId: `r${id}`,
      steps: [{ connection: "apps", progress: "sent", outcome: "ok", sentAt: id }],
    };
  };
  const calls = [
    call(1, 10, { outcome: "ok", change: "chg_1" }, { wants: [{ cell: LEVEL, value: "new", step: 0 }] }),
    call(2, 20, { outcome: "ok", change: "chg_2" }, { undoes: 1 }),
    call(
      3,
      30,
      { outcome: "planned", change: "chg_3" },
      { wants: [{ cell: PROJECT, step: 0 }], gated: true },
    ),
    call(4, 40, { outcome: "ok", change: "chg_3" }, { applies: 3 }),
  ];
  const writes = [
    write(1, 12, "PATCH /envs new", { cell: LEVEL, before: "old", after: "new" }),
    write(2, 22, "PATCH /envs old", { cell: LEVEL, before: "new", after: "old" }),
    write(4, 42, "DELETE /projects/1", { cell: PROJECT, before: true }),
  ];
  const history = {
    [LEVEL]: [
      { at: 1, value: "old" },
      { at: 13, value: "new" },
      { at: 23, value: "old" },
    ],
    [PROJECT]: [{ at: 1, value: true }, { at: 43 }],
  };
  const [set, undo, plan, apply] = calls;
  const record = {
    calls,
    writes,
    history,
    routes: new Map(),
    journal: [1, 2, 3].map(entry),
    secrets: [SECRET],
    texts: [],
    troubles: [],
  };
  const answer = (which, result) => Object.assign(which.answers[0].result, result);

  /** Adds a call at time 10 × its id that answers `ok`, after one write with these effects. */
  function add(more, ...effects) {
    const id = calls.length + 1;
    const added = {
      call: call(id, 10 * id, { outcome: "ok", change: `chg_${id}` }, more),
      write: { ...write(id, 10 * id + 2, `PATCH /${id}`), effects },
      entry: entry(id),
    };
    calls.push(added.call);
    writes.push(added.write);
    record.journal.push(added.entry);
    record.routes.set(`${id}.1`, id % 2);
    for (const { cell, after } of effects)
      history[cell] = [...(history[cell] ?? []), { at: 10 * id + 3, value: after }];
    return added;
  }
  return { ...record, add, set, undo, plan, apply, answer };
}
