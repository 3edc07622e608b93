import { distance } from "fastest-levenshtein";
import * as z from "zod";
import { hasReason, Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import { loadTopology } from "../../engine/queries/load-topology.ts";
import { runRead } from "../../engine/queries/run-read.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { callTo, dynamicCall } from "../../provider-api/call.ts";
import type { Topology } from "../../topology/graph.ts";
import { named } from "../../topology/match.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import { LATER } from "../operation.ts";
import { placementOf } from "../placement.ts";
import { type Database, dockerOn, findContainer, findDatabase, serverOf } from "./container.ts";
import type { Receiver } from "./verify-backup.ts";

export const JOB = "restoring a backup";

/** A dump may name its owner and its database. Coolify generates the new passwords. */
const COPIED_SETTINGS = /^(image|postgres_(user|db|initdb_args)|(mysql|mariadb)_(user|database))$/;

/** The database that gets the data. */
export interface Destination {
  name: string;
  /** Undefined if `steps` create it. */
  existing?: Database;
  steps: StepRequest[];
  server: Node | undefined;
  receiver: Receiver;
  topology: Topology;
}

export async function findDestination(
  scope: CallScope,
  origin: Database,
  { into, server }: { into?: string; server?: string },
): Promise<Destination> {
  const existing = into ? await findUnlessNew(scope, into) : origin;
  if (!existing) return newDestination(scope, origin, String(into), server);
  if (origin.engine !== existing.engine) {
    throw new Problem(
      "invalid_arguments",
      `${origin.name} is ${origin.engine}, and ${existing.name} is ${existing.engine}. Choose a database of the same engine as "into".`,
    );
  }
  const { topology, ...receiver } = await findContainer(scope, existing, JOB);
  const own = serverOf(topology, existing);
  if (server && own && server !== own.ref && !named(server)(own.resource)) {
    throw new Problem(
      "invalid_arguments",
      `${existing.name} runs on ${own.resource.name}. Leave "server" out, or give a new name as "into".`,
    );
  }
  return { name: existing.name, existing, steps: [], server: own, receiver, topology };
}

function findUnlessNew(scope: CallScope, text: string): Promise<Database | undefined> {
  return findDatabase(scope, text, JOB).catch((error: unknown) => {
    if (hasReason(error, "not_found") && !parseRef(text)) return undefined;
    throw error;
  });
}

async function newDestination(
  scope: CallScope,
  origin: Database,
  name: string,
  wanted: string | undefined,
): Promise<Destination> {
  const { handle, engine, record } = origin;
  const { topology } = await loadTopology(scope, { fresh: true, around: [] });
  requireDistinct(topology, name);
  const home = serverOf(topology, origin);
  const placement = await placementOf(scope, handle, {
    ...(await environmentOf(scope, origin)),
    server: wanted ?? home?.ref,
  });
  const server = topology.get(placement.server.ref);
  const docker = await dockerOn(scope, topology, server, name, JOB);
  const settings = Object.entries(record).filter(([key, value]) => value && COPIED_SETTINGS.test(key));
  const network = server === home && z.object({ uuid: z.string() }).safeParse(record.destination).data;
  const creation = dynamicCall(`coolify.create_${engine}_database`, {
    ...{ name, ...Object.fromEntries(settings), ...placement.place },
    ...(network && { destination_uuid: network.uuid }),
  });
  const steps: StepRequest[] = [
    placement.create("database", creation),
    {
      handle,
      ...callTo("coolify.start_database", { uuid: LATER }),
      takes: [{ from: "database", into: ["uuid"] }],
      foreseen: { title: `start database ${name}` },
      within: true,
    },
  ];
  const receiver: Receiver = { docker, name: LATER, takes: { from: "database", into: ["container"] } };
  return { name, steps, server, receiver, topology };
}

/** A mistyped or shortened name must not become a second database, while the one that was meant stays as it is. */
function requireDistinct(topology: Topology, name: string): void {
  const wanted = name.toLowerCase();
  const typos = Math.min(2, Math.floor(wanted.length / 3));
  const near = topology.nodes.filter(hasRole("database")).find(({ resource }) => {
    const other = resource.name.toLowerCase();
    return other.startsWith(wanted) || distance(other, wanted) <= typos;
  });
  if (!near) return;
  throw new Problem(
    "not_found",
    `No database has the name "${name}". Did you mean "${near.resource.name}"? For a new one, choose a name that differs more.`,
  );
}

const project = z.object({ environments: z.array(z.object({ id: z.number(), name: z.string() })) });

async function environmentOf(scope: CallScope, { handle, name, resource, record }: Database) {
  const uuid = resource.links.find(({ kind }) => kind === "project")?.id;
  if (!uuid)
    throw new Problem("not_found", `The project of ${name} was not found. Create the other database first.`);
  const { environments } = project.parse(
    await runRead(scope, handle, callTo("coolify.get_project", { uuid })),
  );
  const environment = environments.find(({ id }) => id === record.environment_id)?.name;
  return { project: handle.ref("project", uuid), environment };
}
