import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";

const DEPLOYMENT = /\/deployments\/[a-z0-9]{24}$/;

async function throttledRollout(seconds) {
  const { call, sim } = await openDemoStack();
  const headers = { "retry-after": String(seconds) };
  sim.inject({
    kind: "reply",
    status: 429,
    headers,
    body: { message: "Too Many Attempts." },
    path: DEPLOYMENT,
  });
  const rollout = { targets: ["shop", "api"], set: { A: "1" }, redeploy: true, wait: 1 };
  return { call, sim, result: await call("set_env", rollout) };
}

test("a throttled read-back is sat out in silence, and the rollout goes on", {
  timeout: 40_000,
}, async () => {
  const { call, sim, result } = await throttledRollout(11);
  expect(result).toMatchObject({ outcome: "accepted", verification: "pending" });
  expect(sim.requests.filter(({ path }) => DEPLOYMENT.test(path))).toHaveLength(1);
  expect((await call("changes", { change: result.change })).outcome).toBe("ok");
});

test("a throttle that will not pass soon leaves the step unverified", async () => {
  const { result } = await throttledRollout(3600);
  expect(result).toMatchObject({ outcome: "unverified", reason: "rate_limited" });
});
