import { isIP } from "node:net";
import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { fullName, recordValue, relativeName } from "../api/dns-names.ts";
import { baseRow, linksTo, type ResourceType } from "../api/resource-type.ts";
import type { Values } from "./clashes.ts";
import { zones } from "./zone-row.ts";

const record = z.object({ value: z.string(), comment: z.string().nullish() });
export type DnsRecord = z.output<typeof record>;

const shape = baseRow.extend({
  name: z.string(),
  type: z.string(),
  ttl: z.int().nullish(),
  records: z.array(record),
});
export type RecordSet = z.output<typeof shape>;

/** Its id is `<zone>/<relative name>/<type>`. */
export const recordSets: ResourceType<RecordSet> = {
  kind: "rrset",
  noun: "DNS record set",
  stem: "zone_rrset",
  plural: "zone_rrsets",
  parent: zones,
  shape,
  describesDomains: true,
  columns: ["values", "ttl"],
  heldBy: ({ details }) => details.mode === "primary",
  locate(given) {
    const args = zones.locate?.(given) ?? given;
    return {
      ...args,
      rr_name: relativeName(String(args.rr_name), String(args.id_or_name)),
      rr_type: String(args.rr_type).toUpperCase(),
    };
  },
  describe({ name, type, ttl, records }, id) {
    const zone = id.slice(0, id.indexOf("/"));
    const values = records.map(({ value }) => value).sort();
    return {
      name: `${fullName(name, zone)} ${type}`,
      domains: [fullName(name, zone)],
      addresses: values.filter((value) => isIP(value) !== 0),
      links: linksTo(zones.kind, [zone]),
      details: { type, values, ttl },
      wiring: {
        alias: type === "CNAME" ? aliasOf(values[0], zone) : undefined,
        hosts: ["MX", "SRV", "NS"].includes(type)
          ? values.map((value) => aliasOf(value.split(" ").at(-1), zone))
          : undefined,
        delegated: type === "NS",
      },
    };
  },
};

/** Without a final dot a name is relative to the zone. */
function aliasOf(value = "", zone: string): string {
  const name = value.toLowerCase();
  return name.endsWith(".") ? name.slice(0, -1) : fullName(name, zone);
}

/** A set that is not there, which reads like one without records. */
export function emptySet({ rr_name, rr_type }: JsonObject): RecordSet {
  return {
    id: `${rr_name}/${rr_type}`,
    name: String(rr_name),
    type: String(rr_type),
    labels: {},
    records: [],
  };
}

/** Each a bare value, or Hetzner's `{value, comment}`. */
export const recordsArgument = z
  .array(
    z.union([
      z.string().min(1),
      z.strictObject({ value: z.string().min(1), comment: z.string().optional() }),
    ]),
  )
  .min(1)
  .max(50);

/**
 * The caller's records in zone file syntax, each once. One that the set has under exactly that value stays as it is,
 * and a bare value keeps its comment.
 */
export function recordsIn(given: unknown, { type, records: existing }: RecordSet): DnsRecord[] {
  const records = recordsArgument.parse(given).map((each) => {
    const text = typeof each === "string" ? each : each.value;
    const value = existing.some((known) => known.value === text) ? text : recordValue(type, text);
    const { comment } =
      typeof each === "string" ? (existing.find((known) => known.value === value) ?? {}) : each;
    return { value, comment: comment ?? undefined };
  });
  return [...new Map(records.map((each) => [each.value, each])).values()];
}

export function valuesOf(records: DnsRecord[]): string[] {
  return records.map(({ value }) => value).sort();
}

export function valuesIn({ name, type, records }: RecordSet, zone: string): Values {
  return { name: fullName(name, zone), type, values: valuesOf(records) };
}

export function asArgument(records: DnsRecord[]): JsonObject[] {
  return records.map(({ value, comment }) => (comment ? { value, comment } : { value }));
}
