import { type ServerOptions, type Simulator, startServer } from "../kit/server.ts";
import { seedCredentials, seedDemoEstate, seedEmptyEstate } from "./estate.ts";
import { createDispatcher } from "./http/dispatch.ts";
import { type Application, type ApplicationInit, addApplication } from "./model/application.ts";
import { addBackup, type BackupSchedule } from "./model/backup.ts";
import { addDatabase, type Database, type DatabaseInit } from "./model/database.ts";
import { addDeployment, type Deployment, type DeploymentInit } from "./model/deployment.ts";
import { addEnv, type Env, type EnvInit, findEnv } from "./model/env.ts";
import { addProject, type Project, type ProjectInit } from "./model/project.ts";
import type { Resource } from "./model/resource.ts";
import { addDestination, addServer, type Destination, type Server, type ServerInit } from "./model/server.ts";
import { addService, type Service, type ServiceInit } from "./model/service.ts";
import { type Ability, createToken, type TokenOptions } from "./model/token.ts";
import { type CoolifyState, createWorld, type WorldOptions } from "./model/world.ts";
import { routes } from "./routes/index.ts";

export type { DeploymentOutcome } from "./model/application.ts";
export { databaseUrl } from "./model/database.ts";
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
  estate?: "demo" | "empty";
}

export interface CoolifySimulator extends Simulator {
  /** A root token. */
  token: string;
  /** Live: read it and change it. Reading this property also catches up with background work. */
  readonly state: CoolifyState;
  createToken(abilities: Ability[], options?: TokenOptions): string;
  /** Moves the simulator's clock ahead. */
  advance(ms: number): void;
  /** Finishes all background work at once, apart from deployments on hold. */
  settle(): void;

  /** These find a row by name, and throw if there is none. */
  application(name: string): Application;
  database(name: string): Database;
  service(name: string): Service;
  server(name: string): Server;
  env(resource: Resource, key: string, isPreview?: boolean): Env | undefined;

  addApplication(init: ApplicationInit): Application;
  addDatabase(init: DatabaseInit): Database;
  addService(init: ServiceInit): Service;
  addEnv(resource: Resource, init: EnvInit): Env;
  addBackup(database: Database, init?: Partial<BackupSchedule>): BackupSchedule;
  /** A row of history, `finished` unless the init says otherwise. It does not run. */
  addDeployment(application: Application, init?: DeploymentInit): Deployment;
  addServer(init: ServerInit): Server;
  addDestination(server: Server, network: string): Destination;
  addProject(init: ProjectInit): Project;
}

export async function startCoolify(options: CoolifyOptions = {}): Promise<CoolifySimulator> {
  const world = createWorld(options);
  seedCredentials(world);
  const token = createToken(world, ["root"]);
  if (options.estate === "empty") seedEmptyEstate(world);
  else seedDemoEstate(world);

  const prefix = `/${options.pathPrefix ?? ""}/`.replace(/\/+/g, "/").slice(0, -1);
  const server = await startServer(createDispatcher(world, routes, prefix), options);
  const current = () => {
    world.jobs.advance();
    return world.state;
  };

  return {
    ...server,
    url: server.url + prefix,
    token,
    get state() {
      return current();
    },
    createToken: (abilities, tokenOptions) => createToken(world, abilities, tokenOptions),
    advance: (ms) => world.jobs.advance(ms),
    settle: () => world.jobs.settle(),
    application: (name) => named(current().applications, name),
    database: (name) => named(current().databases, name),
    service: (name) => named(current().services, name),
    server: (name) => named(current().servers, name),
    env: findEnv,
    addApplication: (init) => addApplication(world, init),
    addDatabase: (init) => addDatabase(world, init),
    addService: (init) => addService(world, init),
    addEnv: (resource, init) => addEnv(world, resource, init),
    addBackup: (database, init) => addBackup(world, database, init),
    addDeployment: (application, init) => addDeployment(world, application, { status: "finished", ...init }),
    addServer: (init) => addServer(world, init),
    addDestination: (host, network) => addDestination(world, host, network),
    addProject: (init) => addProject(world, init),
  };
}

function named<T extends { name: string }>(rows: T[], name: string): T {
  const row = rows.find((candidate) => candidate.name === name);
  if (!row) throw new Error(`The simulator has nothing of that kind named "${name}".`);
  return row;
}
