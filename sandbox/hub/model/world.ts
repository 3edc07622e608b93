import { SeededRandom } from "../../kit/random.ts";
import { Scheduler } from "../../kit/scheduler.ts";
import type { App, AppData, AppStatus, Backup, Command, Failure, Json, Listing, Phase } from "./app-types.ts";
import {
  type Appliance,
  type Backend,
  type CloudProvider,
  type Link,
  type Model,
  newAppliance,
  OFFICIAL_STORE,
  type Store,
} from "./appliance.ts";
import type { Key } from "./keys.ts";
import type { Settings } from "./options.ts";

export interface Operation {
  requestId: string;
  app: App;
  command: Command;
  phase: Phase;
  /** The status that the app had before. */
  former: AppStatus;
  begun: boolean;
  cancelling: boolean;
  /** A newer operation on the app took its place in reports. It still runs. */
  replaced: boolean;
  succeed(former: AppStatus): void;
  fail(former: AppStatus): void;
}

export interface HubState {
  /** False is `MCP_ENABLED=false`. */
  enabled: boolean;
  keyDatabaseUp: boolean;
  /** The vendor's portal, which the role gate asks. */
  portalUp: boolean;
  keys: Key[];
  /** When each session was last used, by id. */
  sessions: Map<string, number>;
  stores: Store[];
  storePullFails: boolean;
  listings: Listing[];
  apps: App[];
  /** By URN. Data and backups can outlive their app. Backups are newest first. */
  appData: Record<string, AppData>;
  backups: Record<string, Backup[]>;
  /** In flight, oldest first. */
  operations: Operation[];
  /** Every operation that was queued, follow-up starts included. */
  history: { urn: string; command: Command; requestId: string }[];
  links: Link[];
  appliance: Appliance;
  /** The HTTP status of each host name that URL checks can reach, beside the apps' own. */
  sites: Record<string, number>;
  models: Model[];
  backends: Backend[];
  cloudProviders: CloudProvider[];
}

export interface ToolCallRecord {
  name: string;
  arguments: Json;
}

export interface World {
  state: HubState;
  settings: Settings;
  scheduler: Scheduler;
  random: SeededRandom;
  calls: ToolCallRecord[];
  plannedFailures: { urn: string; command: Command; failure: Failure }[];
  holds: Set<{ urn: string; phase: Phase }>;
  /** Aborted and replaced when the Hub's process ends, and with it whatever that process was doing. */
  process: AbortController;
  lastId: number;
}

export function createWorld(settings: Settings): World {
  const world: World = {
    settings,
    scheduler: new Scheduler(),
    random: new SeededRandom("hub"),
    calls: [],
    plannedFailures: [],
    holds: new Set(),
    process: new AbortController(),
    lastId: 0,
    state: {
      enabled: true,
      keyDatabaseUp: true,
      portalUp: true,
      keys: [],
      sessions: new Map(),
      stores: [],
      storePullFails: false,
      listings: [],
      apps: [],
      appData: {},
      backups: {},
      operations: [],
      history: [],
      links: [],
      appliance: newAppliance(),
      sites: {},
      models: [],
      backends: settings.backends.map((type, index) => ({
        type,
        baseUrl: `http://${type}.hub.test:11434`,
        running: index === 0,
        healthy: index === 0,
      })),
      cloudProviders: [],
    },
  };
  addStore(world, { slug: OFFICIAL_STORE, name: "Marketplace", url: "https://git.example.com/marketplace" });
  return world;
}

export function addStore(world: World, init: Partial<Store> & Pick<Store, "slug">): Store {
  const store = {
    name: init.slug,
    url: `https://git.example.com/${init.slug}`,
    enabled: true,
    branch: "main",
    type: "git",
    hash: world.random.hex(64),
    ...stamps(world),
    ...init,
  };
  world.state.stores.push(store);
  return store;
}

export function timestamp({ scheduler }: World): string {
  return new Date(scheduler.now).toISOString();
}

export function stamps(world: World) {
  return { createdAt: timestamp(world), updatedAt: timestamp(world) };
}

export function nextId(world: World): number {
  world.lastId += 1;
  return world.lastId;
}

export function uuid({ random }: World): string {
  return [random.hex(8), random.hex(4), `4${random.hex(3)}`, `a${random.hex(3)}`, random.hex(12)].join("-");
}

/** Runs a job later, unless the Hub has restarted by then. */
export function later(world: World, ms: number, job: () => void): void {
  const { signal } = world.process;
  world.scheduler.after(ms, () => {
    if (!signal.aborted) job();
  });
}

/** Loses what lives in memory. Installs are marked as failed; other transient statuses stay as they are. */
export function restartHub(world: World): void {
  const { state } = world;
  world.process.abort();
  world.process = new AbortController();
  state.sessions.clear();
  state.operations = [];
  for (const app of state.apps) {
    app.sim.cachedTools = undefined;
    if (app.status !== "installing") continue;
    app.status = "install_failed";
    app.failure = { message: "The Hub restarted during the install." };
  }
}
