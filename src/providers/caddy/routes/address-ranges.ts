import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { Problem } from "../../../core/problem.ts";

type Range = [network: ipaddr.IPv4 | ipaddr.IPv6, bits: number];

/** Node is stricter than ipaddr.js, which also reads `10.1` and `010.0.0.1`. Caddy rejects both. */
function readRange(text: string): Range | undefined {
  const [, address = "", bits] = /^([\da-f:.]+)(?:\/(0|[1-9]\d{0,2}))?$/i.exec(text) ?? [];
  const version = isIP(address);
  const width = version === 4 ? 32 : 128;
  return version === 0 || Number(bits) > width ? undefined : [ipaddr.parse(address), Number(bits ?? width)];
}

/** Validates an IP address or a CIDR range, and returns its usual spelling. */
export function parseRange(given: string): string {
  const text = given.trim();
  const refuse = (why: string) => new Problem("invalid_arguments", `${JSON.stringify(given)} ${why}`);
  const range = readRange(text);
  if (!range) {
    throw refuse(
      "is not an IP address or a CIDR range. Give one such as 203.0.113.7, 10.0.0.0/8 or 2001:db8::/32.",
    );
  }
  const [address, bits] = range;
  if (address.range() === "ipv4Mapped") throw refuse("would match no visitor. Give it as an IPv4 address.");
  if (!text.includes("/")) return address.toString();

  const network = (address.kind() === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(text);
  if (network.toString() === address.toString()) return `${network}/${bits}`;
  throw refuse(
    `is ambiguous. Give ${address} for that one address, or ${network}/${bits} for the whole network.`,
  );
}

/** Whether one range of the list holds every address of `range`. */
export function isCoveredBy(list: string[], range: string): boolean {
  const inner = readRange(range);
  return list.some((text) => {
    const outer = readRange(text);
    if (!inner || !outer) return text === range;
    return inner[0].kind() === outer[0].kind() && inner[1] >= outer[1] && inner[0].match(...outer);
  });
}
