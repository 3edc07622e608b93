import type { Hop } from "../../catalog/estate.ts";
import { splitEndpoint } from "../addresses.ts";
import { frontOf, leadsTo } from "../front.ts";
import type { Estate } from "../graph.ts";
import { callOn, type Node, playing } from "../node.ts";
import { checkMachine } from "./network-hops.ts";
import { isGatewayError, isServed, type Site, type Visit } from "./site.ts";
import type { Trail } from "./trail.ts";

const BEHIND_A_ROUTE: Hop[] = ["server", "application", "deployment", "database"];

/** Checks a route, an application or a database, with all that it stands on. */
export async function checkServing(trail: Trail, node: Node, site?: Site): Promise<void> {
  if (playing("route")(node)) await checkRoute(trail, node, site);
  else await checkWorkload(trail, node, site !== undefined);
}

export async function checkProxy(
  trail: Trail,
  proxy: Node,
  forVisitors: boolean,
  served?: Node,
): Promise<void> {
  const [examination] = await Promise.all([
    trail.inspect(proxy, { forVisitors }),
    ...trail.estate.needs(proxy, "server").map((machine) => checkMachine(trail, machine)),
  ]);
  if (served) for (const fault of examination.served?.[served.ref] ?? []) trail.findOn(served, fault);
}

async function checkWorkload(trail: Trail, node: Node, forVisitors: boolean): Promise<void> {
  await Promise.all([
    trail.inspect(node),
    ...trail.estate.needs(node, "proxy").map((proxy) => checkProxy(trail, proxy, forVisitors)),
  ]);
  const databases = await trail.inquiry.databasesOf(node);
  await Promise.all(databases.map((database) => checkWorkload(trail, database, false)));
}

async function checkRoute(trail: Trail, route: Node, site: Site | undefined): Promise<void> {
  const { estate } = trail;
  const proxies = estate.needs(route, "proxy");
  if (route.holder.provider.itself) trail.pass(route.holder.provider.itself, route.holder.name);
  const [{ wiring }] = await Promise.all([
    trail.inspect(route),
    ...proxies.map((proxy) => checkProxy(trail, proxy, true, route)),
    ...estate.needs(route, "certificate").map((certificate) => trail.inspect(certificate)),
  ]);
  const upstreams = route.resource.wiring?.upstreams ?? [];
  const down = wiring?.down ?? [];
  await Promise.all(
    upstreams.map(async (upstream) => {
      const backends = checkBackends(trail, estate.backendOf(route, upstream), site?.domain);
      const visits = (await site?.visits) ?? [];
      const works = upstreams.length === 1 && visits.some(({ result }) => isServed(result));
      const misdial = works ? undefined : misdialOf(estate, route, upstream, visits);
      if (misdial) trail.findOn(route, { hop: "upstream", ...misdial });
      else if (down.includes(upstream)) {
        trail.findOn(route, {
          hop: "upstream",
          evidence: `The proxy's own health check finds ${upstream} dead.`,
          fix: `Start what should listen at ${upstream}, or correct the route's backend.`,
          warning: down.length < upstreams.length,
          follows: BEHIND_A_ROUTE,
        });
      }
      if ((await backends) || works) trail.pass("upstream", route.ref);
      else trail.doubt("upstream", route.ref, `No connection reports what listens at ${upstream}.`);
    }),
  );
}

/** Checks what a backend address stands for, and tells whether that is known. */
async function checkBackends(trail: Trail, upstream: string, domain = ""): Promise<boolean> {
  const { estate } = trail;
  const { host, port } = splitEndpoint(upstream);
  const listening = estate.listeningAt(upstream);
  // The backend may be another proxy, which serves the same name.
  const chained = estate
    .withDomain(domain, "application")
    .filter((node) => (port === 80 || port === 443) && leadsTo(frontOf(estate, node), host));
  await Promise.all([
    ...listening.map((node) => checkWorkload(trail, node, false)),
    ...chained.map((node) => checkWorkload(trail, node, true)),
    ...estate.machinesAt(host).map((machine) => checkMachine(trail, machine)),
  ]);
  return listening.length + chained.length > 0;
}

/** A route that dials its application's machine or container, but at another port. */
function misdialOf(estate: Estate, route: Node, upstream: string, visits: Visit[]) {
  const backend = estate.backendOf(route, upstream);
  const { host, port = 0 } = splitEndpoint(backend);
  const [listener] = estate.listeningAt(backend);
  const meant = listener ?? likelyBackend(estate, route, host, port, visits);
  const inside = meant?.resource.wiring?.inside;
  const published = meant?.resource.addresses.map((address) => splitEndpoint(address).port);
  const ports = (inside?.names.includes(host) ? inside.ports : published) ?? [];
  const [right] = ports;
  if (!meant || !right || ports.includes(port)) return undefined;

  const to = upstream.replace(/\d{1,5}$/, String(right));
  const call = route.role?.repoint?.(route.resource, upstream, to);
  return {
    evidence: `The route dials ${upstream}, but ${meant.resource.name} listens on port ${right}.`,
    fix: call ? callOn(route, call) : `Change the route's backend to ${to}.`,
  };
}

/** Anything may listen on a machine, so this takes a name in common, or a failing route and no other choice. */
function likelyBackend(estate: Estate, route: Node, host: string, port: number, visits: Visit[]) {
  if (port === 80 || port === 443) return undefined;
  const { domains } = route.resource;
  const applications = estate.publishedOn(host).filter(playing("application"));
  const namesake = applications.find(({ resource }) =>
    domains.some((domain) => resource.domains.includes(domain) || domain.startsWith(`${resource.name}.`)),
  );
  const unrouted = applications.filter((node) => estate.neededBy(node, "route").length === 0);
  const fails = visits.some(({ result }) => isGatewayError(result));
  return namesake ?? (fails && unrouted.length === 1 ? unrouted[0] : undefined);
}
