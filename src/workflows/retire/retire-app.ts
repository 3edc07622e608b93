import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { loadTopology } from "../../engine/queries/load-topology.ts";
import { resolveTarget } from "../../engine/resolve/targets.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { UsedDatabase } from "../../provider-api/retirement.ts";
import type { SequenceCall } from "../../provider-api/sequence.ts";
import { readWiringAround } from "../../topology/containers/needs.ts";
import type { Topology } from "../../topology/graph.ts";
import type { Node } from "../../topology/node.ts";
import { defineWorkflow } from "../operation.ts";
import { checkOutsideUsers, describeGaps } from "./databases.ts";
import { removeRecords } from "./records.ts";
import { Removals } from "./removals.ts";
import { removeRoutes, removeTunnelRules } from "./routes.ts";

const ARGS = z.strictObject({
  app: z.string().min(1).describe("An application or a service: its name, domain or ref"),
  keep_databases: z.boolean().optional(),
  delete_volumes: z.boolean().optional().describe("By default volumes stay on the server"),
});

const ABOUT_UNDO =
  "If this stops before it has deleted the application or a CaddyUI host, undo restores the records and routes and starts the " +
  "application. After that nothing can be undone: settings, variables and history are gone, and only backups and kept volumes remain.";

export const retireApp = defineWorkflow({
  id: "stack.retire_app",
  summary:
    "Retire or decommission an app: remove it with its DNS records, routes and databases, after a last backup",
  keywords:
    "workflow sunset delete completely everything no longer needed service site permanently nothing " +
    "behind unused obsolete end life final abandoned old subdomain fully client",
  method: "DELETE",
  path: "/applications/{uuid}",
  needs: ["coolify"],
  args: ARGS,

  async buildIntent(scope, args) {
    const { handle, kind, id, ref } = await resolveTarget(scope, args.app, {
      forWrite: true,
      job: { name: "stack.retire_app", suits: ({ retire }) => retire !== undefined },
    });
    scope.require(handle, "write", "stack.retire_app");
    scope.rules(handle).require(kind.operations.read);
    const { topology } = await loadTopology(scope, { fresh: true });
    const application = topology.get(ref);
    if (!application || !kind.retire)
      throw new Problem(
        "not_found",
        `"${handle.name}" does not list ${ref}. Check that connection, and try again.`,
      );
    await readWiringAround(topology, [application]);

    const own = await kind.retire(scope.context(handle), id, { deleteVolumes: args.delete_volumes ?? false });
    const databases: UsedDatabase[] = [];
    for (const database of own.databases) {
      databases.push(
        args.keep_databases
          ? { ...database, staysBecause: "keep_databases is set" }
          : await checkOutsideUsers(topology, application, database),
      );
    }
    const going = databases.flatMap((database) => ("staysBecause" in database ? [] : database));
    const removals = await findRemovals(scope, topology, application);
    for (const database of databases)
      if ("staysBecause" in database) removals.keep(`The database ${database.name}`, database.staysBecause);

    const here = (calls: SequenceCall[]) => calls.map((call) => ({ ...call, handle }));
    const names = going.map(({ name }) => name).join(", ");
    return {
      title: `retire ${kind.kind} ${application.resource.name}${names && ` and delete ${names}`}${args.delete_volumes ? ", with the volumes" : ""}`,
      steps: [
        ...here([...own.stop, ...going.flatMap(({ backup }) => backup)]),
        // Records go first, so that no name leads to a proxy that has lost its route.
        ...removals.steps.toReversed(),
        ...here([{ ...own.removal, dangers: [...own.dangers, ...(own.removal.dangers ?? []), ABOUT_UNDO] }]),
        ...here(going.flatMap(({ removal }) => removal)),
      ],
      removesUnused: [...removals.unrecorded, ...going.flatMap(({ id, name }) => [id, `database/${name}`])],
      warnings: [...removals.kept, ...own.warnings, ...going.flatMap(({ kept }) => kept ?? [])],
    };
  },
});

async function findRemovals(scope: CallScope, topology: Topology, application: Node): Promise<Removals> {
  const removals = new Removals(scope, topology);
  removals.vacate(application, application.resource.domains);
  await removeRoutes(topology, application, removals);
  const unread = describeGaps(topology, "route", "tunnel");
  if (unread) removals.kept.push(`Routes may be left behind, since ${unread}.`);
  await removeTunnelRules(topology, application, removals);
  await removeRecords(topology, removals);
  return removals;
}
