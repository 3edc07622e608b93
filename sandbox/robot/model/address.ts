import { BlockList, isIP } from "node:net";
import type { Server } from "./server.ts";
import type { RobotState, World } from "./world.ts";

export interface Address {
  ip: string;
  mask: number;
  gateway: string;
  server: Server;
  locked: boolean;
  traffic_warnings: boolean;
  traffic_hourly: number;
  traffic_daily: number;
  traffic_monthly: number;
  /** False for what comes with the server. */
  cancellable: boolean;
  cancellation_date: string | null;
  /** What `POST /traffic` reports for every completed hour. */
  gbPerHour: { in: number; out: number };
}

export interface Ip extends Address {
  broadcast: string;
  separate_mac: string | null;
}

export interface Subnet extends Address {
  failover: boolean;
  /** Where an IPv6 network is routed. */
  mac: string;
}

export interface Failover {
  ip: string;
  netmask: string;
  server: Server;
  active_server_ip: string | null;
  /** Makes a switch answer `FAILOVER_LOCKED`. */
  locked: boolean;
}

export type AddressInit<T> = Partial<Omit<T, "server">>;

export function addIp(world: World, server: Server, init: AddressInit<Ip> = {}): Ip {
  const ip = init.ip ?? nextIpv4(world);
  const row: Ip = {
    ...addressDefaults(server),
    ip,
    mask: 24,
    gateway: ip.replace(/\d+$/, "1"),
    broadcast: ip.replace(/\d+$/, "255"),
    separate_mac: null,
    cancellable: ip !== server.server_ip,
    gbPerHour: { in: 0.25, out: 1.5 },
    ...init,
  };
  world.state.ips.push(row);
  return row;
}

/** An IPv6 /64 unless `ip` says otherwise. */
export function addSubnet(world: World, server: Server, init: AddressInit<Subnet> = {}): Subnet {
  const ip = init.ip ?? nextIpv6Net(world);
  const row: Subnet = {
    ...addressDefaults(server),
    ip,
    mask: isIpv6(ip) ? 64 : 29,
    gateway: isIpv6(ip) ? "fe80::1" : (server.server_ip ?? ip),
    failover: false,
    mac: server.mac,
    cancellable: true,
    gbPerHour: { in: 0.05, out: 0.2 },
    ...init,
  };
  world.state.subnets.push(row);
  return row;
}

/** Routed to its owner at first. It is billed as a subnet, so it is listed among those too. */
export function addFailover(world: World, server: Server, init: AddressInit<Failover> = {}): Failover {
  const ip = init.ip ?? nextIpv4(world);
  const row: Failover = {
    ip,
    server,
    netmask: isIpv6(ip) ? "ffff:ffff:ffff:ffff::" : "255.255.255.255",
    active_server_ip: isIpv6(ip) ? server.server_ipv6_net : server.server_ip,
    locked: false,
    ...init,
  };
  world.state.failovers.push(row);
  addSubnet(world, server, { ip, mask: isIpv6(ip) ? 64 : 32, failover: true });
  return row;
}

function addressDefaults(server: Server) {
  return {
    server,
    locked: false,
    traffic_warnings: false,
    traffic_hourly: 200,
    traffic_daily: 2000,
    traffic_monthly: 20,
    cancellation_date: null,
  };
}

/** The single IP or the subnet that an address belongs to. */
export function holderOf(state: RobotState, ip: string): Address | undefined {
  if (!isIP(ip)) return undefined;
  return state.ips.find((row) => row.ip === ip) ?? state.subnets.find((subnet) => contains(subnet, ip));
}

function contains(subnet: Subnet, ip: string): boolean {
  const family = (address: string) => (isIpv6(address) ? "ipv6" : "ipv4");
  const range = new BlockList();
  range.addSubnet(subnet.ip, subnet.mask, family(subnet.ip));
  return range.check(ip, family(ip));
}

export function isIpv6(ip: string): boolean {
  return ip.includes(":");
}

/** From a documentation range, and from the benchmarking range once that is used up. */
export function nextIpv4(world: World): string {
  const serial = world.next("ipv4") + 9;
  return serial < 250 ? `192.0.2.${serial}` : `198.18.${Math.floor(serial / 250)}.${(serial % 250) + 2}`;
}

export function nextIpv4Net(world: World): string {
  const offset = world.next("ipv4 net") * 8;
  return `198.19.${Math.floor(offset / 256)}.${offset % 256}`;
}

export function nextIpv6Net(world: World): string {
  return `2001:db8:a:${world.next("ipv6").toString(16)}::`;
}

export function randomMac(world: World): string {
  return `02${world.random.hex(10).replace(/../g, ":$&")}`;
}
