import { expect, test } from "vitest";
import {
  openPlatform,
  PRODUCTION,
  SEEDS,
  VARIABLE_OWNERS,
  WEB_2,
} from "../../../../test/support/coolify-platform.ts";
import { catalogueOperations } from "../cloud/catalogues.ts";
import { cloudOperations } from "../cloud/operations.ts";
import { platformOperations } from "./operations.ts";

const CHANNELS = ["email", "discord", "slack", "telegram", "pushover", "webhook"];

/** Operation, arguments, something that the answer holds, and what must exist first. The writes are in test/provider-suite. */
const READS = [
  ["get_health", {}, "healthy"],
  ["list_server_resources", WEB_2, "blog"],
  ["list_server_domains", WEB_2, "blog.example.com"],
  ["get_server_proxy", WEB_2, '"configuration":"***"'],
  ["get_docker_cleanup", WEB_2, "docker_cleanup_threshold"],
  ["list_docker_cleanups", WEB_2, "rows"],
  ["get_log_drains", WEB_2, "is_logdrain_axiom_enabled"],
  ["get_sentinel", WEB_2, '"sentinel_token":"***"'],
  ["get_cloudflare_tunnel", WEB_2, "203.0.113.20"],
  ["list_destinations", {}, "coolify"],
  ["list_server_destinations", { server_uuid: "web-2" }, "coolify"],
  ["get_destination", { uuid: "coolify", server_uuid: "web-2" }, "network"],
  ["list_environments", { uuid: "webshop" }, "production"],
  ["get_environment", PRODUCTION, "shop-db"],
  ["list_private_keys", {}, "fingerprint", "key"],
  ["get_private_key", { uuid: "ci" }, "ssh-ed25519", "key"],
  ["list_teams", {}, "Root Team"],
  ["get_team", { id: 0 }, "Root Team"],
  ["list_team_members", { id: "Root Team" }, "email"],
  ["get_current_team", {}, "Root Team"],
  ["list_current_team_members", {}, "email"],
  ["list_s3_storages", {}, "vault", "bucket"],
  ["get_s3_storage", { uuid: "vault" }, '"key":"***"', "bucket"],
  ["get_email_settings", {}, "smtp_enabled"],
  ["list_github_apps", {}, "hub", "github"],
  ["get_github_app", { github_app_id: "hub" }, "installation_id", "github"],
  ["list_github_repositories", { github_app_id: "example-deploys" }, "example/shop"],
  ["list_github_branches", { github_app_id: "example-deploys", owner: "example", repo: "shop" }, "main"],
  ["list_gitlab_apps", {}, "lab", "gitlab"],
  ["list_cloud_tokens", {}, "vultr account", "vultr"],
  ["get_cloud_token", { uuid: "vultr account" }, "servers_count", "vultr"],
  ["validate_cloud_token", { uuid: "vultr account" }, '"valid":true', "vultr"],
  ["list_cloud_init_scripts", {}, "base", "script"],
  ["get_cloud_init_script", { uuid: "base" }, '"script":"***"', "script"],
  ...CHANNELS.map((channel) => [`get_${channel}_notifications`, {}, `backup_failure_${channel}`]),
  ...VARIABLE_OWNERS.map(([level, owner]) => [
    `list_shared_${level}_variables`,
    owner,
    '"API_KEY","***"',
    level,
  ]),
  ...catalogueOperations.map(({ id, path }) => [
    id.replace("coolify.", ""),
    {},
    '"rows":[[',
    path.split("/")[1],
  ]),
];

test.each(READS)("%s answers, without secrets", async (id, args, expected, seed) => {
  const { read } = await openPlatform({}, seed ? [seed] : []);
  const result = await read(id, args);
  expect(result).toMatchObject({ outcome: "ok" });
  expect(JSON.stringify(result.data)).toContain(expected);
});

test("the table holds every read", () => {
  const reads = [...platformOperations, ...cloudOperations].filter(({ effect }) => effect === "read");
  expect(READS.map(([id]) => `coolify.${id}`).sort()).toEqual(reads.map(({ id }) => id).sort());
});

test.each([
  ["4.0.0", "write", "enable_mcp", {}, "4.1.0"],
  ["4.1.2", "read", "list_destinations", {}, "4.2.0"],
  ["4.1.2", "write", ...SEEDS.network, "4.2.0"],
  ["4.1.2", "read", "list_vultr_plans", {}, "4.2.0"],
  ["4.1.2", "write", "validate_server", { ...WEB_2, install: true }, "4.2.0"],
  ["4.2.0", "write", "update_destination", { uuid: "coolify", server_uuid: "web-2", name: "a" }, "4.3.0"],
  ["4.2.0", "write", "update_environment", { ...PRODUCTION, name: "live" }, "4.3.0"],
  ["4.2.0", "write", "restart_server_proxy", WEB_2, "4.3.0"],
  ["4.2.0", "read", "list_shared_project_variables", { uuid: "webshop" }, "4.3.0"],
  ["4.2.0", "write", ...SEEDS.environment, "4.3.0"],
  ["4.2.0", "write", ...SEEDS.bucket, "4.3.0"],
  ["4.2.0", "write", ...SEEDS.gitlab, "4.3.0"],
  ["4.2.0", "read", "get_slack_notifications", {}, "4.3.0"],
  ["4.2.0", "read", "get_cloud_init_script", { uuid: "base" }, "4.3.0"],
  ["4.3.9", "read", "get_email_settings", {}, "4.3.10"],
])("on %s, the %s %s names the version that has it", async (version, kind, id, args, since) => {
  const { read, run } = await openPlatform({ version });
  const result = await (kind === "read" ? read : run)(id, args);
  expect(result).toMatchObject({
    reason: "unsupported",
    message: expect.stringContaining(`version ${since}`),
  });
});

test("an undo puts an earlier document back without showing it", async () => {
  const { run, undo, call } = await openPlatform({}, ["script"]);
  const rewrite = await run("update_cloud_init_script", { uuid: "base", script: "#!/bin/sh\ntrue" });
  const undone = await undo(rewrite);
  expect(undone.outcome).toBe("ok");
  expect(undone.data.diff.rows).toEqual([["script", "***", "***"]]);

  const restored = await undo(await run("delete_cloud_init_script", { uuid: "base" }));
  expect(restored.outcome).toBe("ok");
  expect(JSON.stringify([restored, await call("changes", { change: undone.change })])).not.toContain(
    "#cloud-config",
  );
});
