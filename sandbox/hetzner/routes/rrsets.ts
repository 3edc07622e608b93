import {
  actionRoute,
  assertUnprotected,
  deleteRoute,
  itemPath,
  type Kind,
  readRoutes,
  rowOf,
  sets,
  updateRoute,
} from "../http/collection.ts";
import { begin, type Call, post, type Route } from "../http/route.ts";
import { lockOf } from "../model/actions.ts";
import { aliasProblem, nameProblem, RECORD_TYPES } from "../model/dns-rules.ts";
import { duplicate, invalid } from "../model/errors.ts";
import type { Rrset, Zone } from "../model/rows.ts";
import { removeWhere } from "../model/table.ts";
import { bumpSerial, newRrset } from "../model/zone.ts";
import { readRecords, readRrset, readTtl } from "./rrset-input.ts";
import { inMode, zones } from "./zones.ts";

function zoneOf(call: Call): Zone {
  return inMode(rowOf(zones, call), "primary");
}

/** Different sets can change side by side, but not while an Action holds the whole zone. */
function subject(call: Call, rrset: Rrset) {
  const zone = { id: zoneOf(call).id, type: "zone" };
  call.world.actions.assertUnlocked([lockOf(zone)]);
  return { resources: [zone], locks: [`${lockOf(zone)}/${rrset.id}`] };
}

function find(call: Call): Rrset | undefined {
  return zoneOf(call).rrsets.find(({ id }) => id === `${call.params.rr_name}/${call.params.rr_type}`);
}

const rrsets: Kind<Rrset> = {
  path: "/zones/{id_or_name}/rrsets",
  item: "{rr_name}/{rr_type}",
  key: "rrset",
  filters: ["type"],
  maxPageSize: 100,
  rows: (call) => zoneOf(call).rrsets,
  render: (call, rrset) => ({ ...rrset, zone: zoneOf(call).id }),
  find,
  subject,
};

/** Checks a set as it would be, and returns the step that stores it. One without records is deleted. */
function storing(zone: Zone, rrset: Rrset, changes: Partial<Rrset> = {}): () => void {
  assertUnprotected(rrset);
  const next = { ...rrset, ...changes };
  if (next.records.length === 0) assertDeletable(rrset);
  const clash = aliasProblem([...zone.rrsets.filter((other) => other !== rrset), next]);
  if (clash) throw invalid("records", clash);
  return () => {
    Object.assign(rrset, changes);
    if (!zone.rrsets.includes(rrset)) zone.rrsets.push(rrset);
    removeWhere(zone.rrsets, ({ records }) => records.length === 0);
    bumpSerial(zone);
  };
}

function assertDeletable({ id }: Rrset): void {
  if (id === "@/SOA" || id === "@/NS") throw invalid("type", "a zone needs its SOA and NS records");
}

function edit(
  name: string,
  command: string,
  read: (call: Call, rrset: Rrset) => Partial<Rrset>,
  status?: number,
) {
  const plan = (call: Call, rrset: Rrset) => ({ done: storing(zoneOf(call), rrset, read(call, rrset)) });
  return actionRoute(rrsets, name, command, plan, status);
}

function readExisting({ body }: Call, rrset: Rrset): Map<string, Rrset["records"][number]> {
  const records = readRecords(body, rrset.type);
  if (!records.every(({ value }) => rrset.records.some((record) => record.value === value))) {
    throw invalid("records", "has a value that is not in the set");
  }
  return new Map(records.map((record) => [record.value, record]));
}

function create(call: Call): object {
  const zone = zoneOf(call);
  const rrset = readRrset(call.body, zone.name);
  if (zone.rrsets.some(({ id }) => id === rrset.id)) throw duplicate("name");
  const action = begin(call, {
    command: "create_rrset",
    ...subject(call, rrset),
    done: storing(zone, rrset),
  });
  return { rrset: rrsets.render(call, rrset), action };
}

/** The one action that also works on a set that does not exist yet. */
function addRecords(call: Call): object {
  const zone = zoneOf(call);
  const { rr_name: name = "", rr_type: type = "" } = call.params;
  const problem = nameProblem(name, zone.name);
  if (problem) throw invalid("name", problem);
  if (!RECORD_TYPES.includes(type)) throw invalid("type", "is not a record type");
  const ttl = readTtl(call.body);
  const rrset = find(call) ?? newRrset({ name, type, ttl, records: [] });
  if (ttl !== null && ttl !== rrset.ttl) throw invalid("ttl", "must equal that of the existing set");
  const added = readRecords(call.body, type);
  if (added.some(({ value }) => rrset.records.some((record) => record.value === value))) {
    throw invalid("records", "has a value that is already in the set");
  }
  const done = storing(zone, rrset, { records: [...rrset.records, ...added] });
  return { action: begin(call, { command: "add_rrset_records", ...subject(call, rrset), done }) };
}

export const rrsetRoutes: Route[] = [
  ...readRoutes(rrsets),
  post(rrsets.path, create),
  post(`${itemPath(rrsets)}/actions/add_records`, addRecords),
  updateRoute(rrsets, { fixedName: true }),
  deleteRoute(rrsets, {
    command: "delete_rrset",
    plan(call, rrset) {
      assertDeletable(rrset);
      return { done: () => bumpSerial(zoneOf(call)) };
    },
  }),
  actionRoute(rrsets, "change_protection", "change_rrset_protection", ({ body }, rrset) =>
    sets(rrset, { protection: { change: body.boolean("change") } }),
  ),
  edit("change_ttl", "change_rrset_ttl", ({ body }) => {
    if (!body.sent("ttl")) throw invalid("ttl", "is required");
    return { ttl: readTtl(body) };
  }),
  edit("set_records", "set_rrset_records", ({ body }, { type }) => ({ records: readRecords(body, type) })),
  edit("remove_records", "remove_rrset_records", (call, rrset) => {
    const removed = readExisting(call, rrset);
    return { records: rrset.records.filter(({ value }) => !removed.has(value)) };
  }),
  edit(
    "update_records",
    "update_rrset_records",
    (call, rrset) => {
      const updated = readExisting(call, rrset);
      return { records: rrset.records.map((record) => updated.get(record.value) ?? record) };
    },
    200,
  ),
];
