import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";

test("an undo leaves a step that another writer replaced before it was read back, and says so", async () => {
  const { call, sim } = await openDemoStack();
  const [shop, api] = [sim.application("shop"), sim.application("api")];
  await call("set_env", { targets: ["shop", "api"], set: { REGION: "old" } });

  const { hit } = sim.inject({ kind: "delay", ms: 50, apply: true, path: `${api.uuid}/envs/bulk` });
  const setting = call("set_env", { targets: ["shop", "api"], set: { REGION: "new" } });
  await hit;
  sim.env(api, "REGION").value = "theirs";
  const { outcome, change } = await setting;
  expect(outcome).toBe("unverified");

  const undone = await call("undo", { change });
  expect(undone.outcome).toBe("ok");
  expect(undone.data.warnings).toContainEqual(
    expect.stringContaining('"set REGION on application api" is not undone'),
  );
  expect([shop, api].map((app) => sim.env(app, "REGION").value)).toEqual(["old", "theirs"]);
});
