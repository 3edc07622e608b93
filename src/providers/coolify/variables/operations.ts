import * as z from "zod";
import { defineRead, type Operation } from "../../../provider-api/operation.ts";
import { MASK } from "../../../redact/mask.ts";
import { isPlainVariable } from "../../../redact/variables.ts";
import { idArgument } from "../api/ids.ts";
import { readVariables, toVariable } from "../api/variables.ts";
import { routeOf, WORKLOAD_KINDS, type WorkloadKind } from "../api/workloads.ts";
import { deleteOperation } from "./delete.ts";
import { setOperation } from "./set.ts";

function listOperation(kind: WorkloadKind): Operation {
  return defineRead({
    id: `coolify.list_${kind}_variables`,
    summary: `List the environment variables of one ${kind}, with values masked`,
    keywords: "env envs secrets env_vars list_env_keys",
    method: "GET",
    path: routeOf(kind, "/envs"),
    args: z.strictObject({ uuid: idArgument(kind) }),
    async run(context, { uuid }) {
      return (await readVariables(context, kind, uuid)).map((row) => {
        const { name, value, preview, flags } = toVariable(kind, row);
        const shown = !value || isPlainVariable(name, context.connection.plainEnv) ? value : MASK;
        return {
          name,
          value: shown ?? MASK,
          preview,
          flags: flags.join(","),
          comment: row.comment ?? undefined,
        };
      });
    },
  });
}

export const variableOperations = WORKLOAD_KINDS.flatMap((kind) => [
  listOperation(kind),
  setOperation(kind),
  deleteOperation(kind),
]);
