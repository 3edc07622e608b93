import { expect, test } from "vitest";
import { fakePrivateKey } from "../../../../sandbox/coolify/model/private-key.ts";
import {
  openPlatform,
  PRODUCTION,
  SECRET,
  SEEDS,
  VARIABLE_OWNERS,
  WEB_2,
} from "../../../../test/support/coolify-platform.ts";
import { catalogueOperations } from "../cloud/catalogues.ts";
import { cloudOperations } from "../cloud/operations.ts";
import { platformOperations } from "./operations.ts";

const HOOK = `https://hooks.example.com/${SECRET}`;
const CHANNELS = Object.entries({
  email: { smtp_host: "mail.example.com", smtp_password: SECRET },
  discord: { discord_webhook_url: HOOK },
  slack: { slack_webhook_url: HOOK },
  telegram: { telegram_token: SECRET, telegram_chat_id: "42" },
  pushover: { pushover_api_token: SECRET },
  webhook: { webhook_url: HOOK },
});

/** Operation, arguments, something that the answer holds, and what must exist first. */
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
  ...CHANNELS.map(([channel]) => [`get_${channel}_notifications`, {}, `backup_failure_${channel}`]),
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

const SERVER = ["get_server", WEB_2];
const PROXY = ["get_server_proxy", WEB_2];
const TUNNEL = ["get_cloudflare_tunnel", WEB_2];
const CLEANUP = ["get_docker_cleanup", WEB_2];
const AXIOM = { is_logdrain_axiom_enabled: true, logdrain_axiom_dataset_name: "logs" };
const COMPOSE = "services:\n  traefik:\n    image: traefik:v3.7";

/** Operation, arguments, its first outcome, the read that shows the change, and what must exist first. */
const REVERSIBLE = [
  [...SEEDS.spare, "ok", ["list_servers"]],
  ["update_server", { ...WEB_2, description: "", concurrent_builds: 5 }, "ok", SERVER],
  ["update_server", { ...WEB_2, ip: "203.0.113.21", private_key_uuid: "ci" }, "planned", SERVER, "key"],
  ["update_server", { ...WEB_2, proxy_type: "caddy" }, "planned", PROXY],
  ["update_server_proxy", { ...WEB_2, redirect_url: "https://example.com" }, "ok", PROXY],
  ["update_server_proxy", { ...WEB_2, proxy_type: "none" }, "planned", PROXY],
  ["set_server_proxy_configuration", { ...WEB_2, configuration: COMPOSE }, "planned"],
  ["update_docker_cleanup", { ...WEB_2, docker_cleanup_threshold: 60 }, "ok", CLEANUP],
  ["update_docker_cleanup", { ...WEB_2, delete_unused_volumes: true }, "planned", CLEANUP],
  ["update_log_drains", { ...WEB_2, ...AXIOM }, "planned", ["get_log_drains", WEB_2], "drain"],
  ["update_sentinel", { ...WEB_2, is_metrics_enabled: true }, "ok", ["get_sentinel", WEB_2]],
  ["update_sentinel", { ...WEB_2, sentinel_custom_url: HOOK }, "planned", ["get_sentinel", WEB_2]],
  ["enable_cloudflare_tunnel", WEB_2, "planned", TUNNEL],
  ["update_cloudflare_tunnel", { ...WEB_2, is_cloudflare_tunnel: true }, "planned", TUNNEL],
  [...SEEDS.network, "ok", ["list_destinations"]],
  ["update_destination", { uuid: "inner", name: "back" }, "ok", ["list_destinations"], "network"],
  ["delete_destination", { uuid: "inner" }, "planned", ["list_destinations"], "network"],
  [...SEEDS.lab, "ok", ["list_projects"]],
  ["update_project", { uuid: "content", name: "editorial" }, "ok", ["list_projects"]],
  [...SEEDS.staging, "ok", ["list_environments", { uuid: "webshop" }]],
  ["update_environment", { ...PRODUCTION, name: "live" }, "ok", ["list_environments", { uuid: "webshop" }]],
  [...SEEDS.key, "ok", ["list_private_keys"]],
  ["update_private_key", { uuid: "ci", name: "build" }, "ok", ["list_private_keys"], "key"],
  [
    "replace_private_key",
    { uuid: "ci", private_key: fakePrivateKey("new") },
    "planned",
    ["list_private_keys"],
    "key",
  ],
  ["delete_private_key", { uuid: "ci" }, "planned", ["list_private_keys"], "key"],
  [...SEEDS.bucket, "planned", ["list_s3_storages"]],
  ["update_s3_storage", { uuid: "vault", name: "safe" }, "ok", ["list_s3_storages"], "bucket"],
  [
    "update_s3_storage",
    { uuid: "vault", bucket: "c", key: "other" },
    "planned",
    ["list_s3_storages"],
    "bucket",
  ],
  ["update_email_settings", { smtp_host: "mail.example.com" }, "planned", ["get_email_settings"]],
  [...SEEDS.github, "ok", ["list_github_apps"]],
  ["update_github_app", { github_app_id: "hub", name: "octo" }, "ok", ["list_github_apps"], "github"],
  [
    "update_github_app",
    { github_app_id: "hub", is_system_wide: true },
    "planned",
    ["list_github_apps"],
    "github",
  ],
  [...SEEDS.gitlab, "ok", ["list_gitlab_apps"]],
  [
    "update_gitlab_app",
    { gitlab_app_id: "lab", group_name: "ops" },
    "planned",
    ["list_gitlab_apps"],
    "gitlab",
  ],
  [...SEEDS.vultr, "ok", ["list_cloud_tokens"]],
  ["update_cloud_token", { uuid: "vultr account", name: "us" }, "ok", ["list_cloud_tokens"], "vultr"],
  ["delete_cloud_token", { uuid: "vultr account" }, "planned", ["list_cloud_tokens"], "vultr"],
  [...SEEDS.script, "planned", ["list_cloud_init_scripts"]],
  ["update_cloud_init_script", { uuid: "base", script: "#!/bin/sh\ntrue" }, "planned", undefined, "script"],
  ["delete_cloud_init_script", { uuid: "base" }, "planned", ["list_cloud_init_scripts"], "script"],
  ["disable_api", {}, "planned", ["get_version"]],
  ...CHANNELS.flatMap(([channel, address]) => {
    const [id, look] = [`update_${channel}_notifications`, [`get_${channel}_notifications`]];
    return [
      [id, { [`backup_success_${channel}_notifications`]: true }, "ok", look],
      [id, address, "planned"],
    ];
  }),
  ...VARIABLE_OWNERS.flatMap(([level, owner]) => {
    const [noun, variable] = [`shared_${level}_variable`, { ...owner, env_id: "API_KEY" }];
    const look = [`list_${noun}s`, owner];
    return [
      [...SEEDS[level], "ok", look],
      [`update_${noun}`, { ...variable, value: "{{generate}}", comment: "rotated" }, "ok", look, level],
      [`delete_${noun}`, variable, "planned", look, level],
    ];
  }),
];

