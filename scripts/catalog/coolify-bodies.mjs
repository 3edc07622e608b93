const BOOLEAN = { type: "boolean" };
const INTEGER = { type: "integer" };
const STRING = { type: "string" };
const CLEARABLE = { type: ["string", "null"] };

const all = (names, schema) => Object.fromEntries(names.map((name) => [name, schema]));

const EVENTS = `deployment_success deployment_failure status_change backup_success backup_failure
  scheduled_task_success scheduled_task_failure docker_cleanup_success docker_cleanup_failure
  server_disk_usage server_reachable server_unreachable server_patch traefik_outdated`.split(/\s+/);

const MAIL = {
  ...all(["smtp_enabled", "resend_enabled"], BOOLEAN),
  ...all(["smtp_from_address", "smtp_from_name", "smtp_host", "smtp_username", "smtp_password"], CLEARABLE),
  ...all(["smtp_port", "smtp_timeout"], { type: ["integer", "null"] }),
  smtp_encryption: { type: ["string", "null"], enum: ["starttls", "tls", "none", null] },
  resend_api_key: CLEARABLE,
};

const CHANNELS = {
  email: { ...MAIL, smtp_recipients: CLEARABLE, use_instance_email_settings: BOOLEAN },
  discord: { discord_enabled: BOOLEAN, discord_webhook_url: CLEARABLE, discord_ping_enabled: BOOLEAN },
  slack: { slack_enabled: BOOLEAN, slack_webhook_url: CLEARABLE },
  telegram: {
    telegram_enabled: BOOLEAN,
    ...all(["telegram_token", "telegram_chat_id"], CLEARABLE),
    ...all(
      EVENTS.map((event) => `telegram_notifications_${event}_thread_id`),
      CLEARABLE,
    ),
  },
  pushover: { pushover_enabled: BOOLEAN, ...all(["pushover_user_key", "pushover_api_token"], CLEARABLE) },
  webhook: { webhook_enabled: BOOLEAN, webhook_url: CLEARABLE },
};

const SHARED_VARIABLE_OWNERS = [
  "/team",
  "/projects/{uuid}",
  "/projects/{uuid}/environments/{environment_name_or_uuid}",
  "/servers/{uuid}",
];

const PURCHASE = {
  ...all(["cloud_provider_token_uuid", "private_key_uuid", "name", "region", "cloud_init_script"], STRING),
  ...all(["enable_ipv6", "instant_validate"], BOOLEAN),
};

/** The bodies that Coolify's code accepts where its spec describes none. */
export function addMissingBodies(routes) {
  const describe = (key, body, required = []) => {
    if (Object.keys(routes[key].body ?? {}).length > 0) return;
    routes[key].body = body;
    routes[key].required.unshift(...required);
  };

  describe("PATCH /settings/email", MAIL);
  for (const [channel, fields] of Object.entries(CHANNELS)) {
    const switches = EVENTS.map((event) => `${event}_${channel}_notifications`);
    describe(`PATCH /notifications/${channel}`, { ...fields, ...all(switches, BOOLEAN) });
  }

  const variable = routes["POST /team/envs"].body;
  for (const owner of SHARED_VARIABLE_OWNERS) {
    describe(`POST ${owner}/envs`, variable, ["key"]);
    describe(`PATCH ${owner}/envs/{env_id}`, variable);
  }

  describe(
    "POST /servers/vultr",
    {
      ...PURCHASE,
      plan: STRING,
      os_id: INTEGER,
      disable_public_ipv4: BOOLEAN,
      vultr_ssh_key_ids: { type: "array", items: STRING },
    },
    ["region", "plan", "os_id", "private_key_uuid"],
  );
  describe(
    "POST /servers/digitalocean",
    {
      ...PURCHASE,
      size: STRING,
      image: { type: ["string", "integer"] },
      monitoring: BOOLEAN,
      digitalocean_ssh_key_ids: { type: "array", items: INTEGER },
    },
    ["region", "size", "image", "private_key_uuid"],
  );
}
