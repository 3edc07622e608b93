import ipaddr from "ipaddr.js";
import * as z from "zod";
import { pathVariable } from "../config/paths.ts";
import { readVariable, wholeNumber } from "../config/server-variables.ts";
import { ConfigError, type Environment } from "../config/types.ts";
import { MIB, readAtMost } from "../core/limited-file.ts";
import { codeOf, Problem } from "../core/problem.ts";

export interface Listening {
  host: string;
  port: number;
  tls?: { cert: string; key: string };
  /** The time allowed for a request's headers and body to arrive. */
  requestTimeoutMs: number;
}

export interface GatewaySettings extends Listening {
  allowedHosts: string[];
  trustedProxies: [ipaddr.IPv4 | ipaddr.IPv6, number][];
  /** Requests per key per minute. */
  rateLimit: number;
  auditDays: number;
  dashboard: boolean;
}

export interface ServeFlags {
  host?: string;
  port?: string;
}

const between = (min: number, max: number) =>
  z.int().min(min).max(max).describe(`a whole number from ${min} to ${max}`);

const onOrOff = z.enum(["on", "off"]).describe('"on" or "off"');

/** The later names in each list are other MCP servers' variables, accepted to ease migration. */
const PORT_VARIABLES = ["STACKHAND_PORT", "MCP_HTTP_PORT"];
const HOST_VARIABLES = ["STACKHAND_ALLOWED_HOSTS", "MCP_ALLOWED_HOSTS", "HETZNER_MCP_ALLOWED_HOSTS"];

export function portOf(env: Environment, flag: string | undefined, variables = PORT_VARIABLES): number {
  const given: Environment = { ...env, "--port": flag };
  const name = ["--port", ...variables].find((each) => given[each] !== undefined);
  return (
    (name === undefined ? undefined : readVariable(given, name, between(0, 65_535), wholeNumber)) ?? 8080
  );
}

export function gatewaySettings(env: Environment, flags: ServeFlags): GatewaySettings {
  const number = (name: string, min: number, max: number) =>
    readVariable(env, name, between(min, max), wholeNumber);
  // An unset shell variable gives an empty host, with which Node would listen on every address.
  if (flags.host?.trim() === "")
    throw new ConfigError("--host is empty. Give an address such as 127.0.0.1, or leave the option out.");
  return {
    host: flags.host ?? env.STACKHAND_HOST?.trim() ?? "127.0.0.1",
    port: portOf(env, flags.port),
    tls: tlsOf(env, "STACKHAND_TLS_CERT", "STACKHAND_TLS_KEY"),
    requestTimeoutMs: number("STACKHAND_REQUEST_TIMEOUT_MS", 100, 600_000) ?? 15_000,
    allowedHosts: HOST_VARIABLES.flatMap((name) =>
      listIn(env, name).map((entry) => hostPattern(entry, name)),
    ),
    trustedProxies: listIn(env, "STACKHAND_TRUSTED_PROXIES").map(networkOf),
    rateLimit: number("STACKHAND_RATE_LIMIT", 1, 1_000_000_000) ?? 300,
    auditDays: number("STACKHAND_AUDIT_DAYS", 1, 36_500) ?? 90,
    dashboard: readVariable(env, "STACKHAND_DASHBOARD", onOrOff, (text) => text.toLowerCase()) !== "off",
  };
}

/** The URL of a gateway with these settings, as seen from its own machine. */
export function localAddressOf({ host, port, tls }: Listening): string {
  const name = host.replace(/^(0\.0\.0\.0|::)$/, "127.0.0.1").replace(/^.*:.*$/, "[$&]");
  return `${tls ? "https" : "http"}://${name}:${port}`;
}

/** The address that `--url` gives, or else that of a gateway on this machine. */
export function gatewayAddress(given: string | undefined, own: Listening | undefined): URL {
  const address = URL.parse(given ?? (own ? localAddressOf(own) : ""));
  if (address?.protocol.startsWith("http")) return address;
  throw new Problem("invalid_arguments", "--url must start with https:// or http://.");
}

export function listIn(env: Environment, name: string): string[] {
  return env[name]?.split(/[\s,]+/).filter(Boolean) ?? [];
}

/** Drops the scheme and port: only the host name is compared. */
function hostPattern(entry: string, variable: string): string {
  const name = entry
    .toLowerCase()
    .replace(/^https?:\/\//, "")
    .replace(/(:(\d+|\*))?\/?$/, "");
  if (/^(\*|(\*\.)?[a-z0-9_.-]+|\[[0-9a-f:]+\])$/.test(name)) return name;
  throw new ConfigError(
    `${variable}: ${JSON.stringify(entry)} is not a host. List names such as mcp.example.com or *.example.com, with commas.`,
  );
}

function networkOf(entry: string): GatewaySettings["trustedProxies"][number] {
  const cidr = entry.includes("/") ? entry : `${entry}/${entry.includes(":") ? 128 : 32}`;
  if (ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr) || ipaddr.IPv6.isValidCIDR(cidr))
    return ipaddr.parseCIDR(cidr);
  throw new ConfigError(
    `STACKHAND_TRUSTED_PROXIES: ${JSON.stringify(entry)} is not an address. List addresses or networks such as 10.0.0.0/8, with commas.`,
  );
}

export function tlsOf(env: Environment, certVariable: string, keyVariable: string): Listening["tls"] {
  const [cert, key] = [certVariable, keyVariable].map((name) => {
    const path = pathVariable(env, name);
    if (!path) return path;
    let bytes: Buffer | undefined;
    try {
      bytes = readAtMost(path, MIB);
    } catch (error) {
      throw new ConfigError(
        `${name} names a file that cannot be read (${codeOf(error)}). Give the path of a PEM file.`,
      );
    }
    if (!bytes) throw new ConfigError(`${name} names a file larger than 1 MiB. Give the path of a PEM file.`);
    return bytes.toString();
  });
  if (cert === undefined && key === undefined) return undefined;
  if (cert && key) return { cert, key };
  throw new ConfigError(
    `TLS needs both ${certVariable} and ${keyVariable}, each naming a PEM file. Set both, or neither.`,
  );
}
