import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { looseCallTo } from "../../../provider-kit/loose-call.ts";
import { labelsArgument } from "../api/labels.ts";
import { parentIdOf } from "../api/resource-type.ts";
import { changeProtection, update } from "../builders/common-edits.ts";
import { edit } from "../builders/edit.ts";
import { blockIfProtected } from "../builders/obstacles.ts";
import { standardReads } from "../builders/read.ts";
import { type RelativeCall, relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import { assessRecords } from "./assess.ts";
import {
  type DnsRecord,
  emptySet,
  normalizeRecords,
  type RecordSet,
  recordSets,
  recordsArgument,
  toRecordsArgument,
  valuesOf,
} from "./record-set.ts";

const records = { set: { records: recordsArgument } };

export const valuesView = (row: RecordSet) => ({ values: valuesOf(row.records) });

function commentsOf(list: DnsRecord[]): JsonObject {
  return Object.fromEntries(list.map(({ value, comment }) => [value, comment ?? ""]));
}

/** The inverse of a write that sets a record set's values, and may have created the set. */
export function restoreRecords(row: RecordSet): RelativeCall {
  return row.records.length > 0
    ? relativeCall("set_zone_rrset_records", { records: toRecordsArgument(row.records) })
    : relativeCall("delete_zone_rrset");
}

function withAdded({ records }: RecordSet, given: DnsRecord[]): DnsRecord[] {
  return [...records, ...given.filter(({ value }) => !valuesOf(records).includes(value))];
}

function requireExisting({ records }: RecordSet): void {
  if (records.length === 0)
    throw new Problem(
      "not_found",
      "There is no such record set. hetzner.point_dns_name creates or replaces one.",
    );
}

export const recordOperations = [
  ...standardReads(recordSets, "a zone's DNS records", "rrset a aaaa cname mx txt"),
  edit(recordSets, {
    route: "create_zone_rrset",
    summary: "Create the DNS records of a name and type that has none yet",
    keywords: "add new a aaaa cname mx txt subdomain",
    args: { set: { records: recordsArgument, labels: labelsArgument.optional() } },
    resolvePath: (args) => ({ ...args, rr_name: args.name, rr_type: args.type }),
    emptyRow: emptySet,
    view: valuesView,
    async propose(row, args, context, id) {
      const added = normalizeRecords(args.records, row);
      const assessment = await assessRecords(context, { id, row }, withAdded(row, added));
      const exists = `That name already has ${row.type} records (${valuesOf(row.records).join(", ")}). Replace them with hetzner.point_dns_name, or append with hetzner.add_zone_rrset_records.`;
      return {
        ...assessment,
        obstacle: assessment.obstacle ?? (row.records.length > 0 ? { message: exists } : undefined),
        title: `create % with ${valuesOf(added).join(", ")}`,
        wanted: { values: valuesOf(added) },
        alsoShown: args.ttl ? { ttl: args.ttl } : undefined,
        body: { name: row.name, records: added },
        inverse: [relativeCall("delete_zone_rrset")],
      };
    },
  }),
  update(recordSets, { route: "update_zone_rrset", summary: "Replace a DNS record set's labels" }),
  remove(recordSets, {
    route: "delete_zone_rrset",
    summary: "Delete all DNS records of one name and type",
    keywords: "subdomain",
    danger: "The name no longer resolves for this type.",
    assess: (row, context, id) => assessRecords(context, { id, row }, []),
    restore: ({ name, type, ttl, records, labels }, id) => [
      looseCallTo("hetzner.create_zone_rrset", {
        id_or_name: parentIdOf(id),
        name,
        type,
        ttl,
        records: toRecordsArgument(records),
        labels,
      }),
    ],
  }),
  changeProtection(recordSets, "change_zone_rrset_protection"),
  edit(recordSets, {
    route: "change_zone_rrset_ttl",
    summary: "Set a DNS record set's TTL; null uses the zone's",
    keywords: "lower cache time",
    view: ({ ttl }) => ({ ttl }),
    propose: (row, { ttl }, context, id) => ({
      obstacle: blockIfProtected(context, recordSets, { id, row }),
      title: `set the TTL of % to ${ttl ?? "the zone's"}`,
      wanted: { ttl },
      inverse: [relativeCall("change_zone_rrset_ttl", { ttl: row.ttl ?? null })],
    }),
  }),
  edit(recordSets, {
    route: "set_zone_rrset_records",
    summary: "Replace the values of an existing DNS record set",
    args: records,
    view: (row) => ({ ...valuesView(row), comments: commentsOf(row.records) }),
    async propose(row, args, context, id) {
      const next = normalizeRecords(args.records, row);
      return {
        ...(await assessRecords(context, { id, row }, next)),
        title: `set % to ${valuesOf(next).join(", ")}`,
        wanted: { values: valuesOf(next), comments: commentsOf(next) },
        body: { records: next },
        inverse: [restoreRecords(row)],
      };
    },
  }),
  edit(recordSets, {
    route: "add_zone_rrset_records",
    summary: "Add values to a DNS record set, keeping those it has",
    keywords: "append another txt verification spf",
    args: records,
    emptyRow: emptySet,
    view: valuesView,
    async propose(row, args, context, id) {
      const given = normalizeRecords(args.records, row);
      const all = withAdded(row, given);
      const added = all.slice(row.records.length);
      return {
        ...(await assessRecords(context, { id, row }, all)),
        title: `add to %: ${valuesOf(given).join(", ")}`,
        wanted: { values: valuesOf(all) },
        body: { records: added },
        inverse: [relativeCall("remove_zone_rrset_records", { records: valuesOf(added) })],
      };
    },
  }),
  edit(recordSets, {
    route: "remove_zone_rrset_records",
    summary: "Remove values from a DNS record set; with its last value the set goes too",
    danger: "Deletes DNS records.",
    removes: true,
    args: records,
    emptyRow: emptySet,
    view: valuesView,
    async propose(row, args, context, id) {
      requireExisting(row);
      const values = valuesOf(normalizeRecords(args.records, row));
      const unknown = values.find((value) => !valuesOf(row.records).includes(value));
      if (unknown)
        throw new Problem(
          "not_found",
          `The record set has no value ${unknown}. It has: ${valuesOf(row.records).join(", ")}.`,
        );
      const removed = row.records.filter(({ value }) => values.includes(value));
      const kept = row.records.filter((each) => !removed.includes(each));
      const ttl = kept.length === 0 ? row.ttl : undefined;
      return {
        ...(await assessRecords(context, { id, row }, kept)),
        title: `remove from %: ${values.join(", ")}`,
        wanted: { values: valuesOf(kept) },
        body: { records: values.map((value) => ({ value })) },
        inverse: [relativeCall("add_zone_rrset_records", { records: toRecordsArgument(removed), ttl })],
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
    propose(row, args, context, id) {
      const given = normalizeRecords(args.records, row);
      const before = row.records.filter(({ value }) => valuesOf(given).includes(value));
      return {
        title: "change comments in %",
        obstacle: blockIfProtected(context, recordSets, { id, row }),
        wanted: commentsOf(given),
        body: { records: given },
        inverse: [
          relativeCall("update_zone_rrset_records", {
            records: before.map(({ value, comment }) => ({ value, comment: comment ?? "" })),
          }),
        ],
      };
    },
  }),
];
