import { isIP } from "node:net";
import type { Input } from "../http/input.ts";
import type { Call } from "../http/route.ts";
import { ApiError, byId } from "../model/errors.ts";
import { binds } from "../model/labels.ts";
import type { BalancerService, BalancerTarget, LoadBalancer, Server } from "../model/rows.ts";
import { primaryIpOf, serverById } from "../model/server.ts";
import { isSameBinding, readBinding } from "./bindings.ts";

const DEFAULT_PORTS = { tcp: undefined, http: 80, https: 443 };
const MAX_PORT = 65_535;

/** With `old`, a field that is left out keeps its value. */
export function readService(call: Call, input: Input, old?: BalancerService): BalancerService {
  const protocol = input.oneOf("protocol", ["tcp", "http", "https"], old?.protocol);
  const usualTarget = protocol === "tcp" ? undefined : 80;
  const destination_port = input.between(
    "destination_port",
    1,
    MAX_PORT,
    old?.destination_port ?? usualTarget,
  );
  const service = {
    protocol,
    listen_port: input.between("listen_port", 1, MAX_PORT, DEFAULT_PORTS[protocol]),
    destination_port,
    proxyprotocol: input.boolean("proxyprotocol", old?.proxyprotocol ?? false),
    health_check: readHealthCheck(input.object("health_check"), {
      protocol: protocol === "tcp" ? "tcp" : "http",
      port: destination_port,
      interval: 15,
      timeout: 10,
      retries: 3,
      ...old?.health_check,
    }),
  };
  if (protocol === "tcp") return service;

  const http = input.object("http");
  const certificates = http.integers("certificates", old?.http?.certificates ?? []);
  for (const id of certificates) byId(call.project.certificates, id, "certificate");
  if (protocol === "https" && certificates.length === 0)
    throw http.invalid("certificates", "is required for https");
  return {
    ...service,
    http: {
      certificates,
      cookie_name: http.string("cookie_name", old?.http?.cookie_name ?? "HCLBSTICKY"),
      cookie_lifetime: http.integer("cookie_lifetime", old?.http?.cookie_lifetime ?? 300),
      timeout_idle: http.integer("timeout_idle", old?.http?.timeout_idle ?? 50),
      sticky_sessions: http.boolean("sticky_sessions", old?.http?.sticky_sessions ?? false),
      redirect_http: http.boolean("redirect_http", old?.http?.redirect_http ?? false),
    },
  };
}

function readHealthCheck(
  input: Input,
  old: BalancerService["health_check"],
): BalancerService["health_check"] {
  const check = {
    protocol: input.oneOf("protocol", ["tcp", "http"], old.protocol),
    port: input.between("port", 1, MAX_PORT, old.port),
    interval: input.integer("interval", old.interval),
    timeout: input.integer("timeout", old.timeout),
    retries: input.integer("retries", old.retries),
  };
  if (check.protocol === "tcp") return check;
  const http = input.object("http");
  return {
    ...check,
    http: {
      domain: http.sent("domain") ? http.string("domain", "") || null : (old.http?.domain ?? null),
      path: http.string("path", old.http?.path ?? "/"),
      response: http.string("response", old.http?.response ?? ""),
      status_codes: http.strings("status_codes", old.http?.status_codes ?? ["2??", "3??"]),
      tls: http.boolean("tls", old.http?.tls ?? false),
    },
  };
}

export function readNewService(call: Call, input: Input, existing: BalancerService[]): BalancerService {
  const service = readService(call, input);
  if (existing.some(({ listen_port }) => listen_port === service.listen_port)) {
    throw new ApiError("source_port_already_used", "another service listens on this port");
  }
  return service;
}

export function readTarget(input: Input): BalancerTarget {
  if (input.string("type") !== "ip") {
    return { ...readBinding(input), use_private_ip: input.boolean("use_private_ip", false) };
  }
  const ip = input.object("ip").matching("ip", (text) => isIP(text) > 0, "must be an IP address");
  return { type: "ip", ip: { ip } };
}

export function readNewTarget(
  call: Call,
  input: Input,
  balancer: Pick<LoadBalancer, "targets" | "private_net">,
): BalancerTarget {
  const target = readTarget(input);
  if (balancer.targets.some((other) => isSameBinding(other, target))) {
    throw new ApiError("target_already_defined", "the target is already defined");
  }
  if (target.use_private_ip && balancer.private_net.length === 0) {
    throw new ApiError("load_balancer_not_attached_to_network", "the load balancer is in no network");
  }
  if (target.type === "server" && !addressOf(call, balancer, target, serverById(call, target.server.id))) {
    const side = target.use_private_ip ? "private" : "public";
    throw new ApiError(`resolve_cloud_${side}_targets_error`, `the server has no ${side} address to use`);
  }
  return target;
}

function addressOf(
  call: Call,
  balancer: Pick<LoadBalancer, "private_net">,
  target: BalancerTarget,
  server: Server,
) {
  if (!target.use_private_ip) return primaryIpOf(call, server, "ipv4")?.ip;
  return server.private_net.find((link) => link.network === balancer.private_net[0]?.network)?.ip;
}

/** A target is healthy while its server runs and answers. */
export function renderTarget(call: Call, balancer: LoadBalancer, target: BalancerTarget): object {
  const health = (healthy: boolean) =>
    balancer.services.map(({ listen_port }) =>
      healthy
        ? { listen_port, status: "healthy" }
        : { listen_port, status: "unhealthy", detail: "layer4_timeout", http_status_code: null },
    );
  if (target.type === "ip") return { ...target, health_status: health(true) };

  const { use_private_ip = false } = target;
  const targets = call.project.servers
    .filter((server) => binds(target, server))
    .map((server) => ({
      type: "server",
      server: { id: server.id, ip: addressOf(call, balancer, target, server) },
      health_status: health(server.status === "running" && !server.sim.failsHealthChecks),
      use_private_ip,
    }));
  return { ...target, use_private_ip, ...(target.type === "server" ? targets[0] : { targets }) };
}
