import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { jsonObject, storedCall } from "../../../provider-api/stored.ts";
import { pendingJob } from "../api/watch.ts";
import {
  type ArgsOf,
  extendPlan,
  type OperationName,
  type PlanExtras,
  type Resolved,
  resolveRow,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import { describeOwner } from "./owner.ts";
import { callRoute, routeOf } from "./request.ts";
import { findRow, listRows, nameOf, type ResourceType, targetOf } from "./resource-type.ts";
import { describeTimings, type Timings } from "./timing.ts";

export interface RemoveDefinition<Given = JsonObject, Added = JsonObject>
  extends WriteDefinition<Given, Added> {
  /** Says what is lost with the row. */
  danger: string;
  /** The row can hold data, so deleting it needs a plan even in an undo. */
  losesData?: boolean;
  /** Coolify deletes the row in a background job. */
  queued?: boolean;
  /** Running containers are not affected until they are deployed again. */
  awaitsDeployment?: boolean;
  assess?(
    context: Context,
    row: JsonObject,
    args: NoInfer<Resolved<Given, Added>>,
  ): PlanExtras | Promise<PlanExtras>;
  /** Returns the call that recreates the row, unless Coolify hides a value that it needs. */
  restore?(row: JsonObject, args: NoInfer<Resolved<Given, Added>>): Call | undefined;
}

const removeState = z.object({
  name: z.string(),
  args: jsonObject,
  /** The value of the row's `label` field. An undo is refused if another row has it by then. */
  label: z.unknown().optional(),
  restore: storedCall.optional(),
});

export function remove<Name extends OperationName, Added extends JsonObject>(
  resourceType: ResourceType,
  typed: { id: Name } & RemoveDefinition<ArgsOf<Name>, Added>,
) {
  const definition: RemoveDefinition = typed;
  const { noun, label = "name" } = resourceType;
  const switches = Object.keys(routeOf(definition.route).query ?? {});
  return defineWrite({
    ...writeInfoOf(definition, resourceType),
    stored: { state: removeState, receipt: z.null() },
    async prepare(context, given) {
      const { row, args } = await resolveRow(context, definition, resourceType, given);
      const name = nameOf(resourceType, row);
      const chosen = switches.filter((each) => args[each]);
      const restore = definition.restore?.(row, args);
      const owner = await describeOwner(context, resourceType, args);
      const plan = {
        title: `delete ${name}${owner}${chosen.length > 0 ? ` with ${chosen.join(", ")}` : ""}`,
        target: targetOf(context, resourceType, args),
        diff: [{ field: noun, before: pick(row, [resourceType.key ?? "uuid", label]) }],
        removal: definition.danger,
        losesData: definition.losesData,
        irreversible: restore ? undefined : `Coolify cannot bring a deleted ${noun} back.`,
        state: { name, args, label: row[label], restore },
      };
      // The definition's danger is already the plan's `removal`, which an undo may waive.
      return extendPlan({}, plan, await definition.assess?.(context, row, args));
    },
    async send(context, _, { args }) {
      await callRoute(context, definition, args, z.unknown());
      return null;
    },
    async check(context, sent) {
      const { name, args } = sent.state;
      if (!(await findRow(context, resourceType, args))) {
        const timings: Timings = definition.awaitsDeployment ? { "its removal": "deployment" } : {};
        const effect = describeTimings(timings, targetOf(context, resourceType, args));
        return { status: "confirmed", message: `The ${name} is gone.`, ...effect };
      }
      const message = `Coolify still has the ${name}.`;
      return definition.queued ? pendingJob(context, sent, message) : { status: "untouched", message };
    },
    undo: definition.restore && {
      calls: ({ state }) => (state.restore ? [state.restore] : []),
      async drift(context, { state }) {
        const rows = await listRows(context, resourceType, state.args);
        return rows.some((row) => row[label] === state.label)
          ? `Another ${state.name} has been created since.`
          : undefined;
      },
    },
  });
}
