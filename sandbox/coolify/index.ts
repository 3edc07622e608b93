import { type ServerOptions, type Simulator, startServer } from "../kit/server.ts";
import { type Builders, createBuilders } from "./builders.ts";
import { createDispatcher } from "./http/dispatch.ts";
import { scheduleChecks, settle } from "./jobs/status.ts";
import type { Application } from "./model/application.ts";
import type { BackupSchedule } from "./model/backup.ts";
import type { Database } from "./model/database.ts";
import type { Deployment } from "./model/deployment.ts";
import { type Env, findEnv } from "./model/env.ts";
import type { Project } from "./model/project.ts";
import type { Resource } from "./model/resource.ts";
import type { Server } from "./model/server.ts";
import type { Service } from "./model/service.ts";
import { type Ability, createToken, type TokenOptions } from "./model/token.ts";
import { type CoolifyState, createWorld, type WorldOptions } from "./model/world.ts";
import { routes } from "./routes/index.ts";
import { seedCredentials, seedDemo, seedMinimal } from "./seed.ts";
import { createWitnesses, type Witnesses } from "./witnesses.ts";

export type { DeploymentOutcome } from "./model/application.ts";
export { databaseUrl } from "./model/database.ts";
export { fakePrivateKey } from "./model/private-key.ts";
export type { Task, TaskResult } from "./model/task.ts";
export type {
  Ability,
  Application,
  BackupSchedule,
  CoolifyState,
  Database,
  Deployment,
  Env,
  Project,
  Server,
  Service,
};

export interface CoolifyOptions extends WorldOptions, ServerOptions {
  /** Serves the instance below a path, such as `/coolify`, which `url` then includes. */
  pathPrefix?: string;
  /** `empty` is one server and one project. */
  seedData?: "demo" | "empty";
}

export interface CoolifySimulator extends Simulator, Builders, Witnesses {
  /** A root token. */
  token: string;
  /** Live: read it and change it. Reading this property also catches up with background work. */
  readonly state: CoolifyState;
  createToken(abilities: Ability[], options?: TokenOptions): string;
  /** Moves the simulator's clock ahead. */
  advance(ms: number): void;
  /** No background work moves on by time until the returned function is called. */
  pause(): () => void;
  /** Finishes all background work at once, apart from deployments on hold. */
  settle(): void;

  /** These find a row by name, and throw if there is none. */
  application(name: string): Application;
  database(name: string): Database;
  service(name: string): Service;
  server(name: string): Server;
  project(name: string): Project;
  env(resource: Resource, key: string, isPreview?: boolean): Env | undefined;
}

const TICK_MS = 100;

export async function startCoolify(options: CoolifyOptions = {}): Promise<CoolifySimulator> {
  const world = createWorld(options);
  seedCredentials(world);
  const token = createToken(world, ["root"]);
  if (options.seedData === "empty") seedMinimal(world);
  else seedDemo(world);
  scheduleChecks(world);

  const prefix = `/${options.pathPrefix ?? ""}/`.replace(/\/+/g, "/").slice(0, -1);
  const server = await startServer(createDispatcher(world, routes, prefix), options);
  const current = () => {
    world.jobs.advance();
    return world.state;
  };
  // Real containers change by themselves, so the work on them cannot wait until somebody looks.
  const ticking = options.host && setInterval(current, TICK_MS).unref();

  return {
    ...server,
    ...createBuilders(world),
    ...createWitnesses(world),
    close() {
      clearInterval(ticking);
      return server.close();
    },
    url: server.url + prefix,
    token,
    get state() {
      return current();
    },
    createToken: (abilities, tokenOptions) => createToken(world, abilities, tokenOptions),
    advance: (ms) => world.jobs.advance(ms),
    pause: () => world.jobs.pause(),
    settle: () => settle(world),
    application: (name) => named(current().applications, name),
    database: (name) => named(current().databases, name),
    service: (name) => named(current().services, name),
    server: (name) => named(current().servers, name),
    project: (name) => named(current().projects, name),
    env: findEnv,
  };
}

function named<T extends { name: string }>(rows: T[], name: string): T {
  const row = rows.find((candidate) => candidate.name === name);
  if (!row) throw new Error(`The simulator has nothing of that kind named "${name}".`);
  return row;
}
