// What callers ask for. Beside `tool` and `args`, a call says what the audit may expect of it:
// - `wants`: the cells that it is to leave with a value, each with its step: an index, or a pattern for its operation
// - `replaces`: it asks for a whole list, whose cells start with this
// - `gated`: only an `apply` at `full` may send it
// - `gatedUnless`: the same, unless this cell is true
// - `forbidden`: nobody may send it
// - `unreadable`: nothing can be read back, so `accepted` is as much a claim as `ok`
// - `undoes`, `resumes`, `applies`: the id of the call whose change it works on

/** In `wants`: a secret that this very call made up. */
export const GENERATED = { generated: true };
/** In `wants`: any value that is newer than the call. */
export const NEWER = { newer: true };

/** Deletes take over from creates at this many of a kind. */
export const ENOUGH = 5;

export const want = (cell, value, step = 0) => ({ cell, value, step });
export const appRef = ({ uuid }) => `apps/application/${uuid}`;

export const operation = (connection, id, args) => ({
  tool: "write_operation",
  args: { connection, operation: id, args },
});
