import { addIp, addSubnet, nextIpv4, nextIpv6Net, randomMac } from "./address.ts";
import type { BootConfig, BootKind } from "./boot.ts";
import { DAY_MS, isoDate } from "./dates.ts";
import { clearedFirewall, type Firewall } from "./firewall.ts";
import type { RobotState, World } from "./world.ts";

export type ResetType = "sw" | "hw" | "power" | "power_long" | "man";

export interface Server {
  server_number: number;
  server_name: string;
  /** Null on an IPv6-only server. */
  server_ip: string | null;
  server_ipv6_net: string;
  product: string;
  dc: string;
  traffic: string;
  /** Provisioning, not power. */
  status: "ready" | "in process";
  paid_until: string;
  linked_storagebox?: number;
  /** Null unless it is cancelled. */
  cancellation_date: string | null;
  cancellation_reason: string | null;
  reservation_possible: boolean;
  reserved: boolean;
  mac: string;

  /** Empty when it cannot be reset. */
  resetTypes: ResetType[];
  /** Empty when it has no boot configuration. Windows is a paid addon, so not there by default. */
  bootKinds: BootKind[];
  wol: boolean;
  vswitch: boolean;
  /** Null when its switch port has none. */
  firewall: Firewall | null;

  running: boolean;
  /** False makes `operating_status` read `not supported`. */
  reportsPower: boolean;
  technicianCalled: boolean;
  /** What the next boot starts instead of the disks. */
  armed: BootConfig | null;
  lastArmed: Partial<Record<BootKind, BootConfig>>;
  bootedFrom: BootKind | "disk";
  /** Every reset that was accepted. */
  resets: ResetType[];
  /** Every installer that has run over the disks. */
  wipes: BootConfig[];
}

export type ServerInit = Partial<Omit<Server, "server_name">> & { name: string };

/** Also adds its main IP and its IPv6 network. */
export function addServer(world: World, { name, ...init }: ServerInit): Server {
  const server: Server = {
    server_number: 2_400_000 + world.next("server"),
    server_name: name,
    server_ip: nextIpv4(world),
    server_ipv6_net: nextIpv6Net(world),
    product: "AX42",
    dc: "FSN1-DC10",
    traffic: "unlimited",
    status: "ready",
    paid_until: isoDate(world.jobs.now + 30 * DAY_MS),
    cancellation_date: null,
    cancellation_reason: null,
    reservation_possible: false,
    reserved: false,
    mac: randomMac(world),
    resetTypes: ["sw", "hw", "power", "power_long", "man"],
    bootKinds: ["rescue", "linux", "vnc"],
    wol: true,
    vswitch: true,
    firewall: clearedFirewall(),
    running: true,
    reportsPower: true,
    technicianCalled: false,
    armed: null,
    lastArmed: {},
    bootedFrom: "disk",
    resets: [],
    wipes: [],
    ...init,
  };
  world.state.servers.push(server);
  if (server.server_ip) addIp(world, server, { ip: server.server_ip });
  addSubnet(world, server, { ip: server.server_ipv6_net, cancellable: false });
  return server;
}

/** By number, or by main IP, which Robot still takes. */
export function findServer(state: RobotState, reference: string | number | undefined): Server | undefined {
  return state.servers.find(
    (server) => String(server.server_number) === String(reference) || server.server_ip === reference,
  );
}

export function serverIds({ server_ip, server_ipv6_net, server_number }: Server) {
  return { server_ip, server_ipv6_net, server_number };
}
