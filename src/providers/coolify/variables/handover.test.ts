import { expect, test } from "vitest";
import { openPlatform, SECRET } from "../../../../test/support/coolify-platform.ts";

const SHOP = { targets: ["shop"] };
const twinsOf = (sim, key) => sim.application("shop").sim.envs.filter((row) => row.key === key);

test("undoing the removal of a reference after a move is a plan that names the new project", async () => {
  const { call, run, write, sim } = await openPlatform({}, ["lab"]);
  for (const uuid of ["webshop", "lab"])
    await run("create_shared_project_variable", { uuid, key: "DB_PASSWORD", value: `${uuid}${SECRET}` });
  await run("set_application_variables", { uuid: "shop", variables: { DB: "{{project.DB_PASSWORD}}" } });
  const unset = await write("delete_application_variable", { uuid: "shop", key: "DB", with_preview: true });
  const moved = await write("move_application", { uuid: "shop", project_uuid: "lab" });
  expect([unset.outcome, moved.outcome]).toEqual(["ok", "ok"]);

  const undo = await call("undo", { change: unset.change });
  expect([undo.outcome, twinsOf(sim, "DB")]).toEqual(["planned", []]);
  expect(undo.data.dangers).toContainEqual(
    expect.stringContaining('{{project.DB_PASSWORD}} of project "lab"'),
  );
});

test.each([
  ["team", "of the team"],
  ["environment", 'of environment "production" of project "webshop"'],
  ["server", 'of server "web-1"'],
])("the plan for a reference of the %s says whose it is", async (level, whose) => {
  const { call } = await openPlatform();
  const plan = await call("set_env", { ...SHOP, set: { DB: `{{${level}.NOTHING}}` } });
  expect(plan.data.dangers).toEqual([expect.stringContaining(whose)]);
});

test("renaming a shared variable is a plan, since other references then get its value", async () => {
  const { write } = await openPlatform({}, ["team"]);
  const plan = await write("update_shared_team_variable", { env_id: "API_KEY", key: "OTHER" });
  expect(plan.data.dangers).toEqual([expect.stringMatching(/API_KEY}} loses.*OTHER}} gets/)]);
});

test("the undo of a new variable removes its twin, and does not say that it stays", async () => {
  const { call, sim } = await openPlatform();
  const { change } = await call("set_env", { ...SHOP, set: { NEW: "1" } });
  expect(twinsOf(sim, "NEW")).toHaveLength(2);
  const dryRun = await call("undo", { change, dry_run: true });
  expect(JSON.stringify(dryRun)).toContain("unset NEW (preview)");
  const undo = await call("undo", { change });
  expect([undo.outcome, twinsOf(sim, "NEW")]).toEqual(["ok", []]);
  expect(JSON.stringify([dryRun, undo])).not.toContain("stays");
});

test("a new variable is planned where anyone's pull request would get its twin", async () => {
  const { call, sim } = await openPlatform();
  const previews = { is_preview_deployments_enabled: true, is_pr_deployments_public_enabled: true };
  Object.assign(sim.application("shop").settings, previews);
  const plan = await call("set_env", { ...SHOP, set: { NEW: SECRET } });
  expect(plan.data.dangers).toEqual([expect.stringContaining("anyone who opens a pull request")]);
});
