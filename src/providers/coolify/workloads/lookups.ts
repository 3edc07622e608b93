import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { listServers } from "../api/servers.ts";
import { callRoute, type RouteKey, records } from "../builders/request.ts";
import { chooseRow } from "../builders/resource-type.ts";

const LISTS = {
  github_app_uuid: { noun: "GitHub app", route: "GET /github-apps" },
  private_key_uuid: { noun: "private key", route: "GET /security/keys" },
  s3_storage_uuid: { noun: "S3 storage", route: "GET /s3-storages" },
} as const;

/** Returns undefined if this version of Coolify lacks the route. */
function listIfSupported(context: Context, route: RouteKey): Promise<JsonObject[] | undefined> {
  return undefinedOn(callRoute(context, { route }, {}, records), "unsupported");
}

/** Resolves the arguments that name a Git app, a private key or an S3 storage to uuids. */
export async function resolveNames(context: Context, args: JsonObject): Promise<JsonObject> {
  const resolved: JsonObject = {};
  for (const [name, { noun, route }] of Object.entries(LISTS)) {
    const rows = args[name] ? await listIfSupported(context, route) : undefined;
    if (rows) resolved[name] = chooseRow({ noun }, rows, args[name]).uuid;
  }
  return resolved;
}

/** A backup schedule refers to its S3 storage by a numeric id. Adds the uuid, if the list of storages shows those ids. */
export async function withS3Uuids(context: Context, rows: JsonObject[]): Promise<JsonObject[]> {
  const inUse = rows.some(({ s3_storage_id: id }) => typeof id === "number");
  const storages = inUse ? await listIfSupported(context, LISTS.s3_storage_uuid.route) : [];
  return rows.map((row) => ({
    ...row,
    s3_storage_uuid:
      row.s3_storage_id === null ? null : storages?.find(({ id }) => id === row.s3_storage_id)?.uuid,
  }));
}

function serverUuidOf({ server_uuid, server }: JsonObject): unknown {
  return server_uuid ?? (isJsonObject(server) ? server.uuid : undefined);
}

/** Also accepts a server's name or uuid, since the first destination has the same name on every server. */
export async function resolveDestination(context: Context, wanted: unknown, server?: string) {
  const all = await listIfSupported(context, "GET /destinations");
  if (!all) return wanted;
  const rows = all.filter((row) => !server || serverUuidOf(row) === server);
  const isKnown = rows.some(({ uuid, name }) => uuid === wanted || name === wanted);
  const hosts = isKnown ? [] : await listServers(context);
  const named = hosts.filter(({ uuid, name }) => uuid === wanted || name === wanted).map(({ uuid }) => uuid);
  const renamed = rows.map((row) =>
    named.includes(String(serverUuidOf(row))) ? { ...row, name: wanted } : row,
  );
  return chooseRow({ noun: "destination" }, renamed, wanted).uuid;
}
