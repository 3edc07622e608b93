import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { loadTopology } from "../../engine/queries/load-topology.ts";
import { readTarget, resolveTarget, type Target } from "../../engine/resolve/targets.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../../engine/runtime/connection-handle.ts";
import { controlCall } from "../../provider-api/call.ts";
import type { Resource } from "../../provider-api/resource.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, type Node } from "../../topology/node.ts";

/** One of Coolify's standalone databases. */
export interface Database extends Pick<Target, "handle" | "id" | "ref"> {
  name: string;
  /** As Coolify names it: `postgresql`, `mysql`, `mariadb`, `redis` and so on. */
  engine: string;
  resource: Resource;
  /** Coolify's record, unmasked. It has the passwords only if the token has `read:sensitive`. */
  record: JsonObject;
}

export interface DatabaseContainer {
  docker: ConnectionHandle;
  /** The container's name, which stays the same when Coolify replaces the container. */
  name: string;
  /** The freshly read topology in which the container was found. */
  topology: Topology;
}

/** Finds a database by its name or ref. `job` names the work in a refusal, as in "restoring a backup". */
export async function findDatabase(scope: CallScope, text: string, job: string): Promise<Database> {
  const target = await resolveTarget(scope, text, {
    forWrite: true,
    job: { name: job, suits: ({ operations }) => operations.read === "coolify.get_database" },
  });
  const { resource, full } = await readTarget(scope, target);
  const { handle, id, ref } = target;
  const engine = String(resource.details.engine);
  return { handle, id, ref, name: resource.name, engine, resource, record: full };
}

/** Finds the running container of a database. Refuses if no Docker connection leads to its server. */
export async function findContainer(
  scope: CallScope,
  database: Database,
  job: string,
): Promise<DatabaseContainer> {
  const { topology } = await loadTopology(scope, { fresh: true, around: [] });
  const node = topology.get(database.ref);
  const owned = node ? topology.containers.ownedBy(node) : [];
  const container = owned.find(({ resource }) => resource.name === database.id);
  if (container && topology.containers.isRunning(container)) {
    return { docker: await scope.connect(container.connection.name), name: database.id, topology };
  }

  const server = serverOf(topology, database);
  const isConnected = container || (server && topology.containers.enginesOf(server).length > 0);
  // Stopping a database removes its container, which may be all that shows which server an engine is on.
  const mayBeConnected = topology.connections.some(({ provider }) => provider.containerHost);
  const isStopped = mayBeConnected && database.resource.status?.startsWith("exited");
  if (!isConnected && !isStopped)
    throw topology.gapsIn("container")[0]?.problem ?? needsDocker(database.name, server, job);
  throw new Problem(
    "conflict",
    `${database.name} does not run, and ${job} needs it running. Start it first.`,
    {
      next: [controlCall(database.ref, "start")],
    },
  );
}

/** The database that Coolify's URL for it leads to. Redis has none. */
export function mainDatabaseOf({ record }: Database): string | undefined {
  const name = record.postgres_db ?? record.mysql_database ?? record.mariadb_database;
  return typeof name === "string" ? name : undefined;
}

export function serverOf(topology: Topology, { ref }: Database): Node | undefined {
  const node = topology.get(ref);
  return node && topology.linked(node).find(hasRole("proxy"));
}

/** The Docker connection to a server that has, or will have, the database `name`. */
export function dockerOn(
  scope: CallScope,
  topology: Topology,
  server: Node | undefined,
  name: string,
  job: string,
): Promise<ConnectionHandle> {
  const [engine] = server ? topology.containers.enginesOf(server) : [];
  if (engine) return scope.connect(engine.name);
  throw topology.gapsIn("container")[0]?.problem ?? needsDocker(name, server, job);
}

function needsDocker(name: string, server: Node | undefined, job: string): Problem {
  const where = server ? `its server ${server.resource.name}` : "its server";
  const address = server?.resource.addresses[0] ?? "<server>";
  return new Problem(
    "not_configured",
    `Coolify's API cannot run a command in ${name}, so ${job} needs a Docker connection to ${where}, and there is none. ` +
      `A person can add one with: stackhand init --provider docker --url ssh://root@${address} --capability full`,
  );
}
