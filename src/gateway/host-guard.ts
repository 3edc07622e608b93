import { isIP } from "node:net";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import ipaddr from "ipaddr.js";
import { Refusal } from "./refusal.ts";
import type { GatewaySettings } from "./settings.ts";

export type HttpContext = Context<{ Bindings: HttpBindings }>;

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

/** Rejects DNS rebinding and cross-origin requests from web pages. */
export function requireKnownHost(c: HttpContext, { allowedHosts, host: bound }: GatewaySettings): void {
  const patterns = [...LOOPBACK_NAMES, bound, ...allowedHosts];
  const isListed = (name: string) =>
    patterns.some((pattern) =>
      pattern.startsWith("*") ? name.endsWith(pattern.slice(1)) : name === pattern,
    );
  const fix = "A person can add it to STACKHAND_ALLOWED_HOSTS.";

  const host = URL.parse(`http://${c.req.header("host")}`);
  // IP addresses are allowed, since only a name can be rebound.
  if (!host || !(isListed(host.hostname) || isIP(host.hostname.replace(/^\[|\]$/g, "")))) {
    throw new Refusal(403, `This Host is not allowed. ${fix}`);
  }
  const given = c.req.header("origin");
  const origin = given === undefined ? host : URL.parse(given);
  if (!origin?.hostname || !(origin.host === host.host || isListed(origin.hostname))) {
    throw new Refusal(403, `This Origin is not allowed. ${fix}`);
  }
}

/** The client's address: the nearest hop that is not a trusted proxy. Earlier hops could be forged. */
export function addressOf(c: HttpContext, { trustedProxies }: GatewaySettings): string {
  const forwarded = trustedProxies.length > 0 ? (c.req.header("x-forwarded-for")?.split(",") ?? []) : [];
  let nearest = "unknown";
  for (const hop of [...forwarded, c.env.incoming.socket.remoteAddress ?? ""].reverse()) {
    const bare = bareAddress(hop.trim());
    if (!isIP(bare)) break;
    const address = ipaddr.process(bare);
    nearest = address.toString();
    if (!trustedProxies.some((network) => network[0].kind() === address.kind() && address.match(network)))
      break;
  }
  return nearest;
}

/** Strips the port that some proxies add, and the interface of a link-local address. */
function bareAddress(hop: string): string {
  const [, bracketed, dotted] = /^(?:\[(.+)\]|([\d.]+))(?::\d+)?$/.exec(hop) ?? [];
  return (bracketed ?? dotted ?? hop).replace(/%.*/, "");
}

/** The Authorization header's credential, which must use one of `schemes`. Undefined without the header. */
export function credentialOf(c: HttpContext, schemes = ["bearer"]): string | undefined {
  const header = c.req.header("authorization");
  if (header === undefined) return undefined;
  const [, scheme = "", credential] = /^(\S+) ([!-~]+)$/.exec(header) ?? [];
  if (credential && schemes.includes(scheme.toLowerCase())) return credential;
  throw unauthorized("Malformed Authorization header");
}

export function unauthorized(message: string): Refusal {
  return new Refusal(401, message, { headers: { "www-authenticate": 'Bearer realm="stackhand"' } });
}
