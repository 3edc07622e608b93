import type { Init, Rrset, Zone } from "./rows.ts";
import { insert, newProtectedRow } from "./table.ts";
import type { Scope } from "./world.ts";

export const NAMESERVERS = ["ns1.example.net.", "ns2.example.net.", "ns3.example.net."];

export interface RrsetInit extends Partial<Omit<Rrset, "id" | "records">> {
  name: string;
  /** Values in zone file syntax, or whole records. */
  records: (string | Rrset["records"][number])[];
}

export interface ZoneInit extends Init<Omit<Zone, "rrsets">> {
  rrsets?: RrsetInit[];
}

export function newRrset({ type = "A", records, ...init }: RrsetInit): Rrset {
  return {
    id: `${init.name}/${type}`,
    type,
    ttl: null,
    labels: {},
    protection: { change: false },
    ...init,
    records: records.map((record) => (typeof record === "string" ? { value: record, comment: "" } : record)),
  };
}

export function addRrset(zone: Zone, init: RrsetInit): Rrset {
  return insert(zone.rrsets, newRrset(init));
}

export function addZone({ world, project }: Scope, { rrsets = [], ...init }: ZoneInit): Zone {
  const soa = `${NAMESERVERS[0]} dns.example.net. 2026010100 86400 10800 3600000 3600`;
  const given = rrsets.map(newRrset);
  const standard = [
    newRrset({ name: "@", type: "SOA", records: [soa] }),
    newRrset({ name: "@", type: "NS", records: NAMESERVERS }),
  ].filter(({ id }) => !given.some((other) => other.id === id));
  return insert<Zone>(project.zones, {
    ...newProtectedRow(world),
    mode: "primary",
    ttl: 3600,
    status: "ok",
    primary_nameservers: [],
    delegation_status: "valid",
    rrsets: init.mode === "secondary" ? [] : [...standard, ...given],
    ...init,
  });
}

export function bumpSerial(zone: Zone): void {
  const soa = zone.rrsets.find(({ type }) => type === "SOA")?.records[0];
  if (!soa) return;
  const fields = soa.value.split(/\s+/);
  soa.value = fields.map((text, index) => (index === 2 ? Number(text) + 1 : text)).join(" ");
}
