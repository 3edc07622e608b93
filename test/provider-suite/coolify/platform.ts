import { fakePrivateKey } from "../../../sandbox/coolify/model/private-key.ts";
import { PRODUCTION, SECRET, SEEDS, VARIABLE_OWNERS, WEB_2 } from "../../support/coolify-platform.ts";

const HOOK = `https://hooks.example.com/${SECRET}`;
const CHANNELS = Object.entries({
  email: { smtp_host: "mail.example.com", smtp_password: SECRET },
  discord: { discord_webhook_url: HOOK },
  slack: { slack_webhook_url: HOOK },
  telegram: { telegram_token: SECRET, telegram_chat_id: "42" },
  pushover: { pushover_api_token: SECRET },
  webhook: { webhook_url: HOOK },
});
const AXIOM = { is_logdrain_axiom_enabled: true, logdrain_axiom_dataset_name: "logs" };
const COMPOSE = "services:\n  traefik:\n    image: traefik:v3.7";
const NEW_SERVER = { name: "web-3", private_key_uuid: "localhost's key" };
const ORDERS = {
  hetzner: { location: "fsn1", server_type: "cax11", image: "ubuntu-24.04" },
  digitalocean: { region: "ams3", size: "s-1vcpu-2gb", image: "debian-12-x64" },
  vultr: { region: "ams", plan: "vc2-1c-1gb", os_id: "Debian 12 x64" },
};

const planned = true;
const irreversible = true;
const stateless = true;

const seed = (name) => (_, run) => run(...SEEDS[name]);

/** Coolify discards a proxy's saved compose file when its type changes. The plan says so, and no undo restores it. */
function withoutProxyEdits(sim) {
  sim.server("web-2").proxy.last_saved_proxy_configuration = null;
}

function withTunnel(sim) {
  const server = Object.assign(sim.server("web-2"), { ip: "ssh.example.com", ip_previous: "203.0.113.20" });
  server.settings.is_cloudflare_tunnel = true;
}

