import { expect, test } from "vitest";
import { openScenario, SHOP } from "../support/site.ts";

async function deployOverWorkingTag(tag, fields = {}) {
  const { call, createFromImage, update, page, sim } = await openScenario();
  await createFromImage("1.9", fields);
  expect((await call("deploy", SHOP)).outcome).toBe("ok");
  await update({ docker_registry_image_tag: tag });
  const result = await call("deploy", { ...SHOP, rollback_on_failure: true, wait: 120 });
  const after = {
    page: await page(),
    tag: sim.application("shop").docker_registry_image_tag,
    deployments: sim.state.deployments.length,
  };
  return { result, after };
}

test.each([
  ["crash", "exits"],
  ["unhealthy", "answers 500"],
])("the tag %s, which %s, is replaced by the one that ran before", async (tag) => {
  const { result, after } = await deployOverWorkingTag(tag);
  expect(after, result.message).toEqual({ page: "site 1.9", tag: "1.9", deployments: 3 });
  expect(result).toMatchObject({
    outcome: "failed",
    undoable: false,
    message: expect.stringMatching(/^The deployment finished.* the tag 1\.9\. The rollback is confirmed/),
    data: { tag, previous_tag: "1.9", untrusted_log: expect.stringMatching(/\w/) },
    next: [{ tool: "logs" }],
  });
});

test("a version that fails its health check never replaces the old one, so nothing is deployed again", async () => {
  const { result, after } = await deployOverWorkingTag("unhealthy", {
    health_check_enabled: true,
    health_check_interval: 1,
    health_check_retries: 2,
    health_check_start_period: 1,
  });
  expect(after, result.message).toEqual({ page: "site 1.9", tag: "unhealthy", deployments: 2 });
  expect(result).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("Nothing was deployed again, since the tag 1.9 never stopped serving."),
    data: { previous_version_serves: true, untrusted_log: expect.stringContaining("unhealthy") },
  });
});
