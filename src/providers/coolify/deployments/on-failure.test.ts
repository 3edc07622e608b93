import { describe, expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { applyUntilKilled, finishChange } from "../../../../test/support/kill.ts";
import { openScenario, PLACEMENT, SHOP, SITE_IMAGE, SITE_URL } from "../../../../test/support/site.ts";
import { openStack, rowsOf } from "../../../../test/support/stack.ts";

const GUARDED = { ...SHOP, rollback_on_failure: true };
const [FIRST, SECOND] = ["a".repeat(40), "b".repeat(40)];

/** `shop` runs 1.9, and is set to `tag`. */
async function beforeTag(tag) {
  const scenario = await openScenario();
  await scenario.createFromImage("1.9");
  await scenario.call("deploy", SHOP);
  await scenario.update({ docker_registry_image_tag: tag });
  return scenario;
}

test("a deployment that succeeds is an ordinary one, and can be undone", async () => {
  const { call, page } = await beforeTag("2.0");
  const { data } = await call("deploy", { ...GUARDED, dry_run: true });
  expect(rowsOf(data.steps).map(({ title }) => title)).toEqual([
    "deploy application shop",
    "if that fails, set the tag of application shop to 1.9",
    "if that fails, roll back application shop to 1.9",
  ]);
  const result = await call("deploy", GUARDED);
  expect([result.outcome, result.data.steps, await page()]).toEqual(["ok", undefined, "site 2.0"]);
  const undo = await call("undo", { change: result.change });
  expect([undo.outcome, await page()]).toEqual(["ok", "site 1.9"]);
});

test("a failed build on the demo leaves the running commit alone", async () => {
  const { call, sim } = await openDemoStack();
  const deployments = sim.state.deployments.length;
  sim.application("shop").sim.nextDeployments = ["build_fails"];
  expect(await call("deploy", GUARDED)).toMatchObject({
    outcome: "failed",
    message: expect.stringMatching(
      /Nothing was deployed again, since the commit \w{7} never stopped serving/,
    ),
    data: { untrusted_log: expect.stringMatching(/\w/) },
  });
  expect(sim.state.deployments).toHaveLength(deployments + 1);
});

test("a commit that exits is replaced by the one that ran before", async () => {
  const { call, createFromGit, page } = await openScenario();
  const { sim: shop } = await createFromGit();
  shop.headCommit = FIRST;
  await call("deploy", SHOP);
  Object.assign(shop, { headCommit: SECOND, nextDeployments: ["exits"] });
  const { outcome, message } = await call("deploy", GUARDED);
  expect([outcome, await page()]).toEqual(["failed", `site ${FIRST}`]);
  expect(message).toContain("the commit aaaaaaa. The rollback is confirmed");
});

test("a compose application gets its earlier file back, and is not left pinned", async () => {
  const { call, createFromGit, page, sim } = await openScenario();
  const git_repository = "https://git.example.com/shop";
  for (const [commit, tag] of Object.entries({ [FIRST]: "1.9", [SECOND]: "missing" }))
    sim.state.composeFiles[`${git_repository}@${commit}`] =
      `services:\n  web:\n    image: ${SITE_IMAGE}:${tag}\n`;
  const shop = await createFromGit({
    git_repository,
    build_pack: "dockercompose",
    domains: undefined,
    ports_exposes: undefined,
    docker_compose_domains: [{ name: "web", domain: `${SITE_URL}:3000` }],
  });
  shop.sim.headCommit = FIRST;
  await call("deploy", SHOP);
  shop.sim.headCommit = SECOND;
  const { outcome, message } = await call("deploy", GUARDED);
  expect([outcome, await page(), shop.git_commit_sha]).toEqual(["failed", "site 1.9", "HEAD"]);
  expect(message).toContain("The rollback is confirmed");
});

test("a rollback that fails too says so", async () => {
  const { call, sim } = await beforeTag("crash");
  sim.application("shop").sim.nextDeployments = ["succeeds", "exits"];
  expect(await call("deploy", GUARDED)).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("The rollback went wrong too"),
  });
});

test("several targets stop at the first that fails, and an undo takes back those before it", async () => {
  const { call, createFromImage, update, page } = await beforeTag("crash");
  for (const name of ["first", "last"]) {
    await createFromImage("1.9", { name, domains: `http://${name}.lab.test` });
    await call("deploy", { targets: [name] });
    await update({ uuid: name, docker_registry_image_tag: "2.0" });
  }
  const targets = ["first", "shop", "last"];
  const pages = () => Promise.all(targets.map((name) => page(`http://${name}.lab.test`)));
  const result = await call("deploy", { ...GUARDED, targets });
  expect(await pages()).toEqual(["site 2.0", "site 1.9", "site 1.9"]);
  expect(result.message).toMatch(
    /^1 of 3 steps are confirmed; 1 not sent\. Step 2 \(deploy application shop\)/,
  );
  expect(rowsOf(result.data.steps)[0]).toMatchObject({ title: "deploy application first", outcome: "ok" });

  const undo = await call("undo", { change: result.change });
  expect([undo.outcome, await pages()], undo.message).toEqual(["ok", Array(3).fill("site 1.9")]);
});

