import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { Intent, StepRequest } from "../../engine/steps/types.ts";
import { formatSite } from "../../provider-api/exposure.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import type { Topology } from "../../topology/graph.ts";
import { ingressOf, leadsTo } from "../../topology/ingress.ts";
import { inspectNewProxy } from "./certificate.ts";
import { dangersOfMove, dangersOfRemoval, type Move } from "./dangers.ts";
import { requireRestKept } from "./other-paths.ts";
import { isProxied, type PresentSite, readPresentSite } from "./present.ts";
import { awaitingLast, type ExposeParts, type OldRoute } from "./types.ts";

const DNS_STAYS = "So DNS was not changed, and visitors still get the site that they had.";
const ROUTE_STAYS = "So the route that visitors had stays.";
const CERTIFICATE_WARNINGS: Partial<Record<Move["way"]["way"], string>> = {
  forwarded:
    "The old Caddy reloads once to pass the certificate's challenge on. A reload can drop a request that is arriving at that instant.",
  unneeded:
    "The new proxy has no certificate for the domain yet, which the TLS mode full accepts. Before you make the mode strict, check with diagnose that it has got one.",
};

/** Puts the steps of an `expose` in order. A domain that is live elsewhere is moved, so that its visitors meet no error. */
export async function arrangeSteps(
  scope: CallScope,
  topology: Topology,
  parts: ExposeParts,
): Promise<Intent> {
  const { site, route, records, old } = parts;
  const present = await readPresentSite(scope, topology, parts);
  if (site.path !== "/") requireRestKept(topology, parts, present);

  const pointed = records.steps.findLast(({ awaits }) => awaits)?.awaits;
  const elsewhere = old.filter(({ sharesProxy }) => !sharesProxy);
  // A route on a machine that DNS does not lead to has no visitors. It may be meant for a private network.
  const live = elsewhere.filter((each) => pointed && mayGetVisitors(topology, each, present));
  const isMove = pointed !== undefined && (live.length > 0 || present.passes !== undefined);
  const leadsHere = records.warnings.length === 0;
  const removed = old.filter(
    (each) =>
      each.removal &&
      (each.sharesProxy || live.includes(each) || (leadsHere && each.handle === route.handle)),
  );
  const kept = old.filter((each) => !removed.includes(each));
  const warnings = [
    ...records.warnings,
    ...(route.warnings ?? []),
    ...kept.map(
      ({ node }) =>
        `${node.ref} keeps its route for ${formatSite(site)}. Remove it once no visitor goes there.`,
    ),
  ];
  if (isMove) {
    const proxy = await inspectNewProxy(scope, topology, parts, pointed, present.passes ? live : []);
    const move = { ...parts, ...proxy, old: removed, pointed, present };
    const dangers = dangersOfMove(topology, move, scope.context(route.handle).probe !== undefined);
    const waits = `The old route is removed ${present.ttl} s after DNS has moved, when no visitor is sent there any more.`;
    return {
      title: `move ${formatSite(site)} to ${route.workload?.resource.name ?? route.backend} at ${pointed.address}`,
      steps: moveSteps(move, dangers),
      warnings: [
        ...warnings,
        ...(removed.length > 0 ? [waits] : []),
        ...[CERTIFICATE_WARNINGS[proxy.way.way] ?? []].flat(),
      ],
      resumable: true,
    };
  }

  // Otherwise the record goes first, since a proxy asks for the certificate as soon as it has the route.
  if (removed.length === 0) return { steps: [...records.steps, ...route.steps], warnings };
  const awaits = route.steps.at(-1)?.awaits;
  const gated = awaitingLast(route.steps, awaits && { ...awaits, required: ROUTE_STAYS });
  const removals = removed.flatMap(({ removal = [], ...each }) =>
    removal.map((step, index) =>
      index === 0 ? { ...step, dangers: [...(step.dangers ?? []), ...dangersOfRemoval(parts, each)] } : step,
    ),
  );
  // Until the old route is gone, it may be the one that answers.
  return { steps: [...records.steps, ...gated, ...awaitingLast(removals, awaits)], warnings };
}

