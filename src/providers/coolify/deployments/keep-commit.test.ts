import { describe, expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { openScenario, SHOP, SITE_IMAGE, SITE_URL } from "../../../../test/support/site.ts";

const [FIRST, SECOND] = ["a".repeat(40), "b".repeat(40)];
const RESTART = { ...SHOP, action: "restart" };
const REDEPLOY = { ...SHOP, set: { A: "1" }, redeploy: true };
const git_repository = "https://git.example.com/shop";

const COMPOSE = {
  git_repository,
  build_pack: "dockercompose",
  domains: undefined,
  ports_exposes: undefined,
  docker_compose_domains: [{ name: "web", domain: `${SITE_URL}:3000` }],
};

/** The application runs the first commit, and its branch is at the second. */
async function behindItsBranch({ fields, ...options } = {}) {
  const scenario = await openScenario(options);
  for (const [commit, tag] of Object.entries({ [FIRST]: "1.9", [SECOND]: "2.0" })) {
    scenario.sim.state.composeFiles[`${git_repository}@${commit}`] =
      `services:\n  web:\n    image: ${SITE_IMAGE}:${tag}\n`;
  }
  const shop = await scenario.createFromGit(fields);
  shop.sim.headCommit = FIRST;
  await scenario.call("deploy", SHOP);
  const before = await scenario.page();
  shop.sim.headCommit = SECOND;
  return { ...scenario, shop, before };
}

test.each([
  ["an application", {}],
  ["a compose application", { fields: COMPOSE }],
  ["an application before Coolify had a rollback route", { version: "4.2.0" }],
])("only deploy ships new code to %s", async (_, options) => {
  const { call, page, shop, before } = await behindItsBranch(options);
  const expectSameCode = async (result) => {
    expect([result.outcome, await page(), shop.git_commit_sha], result.message).toEqual([
      "ok",
      before,
      "HEAD",
    ]);
    return result;
  };
  await expectSameCode(await call("control", RESTART));
  const redeployed = await expectSameCode(await call("set_env", REDEPLOY));
  expect(shop.sim.runningEnv.A).toBe("1");
  await expectSameCode(await call("undo", { change: redeployed.change }));
  expect(shop.sim.runningEnv.A).toBeUndefined();
  await call("control", { ...SHOP, action: "stop" });
  await expectSameCode(await call("control", { ...SHOP, action: "start" }));

  await call("deploy", SHOP);
  expect(shop.sim.currentImage).toBe(SECOND);
});

test.each([["4.3.11"], ["4.2.0"]])("expose and its undo keep the commit on %s", async (version) => {
  const { call, sim } = await openDemoStack({ version });
  const shop = sim.application("shop");
  const running = shop.sim.currentImage;
  shop.sim.headCommit = SECOND;
  const { outcome, change } = await call("expose", { domain: "store.example.com", to: "shop" });
  expect([outcome, (await sim.visit("https://store.example.com")).body]).toEqual([
    "ok",
    expect.stringContaining(running),
  ]);
  expect([(await call("undo", { change })).outcome, shop.sim.currentImage]).toEqual(["ok", running]);
});

test("a rollback outlasts a restart and a redeploy, also of a pinned application", async () => {
  const { call, page, update, before } = await behindItsBranch();
  await update({ git_commit_sha: SECOND });
  await call("deploy", SHOP);
  await call("deploy", { ...SHOP, rollback_to: FIRST });
  expect([(await call("control", RESTART)).outcome, await page()]).toEqual(["ok", before]);
  expect([(await call("set_env", REDEPLOY)).outcome, await page()]).toEqual(["ok", before]);
});

test("a restart needs no write ability where the rollback route does it", async () => {
  const { call, sim } = await openDemoStack({ abilities: ["read", "deploy"] });
  const shop = sim.application("shop").sim;
  const running = shop.currentImage;
  shop.headCommit = SECOND;
  expect([(await call("control", RESTART)).outcome, shop.currentImage]).toEqual(["ok", running]);
});

test("a rebuild for variables keeps the commit, and is forced", async () => {
  const { run, page, sim, before } = await behindItsBranch();
  await run("deploy_application", { uuid: "shop", for_variables: true, force: true });
  expect([await page(), sim.state.deployments.at(-1).force_rebuild]).toEqual([before, true]);
});

test("a redeploy builds the commit again for a build-time variable", async () => {
  const { call, sim, page, before } = await behindItsBranch();
  expect([(await call("set_env", REDEPLOY)).outcome, await page()]).toEqual(["ok", before]);
  expect(JSON.stringify(sim.state.deployments.at(-1))).toContain("Rebuilding image");
});

test("the commit is found behind a page of failed builds", async () => {
  const { call, sim, shop, page, before } = await behindItsBranch();
  for (let count = 0; count < 11; count++) {
    shop.sim.nextDeployments.push("build_fails");
    await call("deploy", { ...SHOP, wait: 0 });
    sim.settle();
  }
  expect([(await call("control", RESTART)).outcome, await page()]).toEqual(["ok", before]);
});

test("a restart does not take back a deployment that is under way", async () => {
  const { call, sim, page } = await behindItsBranch();
  sim.state.holdDeployments = "building";
  await call("deploy", { ...SHOP, wait: 0 });
  const { change } = await call("control", { ...RESTART, wait: 0 });
  sim.state.holdDeployments = false;
  expect([(await call("changes", { change })).outcome, await page()]).toEqual(["ok", `site ${SECOND}`]);
});

describe("where Coolify leaves no way to keep the code, a restart is a plan", () => {
  async function expectPlan({ call, sim }, danger) {
    const count = sim.state.deployments.length;
    const plan = await call("control", RESTART);
    expect([plan.outcome, sim.state.deployments.length]).toEqual(["planned", count]);
    expect(plan.data.dangers).toEqual([expect.stringContaining(danger)]);
  }

  test("before 4.2", async () => {
    await expectPlan(await behindItsBranch({ version: "4.1.2" }), "newer than the commit");
  });

  test("without a history", async () => {
    const scenario = await behindItsBranch();
    scenario.sim.state.deployments.length = 0;
    await expectPlan(scenario, "does not show which commit");
  });

  test("of the image tag latest", async () => {
    const scenario = await openScenario();
    await scenario.createFromImage("latest");
    expect((await scenario.call("control", { ...SHOP, action: "start" })).outcome).toBe("ok");
    await expectPlan(scenario, "pulls the tag latest again");
  });
});
