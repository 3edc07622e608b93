import { Problem } from "../core/problem.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { StepRequest } from "../engine/steps/types.ts";
import { roleAs } from "../provider-api/role.ts";
import type { ReadinessCheck } from "../provider-api/sequence.ts";
import { familyOf } from "../topology/addresses.ts";
import { resolveInZones, takeoverOf, zoneOf } from "../topology/dns.ts";
import type { Topology } from "../topology/graph.ts";
import { holdsAddress } from "../topology/match.ts";
import type { Node } from "../topology/node.ts";

/** The addresses that a domain should resolve to. */
export interface Destination {
  /** The address for a new record. */
  address?: string;
  /** All addresses and networks that are acceptable in an existing record. */
  known: string[];
}

export interface RecordSteps {
  steps: StepRequest[];
  /** Instructions for records that a person must set by hand. */
  warnings: string[];
  /** The DNS answer to wait for after the steps. */
  awaits?: ReadinessCheck;
}

/** The steps that point a domain at a destination. None if it already resolves there, even by wildcard or alias. */
export async function recordSteps(
  scope: CallScope,
  topology: Topology,
  domain: string,
  { address, known }: Destination,
): Promise<RecordSteps> {
  const zone = zoneOf(topology, domain);
  requireZonesRead(topology, domain, zone);
  const byHand = (why: string) => ({
    steps: [],
    warnings: [`${why} Make sure that the domain points at ${address ?? "its proxy's public address"}.`],
  });
  const { state, records, addresses } = resolveInZones(topology, domain);
  const point = roleAs(zone?.role, "zone")?.point;
  if (!zone || !point || (state === "elsewhere" && records.length === 0)) {
    return byHand(`No connection holds the records of ${domain}.`);
  }

  const nameservers = [zone.resource.details.nameservers ?? []].flat().map(String);
  const awaiting = (ip: string): ReadinessCheck => ({ what: "dns", domain, address: ip, nameservers });
  const misdirected = addresses.filter(({ ip }) => !known.some((each) => holdsAddress(each, ip)));
  const [present] = addresses;
  if (present && misdirected.length === 0) return { steps: [], warnings: [], awaits: awaiting(present.ip) };
  if (!address) {
    if (state !== "missing") return byHand(`The records of ${domain} stay as they are.`);
    throw unknownAddress(topology, domain);
  }
  const handle = await scope.connect(zone.connection.name);
  const call = point(zone.resource, domain, [address]);
  if (!scope.can(handle, "write") || !zone.connection.permits(call.operation)) {
    const why = `The records of ${domain} are on "${handle.name}", where this caller may not write them.`;
    return { ...byHand(why), awaits: { ...awaiting(address), unwritten: true } };
  }

  const own = topology.withDomain(domain, "record");
  const withdrawals = own.flatMap(({ role, resource }) => {
    const { alias } = resource.wiring ?? {};
    const stale = misdirected.filter(
      ({ ip }) => resource.addresses.includes(ip) && familyOf(ip) !== familyOf(address),
    );
    const values = alias ? [alias] : stale.map(({ ip }) => ip);
    return (values.length > 0 && roleAs(role, "record")?.withdraw(resource, values)) || [];
  });
  const awaits = awaiting(address);
  const pointing = {
    ...call,
    awaits,
    dangers: takeoverOf(topology, domain, state === "found"),
    // An address record cannot coexist with an alias, so this step can be prepared only after the alias is deleted.
    foreseen: own.some(({ resource }) => resource.wiring?.alias)
      ? { title: `point ${domain} at ${address}` }
      : undefined,
  };
  return { steps: [...withdrawals, pointing].map((step) => ({ ...step, handle })), warnings: [], awaits };
}

/**
 * If a list of proxies failed, it may have had the address, so report that failure instead of blaming the arguments.
 */
function unknownAddress(topology: Topology, domain: string): Problem {
  const message = `${domain} needs a record, and no connection reports the proxy's public address. Pass it as "address".`;
  const gap = topology.gapsIn("proxy").find(({ problem }) => problem.reason !== "capability");
  if (!gap) return new Problem("invalid_arguments", message);
  return new Problem(
    gap.problem.reason,
    `${message} Or try again, since "${gap.connection.name}" could not be read. ${gap.problem.message}`,
  );
}

function requireZonesRead(topology: Topology, domain: string, zone: Node | undefined): void {
  const gap = topology
    .gapsIn("zone", "record")
    .find(
      ({ connection, problem }) =>
        problem.reason !== "capability" && connection === (zone?.connection ?? connection),
    );
  if (!gap) return;
  throw new Problem(
    gap.problem.reason,
    `Nothing was written, because "${gap.connection.name}" could not be searched for the records of ${domain}. ${gap.problem.message}`,
  );
}
