import { expect, test } from "vitest";
import { newApplication, openProfile } from "./support/profile.ts";

test("at write, the profile refuses what Stackhand's own tools would plan", async () => {
  const { sim, call, shop, writes } = await openProfile({ env: { VBCDX_COOLIFY_WRITES: "write" } });
  const variable = { uuid: shop.uuid, key: "A", is_preview: false };
  for (const [tool, args] of [
    ["deploy", { tag: "storefront" }],
    ["create_application", newApplication(sim, { build_pack: "dockercompose" })],
    ["create_application", newApplication(sim, { ports_exposes: "5432" })],
    ["create_application_env", { ...variable, value: "{{team.API_KEY}}" }],
    ["create_application_env", { ...variable, key: "NIXPACKS_START_CMD", value: "env" }],
  ]) {
    expect(await call(tool, args)).toMatchObject({
      outcome: "refused",
      reason: "write_gate_disabled",
      message: expect.stringContaining("VBCDX_COOLIFY_WRITES=full"),
    });
  }
  expect(writes()).toEqual([]);
  expect((await call("create_application_env", { ...variable, value: "1" })).outcome).toBe("ok");
  expect((await call("create_application", newApplication(sim))).outcome).toBe("ok");
});
