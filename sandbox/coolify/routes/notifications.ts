import { between, httpUrl, matching, oneOf } from "../http/checks.ts";
import { given, type Rules, readBody, validate } from "../http/input.ts";
import { hide } from "../http/present.ts";
import { ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import {
  CHANNELS,
  type Channel,
  channelDefaults,
  EMAIL_COLUMNS,
  type Settings,
} from "../model/notifications.ts";

const SECRET =
  /webhook_url$|_(token|key|chat_id|thread_id)$|^smtp_(password|username|host|recipients|from_\w+)$/;

function rulesFor(columns: Settings): Rules {
  return {
    fields: "smtp_port" in columns ? { ...columns, smtp_port: 0, smtp_timeout: 0 } : columns,
    nullable: ["smtp_port", "smtp_timeout"],
    checks: {
      smtp_from_address: matching(/^\S+@\S+$/),
      smtp_port: between(1, 65_535),
      smtp_timeout: between(0),
      smtp_encryption: oneOf("starttls", "tls", "none"),
      discord_webhook_url: httpUrl,
      slack_webhook_url: httpUrl,
      webhook_url: httpUrl,
    },
  };
}

function present({ view }: Call, settings: Settings) {
  return ok(
    hide(
      settings,
      view,
      Object.keys(settings).filter((name) => SECRET.test(name)),
    ),
  );
}

function channelRoutes(channel: Channel): Route[] {
  const rules = rulesFor(channelDefaults(channel));
  const show = (call: Call) =>
    present(call, { id: 1, team_id: call.state.team.id, ...call.state.notifications[channel] });
  return [
    read(`/notifications/${channel}`, show),
    write("PATCH", `/notifications/${channel}`, (call) => {
      Object.assign(call.state.notifications[channel], readBody(call, rules));
      return show(call);
    }),
  ];
}

function instanceEmail({ state, token }: Call): Settings {
  if (token.teamId !== 0) refuse(403, "Instance email settings require a root-team API token.");
  if (token.role === "member")
    refuse(403, "You are not authorized to perform this action.", { error: "Unauthorized" });
  return state.instanceEmail;
}

/** This PATCH takes an empty body, and drops unknown fields without a word. */
function updateInstanceEmail(call: Call) {
  const settings = instanceEmail(call);
  const rules = rulesFor(EMAIL_COLUMNS);
  validate(call.input, { ...rules, ignoreUnknown: true });
  return present(call, Object.assign(settings, given(call.input, rules.fields)));
}

export const notificationRoutes: Route[] = [
  ...since("4.3.0", CHANNELS.flatMap(channelRoutes)),
  ...since("4.3.10", [
    read("/settings/email", (call) => present(call, instanceEmail(call))),
    { ...write("PATCH", "/settings/email", updateInstanceEmail), ability: "write:sensitive" },
  ]),
];
