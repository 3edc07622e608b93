import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import { defineWrite, type Operation } from "../../../provider-api/operation.ts";
import { domainsOf } from "../api/addresses.ts";
import { idArgument } from "../api/ids.ts";
import { acknowledgement } from "../api/shapes.ts";
import { isStale } from "../api/status.ts";
import { pendingJob } from "../api/watch.ts";
import { readWorkload, routeOf, type WorkloadKind, workloadPath } from "../api/workloads.ts";

/** Coolify defaults each of these options to true. */
const OPTIONS = [
  ["delete_volumes", "volumes"],
  ["delete_configurations", "configuration files"],
  ["delete_connected_networks", "networks"],
  ["docker_cleanup", "the server's unused images"],
] as const;

const option = z.boolean().optional().describe("False unless given");

export function deleteWorkload(kind: WorkloadKind): Operation {
  return defineWrite({
    id: `coolify.delete_${kind}`,
    summary: `Delete one ${kind}; its volumes stay unless asked`,
    keywords: "remove destroy",
    method: "DELETE",
    path: routeOf(kind),
    effect: "destructive",
    args: z.strictObject({
      uuid: idArgument(kind),
      delete_volumes: option,
      delete_configurations: option,
      delete_connected_networks: option,
      docker_cleanup: option,
    }),
    stored: { state: z.object({ name: z.string() }), receipt: acknowledgement },
    async prepare(context, args) {
      const row = await readWorkload(context, kind, args.uuid);
      if (row.build_pack === "dockercompose" && args.delete_volumes && args.delete_configurations) {
        throw new Problem(
          "unsupported",
          "Coolify finds the volumes of a compose application through its configuration files, and deletes those first, " +
            "so the volumes would stay. Leave out delete_configurations.",
        );
      }
      const clause = (verb: string, chosen: boolean) => {
        const things = OPTIONS.filter(([name]) => Boolean(args[name]) === chosen).map(([, thing]) => thing);
        return things.length > 0 ? `; ${verb} ${things.join(", ")}` : "";
      };
      return {
        title: `delete ${kind} ${row.name}${clause("delete", true)}${clause("keep", false)}`,
        target: context.ref(kind, args.uuid),
        diff: [{ field: kind, before: { name: row.name, domains: domainsOf(row) } }],
        dangers: [
          "Its containers, variables, history and backup schedules go, and so do the archives of its volume backups.",
          ...(args.delete_volumes ? ["The data in its volumes is lost."] : []),
          ...(isStale(row) ? ["Coolify cannot reach its server, so its containers are left running."] : []),
        ],
        irreversible: `Coolify cannot bring a deleted ${kind} back.`,
        interrupts: true,
        losesData: true,
        state: { name: row.name },
      };
    },
    send({ http }, args) {
      // Old versions read the word "false" as true.
      const query = Object.fromEntries(OPTIONS.map(([name]) => [name, args[name] ? 1 : 0]));
      return http.json({ method: "DELETE", ...workloadPath(kind, args.uuid), query }, acknowledgement);
    },
    async check(context, sent) {
      const { name } = sent.state;
      if (await undefinedOn(readWorkload(context, kind, sent.args.uuid), "not_found")) {
        return pendingJob(context, sent, `Coolify still lists "${name}".`);
      }
      return {
        status: "confirmed",
        message:
          `Coolify no longer has "${name}". It drops the record even if cleaning up the server fails, ` +
          "so this does not prove that its containers or volumes are gone.",
      };
    },
  });
}
