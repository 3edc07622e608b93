import { describe, expect, test } from "vitest";
import { openScenario, PLACEMENT, SHOP, SITE_IMAGE, SITE_URL } from "../../../../test/support/site.ts";
import { openStackIn, rowsOf } from "../../../../test/support/stack.ts";

const REDEPLOY = { ...SHOP, set: { A: "1" }, redeploy: true };

describe("a rollback of an image application", () => {
  async function onSecondTag(options) {
    const scenario = await openScenario(options);
    await scenario.createFromImage("1.9");
    await scenario.call("deploy", SHOP);
    await scenario.update({ docker_registry_image_tag: "2.0" });
    return { ...scenario, deployed: await scenario.call("deploy", SHOP) };
  }

  test.each([
    ["before Coolify had a route for it", { version: "4.2.0" }],
    ["without read:sensitive", { abilities: ["read", "write", "deploy"] }],
  ])("works %s", async (_, options) => {
    const { write, page } = await onSecondTag(options);
    const result = await write("coolify.rollback_application", { uuid: "shop", commit: "1.9" });
    expect([result.outcome, await page()]).toEqual(["ok", "site 1.9"]);
  });

  test("is what undoes the deployment of another tag, unless the tag was set since", async () => {
    const { call, deployed, update, page } = await onSecondTag();
    await update({ docker_registry_image_tag: "2.1" });
    expect(await call("undo", { change: deployed.change })).toMatchObject({ reason: "stale" });
    await update({ docker_registry_image_tag: "2.0" });
    expect([(await call("undo", { change: deployed.change })).outcome, await page()]).toEqual([
      "ok",
      "site 1.9",
    ]);
  });

  test("to a tag that it never ran is refused, and changes nothing", async () => {
    const { call, sim } = await onSecondTag();
    expect(await call("deploy", { ...SHOP, rollback_to: "1" })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("2.0, 1.9"),
    });
    expect(sim.application("shop").docker_registry_image_tag).toBe("2.0");
  });

  test("to the tag that it runs is refused, since that would pull the newest image again", async () => {
    const { call, sim } = await onSecondTag();
    expect(await call("deploy", { ...SHOP, rollback_to: "2.0" })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("pull it again"),
    });
    expect(sim.state.deployments).toHaveLength(2);
  });

  test("takes the oldest tag that the history view shows", async () => {
    const { call, sim, page } = await onSecondTag({ version: "4.2.0" });
    for (let count = 0; count < 10; count++) {
      await call("deploy", { ...SHOP, wait: 0 });
      sim.settle();
    }
    const { tag } = rowsOf((await call("get", { target: "shop", view: "history" })).data).at(-1);
    const result = await call("deploy", { ...SHOP, rollback_to: tag });
    expect([result.outcome, await page()]).toEqual(["ok", "site 1.9"]);
  });

  test.each([
    [`${SITE_IMAGE}@sha256`, ""],
    [SITE_IMAGE, "sha256-"],
  ])("takes a digest of %s from the history", async (docker_registry_image_name, prefix) => {
    const { call, createFromImage, update, sim } = await openScenario();
    await createFromImage("2.0");
    const [first, second] = ["a", "b"].map((digit) => prefix + digit.repeat(64));
    for (const docker_registry_image_tag of [first, second]) {
      await update({ docker_registry_image_name, docker_registry_image_tag });
      await call("deploy", SHOP);
    }
    // The simulator's registry has no digests.
    for (const deployment of sim.state.deployments) deployment.status = "finished";
    const { tag } = rowsOf((await call("get", { target: "shop", view: "history" })).data).at(-1);
    const { data } = await call("deploy", { ...SHOP, rollback_to: tag, dry_run: true });
    expect(rowsOf(data.diff)[0]).toMatchObject({ before: second, after: first });
  });

  test("that undoes a redeploy puts the variables into effect, and so does undoing that", async () => {
    const { call, update, page, sim } = await onSecondTag();
    const { sim: shop } = sim.application("shop");
    await update({ docker_registry_image_tag: "1.9" });
    const undo = await call("undo", { change: (await call("set_env", REDEPLOY)).change });
    expect([undo.outcome, await page(), shop.runningEnv.A]).toEqual(["ok", "site 2.0", undefined]);
    const redo = await call("undo", { change: undo.change });
    expect([redo.outcome, await page(), shop.runningEnv.A]).toEqual(["ok", "site 1.9", "1"]);
    expect(JSON.stringify([undo, redo])).not.toContain("only after a redeploy");
  });

  test("is not needed after a redeploy that failed, which names its tag", async () => {
    const { call, sim } = await onSecondTag();
    sim.application("shop").sim.nextDeployments.push("build_fails");
    const failed = await call("set_env", REDEPLOY);
    expect([failed.outcome, failed.data.tag, failed.data.commit]).toEqual(["failed", "2.0", undefined]);
    const undo = await call("undo", { change: failed.change });
    expect([undo.outcome, undo.data.warnings]).toEqual(["ok", undefined]);
  });
});

