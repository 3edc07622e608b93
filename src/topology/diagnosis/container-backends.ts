import { didYouMean } from "../../core/nearest.ts";
import { type Fault, roleAs } from "../../provider-api/role.ts";
import { splitEndpoint } from "../addresses.ts";
import { type Backend, backendsAt, engineAt, readBackendsAt } from "../containers/backends.ts";
import { isolatedProxy, type Placement } from "../containers/placement.ts";
import { isBareName } from "../containers/ports.ts";
import { addressFor, attachmentFor } from "../containers/reach.ts";
import type { Topology } from "../graph.ts";
import { callOn, faultsOf, listSome, type Node } from "../node.ts";
import { checkContainer, searchLog } from "./container-hops.ts";
import type { Response } from "./site.ts";
import type { Trace } from "./trace.ts";

/** One backend address of a route, and where the route's proxy runs. */
interface Link {
  topology: Topology;
  route: Node;
  upstream: string;
  placement: Placement | undefined;
}

type Finding = Pick<Fault, "evidence" | "fix">;

/**
 * Checks the containers behind one backend address, and the way from the proxy to them.
 * Returns the containers, and whether a fault of the address was found.
 */
export async function checkContainersAt(
  trace: Trace,
  route: Node,
  upstream: string,
  response: Response,
): Promise<{ containers: Node[]; isMisrouted: boolean }> {
  const { topology } = trace;
  const placement = topology.containers.placementOf(route);
  const link = { topology, route, upstream, placement };
  if (response === "gateway_error") {
    // The list cannot show on which of its networks a container has the name of its compose service.
    const listed = backendsAt(topology, placement, upstream).map(({ container }) => container);
    const { host } = splitEndpoint(upstream);
    await topology.containers.readWirings(
      listed.filter(({ resource }) => isBareName(host) && resource.name !== host),
    );
  }
  const { backends, isComplete } = await readBackendsAt(topology, placement, upstream);
  const isOnly = route.resource.wiring?.upstreams?.length === 1;
  const reached = backends.filter(({ obstacle }) => !obstacle).map(({ container }) => container);
  // A site that works through its only backend address is served by something, whatever the containers suggest.
  const isServed = response === "works" && isOnly;
  const containers = reached.filter(
    (container) => !isServed || !faultsOf(container).some(({ ended }) => ended),
  );
  const meant =
    backends.length === 1 && reached.length === 0 && !isServed
      ? backends.map(({ container }) => container)
      : [];

  const hasSpare = containers.length > 1 && containers.some((container) => faultsOf(container).length === 0);
  const isHarmless = ({ ended }: Fault) => hasSpare || (response === "works" && ended !== undefined);
  const faulty = await Promise.all(
    [...containers, ...meant].map((container) =>
      checkContainer(trace, container, { demand: "routed", isHarmless }),
    ),
  );
  if (isServed || faulty.includes(true)) return { containers: [...containers, ...meant], isMisrouted: false };

  const fails = response === "gateway_error";
  const finding = findMisrouting(link, backends, isComplete, fails);
  if (finding) {
    const proxy = placement?.container;
    // The proxy's line shows the failure, and the container's often shows where it listens.
    const explanations = await Promise.all([
      proxy && searchLog(proxy, splitEndpoint(upstream).host),
      ...[...containers, ...meant].slice(0, 1).map((container) => searchLog(container)),
    ]);
    const log = explanations.flatMap((each) => each?.log ?? []).join("\n") || undefined;
    // Without a failed request, only the networks prove a fault: a name may also be in the proxy's hosts file.
    const isProven = fails || (response !== "works" && isComplete && backends[0]?.obstacle === "network");
    trace.findOn(route, { hop: "upstream", ...finding, log, warning: !isProven });
  }
  return { containers, isMisrouted: finding !== undefined };
}

function findMisrouting(
  link: Link,
  backends: Backend[],
  isComplete: boolean,
  fails: boolean,
): Finding | undefined {
  const [first] = backends;
  if (first?.obstacle === "network") return describeMissingNetwork(link, backends);
  if (!first && isComplete)
    return describeUnknownName(link) ?? (fails ? describeUnpublishedPort(link) : undefined);
  if (!first || !fails) return undefined;
  return first.obstacle ? describeObstacle(link, first, first.obstacle) : describeWrongPort(link, first);
}

function describeMissingNetwork(
  { topology, placement, upstream }: Link,
  backends: Backend[],
): Finding | undefined {
  const proxy = placement?.container;
  const [first, other] = backends;
  if (!proxy || !first) return undefined;
  const networksOf = (container: Node) =>
    listSome(topology.containers.wiringOf(container).networks.map(({ name }) => name)) || "no network";
  const start = `The route forwards to ${upstream}, but`;
  const where = `the proxy's container ${proxy.resource.name} is on ${networksOf(proxy)}`;
  if (other) {
    const names = listSome(backends.map(({ container }) => container.resource.name).sort());
    return {
      evidence: `${start} no container with that name is on the proxy's network: ${where}, and ${names} are not.`,
      fix: "Connect the one that is meant to the proxy's network, and forward to its container name.",
    };
  }
  const { container } = first;
  const call = attachmentFor(topology, proxy, container, splitEndpoint(upstream).host);
  const { name } = container.resource;
  const isOnBoth = networksOf(container) === networksOf(proxy);
  return {
    evidence: isOnBoth
      ? `${start} the container ${name} and the proxy only share the network ${networksOf(proxy)}, which resolves no such name.`
      : `${start} the container ${name} is not on the proxy's network: it is on ${networksOf(container)}, and ${where}.`,
    fix: call
      ? callOn(container, call)
      : `Create a network, and connect both ${name} and ${proxy.resource.name} to it.`,
  };
}

