import { describe, expect, test } from "vitest";
import { openScenario, SHOP } from "../../../../test/support/site.ts";

const HEAD = "c".repeat(40);

describe("a post-deployment command", () => {
  test.each([
    ["echo migrated", "ok", "is up"],
    ["exit 1", "accepted", "printed nothing"],
    ["true", "accepted", "printed nothing"],
  ])("%s is %s", async (post_deployment_command, outcome, words) => {
    const { call, createFromImage } = await openScenario();
    await createFromImage("2.0", { post_deployment_command });
    expect(await call("deploy", SHOP)).toMatchObject({ outcome, message: expect.stringContaining(words) });
  });

  test.each(["4.3.11", "4.5.3"])("is not vouched for on %s without the build log", async (version) => {
    const { call, createFromImage, sim } = await openScenario({
      version,
      abilities: ["read", "write", "deploy"],
    });
    await createFromImage("2.0");
    sim.application("shop").post_deployment_command = "echo failing; exit 1";
    expect(await call("deploy", SHOP)).toMatchObject({
      outcome: "accepted",
      message: expect.stringContaining("read:sensitive"),
    });
  });
});

describe("an application on two servers", () => {
  async function onTwoServers() {
    const scenario = await openScenario();
    const shop = await scenario.createFromGit();
    const second = scenario.sim.addServer({ name: "second", ip: "203.0.113.20" });
    await scenario.run("add_application_destination", { uuid: "shop", destination_uuid: "second" });
    const pages = () =>
      Promise.all([shop.sim.server, second].map((server) => scenario.page(undefined, server)));
    return { ...scenario, shop, pages };
  }

  test("is ok once both serve, also after a rollback, which leaves no commit pinned", async () => {
    const { call, shop, pages } = await onTwoServers();
    const first = shop.sim.headCommit;
    const served = async (result) => [result.outcome, ...(await pages())];
    expect(await served(await call("deploy", SHOP))).toEqual(["ok", `site ${first}`, `site ${first}`]);
    shop.sim.headCommit = HEAD;
    await call("deploy", SHOP);

    const rollback = await call("deploy", { ...SHOP, rollback_to: first });
    expect(await served(rollback)).toEqual(["ok", `site ${first}`, `site ${first}`]);
    expect(shop.git_commit_sha).toBe("HEAD");
    const undo = await call("undo", { change: rollback.change });
    expect(await served(undo)).toEqual(["ok", `site ${HEAD}`, `site ${HEAD}`]);
    expect(shop.git_commit_sha).toBe("HEAD");
  });

  test("is not ok if its container dies on the second", async () => {
    const { call, shop } = await onTwoServers();
    shop.sim.nextDeployments.push("succeeds", "exits");
    expect(await call("deploy", SHOP)).toMatchObject({
      outcome: "unverified",
      message: expect.stringContaining("degraded"),
    });
  });

  test("fails if its post-deployment command does on the second only", async () => {
    const { call, shop } = await onTwoServers();
    shop.post_deployment_command = "echo migrated";
    shop.sim.nextDeployments.push("succeeds", "exits");
    expect(await call("deploy", SHOP)).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("On second: The post-deployment command"),
    });
  });

  test("fails if the second does, and names it", async () => {
    const { call, shop, pages } = await onTwoServers();
    shop.sim.nextDeployments.push("succeeds", "build_fails");
    const result = await call("deploy", SHOP);
    expect(result).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("to second did not finish"),
    });
    expect(result.data.untrusted_log).toContain(shop.sim.buildError);
    expect(await pages()).toEqual([`site ${shop.sim.headCommit}`, expect.any(Number)]);
  });
});

test("a site that answers 500 is not ok, and the version before is offered", async () => {
  const { call, createFromImage, update, page } = await openScenario();
  await createFromImage("2.0");
  await call("deploy", SHOP);
  await update({ docker_registry_image_tag: "unhealthy" });
  const result = await call("deploy", SHOP);
  expect(result).toMatchObject({ outcome: "unverified", message: expect.stringContaining("answers 500") });
  await call("deploy", result.next.find(({ tool }) => tool === "deploy").args);
  expect(await page()).toBe("site 2.0");
});

test("on a Swarm, where Coolify finds no container, a deployment is ok and a stop stops", async () => {
  const { call, createFromImage, sim } = await openScenario();
  sim.server("localhost").settings.is_swarm_manager = true;
  await createFromImage("2.0");
  const containers = () => sim.containersOf(sim.application("shop"));
  expect([(await call("deploy", SHOP)).outcome, containers().length]).toEqual(["ok", 1]);
  expect((await call("logs", { target: "shop" })).message).toContain("docker service logs");
  expect([(await call("control", { ...SHOP, action: "stop" })).outcome, containers()]).toEqual(["ok", []]);
});

test("the excerpt of a failed build leaves out Coolify's own stack trace", async () => {
  const { call, createFromGit, sim } = await openScenario();
  const { sim: repository } = await createFromGit();
  repository.deploymentOutcome = "build_fails";
  const { data } = await call("deploy", SHOP);
  expect(JSON.stringify(sim.state.deployments[0].logs)).toMatch(/====.*\.php/);
  expect(data.untrusted_log).toContain(repository.buildError);
  expect(data.untrusted_log).not.toMatch(/====|\.php|Error (type|code)|Stack trace/);
});
