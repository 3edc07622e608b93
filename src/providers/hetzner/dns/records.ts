import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Inverse } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { ifProtected } from "../builders/obstacles.ts";
import { remove } from "../builders/remove.ts";
import { changeProtection, update } from "../builders/shared.ts";
import { familyReads } from "../reads.ts";
import { labelsArgument } from "../relabelling.ts";
import { assessRecords } from "./assess.ts";
import {
  asArgument,
  type DnsRecord,
  emptySet,
  type RecordSet,
  recordSets,
  recordsArgument,
  recordsIn,
  valuesOf,
} from "./record-set.ts";

const records = { set: { records: recordsArgument } };

export const valuesView = (row: RecordSet) => ({ values: valuesOf(row.records) });

function commentsOf(list: DnsRecord[]): JsonObject {
  return Object.fromEntries(list.map(({ value, comment }) => [value, comment ?? ""]));
}

/** The arguments that would create a set as it is now. */
function creationOf({ name, type, ttl, records, labels }: RecordSet): JsonObject {
  return { name, type, ttl, records: asArgument(records), labels };
}

/** The call that gives a set its present records back, after a write that leaves it in place. */
export function restoring(row: RecordSet): Inverse {
  return row.records.length > 0
    ? ["set_zone_rrset_records", { records: asArgument(row.records) }]
    : ["delete_zone_rrset"];
}

function withAdded({ records }: RecordSet, given: DnsRecord[]): DnsRecord[] {
  return [...records, ...given.filter(({ value }) => !valuesOf(records).includes(value))];
}

function requirePresent({ records }: RecordSet): void {
  if (records.length === 0)
    throw new Problem(
      "not_found",
      "There is no such record set. hetzner.point_dns_name creates or replaces one.",
    );
}

export const recordOperations = [
  ...familyReads(recordSets, "a zone's DNS records", "rrset a aaaa cname mx txt"),
  edit(recordSets, {
    route: "create_zone_rrset",
    summary: "Create the DNS records of a name and type that has none yet",
    keywords: "add new a aaaa cname mx txt subdomain",
    args: { set: { records: recordsArgument, labels: labelsArgument.optional() } },
    locate: (args) => ({ ...args, rr_name: args.name, rr_type: args.type }),
    absent: emptySet,
    view: valuesView,
    async plan(row, args, context, id) {
      const added = recordsIn(args.records, row);
      const assessment = await assessRecords(context, { id, row }, withAdded(row, added));
      const taken = `That name already has ${row.type} records (${valuesOf(row.records).join(", ")}). Replace them with hetzner.point_dns_name, or append with hetzner.add_zone_rrset_records.`;
      return {
        ...assessment,
        obstacle: assessment.obstacle ?? (row.records.length > 0 ? { message: taken } : undefined),
        title: `create % with ${valuesOf(added).join(", ")}`,
        wanted: { values: valuesOf(added) },
        body: { name: row.name, records: added },
        inverse: [["delete_zone_rrset"]],
      };
    },
  }),
  update(recordSets, { summary: "Replace a DNS record set's labels" }),
  remove(recordSets, {
    summary: "Delete all DNS records of one name and type",
    keywords: "subdomain",
    danger: "The name no longer resolves for this type.",
    assess: (row, context, id) => assessRecords(context, { id, row }, []),
    restore: (row, { id_or_name }) => [
      { operation: "hetzner.create_zone_rrset", args: { id_or_name, ...creationOf(row) } },
    ],
  }),
  changeProtection(recordSets),
  edit(recordSets, {
    route: "change_zone_rrset_ttl",
    summary: "Set a DNS record set's TTL; null uses the zone's",
    keywords: "lower cache time",
    view: ({ ttl }) => ({ ttl }),
    plan: (row, { ttl }, context, id) => ({
      obstacle: ifProtected(context, recordSets, { id, row }),
      title: `set the TTL of % to ${ttl ?? "the zone's"}`,
      wanted: { ttl },
      inverse: [["change_zone_rrset_ttl", { ttl: row.ttl ?? null }]],
    }),
  }),
  edit(recordSets, {
    route: "set_zone_rrset_records",
    summary: "Replace the values of an existing DNS record set",
    args: records,
    view: (row) => ({ ...valuesView(row), comments: commentsOf(row.records) }),
    async plan(row, args, context, id) {
      const next = recordsIn(args.records, row);
      return {
        ...(await assessRecords(context, { id, row }, next)),
        title: `set % to ${valuesOf(next).join(", ")}`,
        wanted: { values: valuesOf(next), comments: commentsOf(next) },
        body: { records: next },
        inverse: [restoring(row)],
      };
    },
  }),
  edit(recordSets, {
    route: "add_zone_rrset_records",
    summary: "Add values to a DNS record set, keeping those it has",
    keywords: "append another txt verification spf",
    args: records,
    absent: emptySet,
    view: valuesView,
    async plan(row, args, context, id) {
      const given = recordsIn(args.records, row);
      const all = withAdded(row, given);
      const added = all.slice(row.records.length);
      return {
        ...(await assessRecords(context, { id, row }, all)),
        title: `add to %: ${valuesOf(given).join(", ")}`,
        wanted: { values: valuesOf(all) },
        body: { records: added },
        inverse: [["remove_zone_rrset_records", { records: valuesOf(added) }]],
      };
    },
  }),
  edit(recordSets, {
    route: "remove_zone_rrset_records",
    summary: "Remove values from a DNS record set; with its last value the set goes too",
    danger: "Deletes DNS records.",
    removes: true,
    args: records,
    absent: emptySet,
    view: valuesView,
    async plan(row, args, context, id) {
      requirePresent(row);
      const values = valuesOf(recordsIn(args.records, row));
      const unknown = values.find((value) => !valuesOf(row.records).includes(value));
      if (unknown)
        throw new Problem(
          "not_found",
          `The set has no value ${unknown}. It has: ${valuesOf(row.records).join(", ")}.`,
        );
      const removed = row.records.filter(({ value }) => values.includes(value));
      const kept = row.records.filter((each) => !removed.includes(each));
      const ttl = kept.length === 0 ? row.ttl : undefined;
      return {
        ...(await assessRecords(context, { id, row }, kept)),
        title: `remove from %: ${values.join(", ")}`,
        wanted: { values: valuesOf(kept) },
        body: { records: values.map((value) => ({ value })) },
        inverse: [["add_zone_rrset_records", { records: asArgument(removed), ttl }]],
      };
    },
  }),
  edit(recordSets, {
    route: "update_zone_rrset_records",
    summary: "Change the comments on DNS records",
    args: {
      set: {
        records: z
          .array(z.strictObject({ value: z.string(), comment: z.string() }))
          .min(1)
          .max(50),
      },
    },
    view: (row) => commentsOf(row.records),
    plan(row, args, context, id) {
      const given = recordsIn(args.records, row);
      const before = row.records.filter(({ value }) => valuesOf(given).includes(value));
      return {
        title: "change comments in %",
        obstacle: ifProtected(context, recordSets, { id, row }),
        wanted: commentsOf(given),
        body: { records: given },
        inverse: [
          [
            "update_zone_rrset_records",
            { records: before.map(({ value, comment }) => ({ value, comment: comment ?? "" })) },
          ],
        ],
      };
    },
  }),
];