function describeObstacle(
  link: Link,
  { container, port }: Backend,
  obstacle: Exclude<Backend["obstacle"], "network" | undefined>,
): Finding {
  const { name } = container.resource;
  const bound = link.topology.containers
    .wiringOf(container)
    .ports.flatMap((each) => (each.port === port && each.published?.address) || []);
  const why = {
    outside: `the proxy is on no container network, so it cannot resolve the name of the container ${name}`,
    own_loopback: `that is the proxy's own container, not the host on which ${name} publishes the port`,
    binding: `the container ${name} publishes that port only on ${listSome(bound)}`,
  };
  return {
    evidence: `The route forwards to ${link.upstream}, but ${why[obstacle]}.`,
    fix: fixAddress(link, container, port),
  };
}

/** An image need not declare the ports that it listens on, so this only explains a request that failed. */
function describeWrongPort(link: Link, { container, port }: Backend): Finding | undefined {
  const { ports } = link.topology.containers.wiringOf(container);
  const declared = [...new Set(ports.map((each) => each.port))];
  if (declared.length === 0 || declared.includes(port)) return undefined;
  const right = ports.find(({ published }) => published?.port === port)?.port ?? theOnly(declared);
  return {
    evidence: `The route forwards to ${link.upstream}, but the container ${container.resource.name} exposes port ${listSome(declared.map(String))}, not ${port}.`,
    fix: right
      ? fixAddress(link, container, right)
      : "Change the route's backend to the port that serves the site.",
  };
}

function describeUnknownName({ topology, placement, upstream }: Link): Finding | undefined {
  const { host } = splitEndpoint(upstream);
  const proxy = isolatedProxy(topology, placement);
  if (!proxy || !isBareName(host) || engineAt(topology, placement, host)) return undefined;
  // The platform's own status explains a workload that has no container.
  if (topology.listeningAt(upstream).some((workload) => faultsOf(workload).length > 0)) return undefined;
  const names = topology.containers.on(proxy.connection).map(({ resource }) => resource.name);
  return {
    evidence: `The route forwards to ${upstream}, but no container on "${proxy.connection.name}" has the name ${host}.${didYouMean(host, names)}`,
    fix: "Create that container again, or route the domain to another one with expose.",
  };
}

/** Guesses the container that an unpublished port of the host was meant for: by the site's name, or else by the port. */
function describeUnpublishedPort(link: Link): Finding | undefined {
  const { topology, route, upstream, placement } = link;
  const { containers } = topology;
  const { host, port = 0 } = splitEndpoint(upstream);
  const engine = engineAt(topology, placement, host);
  if (!engine || topology.listeningAt(topology.backendOf(route, upstream)).length > 0) return undefined;

  const portsOf = (container: Node) => [
    ...new Set(containers.wiringOf(container).ports.map((each) => each.port)),
  ];
  const isCandidate = (container: Node) =>
    containers.isRunning(container) && container !== placement?.container;
  const named = route.resource.domains.flatMap((domain) =>
    containers.named(engine, domain.replace(/\..*/, "")),
  );
  const unrouted = containers
    .on(engine)
    .filter(
      (each) => portsOf(each).includes(port) && topology.neededBy(each, "route", "application").length === 0,
    );
  const container = theOnly([...new Set(named)].filter(isCandidate)) ?? theOnly(unrouted.filter(isCandidate));
  const inside = container && (portsOf(container).includes(port) ? port : theOnly(portsOf(container)));
  if (!container || !inside) return undefined;
  const published = containers.wiringOf(container).ports.find((each) => each.port === inside)?.published;
  const state = published
    ? `publishes its port ${inside} as ${published.port}`
    : `does not publish its port ${inside}`;
  return {
    evidence: `The route forwards to ${upstream}, but no container publishes that port. The container ${container.resource.name} ${state}.`,
    fix: fixAddress(link, container, inside),
  };
}

function fixAddress(
  { topology, route, upstream, placement }: Link,
  container: Node,
  port: number,
): Fault["fix"] {
  const { name } = container.resource;
  const to = addressFor(topology, placement, container, port);
  const call = to && roleAs(route.role, "route")?.repoint?.(route.resource, upstream, to);
  if (to) return call ? callOn(route, call) : `Change the route's backend to ${to}.`;
  return isolatedProxy(topology, placement)
    ? `Connect ${name} to the proxy's network, and change the route's backend to ${name}:${port}.`
    : `Create ${name} again with its port ${port} published on an address that the proxy reaches, and forward to that.`;
}

function theOnly<Item>(items: Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}
