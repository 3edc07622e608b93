import { type ServerOptions, type Simulator, startServer } from "../kit/server.ts";
import { BASE_PATH, createDispatcher } from "./http/dispatch.ts";
import type { Action, ActionError, Hold } from "./model/actions.ts";
import { type Catalogue, named, type Offer } from "./model/catalogue.ts";
import type { Server } from "./model/rows.ts";
import { createWorld, type Project, type World, type WorldOptions } from "./model/world.ts";
import { type HetznerProject, openProject } from "./project.ts";
import { accountRoutes, cloudRoutes } from "./routes/index.ts";

export type * from "./model/rows.ts";
export type { Action, HetznerProject, Project };

export interface HetznerOptions extends WorldOptions, ServerOptions {}

/** These hold for every project. */
export interface Switches {
  /** The next Action with this command, such as `create_server`, ends in an error. */
  failNext(command: string, error?: Partial<ActionError>): void;
  /** The next Action with this command runs, and keeps its locks, until it is released. */
  holdNext(command: string): Hold;
  /** The guest ignores ACPI: shutdown and reboot succeed and do nothing. */
  ignoreShutdown(server: Server): void;
  /** New servers still read `initializing` this long after their Actions. By default, for good. */
  stayInitializing(ms?: number): void;
  sellOut(serverType: string, location: string): void;
  /** A server, load balancer or Storage Box type loses its price, in one location or in all. */
  dropPrice(type: string, location?: string): void;
  /** Moves the simulator's clock ahead. */
  advance(ms: number): void;
  /** No Action moves on by time until the returned function is called. */
  pause(): () => void;
  /** Finishes all Actions at once, apart from those on hold. */
  settle(): void;
}

/** The tokens, state and builders are those of the first project, which starts empty. */
export interface HetznerSimulator extends HetznerProject, Switches {
  cloudUrl: string;
  accountUrl: string;
  cloud: Simulator;
  account: Simulator;
  /** Live: types, public images and rates. */
  catalogue: Catalogue;
  addProject(): HetznerProject;
  close(): Promise<void>;
}

export async function startHetzner(options: HetznerOptions = {}): Promise<HetznerSimulator> {
  const world = createWorld(options);
  const cloud = await startServer(createDispatcher(world, cloudRoutes), options);
  const account = await startServer(createDispatcher(world, accountRoutes), options);
  // Assigned, not spread, so that `project` stays a getter.
  return Object.assign(openProject(world), switches(world), {
    cloudUrl: cloud.url + BASE_PATH,
    accountUrl: account.url + BASE_PATH,
    cloud,
    account,
    catalogue: world.catalogue,
    addProject: () => openProject(world),
    async close() {
      await Promise.all([cloud.close(), account.close()]);
    },
  });
}

function switches(world: World): Switches {
  const { server_types, load_balancer_types, storage_box_types } = world.catalogue;
  return {
    failNext: (command, error) => world.actions.failNext(command, error),
    holdNext: (command) => world.actions.holdNext(command),
    ignoreShutdown(server) {
      server.sim.ignoresShutdown = true;
    },
    stayInitializing(ms = Number.POSITIVE_INFINITY) {
      world.initializingMs = ms;
    },
    sellOut(serverType, location) {
      const place = named(server_types, serverType).locations.find(({ name }) => name === location);
      if (!place) throw new Error(`${serverType} is not offered in ${location}.`);
      place.available = false;
    },
    dropPrice(type, location) {
      const { prices } = named<Offer>([...server_types, ...load_balancer_types, ...storage_box_types], type);
      for (const name of location ? [location] : Object.keys(prices)) delete prices[name];
    },
    advance: (ms) => world.jobs.advance(ms),
    pause: () => world.jobs.pause(),
    settle: () => world.jobs.settle(),
  };
}
