import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { Intent, StepRequest } from "../../engine/steps/types.ts";
import type { RedirectTarget } from "../../provider-api/redirect.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import { KEPT_PATH, parseLocation } from "../../provider-kit/addresses.ts";
import type { Topology } from "../../topology/graph.ts";
import { faultsOf, listSome, type Node } from "../../topology/node.ts";
import { pathsOf } from "../../topology/paths.ts";
import { destinationAt, destinationOn } from "../destination.ts";
import { type Destination, type RecordSteps, recordSteps } from "../dns.ts";
import { findOldRoutes } from "../move/old-routes.ts";
import { arrangeSteps } from "../move/steps.ts";
import { awaitingLast } from "../move/types.ts";
import type { ProxyPlace } from "./proxies.ts";

/** A path and a query, which show whether the redirect keeps them. */
const PROBED_PATH = "/stackhand-probe?redirect=1";

export interface Wanted extends RedirectTarget {
  domain: string;
  address?: string;
}

/** The record and the redirect on one proxy, in the order in which `expose` writes a route. */
export async function redirectOn(
  scope: CallScope,
  topology: Topology,
  wanted: Wanted,
  proxy: ProxyPlace,
  carrier: Node | undefined,
): Promise<Intent> {
  const { domain, to, permanent, address } = wanted;
  const { handle, node, sites } = proxy;
  scope.require(handle, "write", "stack.redirect");
  const site = { domain, path: "/" };
  const holders = sites.filter(({ resource }) => resource.domains.includes(domain));
  const destination = carrier
    ? destinationAt(topology, carrier, address)
    : destinationOn(topology, handle, address, node && [node, ...sites]);
  const wasPlain = holders.length > 0 && arePlain(holders, domain);
  const records = await recordSteps(scope, topology, domain, { ...destination, wasPlain });
  const neighbours = carrier ? [carrier] : sites;
  const plain =
    records.plain || (holders.length > 0 ? wasPlain : !records.awaits?.proxied && arePlain(neighbours));

  const place = { handle, workload: carrier };
  const old = await findOldRoutes(scope, topology, site, place);
  const routing = await handle.provider.redirect?.(scope.context(handle), {
    ...{ ...wanted, plain, on: (carrier ?? node)?.resource },
    holders: holders.map(({ resource }) => resource),
    takesOver: old.some((each) => each.handle === handle),
  });
  const calls = routing?.calls ?? [];
  const takeover = dangersOfTakeover(topology, domain);
  const steps: StepRequest[] = calls.map((call, index) => ({
    ...{ ...call, handle },
    dangers: [...(index === 0 ? takeover : []), ...(call.dangers ?? [])],
    // A step that frees the name can only be undone once the redirect is gone.
    ...(!carrier && index < calls.length - 1 && { followedUp: true }),
  }));

  const own = entranceOf(topology, [...holders, ...neighbours], records, plain);
  const awaits = await redirectCheck(scope, wanted, proxy, records, destination, own);
  const route = { ...place, ...routing, backend: to, steps: awaitingLast(steps, awaits) };
  const intent = await arrangeSteps(scope, topology, { site, route, records: { ...records, plain }, old });
  const how = `${permanent ? "permanently" : "temporarily"}${wanted.keep_path ? ", keeping the path" : ""}`;
  return {
    title: `redirect ${domain} to ${to} ${how}`,
    steps: awaitingLast(intent.steps, awaits),
    warnings: [
      ...(intent.warnings ?? []),
      ...describeOtherPaths(proxy, holders, domain),
      ...(permanent
        ? ["Browsers remember a permanent redirect, and an undo cannot make them forget it."]
        : []),
    ],
  };
}

/** Whether all their domains, or this one, are served without TLS. */
function arePlain(nodes: Node[], only?: string): boolean {
  const each = nodes.flatMap(({ resource: { domains, wiring } }) =>
    (only ? [only] : domains).map((domain) => wiring?.plain?.includes(domain)),
  );
  return each.length > 0 && each.every(Boolean);
}

function dangersOfTakeover(topology: Topology, domain: string): string[] {
  const live = topology
    .serving(domain)
    .filter((node) => faultsOf(node).every(({ warning }) => warning))
    .map(({ ref }) => ref);
  return live.length > 0
    ? [`${domain} is served by ${listSome(live)}, whose visitors are then sent away.`]
    : [];
}

/** On a platform, a longer path has a router of its own. */
function describeOtherPaths({ isPlatform }: ProxyPlace, holders: Node[], domain: string): string[] {
  const paths = holders.flatMap((node) => pathsOf(node, domain)).filter(({ path }) => path !== "/");
  return isPlatform && paths.length > 0
    ? [`These are not redirected: ${listSome(paths.map(({ path }) => domain + path))}.`]
    : [];
}

/** The scheme and the port at which visitors arrive. A CDN or a load balancer has its own. */
function entranceOf(topology: Topology, routes: Node[], { awaits }: RecordSteps, plain: boolean) {
  if (awaits?.proxied) return {};
  const isBalanced = topology.at(awaits?.address ?? "", "load_balancer").length > 0;
  const alike = routes.filter((node) => arePlain([node]) === plain);
  const ports = alike.flatMap(({ resource }) => resource.wiring?.entrance?.port ?? []);
  return { plain, port: isBalanced || ports.includes(443) ? undefined : ports[0] };
}

/** Asks where the record leads. Without a connected zone that is public DNS, or the proxy while there is no record. */
async function redirectCheck(
  scope: CallScope,
  { domain, to, keep_path, permanent }: Wanted,
  { handle }: ProxyPlace,
  { awaits }: RecordSteps,
  destination: Destination,
  entrance: Pick<ReadinessCheck, "plain" | "port">,
): Promise<ReadinessCheck> {
  if (awaits?.unwritten) return awaits;
  const isPublished = !awaits && (await scope.context(handle).resolveDns?.(domain))?.state === "found";
  const address = awaits?.address ?? (isPublished ? domain : (destination.address ?? domain));
  const location = parseLocation(to, keep_path).replace(KEPT_PATH, PROBED_PATH);
  return {
    ...awaits,
    ...entrance,
    what: "site",
    domain,
    address,
    path: PROBED_PATH,
    redirect: { location, permanent },
  };
}
