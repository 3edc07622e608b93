import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { pendingJob } from "../api/watch.ts";
import {
  extendPlan,
  type PlanExtras,
  resolveWrite,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import { describeOwner } from "./owner.ts";
import { callRoute, routeOf } from "./request.ts";
import { findRow, listRows, locateRow, nameOf, type ResourceType, targetOf } from "./resource-type.ts";
import { describeTimings, type Timings } from "./timing.ts";

export interface Remove extends WriteDefinition {
  /** What goes with it. */
  danger: string;
  /** It can hold data, so deleting it is planned even as an undo. */
  losesData?: boolean;
  /** Coolify deletes it in a background job. */
  queued?: boolean;
  /** Containers keep it until they are deployed again. */
  awaitsDeployment?: boolean;
  assess?(context: Context, row: JsonObject, args: JsonObject): PlanExtras | Promise<PlanExtras>;
  /** The call that makes it again, where the row holds all that this takes. */
  restore?(row: JsonObject, args: JsonObject): Call | undefined;
}

interface State {
  name: string;
  args: JsonObject;
  label: unknown;
  restore?: Call;
}

export function remove(resourceType: ResourceType, definition: Remove) {
  const { noun, label = "name" } = resourceType;
  const switches = Object.keys(routeOf(definition.route).query ?? {});
  return defineWrite<JsonObject, State, null>({
    ...writeInfoOf(definition, resourceType),
    async prepare(context, given) {
      const { row, args } = await locateRow(
        context,
        resourceType,
        await resolveWrite(context, definition, resourceType, given),
      );
      const name = nameOf(resourceType, row);
      const chosen = switches.filter((each) => args[each]);
      const restore = definition.restore?.(row, args);
      const plan = {
        title: `delete ${name}${await describeOwner(context, resourceType, args)}${chosen.length > 0 ? ` with ${chosen.join(", ")}` : ""}`,
        target: targetOf(context, resourceType, args),
        diff: [{ field: noun, before: pick(row, [resourceType.key ?? "uuid", label]) }],
        removal: definition.danger,
        losesData: definition.losesData,
        irreversible: restore ? undefined : `Coolify cannot bring a deleted ${noun} back.`,
        state: { name, args, label: row[label], restore },
      };
      return extendPlan(
        { ...definition, danger: undefined },
        plan,
        await definition.assess?.(context, row, args),
      );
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
        return rows.some((row) => row[label] === state.label) ? `There is a ${state.name} again.` : undefined;
      },
    },
  });
}
