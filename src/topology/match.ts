import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";
import type { Resource } from "../provider-api/resource.ts";

/** Normalises a domain as a user may type it: in any case or script, with or without a scheme or a final dot. */
export function asDomain(text: string): string {
  const host = /^https?:\/\//i.test(text) ? URL.parse(text)?.hostname : text;
  return /^[^\s/:?#\\]+$/.test(host ?? "") ? domainToASCII(host ?? "").replace(/\.$/, "") : "";
}

/** The domains in a target, which for a record may also be its name (`www.example.com A`) or its id (`example.com/www/A`). */
export function domainsIn(target: string): string[] {
  const [start = ""] = target.split(/[ /]/);
  return [asDomain(target), start].filter((name) => name.includes("."));
}

/** A predicate for resources that have exactly this name, id or domain. */
export function named(target: string): (resource: Resource) => boolean {
  const domain = asDomain(target);
  return ({ id, name, domains }) => id === target || name === target || domains.includes(domain);
}

/** Whether `known` is this IP address in any notation, or a network that contains it. */
export function holdsAddress(known: string, ip: string): boolean {
  const [base = "", prefix] = known.split("/");
  const version = isIP(ip);
  if (version === 0 || isIP(base) !== version) return false;
  if (version === 4 && prefix === undefined) return base === ip;
  const family = version === 6 ? "ipv6" : "ipv4";
  const network = new BlockList();
  network.addSubnet(base, Number(prefix ?? 128), family);
  return network.check(ip, family);
}

/** A predicate for resources that match a search text. */
export function mentioning(query: string): (resource: Resource) => boolean {
  const text = query.toLowerCase();
  // 10.0.0.1 must not find 10.0.0.12.
  if (isIP(text)) {
    const isAddress = (address: string) =>
      holdsAddress(address, text) || address.startsWith(isIP(text) === 6 ? `[${text}]:` : `${text}:`);
    return ({ name, addresses }) => name === text || addresses.some(isAddress);
  }
  const isNamed = named(query);
  return (resource) =>
    isNamed(resource) ||
    // An id is random, so a short query would find some by chance.
    (text.length >= 6 && resource.id.startsWith(query)) ||
    [resource.name, ...resource.domains, ...resource.addresses].some((known) =>
      known.toLowerCase().includes(text),
    );
}

/** Whether `wanted` is the whole status or one of its parts. Never a substring: "unhealthy" contains "healthy". */
export function hasStatus({ status = "" }: Resource, wanted: string): boolean {
  const parts = status.toLowerCase().split(":");
  return wanted
    .toLowerCase()
    .split(":")
    .every((part) => parts.includes(part));
}
