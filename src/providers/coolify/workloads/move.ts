import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { idArgument } from "../api/ids.ts";
import { type Project, projectWith, readProject } from "../api/projects.ts";
import { readVariables, storedValue, type VariableRow } from "../api/variables.ts";
import type { WorkloadKind } from "../api/workloads.ts";
import { action } from "../builders/action.ts";
import { dropEmpty } from "../builders/definition.ts";
import { chooseEnvironment } from "./placement.ts";
import { readOwner, withArticle, workloadType } from "./resource-type.ts";

function placeIn(project: Project, wanted: unknown) {
  const { id, uuid, name } = chooseEnvironment(project, wanted);
  return { id, project_uuid: project.uuid, environment_uuid: uuid, name: `${project.name}/${name}` };
}

async function placesOf(
  context: Context,
  row: JsonObject,
  { project_uuid, environment_uuid: wanted }: JsonObject,
) {
  if (!project_uuid && !wanted)
    throw new Problem("invalid_arguments", "Pass project_uuid, environment_uuid or both.");
  const home = await projectWith(context, row.environment_id);
  const dropEmpty = home?.environments?.find(({ id }) => id === row.environment_id);
  if (!home || !dropEmpty) throw new Problem("not_found", `No project of this team holds "${row.name}".`);

  const from = placeIn(home, dropEmpty.uuid);
  if (project_uuid) return { from, to: placeIn(await readProject(context, String(project_uuid)), wanted) };
  const staysHome = home.environments?.some(({ name }) => name === wanted);
  return { from, to: placeIn(staysHome ? home : ((await projectWith(context, wanted)) ?? home), wanted) };
}

/** A hidden value does not tell whose shared variable it refers to. */
function mayInherit(variable: VariableRow): boolean {
  const value = storedValue(variable);
  return value === undefined
    ? Boolean(variable.is_shared ?? true)
    : /\{\{\s*(project|environment)\./.test(value);
}

export function moveOperation(kind: WorkloadKind) {
  return action(workloadType(kind), {
    id: `move_${kind}`,
    route: `POST /${kind}s/{uuid}/move`,
    since: "4.2.0",
    summary: `Move ${withArticle(kind)} to another project or environment; it stays on its server`,
    keywords: "transfer reorganise staging production",
    args: {
      set: {
        project_uuid: idArgument("project").optional(),
        environment_uuid: z
          .string()
          .optional()
          .describe("Or its name. Needed unless the project has only one"),
      },
    },
    async plan(context, row, args) {
      const { from, to } = await placesOf(context, row, args);
      const inherits = (await readVariables(context, kind, String(args.uuid))).some(mayInherit);
      return {
        title: `move % to ${to.name}`,
        diff: from.id === to.id ? [] : [{ field: "environment", before: from.name, after: to.name }],
        unchanged: from.id === to.id,
        dangers: dropEmpty([
          inherits && `Its variables refer to shared ones, and will get those of ${to.name}.`,
        ]),
        send: { environment_uuid: to.environment_uuid },
        memo: { from, to },
      };
    },
    async check(context, { state: { name, args, memo } }) {
      const { environment_id: id } = await readOwner(context, kind, args);
      if (id === memo.to.id) return { status: "confirmed", message: `The ${name} is in ${memo.to.name}.` };
      const status = id === memo.from.id ? "untouched" : "mismatch";
      return { status, message: `The ${name} is not in ${memo.to.name}.` };
    },
    undo: {
      calls({ state: { args, memo }, delivery }) {
        const { project_uuid, environment_uuid } = memo.from;
        const back = {
          operation: `coolify.move_${kind}`,
          args: { uuid: args.uuid, project_uuid, environment_uuid },
        };
        return delivery === "unneeded" ? [] : [back];
      },
      drift: async (context, { state: { args, memo } }) =>
        (await readOwner(context, kind, args)).environment_id === memo.to.id
          ? undefined
          : "It was moved again since.",
    },
  });
}
