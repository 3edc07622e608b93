import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

/** Finds the items that have an IP address or a network containing it, in constant time. */
export class AddressIndex<Item> {
  private readonly items = new Map<string, Item[]>();
  private readonly prefixes = new Set<number>();

  add(address: string, item: Item): void {
    const [ip = "", prefix] = address.split("/");
    if (!isIP(ip)) return;
    const bits = Number(prefix ?? (isIP(ip) === 4 ? 32 : 128));
    this.prefixes.add(bits);
    const key = keyOf(ip, bits);
    const items = this.items.get(key) ?? [];
    items.push(item);
    this.items.set(key, items);
  }

  at(ip: string): Item[] {
    if (!isIP(ip)) return [];
    return [...new Set([...this.prefixes].flatMap((bits) => this.items.get(keyOf(ip, bits)) ?? []))];
  }
}

function keyOf(ip: string, bits: number): string {
  const bytes = ipaddr.parse(ip).toByteArray();
  const masked = bytes.map((byte, index) => byte >> Math.min(Math.max(8 * (index + 1) - bits, 0), 8));
  return `${masked.join(".")}/${bits}`;
}

/** Documentation ranges count as public, since examples and seed data use them as public addresses. */
export function isPublic(address: string): boolean {
  const [ip = ""] = address.split("/");
  return isIP(ip) !== 0 && ["unicast", "reserved"].includes(ipaddr.process(ip).range());
}

export function familyOf(address: string): number {
  return isIP(address.split("/")[0] ?? "");
}

export function isEveryone(network: string): boolean {
  return network.endsWith("/0");
}

export function splitEndpoint(endpoint: string): { host: string; port?: number } {
  const [, host = endpoint, port] = /^\[?(.*?)\]?:(\d+)$/.exec(isIP(endpoint) ? "" : endpoint) ?? [];
  return { host: host.toLowerCase(), port: port ? Number(port) : undefined };
}
