import { roleAs } from "../../provider-api/role.ts";
import { hasOtherUse, resolveInZones, zoneOf } from "../../topology/dns.ts";
import type { Topology } from "../../topology/graph.ts";
import { hostAddressesOf, ingressOf } from "../../topology/ingress.ts";
import { holdsAddress } from "../../topology/match.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";
import { tunnelAliasOf } from "../tunnel-route.ts";
import { describeGaps } from "./databases.ts";
import type { Removals } from "./removals.ts";

/** Removes the A, AAAA and CNAME records of the names that nothing needs any more. */
export async function removeRecords(topology: Topology, removals: Removals): Promise<void> {
  const names = [...removals.vacated.keys()];
  const reasons = new Map(names.map((name) => [name, whyNeeded(topology, removals, name)]));
  // A name that stays keeps the name that its alias points at, and that one the next.
  for (const _ of names) {
    const goes = (name: string) => reasons.has(name) && !reasons.get(name);
    for (const name of names.filter(goes)) {
      const aliases = aliasesOf(topology, name).filter((alias) => !goes(alias));
      if (aliases.length > 0) reasons.set(name, `${listSome(aliases)} points at it`);
    }
  }

  for (const [name, reason] of reasons) {
    const what = `The record of ${name}`;
    const records = recordsOf(topology, name);
    if (records.length === 0) noteOtherRecords(topology, name, removals);
    else if (reason) removals.keep(what, reason);
    else {
      for (const record of records) {
        const { addresses, wiring } = record.resource;
        const values = wiring?.alias ? [wiring.alias] : addresses;
        const call = roleAs(record.role, "record")?.withdraw(record.resource, values);
        if (await removals.add(record, what, call && [call])) removals.unrecorded.add(name);
      }
    }
  }
}

function recordsOf(topology: Topology, name: string): Node[] {
  return topology
    .withDomain(name, "record")
    .filter(({ resource }) => resource.addresses.length > 0 || resource.wiring?.alias);
}

function aliasesOf({ nodes }: Topology, name: string): string[] {
  return nodes
    .filter(({ resource }) => resource.wiring?.alias === name)
    .flatMap(({ resource }) => resource.domains);
}

function noteOtherRecords(topology: Topology, name: string, removals: Removals): void {
  const { state, records } = resolveInZones(topology, name);
  if (records.length > 0)
    removals.keep(`The wildcard record that answers for ${name}`, "other names may need it");
  else if (state === "elsewhere" || !zoneOf(topology, name))
    removals.keep(`Any record of ${name}`, "no connection shows it. Remove it at its DNS host");
}

function whyNeeded(topology: Topology, removals: Removals, name: string): string | undefined {
  if (name.startsWith("*")) return "other names may need a wildcard";
  const serving = [...removals.stillServing(name), removals.ruled.get(name) ?? []].flat();
  if (serving.length > 0) return `${listSome(serving.map(({ ref }) => ref))} also serves that name`;
  if (hasOtherUse(topology, name)) return "mail, a server or a connection also uses that name";
  const gaps = describeGaps(topology, "zone", "record", "tunnel", "route", "application", "container");
  if (gaps) return `its other uses cannot be checked: ${gaps}`;
  return leadsHere(topology, name, removals.vacated.of(name))
    ? undefined
    : "it is not known to lead to this application, and may serve something else";
}

/** A name can have moved to another host while the application still lists it. */
function leadsHere(topology: Topology, name: string, holders: Node[]): boolean {
  const alias = tunnelAliasOf(topology, name);
  if (alias) {
    const tunnel = topology.tunnels.at(alias);
    return tunnel !== undefined && topology.tunnels.rulesFor(tunnel, name) !== undefined;
  }
  const known = holders.flatMap((holder) => addressesOf(topology, holder, name));
  const { addresses } = resolveInZones(topology, name);
  return addresses.some(({ ip }) => known.some((address) => holdsAddress(address, ip)));
}

/** The addresses of a holder's proxy. If no provider reports a public one, those that its other names lead to. */
function addressesOf(topology: Topology, holder: Node, name: string): string[] {
  const { addresses, proxies } = ingressOf(topology, holder);
  if (addresses.length > 0) return addresses;
  const neighbours = hasRole("route")(holder)
    ? topology.nodes.filter((node) => node.connection === holder.connection && hasRole("route")(node))
    : proxies.flatMap((proxy) => topology.neededBy(proxy, "application"));
  const recorded = neighbours
    .flatMap(({ resource }) => resource.domains.filter((domain) => domain !== name))
    .flatMap((domain) => resolveInZones(topology, domain).addresses.map(({ ip }) => ip));
  const own = [
    ...proxies.flatMap(({ resource }) => resource.addresses),
    holder.resource.wiring?.entrance?.host ?? [],
  ];
  return [...own.flat(), ...hostAddressesOf(topology, holder), ...recorded];
}
