import type { JsonObject } from "../../../core/result.ts";
import type { PlanExtras } from "../builders/definition.ts";
import type { FieldRule, FieldRules } from "../builders/fields.ts";
import type { DatabaseArgs } from "./fields.ts";

const NO_SETTINGS = "# No custom settings.";

/**
 * Coolify refuses an empty configuration, so clearing one stores a text that behaves like none. Without a
 * configuration, Coolify starts Redis and KeyDB with the append-only log on.
 */
const NEUTRAL_CONFIGURATIONS: Record<string, string> = {
  postgres_conf: "\n",
  mysql_conf: NO_SETTINGS,
  mariadb_conf: NO_SETTINGS,
  mongo_conf: `${NO_SETTINGS}\n{}`,
  redis_conf: `${NO_SETTINGS}\nappendonly yes`,
  keydb_conf: `${NO_SETTINGS}\nappendonly yes`,
};

/** At a start, Coolify adds this line to a stored configuration of PostgreSQL that has no such setting. */
function withoutAddedLine(text: string): string {
  const rest = text.replace(/\nlisten_addresses = '\*'$/, "");
  return rest.includes("listen_addresses") ? text : rest;
}

export const configurationFields: FieldRules = Object.fromEntries(
  Object.entries(NEUTRAL_CONFIGURATIONS).map(([name, neutral]): [string, FieldRule] => [
    name,
    {
      base64: true,
      normalize: (text) => (text === neutral ? null : withoutAddedLine(String(text))),
      danger: "A database's configuration file can run commands and turn off logins.",
    },
  ]),
);

export function clearedConfigurations(args: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(NEUTRAL_CONFIGURATIONS).filter(([name]) => args[name] === null));
}

function keepsAppendOnlyLog(configuration: unknown): boolean {
  return configuration === null || /^\s*appendonly\s+"?yes/im.test(String(configuration));
}

/** With the append-only log on, Redis and KeyDB load only that log when they start, however old it is. */
export function assessAppendOnlyLog(row: JsonObject, args: DatabaseArgs, changed: string[]): PlanExtras {
  const name = changed.find((field) => field === "redis_conf" || field === "keydb_conf");
  if (!name || keepsAppendOnlyLog(row[name]) === keepsAppendOnlyLog(args[name])) return {};
  if (!keepsAppendOnlyLog(args[name])) {
    return {
      dangers: [
        'It turns the append-only log off, so a crash loses recent writes. Add "appendonly yes" to keep it.',
      ],
    };
  }
  return {
    losesData: true,
    dangers: [
      "At its next start the database loads only its append-only log, which lacks what was written while that was off. Run CONFIG SET appendonly yes in it before you deploy.",
    ],
  };
}
