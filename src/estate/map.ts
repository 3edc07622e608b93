import type { Part } from "../catalog/estate.ts";
import { groupBy } from "../core/collections.ts";
import type { EstateMap, MapState, Place, Tier } from "../core/estate-map.ts";
import { sweepTrails } from "./diagnosis/diagnosis.ts";
import { type Finding, mergeUnchecked, rankFindings } from "./diagnosis/findings.ts";
import type { Trail } from "./diagnosis/trail.ts";
import type { Estate } from "./graph.ts";
import { type Node, playing } from "./node.ts";

/** Zones, records, certificates and firewalls are not drawn. A fault in one marks the domains that it takes down. */
const TIERS: Partial<Record<Part, Tier>> = {
  load_balancer: "route",
  route: "route",
  application: "workload",
  database: "workload",
  proxy: "platform",
  server: "machine",
};

/** The way from every domain to its machines, with what a sweep finds on it. */
export async function mapEstate(estate: Estate): Promise<EstateMap> {
  const trails = await sweepTrails(estate);
  const findings = rankFindings(trails);
  const findingsAt = groupBy(findings, ({ ref, domains }) => [...new Set([ref, ...domains])]);

  const broken = estate.nodes.filter(
    (node) => tierOf(node) && stateOf(findingsAt.get(node.ref)) === "broken",
  );
  const shaken = new Set(broken.flatMap((node) => estate.dependents(node)));
  const domains = trails.flatMap((trail) => domainPlace(trail, findingsAt) ?? []);
  const resources = estate.nodes.flatMap((node): Place[] => {
    const { ref, resource } = node;
    const tier = tierOf(node);
    if (!tier) return [];
    const own = stateOf(findingsAt.get(ref));
    const state = own === "ok" && shaken.has(node) ? "doubtful" : own;
    const status = state === "ok" ? resource.status?.replace(/:.*/, "") : resource.status;
    const note = [status, resource.kind.replaceAll("_", " ")].filter(Boolean).join(" · ");
    return [{ id: ref, tier, name: resource.name, note, state, leadsTo: onward(estate, node), uses: [] }];
  });
  return {
    places: [...domains, ...resources],
    findings: findings.map(({ domains: names, ...finding }) => ({ ...finding, domains: [...names].sort() })),
    unchecked: mergeUnchecked(trails.flatMap((trail) => trail.unchecked)),
  };
}

function tierOf({ role }: Node): Tier | undefined {
  return role && TIERS[role.part];
}

function stateOf(findings: Finding[] = []): MapState {
  if (findings.some(({ weight }) => weight !== "warning")) return "broken";
  return findings.length > 0 ? "warning" : "ok";
}

function domainPlace(trail: Trail, findingsAt: Map<string, Finding[]>): Place | undefined {
  const { domain, estate, nodes, served } = trail;
  if (!domain) return undefined;
  const findings = findingsAt.get(domain) ?? [];
  const [first] = findings;
  const entrances = [...[...nodes].filter(playing("load_balancer")), ...estate.serving(domain)];
  const healthy = served ? "answers" : "no fault found";
  return {
    id: domain,
    tier: "domain",
    name: domain,
    note: first ? `${first.weight === "warning" ? "warning" : "broken"} at ${first.hop}` : healthy,
    state: stateOf(findings),
    leadsTo: entrances.map(({ ref }) => ref),
    uses: [...nodes].filter(playing("database")).map(({ ref }) => ref),
  };
}

/** Leaves out a machine that is reached through another of the node's needs anyway. */
function onward(estate: Estate, node: Node): string[] {
  const needs = estate.needs(node).filter(tierOf);
  const indirect = new Set(needs.flatMap((each) => estate.needs(each, "server")));
  return needs.filter((each) => !indirect.has(each)).map(({ ref }) => ref);
}
