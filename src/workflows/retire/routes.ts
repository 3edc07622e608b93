import type { Call } from "../../provider-api/call.ts";
import { roleAs, type SitePath, type TunnelRule } from "../../provider-api/role.ts";
import { splitEndpoint } from "../../topology/addresses.ts";
import { backendsAt } from "../../topology/containers/backends.ts";
import type { Placement } from "../../topology/containers/placement.ts";
import type { Topology } from "../../topology/graph.ts";
import { ingressOf, leadsTo } from "../../topology/ingress.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import { pathsOf } from "../../topology/paths.ts";
import { serviceOf } from "../../topology/tunnels.ts";
import type { Removals } from "./removals.ts";

/** The applications that a proxy or a tunnel's connector reaches at `host:port`. */
function applicationsAt(topology: Topology, placement: Placement | undefined, endpoint: string): Node[] {
  const owners = backendsAt(topology, placement, endpoint).flatMap(
    ({ container }) => topology.containers.ownerOf(container) ?? container,
  );
  return [...topology.listeningAt(endpoint), ...owners].filter(hasRole("application"));
}

/** Whether a backend is the platform's own proxy, for a domain that only this application has there. */
function isItsProxy(topology: Topology, application: Node, domain: string, endpoint: string): boolean {
  const { host, port } = splitEndpoint(endpoint);
  const [holder, other] = topology.withDomain(domain, "application");
  if (holder !== application || other || ![80, 443].includes(Number(port))) return false;
  const proxies = topology.needs(application, "proxy").flatMap(({ resource }) => resource.addresses);
  return [...proxies, "coolify-proxy"].includes(host) || leadsTo(ingressOf(topology, application), host);
}

/** Removes the proxies' sites and paths that lead only to the application. */
export async function removeRoutes(topology: Topology, application: Node, removals: Removals): Promise<void> {
  for (const route of topology.nodes.filter(hasRole("route"))) {
    const placement = topology.containers.placementOf(route);
    const whole: string[] = [];
    for (const domain of route.resource.domains) {
      const leadsThere = (upstream: string) => {
        const endpoint = topology.backendOf(route, upstream);
        return (
          [upstream, endpoint].some((each) =>
            applicationsAt(topology, placement, each).includes(application),
          ) || isItsProxy(topology, application, domain, endpoint)
        );
      };
      const paths = pathsOf(route, domain);
      const reaching = paths.filter(({ upstreams }) => upstreams?.some(leadsThere));
      const own = reaching.filter(({ upstreams }) => upstreams?.every(leadsThere));
      if (own.length === paths.length) whole.push(domain);
      else for (const path of reaching) await removePath(route, domain, path, own.includes(path), removals);
    }
    if (whole.length === 0) continue;
    const isRemoved = await removals.add(route, `The route ${route.ref}`, await siteRemoval(route, whole));
    if (isRemoved) removals.vacate(route, whole);
  }
}

async function siteRemoval(route: Node, domains: string[]): Promise<Call[] | undefined> {
  const { role, resource } = route;
  const remove = roleAs(role, "route")?.remove;
  if (!remove) return unexpose(route, domains[0] ?? "", "/");
  const call = remove(resource, domains);
  return call && [call];
}

async function removePath(
  route: Node,
  domain: string,
  { path }: SitePath,
  isOwn: boolean,
  removals: Removals,
) {
  const what = `The route ${route.ref}`;
  if (!isOwn) removals.keep(what, "it also has other backends. Take this one out of it");
  // Such a proxy removes a whole name at a time.
  else if (path === "/" || roleAs(route.role, "route")?.remove)
    removals.keep(what, `other paths of ${domain} need it`);
  else await removals.add(route, what, await unexpose(route, domain, path.replace(/\/$/, "")));
}

function unexpose({ kind, connection, resource }: Node, domain: string, path: string) {
  return kind.unexpose?.(connection.context(), resource.id, { domain, path });
}

/** Removes the ingress rules that lead to the application, or to a proxy for a name that nothing has there any more. */
export async function removeTunnelRules(topology: Topology, application: Node, removals: Removals) {
  for (const tunnel of topology.nodes.filter(hasRole("tunnel"))) {
    const { wiring, unknown, unchecked } = await topology.tunnels.read(tunnel);
    const unreadable = unknown ?? unchecked?.[0];
    if (unreadable)
      removals.keep(`Any rule of the tunnel ${tunnel.resource.name}`, "its rules could not be read");
    const placement = topology.tunnels.placementOf(tunnel);
    const goes = (rule: TunnelRule & { hostname: string }) => {
      const service = serviceOf(rule);
      const reached = service ? applicationsAt(topology, placement, service.endpoint) : [];
      if (!service || reached.length > 0) return reached.includes(application);
      return !rule.path && !rule.hostname.startsWith("*") && removals.isUnserved(rule.hostname);
    };
    for (const { hostname, ...rest } of wiring?.rules ?? []) {
      if (!hostname) continue;
      const rule = { ...rest, hostname };
      const call = goes(rule) && roleAs(tunnel.role, "tunnel")?.unroute(tunnel.resource, rule);
      const what = `The rule for ${hostname} of the tunnel ${tunnel.resource.name}`;
      if (call && (await removals.add(tunnel, what, [call]))) removals.vacate(tunnel, [hostname]);
      else removals.ruled.set(hostname, tunnel);
    }
  }
}
