import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readServer } from "../api/servers.ts";
import type { FieldRule } from "../builders/fields.ts";
import { callRoute, type Endpoint, record } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";

/** The named members of a row that have a value, as arguments for making it again. */
export function filled(row: JsonObject, names: string): JsonObject {
  const entries = Object.entries(pick(row, names.split(" ")));
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

/** For a field that is harmless on a new row, and dangerous to change or clear on one in use. */
export function dangerOnChange(danger: string): FieldRule {
  return { danger: ({ creating }) => !creating && danger };
}

/** Settings that a server has once. They carry its name, so that plans say which server is meant. */
export function serverSettingsType(
  noun: string,
  route: string,
  fields?: ResourceType["fields"],
): ResourceType {
  const endpoint: Endpoint = { route, since: "4.3.0" };
  return {
    noun: `${noun} of server`,
    kind: "coolify_server",
    fields,
    async get(context: Context, args: JsonObject) {
      const [part, { name }] = await Promise.all([
        callRoute(context, endpoint, pick(args, ["uuid"]), record),
        readServer(context, String(args.uuid)),
      ]);
      return { ...part, name };
    },
  };
}
