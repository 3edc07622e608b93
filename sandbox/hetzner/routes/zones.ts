import { isIP } from "node:net";
import {
  actionRoute,
  assertUnprotected,
  deleteRoute,
  type Kind,
  protectionRoute,
  readRoutes,
  rowOf,
  sets,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import type { Input } from "../http/input.ts";
import { type Call, enqueue, get, post, type Route } from "../http/route.ts";
import { lookUp } from "../model/catalogue.ts";
import { aliasProblem, isRegistrable, MAX_TTL, MIN_TTL } from "../model/dns-rules.ts";
import { ApiError, invalid } from "../model/errors.ts";
import type { Zone } from "../model/rows.ts";
import { addZone, NAMESERVERS } from "../model/zone.ts";
import { parseZonefile, printZonefile } from "../model/zonefile.ts";
import { readRrset, readTtl } from "./rrset-input.ts";

const OTHER_NAMESERVERS = ["a.dns.example.org.", "b.dns.example.org."];

export const zones: Kind<Zone> = {
  path: "/zones",
  item: "{id_or_name}",
  key: "zone",
  filters: ["mode"],
  rows: ({ project }) => project.zones,
  find: ({ project, params }) => lookUp(project.zones, params.id_or_name ?? ""),
  // TSIG keys are in every plain read.
  render: (_, { rrsets, delegation_status, ...zone }) => ({
    ...zone,
    record_count: rrsets.reduce((sum, { records }) => sum + records.length, 0),
    registrar: "other",
    authoritative_nameservers: {
      assigned: NAMESERVERS,
      delegated: delegatedTo(delegation_status),
      delegation_last_check: delegation_status === "unknown" ? null : zone.created,
      delegation_status,
    },
  }),
};

function delegatedTo(status: Zone["delegation_status"]): string[] {
  if (status === "unknown" || status === "unregistered") return [];
  if (status === "partially-valid") return [...NAMESERVERS.slice(0, 1), ...OTHER_NAMESERVERS];
  return status === "invalid" ? OTHER_NAMESERVERS : NAMESERVERS;
}

export function inMode(zone: Zone, mode: Zone["mode"]): Zone {
  if (zone.mode !== mode) throw new ApiError("incorrect_zone_mode", `this needs a ${mode} zone`);
  return zone;
}

function readPrimaries(body: Input): Zone["primary_nameservers"] {
  const servers = body.objects("primary_nameservers").map((input) => ({
    address: input.matching("address", (text) => isIP(text) > 0, "must be an IP address"),
    port: input.between("port", 1, 65_535, 53),
    ...(input.has("tsig_key") && {
      tsig_key: input.string("tsig_key"),
      tsig_algorithm: input.oneOf("tsig_algorithm", ["hmac-md5", "hmac-sha1", "hmac-sha256"]),
    }),
  }));
  if (servers.length === 0) throw invalid("primary_nameservers", "must not be empty");
  return servers;
}

function readContents(body: Input, name: string) {
  if (body.string("zonefile", "")) return parseZonefile(body.string("zonefile"), name);
  const rrsets = body.objects("rrsets", []).map((input) => readRrset(input, name));
  const isRepeated = new Set(rrsets.map(({ id }) => id)).size < rrsets.length;
  const problem = isRepeated ? "must differ in name or type" : aliasProblem(rrsets);
  if (problem) throw invalid("rrsets", problem);
  return { ttl: undefined, rrsets };
}

function create(call: Call): object {
  const { body, project } = call;
  body.matching("name", isRegistrable, "must be a registrable domain in lower case, without a trailing dot");
  const name = uniqueName(call, project.zones);
  const mode = body.oneOf("mode", ["primary", "secondary"]);
  const { ttl, rrsets } = readContents(body, name);
  const zone = addZone(call, {
    name,
    mode,
    rrsets,
    ttl: readTtl(body) ?? ttl ?? 3600,
    primary_nameservers: mode === "secondary" ? readPrimaries(body) : [],
    labels: body.labels(),
    status: "updating",
    delegation_status: "unknown",
  });
  const action = enqueue(call, {
    command: "create_zone",
    resources: [{ id: zone.id, type: "zone" }],
    ...sets(zone, { status: "ok" }),
    failed() {
      zone.status = "error";
    },
  });
  return { zone: zones.render(call, zone), action };
}

export const zoneRoutes: Route[] = [
  ...readRoutes(zones),
  ...historyRoutes(zones),
  post("/zones", create),
  updateRoute(zones, { fixedName: true }),
  protectionRoute(zones),
  deleteRoute(zones, { command: "delete_zone" }),
  get("/zones/{id_or_name}/zonefile", (call) => ({
    zonefile: printZonefile(inMode(rowOf(zones, call), "primary")),
  })),
  actionRoute(zones, "change_ttl", "change_ttl", ({ body }, zone) =>
    sets(inMode(zone, "primary"), { ttl: body.between("ttl", MIN_TTL, MAX_TTL) }),
  ),
  actionRoute(zones, "change_primary_nameservers", "change_primary_nameservers", ({ body }, zone) =>
    sets(inMode(zone, "secondary"), { primary_nameservers: readPrimaries(body) }),
  ),
  actionRoute(zones, "import_zonefile", "import_zonefile", ({ body }, zone) => {
    for (const rrset of inMode(zone, "primary").rrsets) assertUnprotected(rrset);
    const { ttl = zone.ttl, rrsets } = parseZonefile(body.string("zonefile"), zone.name);
    return sets(zone, { ttl, rrsets });
  }),
];
