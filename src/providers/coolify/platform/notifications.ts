import type { Operation } from "../../../provider-api/operation.ts";
import type { FieldRule, FieldRules } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { routeOf } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { isSecretField } from "../secret-fields.ts";

const CHANNELS = [
  ["email", "by email"],
  ["discord", "to Discord"],
  ["slack", "to Slack"],
  ["telegram", "to Telegram"],
  ["pushover", "through Pushover"],
  ["webhook", "to a webhook"],
] as const;
type Channel = (typeof CHANNELS)[number];

const REDIRECTS =
  "Sends notifications, which can quote logs and command output, to another recipient or account.";

/** Coolify's hidden fields are also the ones that decide where a message goes, so most of them are dangerous. */
function settingsAt(
  path: `/notifications/${Channel[0]}` | "/settings/email",
  noun: string,
  since: string,
): ResourceType {
  const hidden = Object.keys(routeOf(`PATCH ${path}`).body ?? {}).filter((name) => isSecretField([name], {}));
  const ruleFor = (name: string): FieldRule => ({
    secret: true,
    danger: /_(thread_id|from_name)$/.test(name) ? undefined : REDIRECTS,
  });
  const fields: FieldRules = {
    ...Object.fromEntries(hidden.map((name) => [name, ruleFor(name)])),
    smtp_encryption: {
      danger: ({ after }) => (after ?? "none") === "none" && "Mail and its password may travel unencrypted.",
    },
  };
  return { noun, since, get: `GET ${path}`, fields };
}

function channelOperations([channel, how]: Channel): Operation[] {
  const path = `/notifications/${channel}` as const;
  const since = "4.3.0";
  return [
    read({
      id: `get_${channel}_notifications`,
      summary: `Get whether the team is alerted ${how}, and of which events`,
      keywords: "notify alerts channel",
      route: `GET ${path}`,
      since,
    }),
    update(settingsAt(path, `${channel} notification setup`, since), {
      id: `update_${channel}_notifications`,
      summary: `Set up alerts ${how}, or choose their events, such as a failed deployment or backup`,
      keywords: "notify tell me when mute enable disable channel",
      route: `PATCH ${path}`,
      since,
    }),
  ];
}

const instanceMail = { keywords: "smtp resend transactional invitations password reset", since: "4.3.10" };

export const notificationOperations = [
  ...CHANNELS.flatMap(channelOperations),
  read({
    ...instanceMail,
    id: "get_email_settings",
    summary: "Get how the whole instance sends mail; needs a token of the root team",
    route: "GET /settings/email",
  }),
  update(settingsAt("/settings/email", "instance's mail setup", instanceMail.since), {
    ...instanceMail,
    id: "update_email_settings",
    summary: "Set how the whole instance sends mail; needs a root team token with write:sensitive",
    route: "PATCH /settings/email",
    danger: "Password resets and invitations go through this, so it decides who can get into any account.",
  }),
];
