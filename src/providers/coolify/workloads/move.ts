import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { describeDrift, judgeReadBack } from "../../../provider-kit/read-back.ts";
import { idArgument } from "../api/ids.ts";
import { findProjectOf, type Project, readProject } from "../api/projects.ts";
import { readVariables, storedValue, type VariableRow } from "../api/variables.ts";
import type { WorkloadKind } from "../api/workloads.ts";
import { action } from "../builders/action.ts";
import { type ArgsOf, dropEmpty } from "../builders/definition.ts";
import { chooseEnvironment } from "./placement.ts";
import { readOwner, withArticle, workloadType } from "./resource-type.ts";

/** An environment. `name` is `project/environment`. */
const place = z.object({
  id: z.number(),
  project_uuid: z.string(),
  environment_uuid: z.string(),
  name: z.string(),
});

function placeIn(project: Project, wanted: string | undefined): z.infer<typeof place> {
  const { id, uuid, name } = chooseEnvironment(project, wanted);
  return { id, project_uuid: project.uuid, environment_uuid: uuid, name: `${project.name}/${name}` };
}

async function placesOf(
  context: Context,
  row: JsonObject,
  { project_uuid, environment_uuid: wanted }: ArgsOf<`move_${WorkloadKind}`>,
) {
  if (!project_uuid && !wanted)
    throw new Problem("invalid_arguments", "Pass project_uuid, environment_uuid or both.");
  const home = await findProjectOf(context, row.environment_id);
  const current = home?.environments?.find(({ id }) => id === row.environment_id);
  if (!home || !current) throw new Problem("not_found", `No project of this team holds "${row.name}".`);

  const from = placeIn(home, current.uuid);
  if (project_uuid) return { from, to: placeIn(await readProject(context, project_uuid), wanted) };
  const staysHome = home.environments?.some(({ name }) => name === wanted);
  return { from, to: placeIn(staysHome ? home : ((await findProjectOf(context, wanted)) ?? home), wanted) };
}

/** Whether the variable may refer to a project's or environment's shared variable. A hidden value might. */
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
    memo: z.object({ from: place, to: place }),
    async plan(context, row, args) {
      const { from, to } = await placesOf(context, row, args);
      const inherits = (await readVariables(context, kind, args.uuid)).some(mayInherit);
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
      const { status } = judgeReadBack(await readOwner(context, kind, args), {
        before: { environment_id: memo.from.id },
        wanted: { environment_id: memo.to.id },
      });
      return {
        status,
        message: `The ${name} is ${status === "confirmed" ? "in" : "not in"} ${memo.to.name}.`,
      };
    },
    undo: {
      calls({ state: { args, memo }, delivery }) {
        const { project_uuid, environment_uuid } = memo.from;
        if (delivery === "unneeded") return [];
        return [callTo(`coolify.move_${kind}`, { uuid: args.uuid, project_uuid, environment_uuid })];
      },
      drift: async (context, { state: { name, args, memo } }) =>
        describeDrift(name, await readOwner(context, kind, args), { environment_id: memo.to.id }),
    },
  });
}
