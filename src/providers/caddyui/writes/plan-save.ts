import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { loadedAddresses } from "../api/loaded.ts";
import {
  CERTIFICATE,
  FAMILIES,
  nameOf,
  type ResourceType,
  textOf,
  upstreamsOf,
} from "../api/resource-types.ts";
import { listRows, refOf, type Stored } from "../api/rows.ts";
import type { Place } from "../api/servers.ts";
import { readLeaf } from "../pem.ts";
import type { RowChange } from "./change.ts";
import { preflight } from "./checks.ts";
import { describeChanges, diffOf } from "./diff.ts";
import { BOOKKEEPING, WRITABLE } from "./fields.ts";
import { dangersOf } from "./hazards.ts";
import { lastRowFate, standingWarnings } from "./liveness.ts";
import { type Edit, enforceRules } from "./rules.ts";
import { strayDangers } from "./strays.ts";
import { whyNoWayBack } from "./undo.ts";
import { differing, invalid, stuckFields, wireValues } from "./values.ts";

export async function planCreate(
  context: Context,
  family: ResourceType,
  place: Place,
  args: JsonObject,
): Promise<Prepared<RowChange>> {
  if (place.standing === "orphaned") {
    throw new Problem(
      "not_found",
      `Server ${place.id} has been deleted, so no Caddy would get this. Pick one from caddyui.list_servers.`,
    );
  }
  const changes = withDefaults(family, wireValues(args));
  const missing = Object.keys(WRITABLE[family.kind].required).find((field) => !changes[field]);
  if (missing) throw invalid(`"${missing}" may not be empty.`);

  const others = await listRows(context, FAMILIES, [place]);
  const prepared = await planEdit(context, { family, place, changes, after: changes, others });
  const destination = changes.forward_domain ?? upstreamsOf(family, changes).join(", ");
  return {
    ...prepared,
    title: `create ${family.noun} ${nameOf(family, changes)}${destination && ` to ${destination}`} on ${place.name}`,
    state: {
      ...prepared.state,
      takenIds: others.filter((other) => other.family === family).map(({ row }) => row.id),
      lastRow: await lastRowFate(context, family, place, others),
    },
  };
}

function withDefaults(family: ResourceType, given: JsonObject): JsonObject {
  const set = Object.entries(given).filter(([, value]) => value !== "" && value !== 0 && value !== "off");
  const fields = { ...WRITABLE[family.kind].defaults, ...Object.fromEntries(set) };
  if ("ssl_enabled" in fields) fields.ssl_forced ??= fields.ssl_enabled;
  const named = family === CERTIFICATE ? readLeaf(textOf(fields, "cert_pem"))?.domains : undefined;
  if (named?.length) fields.domains ??= named.join(",");
  return fields;
}

/** `verb` names the change where it is more than an update, such as `disable`. */
export async function planUpdate(
  context: Context,
  stored: Stored,
  args: JsonObject,
  verb?: string,
): Promise<Prepared<RowChange>> {
  const { family, row: before, place } = stored;
  const wanted = wireValues(args);
  if (Object.keys(wanted).length === 0) throw invalid("Give at least one field to change.");
  const stuck = stuckFields(family, before, wanted);
  if (stuck.length > 0) {
    throw new Problem(
      "unsupported",
      `CaddyUI's API cannot clear a field, set one to 0 or change a redirection's certificate, so ${stuck.join(", ")} ` +
        "would stay as it is. Nothing was sent. Leave it out or give another value; a person can do it in CaddyUI's web page.",
    );
  }

  const changes = pick(wanted, differing(before, wanted, Object.keys(wanted)));
  const rows = await listRows(context, FAMILIES, [place]);
  const others = rows.filter((other) => other.family !== family || other.row.id !== before.id);
  const prepared = await planEdit(context, {
    family,
    place,
    before,
    changes,
    after: { ...before, ...changes },
    others,
  });
  const isRepeat = Object.keys(changes).length === 0;
  // A repeat syncs too, or it could not tell a row that is live from one that is only saved.
  const needsSync = Object.keys(isRepeat ? wanted : changes).some((field) => !BOOKKEEPING.includes(field));
  const subject = `${family.noun} ${nameOf(family, before)} on ${place.name}`;
  const state: RowChange = { ...prepared.state, action: isRepeat ? "keep" : "update", needsSync };
  return {
    ...prepared,
    title: verb ? `${verb} ${subject}` : `update ${subject}: ${describeChanges(isRepeat ? wanted : changes)}`,
    target: refOf(context, stored),
    interrupts: before.enabled === true && (changes.enabled === false || changes.maintenance_mode === true),
    unchanged: isRepeat && !needsSync,
    holds: ["key_pem", "caddyfile_src"].map((field) => textOf(before, field)),
    irreversible: whyNoWayBack(state),
    state,
  };
}

async function planEdit(context: Context, edit: Edit): Promise<Omit<Prepared<RowChange>, "title">> {
  const { family, place, before, changes, after, others } = edit;
  const warnings = await enforceRules(context, edit);
  const dangers = dangersOf(context, edit);
  // CaddyUI syncs after any change to a host or route, even to its notes.
  const syncs = family !== CERTIFICATE || !before || Object.keys(changes).join() !== "name";
  // A new row explains nothing that Caddy serves, but an update may put back what it still runs.
  const rows = before ? [...others, { family, row: before }, { family, row: after }] : others;
  const [findings, loaded, strays] = await Promise.all([
    preflight(context, edit),
    loadedAddresses(context, place),
    syncs ? strayDangers(context, place, rows) : [],
  ]);
  return {
    diff: diffOf(context, Object.keys(changes), before, changes),
    basis: [place.id, before && pick(before, Object.keys(changes))],
    dangers: [...dangers, ...strays],
    warnings: [...standingWarnings(place), ...warnings, ...findings],
    state: { action: "create", family, place, before, changes, needsSync: true, loaded },
  };
}
