import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readServer } from "../api/servers.ts";
import type { FieldRule } from "../builders/fields.ts";
import { callRoute, type Endpoint, type RouteKey, record } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";

/** The rule for a field that is harmless on a new row, but dangerous to change or clear later. */
export function dangerOnChange(danger: string): FieldRule {
  return { danger: ({ creating }) => !creating && danger };
}

/** A resource type for settings that exist once for each server. The row gets the server's name, for plans. */
export function serverSettingsType(
  noun: string,
  route: RouteKey,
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
