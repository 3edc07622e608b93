export type Settings = Record<string, unknown>;

/** Each event, and whether a new team is told of it. */
const EVENTS = Object.entries({
  deployment_success: false,
  deployment_failure: true,
  status_change: false,
  backup_success: false,
  backup_failure: true,
  scheduled_task_success: false,
  scheduled_task_failure: true,
  docker_cleanup_success: false,
  docker_cleanup_failure: true,
  server_disk_usage: true,
  server_reachable: false,
  server_unreachable: true,
  server_patch: true,
  traefik_outdated: true,
});

export const EMAIL_COLUMNS: Settings = {
  smtp_enabled: false,
  smtp_from_address: null,
  smtp_from_name: null,
  smtp_host: null,
  smtp_port: null,
  smtp_encryption: null,
  smtp_username: null,
  smtp_password: null,
  smtp_timeout: null,
  smtp_ehlo_domain: null,
  resend_enabled: false,
  resend_api_key: null,
};

const OWN_COLUMNS = {
  email: { ...EMAIL_COLUMNS, smtp_recipients: null, use_instance_email_settings: false },
  discord: { discord_enabled: false, discord_webhook_url: null, discord_ping_enabled: true },
  slack: { slack_enabled: false, slack_webhook_url: null },
  telegram: {
    telegram_enabled: false,
    telegram_token: null,
    telegram_chat_id: null,
    ...Object.fromEntries(EVENTS.map(([event]) => [`telegram_notifications_${event}_thread_id`, null])),
  },
  pushover: { pushover_enabled: false, pushover_user_key: null, pushover_api_token: null },
  webhook: { webhook_enabled: false, webhook_url: null },
};

export type Channel = keyof typeof OWN_COLUMNS;
export const CHANNELS = Object.keys(OWN_COLUMNS) as Channel[];

export function channelDefaults(channel: Channel): Settings {
  const events = EVENTS.map(([event, isOn]) => [`${event}_${channel}_notifications`, isOn]);
  return { ...OWN_COLUMNS[channel], ...Object.fromEntries(events) };
}

export function defaultNotifications() {
  return Object.fromEntries(CHANNELS.map((channel) => [channel, channelDefaults(channel)])) as Record<
    Channel,
    Settings
  >;
}
