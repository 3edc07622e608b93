import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { eventually } from "../../../test/support/eventually.ts";

/** On this version a redeploy keeps its commit by setting `git_commit_sha`, and then sets that back. */
const PINNING = { version: "4.2.0" };
const REDEPLOY = { targets: ["shop"], set: { PORT: "9000" }, redeploy: true };

test("finishing an undo also sends the clean-up that its first attempt failed at", async () => {
  const { call, sim } = await openDemoStack(PINNING);
  const shop = sim.application("shop");
  const { change } = await call("set_env", REDEPLOY);
  const path = new RegExp(`/applications/${shop.uuid}$`);
  sim.inject({ kind: "reply", status: 403, body: { message: "No." }, mutating: true, path, skip: 1 });
  expect((await call("undo", { change })).outcome).toBe("failed");
  expect(shop.git_commit_sha).not.toBe("HEAD");

  const deployments = sim.state.deployments.length;
  const rest = await call("undo", { change });
  expect([rest.outcome, shop.git_commit_sha], rest.message).toEqual(["ok", "HEAD"]);
  expect(sim.state.deployments).toHaveLength(deployments);
  expect((await call("changes", { change })).data.undone_by).toBe(rest.change);
});

test("a clean-up does not take back what another change has written meanwhile", async () => {
  const { call, write, sim } = await openDemoStack(PINNING);
  const shop = sim.application("shop");
  const deployments = sim.state.deployments.length;
  sim.state.holdDeployments = "building";
  const { change } = await call("control", { action: "restart", targets: ["shop"], wait: 0 });
  await eventually(() => expect(sim.state.deployments.length).toBeGreaterThan(deployments));

  const git_commit_sha = "c".repeat(40);
  expect((await write("coolify.update_application", { uuid: "shop", git_commit_sha })).outcome).toBe("ok");
  sim.state.holdDeployments = false;
  const restarted = await call("changes", { change });
  expect([shop.git_commit_sha, restarted.reason]).toEqual([git_commit_sha, "stale"]);
  expect(restarted.message).not.toContain("clean up");
});
