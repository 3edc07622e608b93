import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import { asciiName } from "../api/dns-names.ts";
import { routeOf } from "../api/requests.ts";
import { addressOf, findRow, idIn, idOf, listRows } from "../api/resource-type.ts";
import { callOn } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { assessRecords } from "./assess.ts";
import { emptySet, recordSets, recordsIn, valuesOf } from "./record-set.ts";
import { restoring, valuesView } from "./records.ts";
import { zones } from "./zone-row.ts";

const values = z.array(z.string().min(1)).min(1).max(50);

/** By its looks, so that a mistyped address is refused and does not become a CNAME. */
function typeFor(value: string): string {
  if (/^[\d./]+$/.test(value)) return "A";
  return /^[\da-f]*:[\da-f:./]+$/i.test(value) ? "AAAA" : "CNAME";
}

function typeOf(args: JsonObject): string {
  if (typeof args.type === "string") return args.type;
  const [type, other] = new Set(values.parse(args.values).map((value) => typeFor(value.trim())));
  if (type && !other) return type;
  throw new Problem(
    "invalid_arguments",
    "The values are of different record types. Point the name once for each type.",
  );
}

async function zoneOf(context: Context, name: string): Promise<string> {
  const all = (await listRows(context, zones)).map(({ id }) => id);
  const full = name.trim() === "@" ? name : asciiName(name);
  const zone = all.find((each) => full === each || full.endsWith(`.${each}`));
  if (zone) return zone;
  throw new Problem(
    "not_found",
    `"${name}" is in no zone of this project (${all.join(", ") || "it has none"}). Give the full name, or pass "zone".`,
  );
}

async function locate(args: JsonObject, context: Context): Promise<JsonObject> {
  const id_or_name = args.zone ?? (await zoneOf(context, String(args.name)));
  return { id_or_name, rr_name: args.name, rr_type: typeOf(args) };
}

/** Creates the set if it is absent and replaces it if not. Appending would leave the old address serving too. */
const point = edit(recordSets, {
  id: "point_dns_name",
  route: "set_zone_rrset_records",
  path: "/zones/{zone}/rrsets/{name}/{type}/actions/set_records",
  summary: "Point a DNS name at addresses or another name, or set its records of any type",
  keywords: "domain subdomain change update record a aaaa cname txt mx wildcard apex",
  args: {
    omit: ["records", "id_or_name", "rr_name", "rr_type"],
    set: {
      name: z.string().min(1).describe("In full, or relative to zone; @ is the apex"),
      values: values.describe("TXT needs no quotes, and a host no final dot"),
      type: z
        .fromJSONSchema(routeOf("get_zone_rrset").params?.rr_type ?? {})
        .optional()
        .describe("By default A, AAAA or CNAME, as fits the values"),
      zone: idOf(zones.kind).optional(),
      ttl: z.int().min(60).optional(),
    },
  },
  locate,
  absent: emptySet,
  view: valuesView,
  async plan(row, args, context, id) {
    const records = recordsIn(args.values, row);
    return {
      ...(await assessRecords(context, { id, row }, records)),
      title: `point % at ${valuesOf(records).join(", ")}`,
      wanted: { values: valuesOf(records) },
      route: row.records.length > 0 ? undefined : "create_zone_rrset",
      body: { name: row.name, type: row.type, records },
      inverse: [restoring(row)],
    };
  },
});

export const pointName: WriteOperation = {
  ...point,
  /** Hetzner changes the TTL of a set that exists only in a request of its own. */
  async expand(context, { ttl, ...args }) {
    if (ttl === undefined) return undefined;
    const id = idIn(recordSets, await locate(args, context));
    const row = await findRow(context, recordSets, id);
    if (!row || row.ttl === ttl) return undefined;
    return [
      { operation: point.id, args },
      callOn(addressOf(recordSets, id), ["change_zone_rrset_ttl", { ttl }]),
    ];
  },
};
