import { SeededRandom } from "../../kit/random.ts";
import { Scheduler } from "../../kit/scheduler.ts";
import type { Application } from "./application.ts";
import { noText, timestamps } from "./columns.ts";
import type { Database } from "./database.ts";
import type { Deployment } from "./deployment.ts";
import type { Project } from "./project.ts";
import type { Server } from "./server.ts";
import type { Service } from "./service.ts";
import type { Token } from "./token.ts";

/** A DELETE that was accepted, with its flags as Coolify understood them. */
export interface Deletion {
  uuid: string;
  name: string;
  delete_volumes: boolean;
  delete_configurations: boolean;
  delete_connected_networks: boolean;
  docker_cleanup: boolean;
  /** The record goes even when the host cannot be reached, leaving containers and volumes behind. */
  progress: "queued" | "done" | "record_only";
}

/**
 * Rows carry Coolify's own column names. What a row keeps under `sim` is never sent: it is what the
 * host knows, or how the test wants the row to behave.
 */
export interface CoolifyState {
  version: string;
  apiEnabled: boolean;
  /** Empty lets everyone in. Every caller is 127.0.0.1. */
  allowedIps: string[];
  /** Off by default. `true` is Coolify's 200 requests a minute; a number is another limit. */
  rateLimit: boolean | number;
  /** How long each background step takes. */
  stepMs: number;
  /** How long a stored `status` trails what happened to the container. */
  statusLagMs: number;
  /** What Docker would say of each container whose stored `status` has yet to catch up. */
  unreported: WeakMap<object, { status: string }>;
  /** Keeps deployments at a stage until set back to false. At `building` the commit is resolved. */
  holdDeployments: false | "queued" | "in_progress" | "building";
  /** The dashboard's own address, which no resource may take. */
  instanceFqdn: string;
  team: ReturnType<typeof rootTeam>;
  tokens: Token[];
  privateKeys: { id: number; uuid: string }[];
  githubApps: { id: number; uuid: string; repositories: string[] }[];
  /** Shared variables by reference, such as `team.API_KEY`. */
  sharedEnvs: Record<string, string>;
  servers: Server[];
  projects: Project[];
  applications: Application[];
  databases: Database[];
  services: Service[];
  /** Oldest first. */
  deployments: Deployment[];
  deletions: Deletion[];
  /** Each time a stop or a delete pruned images and the build cache of a whole server. */
  dockerCleanups: { server_uuid: string; resource_uuid: string }[];
}

export interface World {
  state: CoolifyState;
  jobs: Scheduler;
  random: SeededRandom;
  /** Each table counts from 1 on its own. */
  nextId(table: string): number;
}

export interface WorldOptions {
  version?: string;
  stepMs?: number;
  /** Two steps by default. */
  statusLagMs?: number;
  /** Another seed gives other ids, secrets and tokens. */
  seed?: string;
}

export function createWorld(options: WorldOptions): World {
  const { version = "4.3.11", stepMs = 20, statusLagMs = 2 * stepMs, seed = "coolify" } = options;
  const jobs = new Scheduler();
  const random = new SeededRandom(seed);
  const lastIds = new Map<string, number>();
  return {
    jobs,
    random,
    nextId(table) {
      const id = (lastIds.get(table) ?? 0) + 1;
      lastIds.set(table, id);
      return id;
    },
    state: {
      version,
      apiEnabled: true,
      allowedIps: [],
      rateLimit: false,
      stepMs,
      statusLagMs,
      unreported: new WeakMap(),
      holdDeployments: false,
      instanceFqdn: "https://coolify.example.com",
      team: rootTeam(jobs.now),
      tokens: [],
      privateKeys: [{ id: 0, uuid: random.id() }],
      githubApps: [{ id: 1, uuid: random.id(), repositories: ["example/shop", "example/api"] }],
      sharedEnvs: {},
      servers: [],
      projects: [],
      applications: [],
      databases: [],
      services: [],
      deployments: [],
      deletions: [],
      dockerCleanups: [],
    },
  };
}

/** The columns that open every new row. */
export function identity(world: World, table: string) {
  return { id: world.nextId(table), uuid: world.random.id(), ...timestamps(world.jobs.now) };
}

function rootTeam(now: number) {
  return {
    id: 0,
    name: "Root Team",
    description: noText,
    personal_team: true,
    show_boarding: false,
    custom_server_limit: noText,
    ...timestamps(now),
  };
}
