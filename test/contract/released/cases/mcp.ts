import { startNotebook } from "../../../support/bridge.ts";
import { write } from "../world.ts";

export async function start() {
  const sim = await startNotebook("per request");
  return {
    sim,
    hosts: { "notebook.test": { server: sim, authorization: `Bearer ${sim.token}` } },
    connections: { notes: { ...sim.connection, url: "http://notebook.test/mcp" } },
  };
}

export const cases = {
  "call a bridged tool": {
    call: write("mcp.notes.add_note", { title: "second" }),
    read: (sim) => sim.notes.map(({ title }) => title),
    before: ["first"],
    after: ["first", "second"],
    undoable: false,
    outcomes: { unanswered: "indeterminate", answered: "accepted" },
  },
};
