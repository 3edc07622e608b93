import { BlockList, isIP, isIPv4 } from "node:net";
import type { Address } from "./rows.ts";
import type { World } from "./world.ts";

const DOCUMENTATION = ["198.51.100", "192.0.2"];

/** Documentation ranges first, then the range reserved for benchmarks. */
export function newAddress({ counters }: World, type: Address["type"]): string {
  const count = counters[type]++;
  if (type === "ipv6") return `2001:db8:1:${(count + 1).toString(16)}::/64`;
  const block = Math.floor(count / 254);
  return `${DOCUMENTATION[block] ?? `198.18.${block}`}.${(count % 254) + 1}`;
}

export function defaultPointer(ip: string): string {
  return `static.${ip.split(".").reverse().join(".")}.clients.example.net`;
}

export function toNumber(ipv4: string): number {
  return ipv4.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);
}

export function toAddress(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

/** The first and last address of an IPv4 range. */
export function bounds(cidr: string): [number, number] {
  const [ip = "", bits = "32"] = cidr.split("/");
  return [toNumber(ip), toNumber(ip) + 2 ** (32 - Number(bits)) - 1];
}

/** Whether this is a network in CIDR notation, with no host bits set. */
export function isCidr(text: string): boolean {
  const [, ip = "", bits] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  if (!isIP(ip)) return false;
  const hostBits = (isIPv4(ip) ? 32 : 128) - Number(bits);
  const value = isIPv4(ip) ? BigInt(toNumber(ip)) : ipv6Value(ip);
  return hostBits >= 0 && value % 2n ** BigInt(hostBits) === 0n;
}

function ipv6Value(ip: string): bigint {
  const [head = [], tail = []] = ip.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return groups.reduce((sum, group) => sum * 65536n + BigInt(Number.parseInt(group, 16)), 0n);
}

export function hasAddress(cidr: string, ip: string): boolean {
  const [base = "", bits] = cidr.split("/");
  if (bits === undefined || isIP(base) !== isIP(ip)) return cidr === ip;
  const family = isIPv4(base) ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(base, Number(bits), family);
  return range.check(ip, family);
}

export function covers(outer: string, inner: string): boolean {
  return bounds(outer)[0] <= bounds(inner)[0] && bounds(inner)[1] <= bounds(outer)[1];
}

export function overlaps(a: string, b: string): boolean {
  return covers(a, b) || covers(b, a);
}
