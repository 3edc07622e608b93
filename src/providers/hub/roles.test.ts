import { expect, test } from "vitest";
import { appRef, openHub } from "../../../test/support/hub.ts";
import { rowsOf } from "../../../test/support/stack.ts";

async function findings(call, target) {
  return rowsOf((await call("diagnose", { target })).data.findings);
}

test("an app is found by its domain", async () => {
  const { call } = await openHub();
  expect(rowsOf((await call("find", { query: "photos.example.org" })).data)).toMatchObject([
    { ref: appRef("photos"), status: "running" },
  ]);
});

test.each([
  ["stopped", (app) => Object.assign(app, { status: "stopped" })],
  ["install", (app) => Object.assign(app, { status: "install_failed" })],
  ["no answer", (app) => Object.assign(app.sim, { unreachable: true, resolvable: true })],
])("diagnose finds an app with %s, and its fix works", async (evidence, spoil) => {
  const { hub, call } = await openHub();
  expect(await findings(call, "recipes")).toEqual([]);
  spoil(hub.app("recipes"));
  const [finding, other] = await findings(call, "recipes");
  expect(finding).toMatchObject({ ref: appRef("recipes"), evidence: expect.stringContaining(evidence) });
  expect(other).toBeUndefined();

  expect((await call(finding.fix.tool, finding.fix.args)).outcome).toBe("ok");
  expect(await findings(call, "recipes")).toEqual([]);
});

test("the reports name an app without a backup, and one whose install failed", async () => {
  const { hub, call } = await openHub();
  hub.addApp({ name: "wiki" });
  hub.addApp({ name: "broken", status: "install_failed" });
  const refsIn = async (topic, table) =>
    JSON.stringify((await call("report", { topic })).data[table]).match(/home\/hub_app\/[\w:-]+/g);
  expect(new Set(await refsIn("backups", "findings"))).toEqual(new Set([appRef("wiki")]));
  expect(new Set(await refsIn("unused", "unused"))).toEqual(new Set([appRef("broken")]));
});
