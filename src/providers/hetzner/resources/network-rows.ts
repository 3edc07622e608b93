import * as z from "zod";
import type { Forward, PortRule } from "../../../provider-api/role.ts";
import { baseRow, idList, linksTo, namedRow, type ResourceType } from "../api/resource-type.ts";

const serverRef = z.looseObject({ id: z.int() }).nullish();
const selectorRef = z.looseObject({ selector: z.string() }).nullish();
const texts = z.array(z.string()).nullish();

export const rule = z.object({
  direction: z.enum(["in", "out"]),
  protocol: z.string(),
  port: z.string().nullish(),
  source_ips: texts,
  destination_ips: texts,
  description: z.string().nullish(),
});
export type Rule = z.output<typeof rule>;

/** A server, label selector or IP that a firewall is applied to, or that is a load balancer's target. */
export const binding = z.looseObject({
  type: z.string(),
  server: serverRef,
  label_selector: selectorRef,
  ip: z.looseObject({ ip: z.string() }).nullish(),
});
export type Binding = z.output<typeof binding>;

export function bindingText({ server, label_selector, ip }: Binding): string {
  if (server) return `server ${server.id}`;
  return label_selector ? `labels ${label_selector.selector}` : `ip ${ip?.ip}`;
}

export function ruleText({ direction, protocol, port, source_ips, destination_ips }: Rule): string {
  const peers = (direction === "in" ? source_ips : destination_ips) ?? [];
  return `${direction} ${protocol}${port ? ` ${port}` : ""} ${direction === "in" ? "from" : "to"} ${peers.toSorted().join(",")}`;
}

export function portsOf({ port }: Rule): { from: number; to: number } {
  const [from = 1, to = from] = port === "any" ? [1, 65535] : (port ?? "").split("-").map(Number);
  return { from, to };
}

function toPortRule(each: Rule): PortRule | [] {
  return each.direction === "in" && each.protocol === "tcp"
    ? { ...portsOf(each), sources: each.source_ips ?? [] }
    : [];
}

const firewall = baseRow.extend({
  rules: z.array(rule).default([]),
  applied_to: z.array(binding.extend({ applied_to_resources: z.array(binding).nullish() })).default([]),
});
export type Firewall = z.output<typeof firewall>;

export function serversBehind({ applied_to }: Firewall): number[] {
  const bindings = applied_to.flatMap((each) => [each, ...(each.applied_to_resources ?? [])]);
  return [...new Set(bindings.flatMap(({ server }) => server?.id ?? []))];
}

export const firewalls: ResourceType<Firewall> = {
  kind: "firewall",
  noun: "firewall",
  plural: "firewalls",
  shape: firewall,
  describe: (row) => ({
    status: serversBehind(row).length > 0 ? "applied" : "unused",
    links: linksTo("server", serversBehind(row)),
    details: { rules: row.rules.map(ruleText), applied_to: row.applied_to.map(bindingText) },
    wiring: { inbound: row.rules.flatMap(toPortRule) },
  }),
};

const health = z.array(z.looseObject({ listen_port: z.int(), status: z.string() })).nullish();
const member = binding.extend({ health_status: health, use_private_ip: z.boolean().nullish() });
const publicAddress = z.looseObject({ ip: z.string().nullish(), dns_ptr: z.string().nullish() }).nullish();

const loadBalancer = baseRow.extend({
  public_net: z.looseObject({ enabled: z.boolean(), ipv4: publicAddress, ipv6: publicAddress }),
  private_net: z.array(z.looseObject({ network: z.int(), ip: z.string() })).default([]),
  location: namedRow,
  load_balancer_type: namedRow.extend({ id: z.int() }),
  algorithm: z.looseObject({ type: z.string() }),
  services: z
    .array(z.looseObject({ protocol: z.string(), listen_port: z.int(), destination_port: z.int() }))
    .default([]),
  targets: z.array(member.extend({ targets: z.array(member).nullish() })).default([]),
});
export type LoadBalancer = z.output<typeof loadBalancer>;

/** Lists a load balancer's targets, with each label selector replaced by the servers that it selects. */
export function expandTargets({ targets }: LoadBalancer) {
  return targets.flatMap((target) => (target.label_selector ? (target.targets ?? []) : [target]));
}

function healthOf(row: LoadBalancer): string {
  const states = expandTargets(row).flatMap(
    ({ health_status }) => health_status?.map(({ status }) => status) ?? [],
  );
  if (states.length === 0) return "idle";
  if (states.every((state) => state === states[0])) return states[0] ?? "unknown";
  return "mixed";
}

function forwardsOf(row: LoadBalancer): Forward[] {
  return row.services.map(({ listen_port: port, destination_port: toPort }) => ({
    port,
    toPort,
    targets: expandTargets(row).map(({ server, ip, use_private_ip, health_status }) => {
      const status = health_status?.find(({ listen_port }) => listen_port === port)?.status;
      return {
        server: server?.id.toString(),
        address: ip?.ip,
        privately: Boolean(use_private_ip),
        health: status === "healthy" || status === "unhealthy" ? status : "unknown",
      };
    }),
  }));
}

export const loadBalancers: ResourceType<LoadBalancer> = {
  kind: "load_balancer",
  noun: "load balancer",
  plural: "load_balancers",
  shape: loadBalancer,
  describe(row) {
    const { enabled, ipv4, ipv6 } = row.public_net;
    const publicIps = enabled ? [ipv4?.ip ?? [], ipv6?.ip ?? []].flat() : [];
    return {
      status: healthOf(row),
      wiring: { forwards: forwardsOf(row) },
      addresses: [...publicIps, ...row.private_net.map(({ ip }) => ip)],
      links: [
        ...linksTo(
          "server",
          expandTargets(row).map(({ server }) => server?.id),
          "target",
        ),
        ...linksTo(
          "network",
          row.private_net.map(({ network }) => network),
        ),
      ],
      details: {
        type: row.load_balancer_type.name,
        location: row.location.name,
        services: row.services.map(
          (each) => `${each.protocol} ${each.listen_port} to ${each.destination_port}`,
        ),
        targets: expandTargets(row).map(
          (each) =>
            `${bindingText(each)}: ${each.health_status?.map(({ status }) => status).join(",") || "unchecked"}`,
        ),
      },
    };
  },
};

const network = baseRow.extend({
  ip_range: z.string(),
  subnets: z
    .array(
      z.looseObject({
        type: z.string(),
        ip_range: z.string(),
        network_zone: z.string(),
        vswitch_id: z.int().nullish(),
      }),
    )
    .default([]),
  routes: z.array(z.looseObject({ destination: z.string(), gateway: z.string() })).default([]),
  servers: idList,
  load_balancers: idList,
});
export type Network = z.output<typeof network>;

export const networks: ResourceType<Network> = {
  kind: "network",
  noun: "network",
  plural: "networks",
  shape: network,
  describe: (row) => ({
    addresses: [row.ip_range],
    links: [...linksTo("server", row.servers), ...linksTo("load_balancer", row.load_balancers)],
    details: { subnets: row.subnets.map(({ ip_range }) => ip_range) },
  }),
};
