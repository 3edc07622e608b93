import { type ServerOptions, type Simulator, startServer } from "../kit/server.ts";
import { createDispatcher } from "./http/dispatch.ts";
import {
  type AddressInit,
  addFailover,
  addIp,
  addSubnet,
  type Failover,
  type Ip,
  type Subnet,
} from "./model/address.ts";
import { arm, type BootConfig, type BootKind } from "./model/boot.ts";
import { addFirewallTemplate, type FirewallTemplate, type FirewallTemplateInit } from "./model/firewall.ts";
import { addKey, inventPublicKey, type Key, type KeyInit } from "./model/key.ts";
import { addServer, type Server, type ServerInit } from "./model/server.ts";
import { addVSwitch, type VSwitch, type VSwitchInit } from "./model/vswitch.ts";
import { createWorld, type RobotState, type Settings } from "./model/world.ts";
import { handlers } from "./routes/index.ts";

export { BOOT_CHOICES } from "./model/boot.ts";
export type { Order } from "./model/order.ts";
export { type Operation, ROUTES, type Route } from "./table.ts";
export type { BootKind, Failover, FirewallTemplate, Ip, Key, RobotState, Server, Subnet, VSwitch };

export interface RobotOptions extends Partial<Settings>, ServerOptions {}

export interface RobotSimulator extends Simulator {
  user: string;
  password: string;
  /** Live: read it and change it. Reading this property also catches up with background work. */
  readonly state: RobotState;
  /** A sentence for each way in which a request departed from `ROUTES`. */
  violations: string[];
  /** Moves the simulator's clock ahead. */
  advance(ms: number): void;
  /** Finishes everything that is `in process`. */
  settle(): void;
  /** Finds a server by name, and throws if there is none. */
  server(name: string): Server;

  addServer(init: ServerInit): Server;
  addIp(server: Server, init?: AddressInit<Ip>): Ip;
  addSubnet(server: Server, init?: AddressInit<Subnet>): Subnet;
  addFailover(server: Server, init?: AddressInit<Failover>): Failover;
  addKey(init: KeyInit): Key;
  addVSwitch(init: VSwitchInit): VSwitch;
  addFirewallTemplate(init: FirewallTemplateInit): FirewallTemplate;
  /** Activates a boot configuration, as somebody might have done in the panel. */
  arm(server: Server, kind: BootKind, init?: Partial<BootConfig>): BootConfig;
  /** A well-formed public key that is not stored yet. */
  publicKey(): string;
}

/** The account starts empty. `seedDemo` fills it for the demo. */
export async function startRobot(options: RobotOptions = {}): Promise<RobotSimulator> {
  const world = createWorld(options);
  const simulator = await startServer(createDispatcher(world, handlers), options);
  const current = () => {
    world.jobs.advance();
    return world.state;
  };

  return {
    ...simulator,
    user: world.user,
    password: world.password,
    get state() {
      return current();
    },
    violations: world.violations,
    advance: (ms) => world.jobs.advance(ms),
    settle: () => world.jobs.settle(),
    server(name) {
      const server = current().servers.find((candidate) => candidate.server_name === name);
      if (!server) throw new Error(`The simulator has no server named "${name}".`);
      return server;
    },
    addServer: (init) => addServer(world, init),
    addIp: (server, init) => addIp(world, server, init),
    addSubnet: (server, init) => addSubnet(world, server, init),
    addFailover: (server, init) => addFailover(world, server, init),
    addKey: (init) => addKey(world, init),
    addVSwitch: (init) => addVSwitch(world, init),
    addFirewallTemplate: (init) => addFirewallTemplate(world, init),
    arm: (server, kind, init) => arm(world, server, kind, init),
    publicKey: () => inventPublicKey(world),
  };
}
