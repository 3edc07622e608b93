import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type Undo } from "../../../provider-api/operation.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import type { Check, Difference, Sent } from "../../../provider-api/write.ts";
import {
  type ArgsOf,
  extendPlan,
  type OperationName,
  type PlanExtras,
  resolveRow,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import { encodeArguments } from "./fields.ts";
import { describeOwner } from "./owner.ts";
import { callRoute } from "./request.ts";
import { nameOf, type ResourceType, targetOf } from "./resource-type.ts";

export interface ActionPlan<Memo, Args> extends PlanExtras {
  /** The title, with `%` in place of the row's name. */
  title: string;
  diff?: Difference[];
  /** The data from before the write that `check` and `undo` need. */
  memo: Memo;
  /** Values to send in place of the caller's. */
  send?: Partial<Args>;
}

function stateSchema<Memo>(memo: z.ZodType<Memo>) {
  return z.object({
    name: z.string(),
    /** The arguments as they are sent, with ids in place of names. */
    args: jsonObject,
    memo,
  });
}
type ActionState<Memo, Args> = Omit<z.infer<ReturnType<typeof stateSchema<Memo>>>, "args"> & { args: Args };

/** Coolify's reply, until `check` replaces it. */
const actionReceipt = z.looseObject({
  /** A check has seen the target stopped, which proves that a restart took place. */
  sawDown: z.boolean().optional(),
});
export type ActionReceipt = z.infer<typeof actionReceipt>;

export type SentAction<Memo, Args> = Sent<Args, ActionState<Memo, Args>, ActionReceipt>;

export interface ActionDefinition<Memo, Args = JsonObject> extends WriteDefinition<Args> {
  /** The schema of the plan's `memo`, which is stored in the journal. */
  memo: z.ZodType<Memo>;
  plan(
    context: Context,
    row: JsonObject,
    args: Args,
  ): ActionPlan<NoInfer<Memo>, Args> | Promise<ActionPlan<NoInfer<Memo>, Args>>;
  check(context: Context, sent: SentAction<NoInfer<Memo>, Args>): Promise<Check<ActionReceipt>>;
  undo?: Undo<Args, ActionState<NoInfer<Memo>, Args>, ActionReceipt>;
}

/** Builds a write to an existing row that is not a plain update, so the definition has its own plan and check. */
export function action<Name extends OperationName, Memo>(
  resourceType: ResourceType,
  typed: { id: Name } & ActionDefinition<Memo, ArgsOf<Name>>,
) {
  const definition: ActionDefinition<Memo> = typed;
  return defineWrite<JsonObject, ActionState<Memo, JsonObject>, ActionReceipt>({
    ...writeInfoOf(definition, resourceType),
    stored: { state: stateSchema(definition.memo), receipt: actionReceipt },
    async prepare(context, given) {
      const { row, args } = await resolveRow(context, definition, resourceType, given);
      const { title, diff = [], memo, send, ...extras } = await definition.plan(context, row, args);
      const name = nameOf(resourceType, row);
      const owner = await describeOwner(context, resourceType, args);
      const plan = {
        title: title.replace("%", () => name + owner),
        target: targetOf(context, resourceType, args),
        diff,
        state: { name, args: { ...args, ...send }, memo },
      };
      return extendPlan(definition, plan, extras);
    },
    send: (context, _, { args }) =>
      callRoute(
        context,
        definition,
        encodeArguments(resourceType.fields, definition.route, args),
        actionReceipt.catch({}),
      ),
    check: definition.check,
    undo: definition.undo,
  });
}
