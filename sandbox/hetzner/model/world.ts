import { SeededRandom } from "../../kit/random.ts";
import { Scheduler } from "../../kit/scheduler.ts";
import { type Action, Actions } from "./actions.ts";
import { type Catalogue, createCatalogue } from "./catalogue.ts";
import type * as rows from "./rows.ts";

export interface WorldOptions {
  /** How long each Action runs. Default 30. */
  actionMs?: number;
  /** Added to every request. Default 0. */
  latencyMs?: number;
  /** Default EUR. */
  currency?: string;
  /** In percent. Default 19. */
  vatRate?: number;
  /** Requests an hour for each project, over both hosts. Default 3600. */
  hourlyBudget?: number;
  seed?: string;
}

export interface Project {
  servers: rows.Server[];
  /** Snapshots and backups. Public images are in the catalogue. */
  images: rows.Image[];
  volumes: rows.Volume[];
  primary_ips: rows.PrimaryIp[];
  floating_ips: rows.FloatingIp[];
  networks: rows.Network[];
  firewalls: rows.Firewall[];
  load_balancers: rows.LoadBalancer[];
  certificates: rows.Certificate[];
  ssh_keys: rows.SshKey[];
  placement_groups: rows.PlacementGroup[];
  zones: rows.Zone[];
  storage_boxes: rows.StorageBox[];
  actions: Action[];
  /** The quota of servers. */
  serverLimit: number;
  /** Requests left at the time `at`. It refills from there. */
  budget: { remaining: number; at: number };
}

export interface World {
  settings: Required<WorldOptions>;
  jobs: Scheduler;
  random: SeededRandom;
  actions: Actions;
  catalogue: Catalogue;
  tokens: Map<string, { project: Project; readOnly: boolean }>;
  counters: { id: number; ipv4: number; ipv6: number };
  /** How long a new server still reads `initializing` after its Actions. */
  initializingMs: number;
}

/** One project's view of the world. */
export interface Scope {
  world: World;
  project: Project;
}

export function createWorld(options: WorldOptions): World {
  const { actionMs = 30, latencyMs = 0, currency = "EUR", vatRate = 19 } = options;
  const { hourlyBudget = 3600, seed = "hetzner" } = options;
  const jobs = new Scheduler();
  return {
    settings: { actionMs, latencyMs, currency, vatRate, hourlyBudget, seed },
    jobs,
    random: new SeededRandom(seed),
    actions: new Actions(jobs, actionMs),
    catalogue: createCatalogue(),
    tokens: new Map(),
    counters: { id: 41_000_000, ipv4: 0, ipv6: 0 },
    initializingMs: 0,
  };
}

export function createProject(world: World): Project {
  return {
    servers: [],
    images: [],
    volumes: [],
    primary_ips: [],
    floating_ips: [],
    networks: [],
    firewalls: [],
    load_balancers: [],
    certificates: [],
    ssh_keys: [],
    placement_groups: [],
    zones: [],
    storage_boxes: [],
    actions: [],
    serverLimit: Number.POSITIVE_INFINITY,
    budget: { remaining: world.settings.hourlyBudget, at: world.jobs.now },
  };
}

export function createToken({ world, project }: Scope, readOnly: boolean): string {
  const token = world.random.secret(64);
  world.tokens.set(token, { project, readOnly });
  return token;
}
