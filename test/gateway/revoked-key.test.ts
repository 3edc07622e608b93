import { expect, test } from "vitest";
import { openDemoGateway } from "../support/gateway.ts";

test.each([
  ["revoked", (keys, id) => keys.revoke(id)],
  ["lowered to read", (keys, id) => keys.update(id, { capability: "read" })],
  ["narrowed to other operations", (keys, id) => keys.update(id, { allow: ["coolify.get_*"] })],
])("a key that is %s while its change runs sends no further step", async (_, edit) => {
  const { sim, agent, store, writes } = await openDemoGateway();
  const { call } = await agent({ capability: "write" });
  const [{ id }] = await store.keys.list();
  const { hit } = sim.inject({ kind: "delay", ms: 500, mutating: true });
  const result = call("set_env", { targets: ["shop", "blog"], set: { LOG_LEVEL: "debug" } });
  await hit;
  await edit(store.keys, id);
  expect(await result).toMatchObject({ outcome: "failed", reason: "capability" });
  expect(writes()).toHaveLength(1);
});
