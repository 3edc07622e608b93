import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { differingFields } from "../../../provider-kit/compare.ts";
import { readLiveAddresses } from "../api/live-upstreams.ts";
import {
  CERTIFICATE,
  nameOf,
  RESOURCE_TYPES,
  type ResourceType,
  textOf,
  upstreamsOf,
} from "../api/resource-types.ts";
import { type LocatedRow, listRows, refOf } from "../api/rows.ts";
import type { CaddyServer } from "../api/servers.ts";
import { readLeaf } from "../pem.ts";
import { preflight } from "./checks.ts";
import { dangersOf } from "./dangers.ts";
import { describeChanges, diffOf } from "./diff.ts";
import { METADATA_FIELDS, WRITABLE } from "./fields.ts";
import { predictLastRowDelete, storedOnlyWarnings } from "./liveness.ts";
import { enforceRules, type RowEdit } from "./rules.ts";
import type { RowChange } from "./stored.ts";
import { whyIrreversible } from "./undo.ts";
import { unmanagedRouteDangers } from "./unmanaged-routes.ts";
import { invalid, isSameValue, unwritableFields, wireValues } from "./values.ts";

export async function planCreate(
  context: Context,
  type: ResourceType,
  server: CaddyServer,
  args: JsonObject,
): Promise<Prepared<RowChange>> {
  if (server.standing === "orphaned") {
    throw new Problem(
      "not_found",
      `Server ${server.id} has been deleted, so no Caddy would get this. Pick one from caddyui.list_servers.`,
    );
  }
  const changes = withDefaults(type, wireValues(args));
  const missing = Object.keys(WRITABLE[type.kind].required).find((field) => !changes[field]);
  if (missing) throw invalid(`"${missing}" may not be empty.`);

  const others = await listRows(context, RESOURCE_TYPES, [server]);
  const prepared = await planEdit(context, { type, server, changes, after: changes, others });
  const destination = changes.forward_domain ?? upstreamsOf(type, changes).join(", ");
  return {
    ...prepared,
    title: `create ${type.noun} ${nameOf(type, changes)}${destination && ` to ${destination}`} on ${server.name}`,
    state: {
      ...prepared.state,
      takenIds: others.filter((other) => other.type === type).map(({ row }) => row.id),
      lastRow: await predictLastRowDelete(context, type, server, others),
    },
  };
}

function withDefaults(type: ResourceType, given: JsonObject): JsonObject {
  const set = Object.entries(given).filter(([, value]) => value !== "" && value !== 0 && value !== "off");
  const fields = { ...WRITABLE[type.kind].defaults, ...Object.fromEntries(set) };
  if ("ssl_enabled" in fields) fields.ssl_forced ??= fields.ssl_enabled;
  const named = type === CERTIFICATE ? readLeaf(textOf(fields, "cert_pem"))?.domains : undefined;
  if (named?.length) fields.domains ??= named.join(",");
  return fields;
}

/** `verb` replaces "update" in the title, as in `disable`. */
export async function planUpdate(
  context: Context,
  stored: LocatedRow,
  args: JsonObject,
  verb?: string,
): Promise<Prepared<RowChange>> {
  const { type, row: before, server } = stored;
  const wanted = wireValues(args);
  if (Object.keys(wanted).length === 0) throw invalid("Give at least one field to change.");
  const unwritable = unwritableFields(type, before, wanted);
  if (unwritable.length > 0) {
    throw new Problem(
      "unsupported",
      `CaddyUI's API cannot clear a field, set one to 0 or change a redirection's certificate, so ${unwritable.join(", ")} ` +
        "would stay as it is. Nothing was sent. Leave it out or give another value; a person can do it in CaddyUI's web page.",
    );
  }

  const changes = pick(wanted, differingFields(before, wanted, isSameValue));
  const rows = await listRows(context, RESOURCE_TYPES, [server]);
  const others = rows.filter((other) => other.type !== type || other.row.id !== before.id);
  const prepared = await planEdit(context, {
    type,
    server,
    before,
    changes,
    after: { ...before, ...changes },
    others,
  });
  const isRepeat = Object.keys(changes).length === 0;
  // A repeat syncs too, because only a sync shows whether the row is live or only saved.
  const needsSync = Object.keys(isRepeat ? wanted : changes).some(
    (field) => !METADATA_FIELDS.includes(field),
  );
  const subject = `${type.noun} ${nameOf(type, before)} on ${server.name}`;
  const state: RowChange = { ...prepared.state, action: isRepeat ? "keep" : "update", needsSync };
  return {
    ...prepared,
    title: verb ? `${verb} ${subject}` : `update ${subject}: ${describeChanges(isRepeat ? wanted : changes)}`,
    target: refOf(context, stored),
    interrupts: before.enabled === true && (changes.enabled === false || changes.maintenance_mode === true),
    unchanged: isRepeat && !needsSync,
    holds: ["key_pem", "caddyfile_src"].map((field) => textOf(before, field)),
    irreversible: whyIrreversible(state),
    state,
  };
}

async function planEdit(context: Context, edit: RowEdit): Promise<Omit<Prepared<RowChange>, "title">> {
  const { type, server, before, changes, after, others } = edit;
  const warnings = await enforceRules(context, edit);
  const dangers = dangersOf(context, edit);
  // CaddyUI syncs after any change to a host or route, even to its notes.
  const syncs = type !== CERTIFICATE || !before || Object.keys(changes).join() !== "name";
  // A new row cannot account for a running route. An update can, since it may restore values that Caddy still runs.
  const rows = before ? [...others, { type, row: before }, { type, row: after }] : others;
  const [findings, loaded, unmanaged] = await Promise.all([
    preflight(context, edit),
    readLiveAddresses(context, server),
    syncs ? unmanagedRouteDangers(context, server, rows) : [],
  ]);
  return {
    diff: diffOf(context, Object.keys(changes), before, changes),
    basis: [server.id, before && pick(before, Object.keys(changes))],
    dangers: [...dangers, ...unmanaged],
    warnings: [...storedOnlyWarnings(server), ...warnings, ...findings],
    state: {
      action: "create",
      family: type,
      place: server,
      before,
      changes,
      needsSync: true,
      loaded,
    },
  };
}