/** A row that an undo made again has another id and other times. */
function lasting({ outcome, data }) {
  const volatile = /^(id|uuid|status|\w+_at|last_saved_proxy_configuration|configuration)$/;
  const rows = data?.rows?.map((row) => row.filter((_, index) => !volatile.test(data.columns[index])));
  return JSON.stringify([outcome, rows ?? data], (key, value) => (volatile.test(key) ? undefined : value));
}

test.each(REVERSIBLE)(
  "%s (case %#) is confirmed, and its undo restores",
  async (id, args, first, look, seed) => {
    const { read, write, finish, undo, writes } = await openPlatform({}, seed ? [seed] : []);
    const view = async () => look && lasting(await read(...look));
    const [before, sent] = [await view(), writes().length];

    const answer = await write(id, args);
    expect(answer).toMatchObject({ outcome: first });
    if (first === "planned") expect(writes()).toHaveLength(sent);
    const done = await finish(answer);
    expect(done).toMatchObject({ outcome: "ok", verification: "confirmed", undoable: true });
    if (look) expect(await view()).not.toBe(before);

    expect(await undo(done)).toMatchObject({ outcome: "ok", verification: "confirmed" });
    expect(await view()).toBe(before);
  },
);

/** Operation, arguments, its first and last outcome, and what must exist first. */
const ONE_WAY = [
  ["validate_server", { uuid: "spare" }, "ok", "ok", "spare"],
  ["delete_server", { uuid: "spare" }, "planned", "ok", "spare"],
  ["run_docker_cleanup", WEB_2, "planned", "ok"],
  ["delete_project", { uuid: "lab" }, "planned", "ok", "lab"],
  [
    "delete_environment",
    { ...PRODUCTION, environment_name_or_uuid: "my staging" },
    "planned",
    "ok",
    "staging",
  ],
  ["validate_s3_storage", { uuid: "vault" }, "ok", "ok", "bucket"],
  ["delete_s3_storage", { uuid: "vault" }, "planned", "ok", "bucket"],
  ["delete_github_app", { github_app_id: "hub" }, "planned", "ok", "github"],
  ["delete_gitlab_app", { gitlab_app_id: "lab" }, "planned", "ok", "gitlab"],
  ["enable_mcp", {}, "planned", "accepted"],
  ["disable_mcp", {}, "planned", "accepted"],
];

test.each(ONE_WAY)("%s runs, and says that it has no undo", async (id, args, first, last, seed) => {
  const { write, finish } = await openPlatform({}, seed ? [seed] : []);
  const answer = await write(id, args);
  expect(answer).toMatchObject({ outcome: first });
  expect(await finish(answer)).toMatchObject({ outcome: last, undoable: false });
});

test("no operation is left out of these tables, but for those with tests of their own", () => {
  const tested = [...READS, ...REVERSIBLE, ...ONE_WAY].map(([id]) => `coolify.${id}`);
  const others = [...platformOperations, ...cloudOperations].filter(({ id }) => !tested.includes(id));
  expect(others.map(({ id }) => id.replace("coolify.", ""))).toEqual([
    "restart_server_proxy",
    "disable_cloudflare_tunnel",
    "enable_api",
    ...["hetzner", "digitalocean", "vultr"].map((cloud) => `create_${cloud}_server`),
  ]);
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
