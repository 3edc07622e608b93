import { domainToASCII } from "node:url";
import ipaddr from "ipaddr.js";
import { Problem } from "../core/problem.ts";

const LABEL = /^(?!-)[a-z0-9_-]{1,63}(?<!-)$/;
export const KEPT_PATH = "{http.request.uri}";

export interface Backend {
  /** The address in Caddy's format. Caddy accepts a URL here too, but then answers every request with 502. */
  dial: string;
  tls: boolean;
  /** Missing for a Unix socket. */
  tcp?: { host: string; port: number };
}

function invalid(message: string): Problem {
  return new Problem("invalid_arguments", message);
}

/** Caddy expands placeholders on its own host, where `{env.*}` and `{file.*}` can read its secrets. */
function refusePlaceholders(argument: string, text: string, alternative = ""): void {
  if (!/[{}]/.test(text)) return;
  throw invalid(
    `"${argument}" may not contain a {placeholder}. ${alternative}For a route that needs one, use caddy.insert_config or caddyui.create_raw_route.`,
  );
}

function isHostName(name: string): boolean {
  return name.length <= 253 && name.split(".").every((label) => LABEL.test(label));
}

export function parseDomain(text: string): string {
  refusePlaceholders("domain", text);
  const [, wildcard = "", rest = ""] = /^(\*\.)?([^\s/\\:?#@%]+?)\.?$/.exec(text.trim()) ?? [];
  const name = domainToASCII(rest);
  if (isHostName(name) && !name.startsWith("_")) return wildcard + name;
  throw invalid(
    `${JSON.stringify(text)} is not a domain. Give a name such as app.example.com or *.example.com, without scheme, port or path.`,
  );
}

export function parseBackend(given: string): Backend {
  const text = given.trim();
  refusePlaceholders("to", text);
  if (/^unix\/\/[^\s|]+$/.test(text)) return { dial: text, tls: false };

  const [, scheme, authority = ""] = /^(?:(https?):\/\/)?([^\s/\\?#@]+)\/?$/i.exec(text) ?? [];
  const written = /:(\d+)$/.exec(authority)?.[1];
  const secure = scheme?.toLowerCase() === "https";
  const port = Number(written ?? (scheme && (secure ? 443 : 80)));
  // The URL parser also reduces the many spellings of an IP address to one.
  const host = URL.canParse(`http://${authority}`) ? new URL(`http://${authority}`).hostname : "";
  if (port > 0 && (host.startsWith("[") || isHostName(host.replace(/\.$/, "")))) {
    return { dial: `${host}:${port}`, tls: scheme ? secure : port === 443, tcp: { host, port } };
  }
  throw invalid(
    '"to" must be host:port (app:3000), an http or https URL without path or credentials, or unix//path/to.sock.',
  );
}

export function formatBackend({ dial, tls }: Backend): string {
  return tls ? `https://${dial}` : dial;
}

/** Builds a redirect's Location header. By default the visitor's path is appended if `to` has no path. */
export function parseLocation(to: string, keepPath: boolean | undefined): string {
  refusePlaceholders("to", to, 'Use "keep_path" to pass the path on. ');
  const url = /^https?:\/\/\S+$/i.test(to) && URL.canParse(to) ? new URL(to) : undefined;
  if (!url || url.username || url.password) {
    throw invalid('"to" must be an http or https URL without credentials, such as https://example.com.');
  }
  // Parsing decodes the host, which can reveal percent-encoded braces.
  refusePlaceholders("to", url.href);
  if (!(keepPath ?? url.href === `${url.origin}/`)) return url.href;
  if (/[?#]/.test(url.href)) throw invalid('With "keep_path", "to" cannot have a query or a fragment.');
  return url.href.replace(/\/$/, "") + KEPT_PATH;
}

export function keepsPath(location: string): boolean {
  return location.endsWith(KEPT_PATH);
}

/** The ipaddr.js name of an address's range, such as `private`. `localhost` counts as `loopback`. */
export function rangeOf(host: string): string | undefined {
  if (/(^|\.)localhost\.?$/.test(host)) return "loopback";
  const bare = host.replace(/^\[|\]$/g, "");
  if (bare === "") return "unspecified";
  return ipaddr.isValid(bare) ? ipaddr.process(bare).range() : undefined;
}

export function isLocal(host: string): boolean {
  return rangeOf(host) === "loopback" || rangeOf(host) === "unspecified";
}

/** An address or a network in CIDR notation, in its one canonical spelling. */
export function toCidr(text: string): string {
  const cidr = text.includes("/") ? text : `${text}/${text.includes(":") ? 128 : 32}`;
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr) && !ipaddr.IPv6.isValidCIDR(cidr)) {
    throw new Problem(
      "invalid_arguments",
      `"${text}" is not an address or a network such as 203.0.113.0/24.`,
    );
  }
  const [address, prefix] = ipaddr.parseCIDR(cidr);
  const base = (address.kind() === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(cidr);
  if (base.toString() === address.toString()) return `${base}/${prefix}`;
  throw new Problem(
    "invalid_arguments",
    `"${text}" mixes an address and a network. Write ${base}/${prefix}, or ${address} alone.`,
  );
}