describe("a rollback of a compose application", () => {
  const git_repository = "https://git.example.com/shop";
  const [FIRST, SECOND] = ["a".repeat(40), "b".repeat(40)];
  const BACK = { ...SHOP, rollback_to: FIRST };

  async function onSecondCommit() {
    const scenario = await openScenario();
    const push = (commit, tag) => {
      scenario.sim.state.composeFiles[`${git_repository}@${commit}`] =
        `services:\n  web:\n    image: ${SITE_IMAGE}:${tag}\n`;
    };
    push(FIRST, "1.9");
    push(SECOND, "2.0");
    const shop = await scenario.createFromGit({
      git_repository,
      build_pack: "dockercompose",
      domains: undefined,
      ports_exposes: undefined,
      docker_compose_domains: [{ name: "web", domain: `${SITE_URL}:3000` }],
    });
    for (const headCommit of [FIRST, SECOND]) {
      Object.assign(shop.sim, { headCommit });
      await scenario.call("deploy", SHOP);
    }
    return { ...scenario, shop, push };
  }

  /** Stackhand stops during the build, and starts again. */
  async function interrupted() {
    const { call, engine, env, sim, shop, page } = await onSecondCommit();
    sim.state.holdDeployments = "building";
    const { change } = await call("deploy", { ...BACK, wait: 0 });
    await engine.close();
    sim.state.holdDeployments = false;
    const later = openStackIn(env);
    return { ...later, shop, page, result: await later.call("changes", { change }) };
  }

  test("that fails leaves no commit pinned, and nothing to undo", async () => {
    const { call, shop, page } = await onSecondCommit();
    shop.sim.nextDeployments.push("build_fails");
    const result = await call("deploy", BACK);
    expect([result.outcome, await page(), shop.git_commit_sha]).toEqual(["failed", "site 2.0", "HEAD"]);
    expect(result.undoable).toBe(false);
    expect(await call("undo", { change: result.change })).toMatchObject({ reason: "unsupported" });
  });

  test("that is interrupted says how to unpin the commit, and undo does it", async () => {
    const { call, shop, page, result } = await interrupted();
    expect([result.reason, shop.git_commit_sha]).toEqual(["interrupted", FIRST]);
    expect(result.message).toMatch(/coolify.update_application.*git_commit_sha back to HEAD/);
    expect(result.message).not.toContain("Repeat the call");
    const undo = await call("undo", { change: result.change });
    expect([undo.outcome, await page(), shop.git_commit_sha]).toEqual(["ok", "site 2.0", "HEAD"]);
  });

  test("does not promise to move forward again while a commit is pinned", async () => {
    const { call } = await interrupted();
    const { data } = await call("deploy", { ...BACK, dry_run: true });
    expect(data.warnings).toContainEqual(expect.stringContaining("git_commit_sha is aaaaaaa"));
    expect(data.warnings).not.toContainEqual(expect.stringContaining("not pinned"));
  });

  test("is not part of undoing a redeploy, or of undoing that", async () => {
    const { call, page, shop } = await onSecondCommit();
    shop.sim.headCommit = FIRST;
    const undo = await call("undo", { change: (await call("set_env", REDEPLOY)).change });
    expect([undo.outcome, await page(), shop.sim.runningEnv.A]).toEqual(["ok", "site 2.0", undefined]);
    const redo = await call("undo", { change: undo.change });
    expect([redo.outcome, await page(), shop.sim.runningEnv.A]).toEqual(["ok", "site 2.0", "1"]);
    expect(shop.git_commit_sha).toBe("HEAD");
  });

  test("is offered after a deployment that failed with the old containers gone", async () => {
    const { call, page, shop, push, sim } = await onSecondCommit();
    sim.state.statusLagMs = 60_000;
    shop.sim.headCommit = "c".repeat(40);
    push(shop.sim.headCommit, "missing");
    const result = await call("deploy", SHOP);
    expect([result.outcome, sim.containersOf(shop)]).toEqual(["failed", []]);
    expect(result.data.previous_version_serves).not.toBe(true);
    await call("deploy", result.next.find(({ tool }) => tool === "deploy").args);
    expect(await page()).toBe("site 2.0");
  });
});

describe("a rollback", () => {
  test("of a stored Dockerfile is refused, since Coolify would build the present one", async () => {
    const { call, run, sim } = await openScenario();
    const dockerfile = `FROM ${SITE_IMAGE}:2.0\n`;
    await run("create_dockerfile_application", { ...PLACEMENT, name: "shop", dockerfile });
    expect(await call("deploy", { ...SHOP, rollback_to: "latest" })).toMatchObject({
      outcome: "refused",
      reason: "unsupported",
    });
    expect(sim.state.deployments).toEqual([]);
  });

  test("of a Git application that has a stored Dockerfile is refused too", async () => {
    const { call, createFromGit } = await openScenario();
    const shop = await createFromGit({ build_pack: "dockerfile" });
    shop.dockerfile = `FROM ${SITE_IMAGE}:2.0\n`;
    expect(await call("deploy", { ...SHOP, rollback_to: "a".repeat(40) })).toMatchObject({
      outcome: "refused",
      reason: "unsupported",
    });
  });
});