export const platformCases = [
  [...SEEDS.spare, { repeat: "rejected" }],
  ["update_server", { ...WEB_2, description: "", concurrent_builds: 5 }],
  [
    "update_server",
    { ...WEB_2, ip: "203.0.113.21", private_key_uuid: "ci" },
    { given: seed("key"), planned },
  ],
  ["update_server", { ...WEB_2, proxy_type: "caddy" }, { given: withoutProxyEdits, planned }],
  ["validate_server", { uuid: "spare" }, { given: seed("spare"), irreversible }],
  ["delete_server", { uuid: "spare" }, { given: seed("spare"), planned, irreversible }],
  ["update_server_proxy", { ...WEB_2, redirect_url: "https://example.com" }],
  ["update_server_proxy", { ...WEB_2, proxy_type: "none" }, { given: withoutProxyEdits, planned }],
  ["set_server_proxy_configuration", { ...WEB_2, configuration: COMPOSE }, { planned }],
  ["restart_server_proxy", WEB_2, { planned, outcome: "accepted", irreversible, stateless }],
  ["update_docker_cleanup", { ...WEB_2, docker_cleanup_threshold: 60 }],
  ["update_docker_cleanup", { ...WEB_2, delete_unused_volumes: true }, { planned }],
  ["run_docker_cleanup", WEB_2, { planned, irreversible }],
  ["update_log_drains", { ...WEB_2, ...AXIOM }, { given: seed("drain"), planned }],
  ["update_sentinel", { ...WEB_2, is_metrics_enabled: true }],
  ["update_sentinel", { ...WEB_2, sentinel_custom_url: HOOK }, { planned }],
  ["enable_cloudflare_tunnel", WEB_2, { planned }],
  ["disable_cloudflare_tunnel", WEB_2, { given: withTunnel, planned }],
  ["update_cloudflare_tunnel", { ...WEB_2, is_cloudflare_tunnel: true }, { planned }],

  [...SEEDS.network, { repeat: "rejected" }],
  ["update_destination", { uuid: "inner", name: "back" }, { given: seed("network") }],
  ["delete_destination", { uuid: "inner" }, { given: seed("network"), planned }],

  [...SEEDS.lab, { repeat: "acts again" }],
  ["update_project", { uuid: "content", name: "editorial" }],
  ["delete_project", { uuid: "lab" }, { given: seed("lab"), planned, irreversible }],
  [...SEEDS.staging, { repeat: "rejected" }],
  ["update_environment", { ...PRODUCTION, name: "live" }],
  [
    "delete_environment",
    { ...PRODUCTION, environment_name_or_uuid: "my staging" },
    { given: seed("staging"), planned, irreversible },
  ],

  ...VARIABLE_OWNERS.flatMap(([level, owner]) => {
    const variable = { ...owner, env_id: "API_KEY" };
    const given = seed(level);
    return [
      [...SEEDS[level], { repeat: "rejected" }],
      [
        `update_shared_${level}_variable`,
        { ...variable, value: "{{generate}}", comment: "rotated" },
        { given, repeat: "acts again" },
      ],
      [`delete_shared_${level}_variable`, variable, { given, planned }],
    ];
  }),

  [...SEEDS.key, { repeat: "rejected" }],
  ["update_private_key", { uuid: "ci", name: "build" }, { given: seed("key") }],
  [
    "replace_private_key",
    { uuid: "ci", private_key: fakePrivateKey("new") },
    { given: seed("key"), planned },
  ],
  ["delete_private_key", { uuid: "ci" }, { given: seed("key"), planned }],

  [...SEEDS.bucket, { planned, repeat: "acts again" }],
  ["update_s3_storage", { uuid: "vault", name: "safe" }, { given: seed("bucket") }],
  ["update_s3_storage", { uuid: "vault", bucket: "c", key: "other" }, { given: seed("bucket"), planned }],
  ["validate_s3_storage", { uuid: "vault" }, { given: seed("bucket"), irreversible }],
  ["delete_s3_storage", { uuid: "vault" }, { given: seed("bucket"), planned, irreversible }],

  ["update_email_settings", { smtp_host: "mail.example.com" }, { planned }],
  ...CHANNELS.flatMap(([channel, address]) => [
    [`update_${channel}_notifications`, { [`backup_success_${channel}_notifications`]: true }],
    [`update_${channel}_notifications`, address, { planned }],
  ]),

  [...SEEDS.github, { repeat: "acts again" }],
  ["update_github_app", { github_app_id: "hub", name: "octo" }, { given: seed("github") }],
  ["update_github_app", { github_app_id: "hub", is_system_wide: true }, { given: seed("github"), planned }],
  ["delete_github_app", { github_app_id: "hub" }, { given: seed("github"), planned, irreversible }],
  [...SEEDS.gitlab, { repeat: "acts again" }],
  ["update_gitlab_app", { gitlab_app_id: "lab", group_name: "ops" }, { given: seed("gitlab"), planned }],
  ["delete_gitlab_app", { gitlab_app_id: "lab" }, { given: seed("gitlab"), planned, irreversible }],

  [...SEEDS.vultr, { repeat: "acts again" }],
  ["update_cloud_token", { uuid: "vultr account", name: "us" }, { given: seed("vultr") }],
  ["delete_cloud_token", { uuid: "vultr account" }, { given: seed("vultr"), planned }],
  [...SEEDS.script, { planned, repeat: "acts again" }],
  [
    "update_cloud_init_script",
    { uuid: "base", script: "#!/bin/sh\ntrue" },
    { given: seed("script"), planned },
  ],
  ["delete_cloud_init_script", { uuid: "base" }, { given: seed("script"), planned }],
  ...Object.entries(ORDERS).map(([cloud, order]) => [
    `create_${cloud}_server`,
    { ...NEW_SERVER, ...order },
    { given: seed(cloud), planned, irreversible },
  ]),

  ["disable_api", {}, { planned }],
  ["enable_api", {}, { given: (_, run) => run("disable_api"), planned }],
  // No route shows whether Coolify's MCP endpoint is on.
  ["enable_mcp", {}, { planned, outcome: "accepted", irreversible }],
  [
    "disable_mcp",
    {},
    {
      given: (sim) => Object.assign(sim.state, { mcpEnabled: true }),
      planned,
      outcome: "accepted",
      irreversible,
    },
  ],
];
