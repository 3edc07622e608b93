import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { loadTopology } from "../../engine/queries/load-topology.ts";
import { resolveTarget, type Target } from "../../engine/resolve/targets.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { Topology } from "../../topology/graph.ts";
import { listSome, type Node } from "../../topology/node.ts";
import { defineWorkflow } from "../operation.ts";
import { arrangeMove } from "./steps.ts";
import type { AppMove } from "./types.ts";

const text = z.string().min(1);

export const moveApp = defineWorkflow({
  id: "stack.move_app",
  summary:
    "Move an app to another server without downtime, with its variables, volumes, DNS records and routes",
  keywords:
    "workflow migrate relocate transfer application site different machine host off onto evacuate " +
    "elsewhere another other overloaded rehome old new instead cut over cutover destination runs free",
  method: "POST",
  path: "/applications/{uuid}/clone",
  needs: ["coolify"],
  args: z.strictObject({
    app: text.describe("Its name, domain or ref"),
    to: text.describe("A server of the same Coolify"),
    leave: z.array(text).optional().describe("Mount paths whose data is not to be carried"),
  }),

  async buildIntent(scope, args) {
    const { handle, kind, id, ref } = await findApp(scope, args.app);
    scope.require(handle, "write", "stack.move_app");
    const { topology } = await loadTopology(scope, { fresh: true });
    const app = topology.get(ref);
    const [from] = app ? topology.needs(app, "proxy") : [];
    requireRead(topology);
    if (!app || !from || !kind.relocate)
      throw new Problem("not_found", `"${handle.name}" does not list ${ref} with its server.`);

    const to = findServer(topology, from, args.to);
    const wanted = { server: to.resource.id, leave: args.leave ?? [] };
    const relocation = await kind.relocate(scope.context(handle), id, wanted);
    const move = { scope, topology, handle, app, from, to, relocation };
    requireFreePorts(move);
    return arrangeMove(move);
  },
});

function findApp(scope: CallScope, name: string): Promise<Target> {
  const job = { name: "stack.move_app", suits: ({ relocate }: Target["kind"]) => relocate !== undefined };
  return resolveTarget(scope, name, { forWrite: true, job }).catch((error: unknown) => {
    if (!(error instanceof Problem) || error.reason !== "unsupported") throw error;
    throw new Problem(
      "unsupported",
      `${error.message} It only moves Coolify's applications. Copy a service or a database with coolify.clone_service or coolify.clone_database, and move a domain with expose.`,
    );
  });
}

/** A route or a record that is overlooked would lead to the stopped original. */
function requireRead(topology: Topology): void {
  const gap = topology
    .gapsIn("route", "zone", "record", "application", "proxy")
    .find(({ problem }) => problem.reason !== "capability");
  if (!gap) return;
  throw new Problem(
    gap.problem.reason,
    `"${gap.connection.name}" could not be read, and may lead visitors to the application. ${gap.problem.message}`,
  );
}

/** Takes a server's name, id, address or ref, and also the ref of its machine at that one's provider. */
function findServer(topology: Topology, from: Node, wanted: string): Node {
  const servers = topology.nodes.filter(
    ({ connection, kind }) => connection === from.connection && kind === from.kind,
  );
  const [server, other] = servers.filter((node) => {
    const { id, name, addresses } = node.resource;
    const machines = topology.needs(node, "server").map(({ ref }) => ref);
    return [node.ref, id, name, ...addresses, ...machines].includes(wanted);
  });
  if (server && other)
    throw new Problem(
      "ambiguous",
      `Several servers are "${wanted}". Pass a ref, such as ${server.ref} or ${other.ref}.`,
    );
  if (server) return server;
  const names = listSome(
    servers.map(({ resource }) => resource.name),
    10,
  );
  throw new Problem(
    "not_found",
    `"${wanted}" is not a server of "${from.connection.name}", which has ${names}. Add a machine with coolify.create_server, or buy one with stack.provision_server.`,
  );
}

function requireFreePorts({ topology, app, to }: AppMove): void {
  for (const { port } of app.resource.wiring?.bindings ?? []) {
    const [holder] = to.resource.addresses.flatMap((address) => topology.publishedOn(address, port));
    if (!holder) continue;
    throw new Problem(
      "conflict",
      `${holder.ref} has port ${port} of ${to.resource.name}, which "${app.resource.name}" publishes too. Change ports_mappings of one first.`,
    );
  }
}
