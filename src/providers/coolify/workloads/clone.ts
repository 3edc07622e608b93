import * as z from "zod";
import { serverOf, type WorkloadKind } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import { dropEmpty } from "../builders/definition.ts";
import { sameRule } from "../builders/fields.ts";
import { resolveDestination } from "./lookups.ts";
import { readOwner, withArticle, workloadType } from "./resource-type.ts";

export function cloneOperation(kind: WorkloadKind) {
  return create(workloadType(kind, sameRule("destination_uuid clone_volumes", { option: true })), {
    id: `clone_${kind}`,
    route: `POST /${kind}s/{uuid}/clone`,
    since: "4.3.0",
    summary: `Copy ${withArticle(kind)} with its settings and variables, on the same or another server`,
    keywords: "duplicate staging migrate volumes",
    danger: "The copy gets every secret of the original.",
    undoneBy: `delete_${kind}`,
    args: {
      set: {
        name: z.string().optional(),
        destination_uuid: z
          .string()
          .optional()
          .describe("Or its name, or its server's. The original's unless given"),
      },
    },
    async resolve(context, args) {
      const original = await readOwner(context, kind, args);
      const wanted = args.destination_uuid ?? original.destination?.uuid ?? serverOf(original)?.uuid;
      return { destination_uuid: await resolveDestination(context, wanted), original: original.name };
    },
    assess: ({ ref }, { uuid, original, name, clone_volumes }) => ({
      title: dropEmpty([
        `clone ${kind} ${original}`,
        name && `as ${name}`,
        clone_volumes && "with its volumes",
      ]).join(" "),
      affects: [ref(kind, uuid)],
      interrupts: Boolean(clone_volumes),
      dangers: dropEmpty([clone_volumes && `Coolify stops "${original}" while it copies the volumes.`]),
      warnings: dropEmpty([
        clone_volumes && "The volumes are copied in the background, which cannot be checked.",
      ]),
    }),
    outcome: ({ ref }, row) => ({
      message: "It has not been deployed.",
      next: [{ tool: "deploy", args: { targets: [ref(kind, String(row.uuid))] } }],
    }),
  });
}
