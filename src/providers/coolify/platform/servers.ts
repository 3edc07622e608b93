import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject, type NextCall } from "../../../core/result.ts";
import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readServer } from "../api/servers.ts";
import { isAtLeast, readVersion, requireVersion } from "../api/version.ts";
import { create } from "../builders/create.ts";
import { type ArgsOf, dropEmpty } from "../builders/definition.ts";
import { type FieldRules, sameRule } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, records } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { keyArgument, resolveKey, withKeyUuids } from "./keys.ts";
import { dangerOnChange } from "./rows.ts";
import { checkFirstValidation, validateServer } from "./validation.ts";

type ServerArgs = ArgsOf<"create_server" | "update_server">;
type ProxyArgs = ArgsOf<"update_server" | "update_server_proxy">;

const RESOURCES = "GET /servers/{uuid}/resources";

const SETTINGS = `is_build_server server_role concurrent_builds dynamic_timeout deployment_queue_limit
  connection_timeout server_disk_usage_notification_threshold server_disk_usage_check_frequency`.split(/\s+/);

export const PROXY_SWITCH =
  "Replaces the proxy: every site on the server is interrupted, and edits to its compose file are lost for good.";

function member(owner: unknown, name: string): unknown {
  return isJsonObject(owner) ? owner[name] : undefined;
}

/** Coolify accepts a proxy's type in lower case, and returns it in upper case. */
export function proxyType(type: unknown): string | null {
  return typeof type === "string" ? type.toLowerCase() : null;
}

/** Drops an unchanged `proxy_type` from an update, because Coolify restarts the proxy whenever it gets one. */
export async function withoutSameProxy(context: Context, { uuid, proxy_type, ...others }: ProxyArgs) {
  if (!proxy_type || Object.keys(others).length === 0) return {};
  const { proxy } = await readServer(context, uuid);
  return proxyType(proxy?.type) === proxy_type ? { proxy_type: undefined } : {};
}

/** From 4.4 `is_build_server` is sent as a role, so that an undo can restore the role that the flag cannot express. */
async function resolveRole(context: Context, { uuid, is_build_server, server_role }: ServerArgs) {
  if (server_role !== undefined) {
    if (is_build_server !== undefined)
      throw new Problem("invalid_arguments", "Pass server_role or is_build_server, not both.");
    await requireVersion(context, "4.4.0", "server_role");
    return {};
  }
  if (is_build_server === undefined || !isAtLeast(await readVersion(context), "4.4.0")) return {};
  const before = uuid ? (await readServer(context, uuid)).settings.server_role : undefined;
  const otherwise = before === "deployment" ? before : "both";
  return { is_build_server: undefined, server_role: is_build_server ? "build" : otherwise };
}

const fields: FieldRules = {
  ...Object.fromEntries(
    SETTINGS.map((name) => [name, { read: (row: JsonObject) => member(row.settings, name) }]),
  ),
  ...sameRule(
    "ip user port private_key_uuid",
    dangerOnChange(
      "Changes where or how Coolify logs in: it may be locked out, or send secrets to another host.",
    ),
  ),
  proxy_type: { ...dangerOnChange(PROXY_SWITCH), read: (row) => proxyType(member(row.proxy, "type")) },
  instant_validate: { option: true },
};

export const servers: ResourceType = {
  noun: "server",
  param: "uuid",
  kind: "coolify_server",
  list: "GET /servers",
  async get(context, { uuid }) {
    const row = await readServer(context, String(uuid));
    return (await withKeyUuids(context, [row]))[0] ?? row;
  },
  fields,
};

export function suggestValidation({ ref }: Context, { uuid }: JsonObject): NextCall[] {
  return [writeCall(callTo("coolify.validate_server", { uuid: ref("coolify_server", String(uuid)) }))];
}

/** The refs and names of the resources on a server. */
export async function listHostedResources(context: Context, { uuid }: { uuid: string }) {
  const rows = await callRoute(context, { route: RESOURCES }, { uuid }, records);
  const kindOf = (type: unknown) => (type === "application" || type === "service" ? type : "database");
  return {
    refs: rows.map((row) => context.ref(kindOf(row.type), String(row.uuid))),
    names: rows.map(({ name }) => name).join(", "),
  };
}

/** Shared by the two operations that can switch a server's proxy. */
export async function assessProxySwitch(context: Context, _: JsonObject, args: ProxyArgs, changed: string[]) {
  if (!changed.includes("proxy_type")) return {};
  return {
    affects: (await listHostedResources(context, args)).refs,
    interrupts: true,
    warnings: ["The new proxy starts in the background: coolify.get_server_proxy shows whether it runs."],
  };
}

const createServer = create(servers, {
  id: "create_server",
  summary: "Connect a machine that you already have to Coolify, over SSH",
  keywords: "add register attach existing host vps node worker build",
  route: "POST /servers",
  args: { set: { private_key_uuid: keyArgument } },
  resolve: async (context, args) => ({
    ...(await resolveKey(context, args)),
    ...(await resolveRole(context, args)),
  }),
  resembles: (row, { ip }) => row.ip === ip,
  undoneBy: "delete_server",
  awaitResult: checkFirstValidation,
  outcome: (context, row, { instant_validate }) =>
    instant_validate ? { message: "It is reachable and usable." } : { next: suggestValidation(context, row) },
});

const deleteServer = remove(servers, {
  id: "delete_server",
  summary: "Remove a server from Coolify; force deletes everything on it. The machine itself stays",
  keywords: "disconnect detach decommission host",
  route: "DELETE /servers/{uuid}",
  danger: "Coolify forgets the server, with its settings, destinations and shared variables.",
  losesData: true,
  queued: true,
  async assess(context, row, args) {
    if (row.is_coolify_host || member(row.settings, "server_id") === 0) {
      throw new Problem(
        "conflict",
        `Coolify itself runs on "${row.name}", so that server cannot be deleted.`,
      );
    }
    const { refs, names } = await listHostedResources(context, args);
    if (names && !args.force) {
      throw new Problem(
        "conflict",
        `"${row.name}" still holds ${names}. Delete those first, or undo the change that made them. With force, coolify.delete_server deletes them and their volumes.`,
      );
    }
    return {
      affects: refs,
      basis: refs,
      interrupts: refs.length > 0,
      dangers: dropEmpty([names && `Deletes everything on it, with volumes: ${names}.`]),
      warnings: [
        "The machine is not deleted. If it is rented, it is billed until it is deleted at its provider.",
      ],
    };
  },
});

export const serverOperations = [
  read({
    id: "list_server_resources",
    summary: "List the applications, databases and services on a server, with their status",
    keywords: "what runs hosted deployed server_resources get_server_resources",
    route: RESOURCES,
    columns: ["uuid", "name", "type", "status"],
  }),
  read({
    id: "list_server_domains",
    summary: "List the domains that a server serves, by IP; those of compose applications are missing",
    keywords: "hostnames server_domains get_server_domains",
    route: "GET /servers/{uuid}/domains",
    columns: ["ip", "domains"],
  }),
  createServer,
  update(servers, {
    id: "update_server",
    summary: "Change a server's name, SSH login, proxy type, build limits or disk alert",
    keywords: "rename ip address concurrent builds queue timeout threshold",
    route: "PATCH /servers/{uuid}",
    args: { omit: ["instant_validate"], set: { private_key_uuid: keyArgument.optional() } },
    resolve: async (context, args) => ({
      ...(await resolveKey(context, args)),
      ...(await resolveRole(context, args)),
      ...(await withoutSameProxy(context, args)),
    }),
    assess: assessProxySwitch,
  }),
  validateServer,
  deleteServer,
];
