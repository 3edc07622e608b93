import { isIPv6 } from "node:net";
import { Problem } from "../../core/problem.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import { resolveInZones } from "../../topology/dns.ts";
import { ingressOf, leadsTo } from "../../topology/ingress.ts";
import { listSome } from "../../topology/node.ts";
import { recordsTo } from "../destination.ts";
import { inspectNewProxy } from "../move/certificate.ts";
import { dangerOfNoCertificate, dangersOfReplacingAlias } from "../move/dangers.ts";
import { readPresentSite } from "../move/present.ts";
import { awaitingLast, type ExposeParts } from "../move/types.ts";
import { tunnelAliasOf } from "../tunnel-route.ts";
import { requireOpen } from "./firewall.ts";
import type { RouteMove } from "./routes.ts";
import type { AppMove } from "./types.ts";

export const BOTH_STAY = "So the application stays on both servers.";

/** A domain whose DNS leads to the old server. */
export interface DomainMove {
  /** None if the domain is an alias of another that moves. */
  steps: StepRequest[];
  ttl: number;
  /** The new proxy can only get its certificate once DNS has moved. */
  lacksCertificate: boolean;
  /** The site on the new server before DNS moves, unless only a CDN can reach it, and afterwards. */
  before?: ReadinessCheck;
  after: ReadinessCheck;
  /** The site on the old server, if it answers, and the DNS answer that an undo restores. */
  atOld?: ReadinessCheck;
  pointedBack: ReadinessCheck;
  dangers: string[];
  warnings: string[];
}

export async function findDomainMoves(move: AppMove, routes: RouteMove[]): Promise<DomainMove[]> {
  const names = [...new Set(move.relocation.sites.map(({ domain }) => domain))];
  const moving = names.filter((domain) => needsNewRecord(move, domain, routes));
  const moves: DomainMove[] = [];
  for (const domain of moving) {
    requireAlone(move, domain);
    moves.push(await moveDomain(move, domain, moving));
  }
  return moves;
}

function needsNewRecord({ topology, app, from, to }: AppMove, domain: string, routes: RouteMove[]): boolean {
  const { state, addresses } = resolveInZones(topology, domain);
  const refuse = (why: string, fix: string) =>
    new Problem(
      "unsupported",
      `${domain} cannot follow "${app.resource.name}" to ${to.resource.name}: ${why} ${fix}, or take the domain off the application first.`,
    );
  // Its visitors come through a proxy, whose backend moves instead.
  const fronts = routes.filter(({ route }) => route.resource.domains.includes(domain));
  const old = ingressOf(topology, from);
  const isOld = (ip: string) => leadsTo(old, ip) || from.resource.addresses.includes(ip);
  const isFront = (ip: string) =>
    !isOld(ip) || fronts.some(({ route }) => leadsTo(ingressOf(topology, route), ip));
  if (state === "missing" || (fronts.length > 0 && addresses.every(({ ip }) => isFront(ip)))) return false;
  if (tunnelAliasOf(topology, domain))
    throw refuse("it comes through a tunnel.", "Point it at the server with expose");
  if (state !== "found") throw refuse("no connection holds its records.", "Connect its DNS provider");
  const stray = addresses.find(
    ({ ip }) => !isOld(ip) && !leadsTo(ingressOf(topology, to), ip) && !isIPv6(ip),
  );
  if (!stray) return true;
  throw refuse(
    `DNS leads it to ${stray.ip}, which is not known to be ${from.resource.name}.`,
    "Connect the proxy or the provider that has that address",
  );
}

/** DNS moves all paths of a domain, and every name that is an alias of it or that its wildcard answers for. */
function requireAlone({ topology, app, to }: AppMove, domain: string): void {
  const follows = (name: string) =>
    name === domain ||
    resolveInZones(topology, name).records.some(
      ({ resource }) => resource.domains.includes(domain) || resource.wiring?.alias === domain,
    );
  for (const name of topology.servedDomains().filter(follows)) {
    const stranded = topology
      .serving(name)
      .filter((node) => node !== app && !topology.needs(node, "proxy").includes(to));
    if (stranded.length === 0) continue;
    throw new Problem(
      "conflict",
      `Moving the record of ${domain} would take ${name} from ${listSome(stranded.map(({ ref }) => ref))}, which does not move. Give that a name with a record of its own first.`,
    );
  }
}

async function moveDomain(move: AppMove, domain: string, moving: string[]): Promise<DomainMove> {
  const { scope, topology, handle, app, to, relocation } = move;
  const sites = relocation.sites.filter((each) => each.domain === domain);
  const { path = "/", plain = false } = sites.find((each) => !each.plain) ?? sites[0] ?? {};
  const records = await recordsTo(scope, topology, to.ref, domain, undefined, { wasPlain: plain });
  if (records.steps.length === 0 && records.warnings.length > 0)
    throw new Problem("unsupported", `${domain} cannot be moved. ${records.warnings.join(" ")}`);
  const pointed = records.steps.findLast(({ awaits }) => awaits)?.awaits ?? records.site;
  for (const port of plain ? [80] : [80, 443]) requireOpen(move, pointed.address, port);

  const parts: ExposeParts = {
    site: { domain, path },
    route: { handle, workload: to, steps: [] },
    records: { ...records, plain },
    old: [{ node: app, handle, sharesProxy: false }],
  };
  const {
    resolution,
    address = pointed.address,
    passes,
    ttl,
  } = await readPresentSite(scope, topology, parts);
  const { way, isHidden } = await inspectNewProxy(scope, topology, parts, pointed, []);
  const lacksCertificate = way.way === "afterDns";
  const isAlias = resolution.records.some(({ resource }) => moving.includes(resource.wiring?.alias ?? ""));
  const atNew: ReadinessCheck = { what: "site", domain, path, plain, address: pointed.address };
  return {
    steps: isAlias ? [] : awaitingLast(records.steps, { ...pointed, required: BOTH_STAY }),
    ttl,
    lacksCertificate,
    before: isHidden ? undefined : { ...atNew, anyCertificate: way.way !== "held" },
    after: pointed.proxied ? { ...pointed, what: "site", path } : atNew,
    atOld: passes,
    pointedBack: { ...pointed, address },
    dangers: [
      ...(lacksCertificate ? [dangerOfNoCertificate(pointed, true)] : []),
      ...(isHidden
        ? [`Only the CDN can reach the new server, so ${domain} is not checked there before DNS moves.`]
        : []),
      ...(isAlias ? [] : dangersOfReplacingAlias(domain, resolution)),
      ...topology
        .at(address, "load_balancer")
        .filter(({ resource }) => !resource.addresses.includes(pointed.address))
        .map(({ ref }) => `${domain} no longer goes through the load balancer ${ref}.`),
    ],
    warnings: isAlias ? [] : records.warnings,
  };
}
