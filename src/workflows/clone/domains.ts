import { Problem } from "../../core/problem.ts";
import type { EnvironmentSource } from "../../provider-api/environment-copy.ts";
import { parseDomain } from "../../provider-kit/addresses.ts";
import { zoneOf } from "../../topology/dns.ts";
import type { Topology } from "../../topology/graph.ts";
import { listSome } from "../../topology/node.ts";

type Application = EnvironmentSource["applications"][number];

/** The copy's domain for each of the original's. A name and its `www.` become one, and a wildcard gets none. */
export function chooseDomains(
  topology: Topology,
  applications: Application[],
  environment: string,
  base: string | undefined,
): Map<string, string> {
  const owners = new Map(
    applications.flatMap((each) =>
      each.domains.filter((name) => !name.includes("*")).map((name) => [name, each]),
    ),
  );
  const siteOf = (name: string) =>
    name.startsWith("www.") && owners.has(name.slice(4)) ? name.slice(4) : name;
  const sites = [...owners].filter(([name]) => siteOf(name) === name);
  if (base && sites.length === 0)
    throw new Problem("invalid_arguments", 'No copied application has a domain. Leave "domain" out.');

  const labels = sites.map(([name, owner]) => labelOf(name, owner));
  const chosen = new Map(
    sites.map(([name, owner], index) => {
      const label = labels[index] ?? "";
      if (!base) return [name, defaultFor(topology, name, label, environment, owner)];
      const isUnique = labels.indexOf(label) === labels.lastIndexOf(label);
      return [name, sites.length === 1 ? base : `${isUnique ? label : name.replaceAll(".", "-")}.${base}`];
    }),
  );
  for (const domain of chosen.values()) requireUnclaimed(topology, parseDomain(domain));
  return new Map([...owners.keys()].map((name) => [name, chosen.get(siteOf(name)) ?? name]));
}

/** The first label of a domain. One that the platform has generated is the application's id. */
function labelOf(domain: string, { id, name }: Application): string {
  const [first = ""] = domain.split(".");
  return first.includes(id) ? name.toLowerCase().replace(/[^a-z\d]+/g, "-") : first;
}

/** A sibling is covered by the zone's wildcard certificate. Without the zone, its parent may be somebody else's. */
function defaultFor(
  topology: Topology,
  domain: string,
  label: string,
  environment: string,
  { id }: Application,
) {
  const zone = zoneOf(topology, domain);
  const hasOwnParent = domain.includes(id) || (zone !== undefined && zone.resource.name !== domain);
  return hasOwnParent ? domain.replace(/^[^.]+/, `${label}-${environment}`) : `${environment}.${domain}`;
}

function requireUnclaimed(topology: Topology, domain: string): void {
  const serving = topology.withDomain(domain, "route", "application", "container").map(({ ref }) => ref);
  if (serving.length > 0)
    throw new Problem("conflict", `${domain} is in use by ${listSome(serving)}. Pass another "domain".`);
}
