import { expect, test } from "vitest";
import { openHub } from "../../../../test/support/hub.ts";

test.each([
  ['APP_ERROR_APP_NOT_FOUND {"id":"photos"}', "not_found", "with find"],
  ["App photos:ci-marketplace not found.", "not_found", "with find"],
  ["Resource not found: app", "not_found", "Resource not found"],
  ["Authentication failed: Forbidden", "permission_denied", "key itself was accepted"],
  ["Invalid namespaced app id: photos", "invalid_arguments", "<name>:<store>"],
  ["SYSTEM_ERROR_INVALID_BODY", "invalid_arguments", "does not accept"],
  ["CUSTOM_DOMAIN_ROLE_REQUIRED", "permission_denied", "owner or admin"],
  ['HUB_MANAGE_KEY_REISSUE_REQUIRED {"tool":"x"}', "permission_denied", "owner or admin"],
  ['HUB_MANAGE_ROLE_UNVERIFIED {"tool":"x"}', "upstream_error", "Try again later"],
  ["MCP_SETTING_VALUES_FULL_REQUIRED", "permission_denied", '"full" key'],
  ["APP_ERROR_DOMAIN_REQUIRED_IF_EXPOSE_APP", "invalid_arguments", '"domain"'],
  ["APP_ERROR_LOCAL_SUBDOMAIN_ALREADY_IN_USE", "conflict", "Choose another"],
  ["APP_ERROR_ARCHITECTURE_NOT_SUPPORTED", "unsupported", "processor"],
  ["APP_ERROR_MEMORY_PROVIDER_IN_USE", "conflict", '"force"'],
  ["COMPOSE_OVERRIDE_NOT_ALLOWED", "permission_denied", "more access to the host"],
])("%s is a failure that changed nothing", async (complaint, reason, advice) => {
  const { hub, write } = await openHub();
  hub.addTool({
    name: "hub_restart_app",
    run() {
      throw new Error(complaint);
    },
  });
  expect(await write("hub.restart_app", { appUrn: "photos" })).toMatchObject({
    outcome: "failed",
    reason,
    message: expect.stringContaining(advice),
  });
});

test("a pull of the stores that the Hub reports as failed is a failure, not an unknown outcome", async () => {
  const { hub, write } = await openHub();
  hub.state.storePullFails = true;
  expect((await write("hub.pull_app_stores")).outcome).toBe("failed");
});

test("a probe that the Hub refuses has failed, and one that gets no answer says so", async () => {
  const { write } = await openHub();
  expect((await write("hub.probe_domain", { url: "https://localhost" })).outcome).toBe("failed");
  expect((await write("hub.probe_domain", { url: "https://none.test" })).message).toContain(
    "does not answer",
  );
});

test("the Hub is not updated to its own release under another spelling", async () => {
  const { write } = await openHub();
  expect(await write("hub.perform_update", { targetVersion: "v0.3.0" })).toMatchObject({
    outcome: "refused",
    reason: "conflict",
  });
});