test("what cannot be rolled back is refused before anything is sent", async () => {
  const { call, run, createFromImage, sim } = await beforeTag("1.9");
  await createFromImage("1.9", { name: "new", domains: undefined });
  await run("create_service", { ...PLACEMENT, name: "status", type: "uptime-kuma" });
  for (const [args, cause] of [
    [SHOP, "pulls the tag 1.9 again"],
    [{ targets: ["new"] }, "No earlier deployment"],
    [{ targets: ["status"] }, "no earlier version of a service"],
    [{ tag: "web" }, 'Pass them as "targets"'],
    [{ ...SHOP, rollback_to: "1.9" }, "Pass either"],
  ]) {
    expect(await call("deploy", { ...args, rollback_on_failure: true })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining(cause),
    });
  }
  expect(sim.state.deployments).toHaveLength(1);
});

describe("in a batch", () => {
  const setTag = (docker_registry_image_tag) => ({
    tool: "write_operation",
    args: { operation: "coolify.update_application", args: { uuid: "shop", docker_registry_image_tag } },
  });
  const deploy = (args) => ({ tool: "deploy", args });

  test("a tag that an earlier call sets is rolled back", async () => {
    const { write, page } = await beforeTag("1.9");
    const { outcome, message } = await write("stack.batch", { calls: [setTag("crash"), deploy(GUARDED)] });
    expect([outcome, await page()]).toEqual(["failed", "site 1.9"]);
    expect(message).toContain("The rollback is confirmed");
  });

  const setLevel = { tool: "set_env", args: { ...SHOP, set: { LOG_LEVEL: "trace" } } };

  test.each([
    ["that was rolled back", GUARDED, { headCommit: SECOND, nextDeployments: ["exits"] }],
    ["that has been pushed since", SHOP, {}],
  ])("the undo of its variables does not release a commit %s", async (_, args, push) => {
    const { call, write, createFromGit, page } = await openScenario();
    const { sim: shop } = await createFromGit();
    shop.headCommit = FIRST;
    await call("deploy", SHOP);
    Object.assign(shop, push);
    const { change } = await write("stack.batch", { calls: [setLevel, deploy(args)] });
    shop.headCommit = SECOND;
    const { outcome, data } = await call("undo", { change });
    expect([outcome, data.warnings, await page()]).toEqual(["ok", undefined, `site ${FIRST}`]);
  });

  test("the undo of its variables deploys the tag that it was rolled back to", async () => {
    const { call, write, page } = await beforeTag("crash");
    const { change } = await write("stack.batch", { calls: [setLevel, deploy(GUARDED)] });
    const { outcome, message } = await call("undo", { change });
    expect([outcome, await page()], message).toEqual(["ok", "site 1.9"]);
  });

  test("nothing is deployed if an earlier call has replaced the version to go back to", async () => {
    const { write, page } = await beforeTag("2.0");
    const { message } = await write("stack.batch", {
      calls: [deploy(SHOP), setTag("crash"), deploy(GUARDED)],
    });
    expect(message).toContain("has been deployed since its rollback was planned");
    expect(await page()).toBe("site 2.0");
  });
});

describe("a process that is killed", () => {
  async function killAt(nth, tag) {
    const scenario = await beforeTag(tag);
    const stack = openStack({ apps: { ...scenario.sim.connection, destructive: ["coolify.deploy_*"] } });
    const plan = await stack.call("deploy", GUARDED);
    expect(await applyUntilKilled(stack, plan, nth)).toBe(true);
    return { ...scenario, stack, plan };
  }

  test.each([1, 2, 3])("at write %i ends with one rollback", async (nth) => {
    const { stack, plan, page, sim } = await killAt(nth, "crash");
    const { outcome, message } = await finishChange(stack, plan);
    expect([outcome, await page(), sim.state.deployments.length], message).toEqual(["failed", "site 1.9", 3]);
    expect(message).toContain("The rollback is confirmed");
  });

  test("during a deployment that succeeds leaves nothing to resume", async () => {
    const { stack, plan, page } = await killAt(1, "2.0");
    const { outcome } = await stack.call("changes", { change: plan.change });
    expect([outcome, await page()]).toEqual(["ok", "site 2.0"]);
  });

  test("says how to finish, and does not roll back a fix that was deployed meanwhile", async () => {
    const { stack, plan, call, update, page } = await killAt(1, "crash");
    const { message } = await stack.call("changes", { change: plan.change });
    expect(message).toContain("Finish it with stack.resume_change");
    await update({ docker_registry_image_tag: "2.1" });
    await call("deploy", SHOP);
    expect((await finishChange(stack, plan)).message).toContain("would overwrite newer work");
    expect(await page()).toBe("site 2.1");
  });
});
