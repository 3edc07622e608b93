import { writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { fullName } from "../api/dns-names.ts";
import { type Held, listRows } from "../api/resource-type.ts";
import type { Assessment } from "../builders/definition.ts";
import { ifProtected, suggest } from "../builders/obstacles.ts";
import { clashOf } from "./clashes.ts";
import { type DnsRecord, type RecordSet, recordSets, valuesIn, valuesOf } from "./record-set.ts";

function obstacleTo(
  context: Context,
  zone: string,
  after: RecordSet,
  before: string[],
  siblings: Held<RecordSet>[],
): Obstacle | undefined {
  const others = siblings.map(({ row }) => valuesIn(row, zone));
  const set = valuesIn(after, zone);
  const clash = clashOf(set, others, before, zone);
  if (!clash) return undefined;

  const { message, instead, rivals = [] } = clash;
  if (instead) {
    const args = { zone: context.ref("zone", zone), name: set.name, type: set.type, values: instead };
    return { message, next: [writeCall({ operation: "hetzner.point_dns_name", args })] };
  }
  const ids = rivals.map(({ type }) => `${zone}/${after.name}/${type}`);
  if (ids.length === 0) return { message };
  return {
    message: `${message} First delete ${ids.map((id) => context.ref(recordSets.kind, id)).join(", ")}.`,
    next: ids.map((id) => suggest(context, recordSets, id, ["delete_zone_rrset"])),
  };
}

async function isBelowWildcard(context: Context, zone: string, name: string): Promise<boolean> {
  const wildcards = name.split(".").map((_, at, labels) => ["*", ...labels.slice(at + 1)].join("."));
  const sets = await Promise.all(
    wildcards.map((each) => listRows(context, recordSets, zone, { name: each })),
  );
  return sets.flat().length > 0;
}

/** Judges a change to a set's values by what it does, whichever operation makes it. */
export async function assessRecords(
  context: Context,
  { id, row }: Held<RecordSet>,
  records: DnsRecord[],
): Promise<Assessment> {
  const zone = id.slice(0, id.indexOf("/"));
  const [before, after] = [valuesOf(row.records), valuesOf(records)];
  const deleted = before.filter((value) => !after.includes(value));
  const assessment = {
    obstacle: ifProtected(context, recordSets, { id, row }),
    removal: deleted.length > 0 ? `Deletes the ${row.type} records ${deleted.join(", ")}.` : undefined,
  };
  if (assessment.obstacle || after.every((value) => before.includes(value))) return assessment;

  const siblings = await listRows(context, recordSets, zone, { name: row.name });
  const twin = siblings.find((each) => [each.row.type, row.type].sort().join() === "A,AAAA")?.row;
  const hides = siblings.length === 0 && (await isBelowWildcard(context, zone, row.name));
  return {
    ...assessment,
    hidesWildcard: hides ? { domain: fullName(row.name, zone), addresses: after } : undefined,
    obstacle: obstacleTo(context, zone, { ...row, records }, before, siblings),
    warnings: twin
      ? [`Its ${twin.type} records stay, and still send clients to ${valuesOf(twin.records).join(", ")}.`]
      : [],
  };
}
