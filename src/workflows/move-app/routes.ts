import { isIPv4 } from "node:net";
import { Problem } from "../../core/problem.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { roleAs } from "../../provider-api/role.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import { isLocal } from "../../provider-kit/addresses.ts";
import { isPublic, splitEndpoint } from "../../topology/addresses.ts";
import { ingressOf } from "../../topology/ingress.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import { requireOpen } from "./firewall.ts";
import type { AppMove } from "./types.ts";

/** A backend of a connected proxy that leads to the application on its old server. */
export interface RouteMove {
  route: Node;
  step: StepRequest;
  /** Requests to the backend on each server. Missing if this machine cannot reach the old one either. */
  checks?: { atOld: ReadinessCheck; atNew: ReadinessCheck };
}

export async function findRouteMoves(move: AppMove): Promise<RouteMove[]> {
  const moves: RouteMove[] = [];
  for (const route of move.topology.nodes.filter(hasRole("route"))) {
    for (const upstream of new Set(route.resource.wiring?.upstreams))
      if (leadsToApp(move, route, upstream)) moves.push(await repoint(move, route, upstream));
  }
  return moves;
}

/** A backend is the application's own port or name, or the old server's proxy if the route has one of its domains. */
function leadsToApp({ topology, app, from }: AppMove, route: Node, upstream: string): boolean {
  const backend = topology.backendOf(route, upstream);
  if (topology.listeningAt(backend).includes(app)) return true;
  const { host, port = 80 } = splitEndpoint(backend);
  const { machines } = ingressOf(topology, from);
  const isOldServer =
    from.resource.addresses.includes(host) ||
    topology.machinesAt(host).some((each) => machines.includes(each));
  return (
    isOldServer &&
    [80, 443].includes(port) &&
    route.resource.domains.some((name) => app.resource.domains.includes(name))
  );
}

async function repoint(move: AppMove, route: Node, upstream: string): Promise<RouteMove> {
  const { scope, topology, app, to } = move;
  const { host, port } = splitEndpoint(topology.backendOf(route, upstream));
  const address = counterpartOf(move, host);
  const call =
    address && port && roleAs(route.role, "route")?.repoint?.(route.resource, upstream, `${address}:${port}`);
  const refuse = (why: string) =>
    new Problem("unsupported", `${route.ref} leads to "${app.resource.name}" at ${upstream}, ${why}`);
  if (!call)
    throw refuse(
      `and cannot be pointed at ${to.resource.name}. Point it at a port on the public address of the present server first.`,
    );
  const isShared = !topology.listeningAt(`${host}:${port}`).includes(app);
  if (isShared && route.resource.domains.some((name) => !app.resource.domains.includes(name)))
    throw refuse(
      "and also serves other names there. Give the application's domains a route of their own first.",
    );
  if (isPublic(address)) requireOpen(move, address, port);

  const handle = await scope.connect(route.connection.name);
  const [domain = address] = route.resource.domains.filter((name) => !name.startsWith("*"));
  const plain = port !== 443;
  const atOld: ReadinessCheck = { what: "site", domain, address: host, port, plain, anyCertificate: true };
  const answer = await scope.context(handle).probe?.({ domain, host, port, tls: !plain });
  const answers = answer?.state === "answered" && answer.status < 500;
  const dangers = answers
    ? []
    : [
        `This machine cannot ask ${upstream}, so ${address}:${port} is not checked before ${route.ref} leads there.`,
      ];
  return {
    route,
    step: { ...call, handle, dangers },
    checks: answers ? { atOld, atNew: { ...atOld, address } } : undefined,
  };
}

/** The new server's address in the same network as `host`: the public one, or a private one with the same first half. */
function counterpartOf({ topology, from, to }: AppMove, host: string): string | undefined {
  if (!isIPv4(host) && !host.includes(".") && !isLocal(host)) return undefined;
  const { machines } = ingressOf(topology, to);
  const own = [...to.resource.addresses, ...machines.flatMap(({ resource }) => resource.addresses)].filter(
    isIPv4,
  );
  if (!isIPv4(host) || isPublic(host) || isLocal(host)) return own.find(isPublic) ?? own[0];
  const networkOf = (ip: string) => ip.split(".", 2).join();
  const near = own.find((ip) => networkOf(ip) === networkOf(host));
  return near ?? (from.resource.addresses.includes(host) ? own[0] : undefined);
}