function mayGetVisitors(
  topology: Topology,
  { node }: OldRoute,
  { resolution, address }: PresentSite,
): boolean {
  const ingress = ingressOf(topology, node);
  const ips = [address ?? [], resolution.addresses.map(({ ip }) => ip)].flat();
  const isAtOtherMachine = (ip: string) => topology.machinesAt(ip).length > 0 && ingress.machines.length > 0;
  return ips.some((ip) => leadsTo(ingress, ip) || !isAtOtherMachine(ip));
}

/** The new route, then DNS, then the old route's removal. Each waits for the one before it, and so does each undo. */
function moveSteps(
  { site, route, records, old, pointed, present, way, isHidden }: Move,
  dangers: string[],
): StepRequest[] {
  const { domain, path } = site;
  // A proxy's write probes its own route, since only the proxy knows its ports.
  const atNew: ReadinessCheck = {
    what: route.workload && !isHidden ? "site" : "route",
    domain,
    path,
    address: isHidden ? domain : pointed.address,
    plain: records.plain,
    ...(way.way === "unneeded" && { anyCertificate: true }),
  };
  const unsecured = way.way === "afterDns" && { anyCertificate: true, serverName: way.serverName };
  // A repeated call finds the route in place, and the proxy may have given up on its certificate.
  const needsRetry =
    way.way === "forwarded" && route.workload && !route.steps.some(({ activates }) => activates);
  const routing = [...route.steps, ...(needsRetry ? certificateSteps(route, domain) : [])];
  const adding = awaitingLast(routing, { ...atNew, ...unsecured, required: DNS_STAYS });

  const back = {
    ...pointed,
    proxied: isProxied(present.resolution),
    ttl: present.ttl,
    required: ROUTE_STAYS,
  };
  const undoAwaits: ReadinessCheck = present.address
    ? { ...back, address: present.address }
    : { ...back, what: "route" };
  // A proxied name has one record step, after any for the TLS mode or a tunnel's rule.
  const firstRecord = pointed.proxied ? records.steps.length - 1 : 0;
  const pointing = records.steps.map((step, index) =>
    index === firstRecord ? { ...step, dangers: [...dangers, ...(step.dangers ?? [])], undoAwaits } : step,
  );
  const moving = [
    ...awaitingLast(pointing, { ...pointed, required: ROUTE_STAYS }),
    ...(unsecured ? awaitingLast(certificateSteps(route, domain), { ...atNew, required: ROUTE_STAYS }) : []),
  ];
  const atCdn: ReadinessCheck = { ...pointed, what: "site", path, required: ROUTE_STAYS };
  const last = pointed.proxied ? atCdn : moving.at(-1)?.awaits;
  const removals = old.flatMap(({ removal = [] }) => removal);
  const restored = present.passes && { ...present.passes, required: DNS_STAYS };
  return [
    ...(way.way === "forwarded" ? [way.step] : []),
    ...adding,
    ...awaitingLast(moving, last && removals.length > 0 ? { ...last, ttl: present.ttl } : last),
    ...removals.map((step, index) => (index === 0 ? { ...step, undoAwaits: restored } : step)),
  ];
}

/** The proxy's first try for a certificate failed, since DNS led elsewhere. These steps change nothing that needs an undo. */
function certificateSteps(
  { handle, workload, retryCertificate, repeat, steps }: Move["route"],
  domain: string,
): StepRequest[] {
  const retry = retryCertificate ? [{ ...retryCertificate, handle, within: true }] : [];
  const write = steps.at(-1);
  if (workload || !write) return retry;
  const foreseen = { title: `wait for the certificate of ${domain}`, coversDangers: true };
  return [...retry, { ...write, ...repeat, dangers: [], foreseen, within: true }];
}
