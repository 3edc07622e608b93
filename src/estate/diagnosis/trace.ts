import type { Part } from "../../catalog/estate.ts";
import { hasOtherUse } from "../dns.ts";
import type { Inquiry } from "../inquiry.ts";
import { type Gap, type Node, playing } from "../node.ts";
import { checkDns } from "./dns-hops.ts";
import { checkBalancer, checkMachine, checkNetwork } from "./network-hops.ts";
import { checkProxy, checkServing } from "./serving-hops.ts";
import { type Asked, openSite, type Site } from "./site.ts";
import { checkVisits } from "./symptoms.ts";
import { type Sighting, Trail } from "./trail.ts";

/** A trail that has none of a group's parts may be missing one that a silent provider holds. */
const ALTERNATIVES: Part[][] = [
  ["zone", "record"],
  ["load_balancer", "server"],
  ["route", "application"],
];

/** Follows a domain from its zone to its databases. */
export async function traceDomain(inquiry: Inquiry, domain: string, asked: Asked = {}): Promise<Trail> {
  const trail = new Trail(inquiry, domain);
  const site = await openSite(inquiry, domain, asked);
  const mayBeNoSite = site.serving.length === 0 && (asked.inPassing || hasOtherUse(inquiry.estate, domain));
  const outside = checkDns(trail, site).then(async (sound) => {
    await checkNetwork(trail, site, sound, !mayBeNoSite);
    return site.entries.filter((entry) => !sound.includes(entry)).map(({ ip }) => ip);
  });
  const [astray] = await Promise.all([
    outside,
    ...site.serving.map((node) => checkServing(trail, node, site)),
  ]);
  if (mayBeNoSite) trail.doubt("route", domain, "No connection reports a site there, so none was expected.");
  else await checkVisits(trail, site, astray);
  if (site.serving.length === 0 && !mayBeNoSite) await reportUnserved(trail, site);
  reportGaps(trail, (gap) => ALTERNATIVES.some((parts) => hides(trail, gap, parts)));
  return trail;
}

/** Checks a resource and what it stands on, without visitors. */
export async function traceNode(inquiry: Inquiry, node: Node): Promise<Trail> {
  const trail = new Trail(inquiry);
  if (playing("route", "application", "database")(node)) await checkServing(trail, node);
  else if (playing("proxy")(node)) await checkProxy(trail, node, true);
  else if (playing("load_balancer")(node)) await checkBalancer(trail, node);
  else if (playing("server")(node)) await checkMachine(trail, node);
  else await trail.inspect(node);
  reportGaps(trail, () => false);
  return trail;
}

async function reportUnserved(trail: Trail, { domain, entries, visits }: Site): Promise<void> {
  const { estate } = trail;
  const holders = entries.flatMap(({ ip }) => [...estate.machinesAt(ip), ...estate.at(ip, "load_balancer")]);
  const machines = holders.flatMap((node) => [node, ...estate.needs(node, "server")]);
  const isHostName = machines.some(({ resource }) => `${domain}.`.startsWith(`${resource.name}.`));
  if (isHostName || entries.length === 0) return;

  const [front] = [
    ...machines.flatMap((machine) => estate.neededBy(machine, "proxy", "route")),
    ...entries.flatMap(({ ip }) => estate.at(ip, "proxy")),
  ];
  // With a wildcard certificate, a proxy's own 404 looks like a site's.
  trail.served &&= (await visits).some(({ result }) => result.state === "answered" && result.status !== 404);
  if (!front || trail.served || estate.gapsIn("route", "application").length > 0) {
    return trail.doubt("route", domain, "No connection reports what serves it.");
  }
  trail.find({
    hop: "route",
    ref: domain,
    evidence: `${domain} leads to a proxy of "${front.holder.name}", where no route or application has that name.`,
    fix: "Route it with expose, or delete its record.",
  });
}

function hides({ nodes }: Trail, { part }: Gap, parts: Part[]): boolean {
  return part !== undefined && parts.includes(part) && ![...nodes].some(playing(...parts));
}

/** A provider that does not answer is a finding only where it may hold part of this trail. */
function reportGaps(trail: Trail, mayHide: (gap: Gap) => boolean): void {
  const holders = new Set([...trail.nodes].map(({ holder }) => holder));
  for (const gap of trail.estate.gaps.filter((each) => holders.has(each.holder) || mayHide(each))) {
    const sighting = sightingOf(gap);
    if (sighting) trail.find({ ...sighting, warning: trail.served });
  }
}

/** Nothing, for a list that the settings forbid. */
export function sightingOf({ holder, problem }: Gap): Sighting | undefined {
  if (problem.reason === "capability") return undefined;
  const { itself } = holder.provider;
  const isDown = itself && (problem.reason === "network_error" || problem.reason === "timeout");
  const remedy =
    problem.reason === "rate_limited"
      ? `Diagnose again when "${holder.name}" has requests to spare.`
      : `Restore access to "${holder.name}".`;
  return {
    hop: isDown ? itself : "provider",
    ref: holder.name,
    evidence: problem.message,
    fix: isDown
      ? `Start the ${itself} of "${holder.name}", or correct the connection's address.`
      : `${remedy} Until then, what it holds is unchecked.`,
    follows: ["server"],
  };
}
