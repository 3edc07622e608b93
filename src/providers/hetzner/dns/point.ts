import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { idOf, listRows } from "../api/family.ts";
import { routeOf } from "../api/requests.ts";
import { edit } from "../writes/edit.ts";
import { asciiName } from "./names.ts";
import { emptySet, type RecordSet, recordSets, recordsIn, valuesOf } from "./record-set.ts";
import { restoring, valuesView } from "./records.ts";
import { zones } from "./zones.ts";

const values = z.array(z.string().min(1)).min(1).max(50);

/** By its looks, so that a mistyped address is refused and does not become a CNAME. */
function typeFor(value: string): string {
  if (/^[\d./]+$/.test(value)) return "A";
  return /^[\da-f]*:[\da-f:./]+$/i.test(value) ? "AAAA" : "CNAME";
}

function typeOf(args: Fields): string {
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

/** What else answers for this name, and would make the new records wrong or invalid. */
async function warningsAbout(context: Context, zone: string, { name, type }: RecordSet): Promise<string[]> {
  const siblings = (await listRows(context, recordSets, zone, { name })).filter(
    ({ row }) => row.type !== type,
  );
  const clash = siblings.find(({ row }) => type === "CNAME" || row.type === "CNAME");
  if (clash) {
    throw new Problem(
      "conflict",
      `A CNAME cannot share its name with other records, and there is ${context.ref(recordSets.kind, clash.id)}. ` +
        (name === "@" ? "Point the apex at an address." : "Delete that first."),
    );
  }
  const twin = siblings.find(({ row }) => [row.type, type].sort().join() === "A,AAAA")?.row;
  return twin
    ? [`Its ${twin.type} records stay, and still send clients to ${valuesOf(twin.records).join(", ")}.`]
    : [];
}

/** Creates the set if it is absent and replaces it if not. Appending would leave the old address serving too. */
export const pointName = edit(recordSets, {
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
      ttl: z.int().min(60).optional().describe("For a new set"),
    },
  },
  locate: async (args, context) => ({
    id_or_name: args.zone ?? (await zoneOf(context, String(args.name))),
    rr_name: args.name,
    rr_type: typeOf(args),
  }),
  absent: emptySet,
  view: valuesView,
  async plan(row, args, context, id) {
    const comments = new Map(row.records.map(({ value, comment }) => [value, comment || undefined]));
    const records = recordsIn(args.values, row).map(({ value }) => ({ value, comment: comments.get(value) }));
    const exists = row.records.length > 0;
    const keepsTtl = exists && args.ttl !== undefined && args.ttl !== row.ttl;
    return {
      title: `point % at ${valuesOf(records).join(", ")}`,
      wanted: { values: valuesOf(records) },
      route: exists ? undefined : "create_zone_rrset",
      body: { name: row.name, type: row.type, records },
      dangers: exists ? ["Replaces the record set."] : [],
      warnings: [
        ...(await warningsAbout(context, id.slice(0, id.indexOf("/")), row)),
        ...(keepsTtl ? ["The set keeps its TTL; hetzner.change_zone_rrset_ttl changes that."] : []),
      ],
      inverse: [restoring(row)],
    };
  },
});
