import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import type { ArgsOf } from "../builders/definition.ts";
import { sameRule } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { update } from "../builders/update.ts";
import { dangerOnChange, serverSettingsType } from "./rows.ts";

const since = "4.3.0";

const drains = serverSettingsType(
  "log drain",
  "GET /servers/{uuid}/log-drains",
  sameRule(
    `is_logdrain_newrelic_enabled logdrain_newrelic_license_key logdrain_newrelic_base_uri
     is_logdrain_axiom_enabled logdrain_axiom_dataset_name logdrain_axiom_api_key
     is_logdrain_custom_enabled logdrain_custom_config logdrain_custom_config_parser`,
    { danger: "Sends the logs of the server's containers, with any secrets in them, to an outside service." },
  ),
);

const sentinel = serverSettingsType("Sentinel agent", "GET /servers/{uuid}/sentinel", {
  sentinel_token: dangerOnChange("Whoever holds the token can report the status of the server's containers."),
  sentinel_custom_url: {
    ...dangerOnChange("The agent sends its token and reports to another address."),
    secret: true,
  },
  sentinel_metrics_history_days: {
    danger: ({ before, after }) => Number(after) < Number(before) && "Older metrics are dropped.",
  },
});

async function refuseSentinelSwitch(context: Context, { is_sentinel_enabled }: ArgsOf<"update_sentinel">) {
  if (is_sentinel_enabled === undefined || !isAtLeast(await readVersion(context), "4.3.19")) return {};
  throw new Problem(
    "unsupported",
    "From 4.3.19 Coolify decides where Sentinel runs, and is_sentinel_enabled is read-only. Leave it out; is_metrics_enabled turns its metrics on or off.",
  );
}

export const monitoringOperations = [
  read({
    id: "get_log_drains",
    summary: "Get where a server forwards its container logs",
    keywords: "axiom new relic fluent bit shipping",
    route: "GET /servers/{uuid}/log-drains",
    since,
  }),
  update(drains, {
    id: "update_log_drains",
    summary: "Forward a server's container logs to Axiom, New Relic or a Fluent Bit output, or stop that",
    keywords: "ship send centralised logging loki",
    route: "PATCH /servers/{uuid}/log-drains",
    since,
  }),
  read({
    id: "get_sentinel",
    summary: "Get the settings of a server's monitoring agent, and when it last reported",
    keywords: "metrics heartbeat",
    route: "GET /servers/{uuid}/sentinel",
    since,
  }),
  update(sentinel, {
    id: "update_sentinel",
    summary: "Turn a server's monitoring agent or its metrics on or off, or set their intervals",
    keywords: "enable disable cpu memory collection history",
    route: "PATCH /servers/{uuid}/sentinel",
    since,
    resolve: refuseSentinelSwitch,
  }),
];
