import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";

test.each([
  ["state", (sealed) => ({ ...sealed, state: "hunter2-value" })],
  ["step.request", ({ request, ...sealed }) => ({ ...sealed, call: request })],
])("a step whose %s has another shape is refused by name, and nothing is sent", async (key, reshape) => {
  const { call, engine, variable } = await openDemoStack();
  const { change: id } = await call("set_env", { targets: ["api"], set: { PORT: "9000" } });
  const journal = await engine.journal();
  const change = await journal.get(id);
  const [step] = change.steps;
  // Through toJSON, since the tests' own check would refuse to seal this.
  const reshaped = reshape(journal.sealer.open(step.sealed));
  step.sealed = journal.sealer.seal({ toJSON: () => reshaped });
  await journal.update(change);

  const { outcome, reason, message } = await call("undo", { change: id });
  expect([outcome, reason, variable("api", "PORT")]).toEqual(["refused", "unsupported", "9000"]);
  expect(message).toContain(`cannot read (at ${key})`);
  expect(message).not.toContain("hunter2");
  expect((await call("changes", { change: id })).outcome).toBe("ok");
});
