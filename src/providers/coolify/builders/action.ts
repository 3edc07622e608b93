import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type Undo } from "../../../provider-api/operation.ts";
import type { Check, Difference, Sent } from "../../../provider-api/write.ts";
import {
  extendPlan,
  type PlanExtras,
  resolveWrite,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import { encodeArguments } from "./fields.ts";
import { describeOwner } from "./owner.ts";
import { callRoute, record } from "./request.ts";
import { locateRow, nameOf, type ResourceType, targetOf } from "./resource-type.ts";

export interface ActionPlan<Memo> extends PlanExtras {
  /** With `%` where the row's name goes. */
  title: string;
  diff?: Difference[];
  /** What `check` and `undo` need from before the write. It must survive JSON. */
  memo: Memo;
  /** Parameters that replace the arguments of the same name. */
  send?: JsonObject;
}

export interface ActionState<Memo> {
  name: string;
  /** As they are sent, with ids for names. */
  args: JsonObject;
  memo: Memo;
}

/** The receipt is Coolify's reply, or empty if that was no object. */
export type SentAction<Memo> = Sent<JsonObject, ActionState<Memo>, JsonObject>;

/** A write to a row that exists, which brings its own read-back. */
export interface Action<Memo> extends WriteDefinition {
  plan(context: Context, row: JsonObject, args: JsonObject): ActionPlan<Memo> | Promise<ActionPlan<Memo>>;
  check(context: Context, sent: SentAction<NoInfer<Memo>>): Promise<Check<JsonObject>>;
  undo?: Undo<JsonObject, ActionState<NoInfer<Memo>>, JsonObject>;
}

export function action<Memo>(resourceType: ResourceType, definition: Action<Memo>) {
  return defineWrite<JsonObject, ActionState<Memo>, JsonObject>({
    ...writeInfoOf(definition, resourceType),
    async prepare(context, given) {
      const { row, args } = await locateRow(
        context,
        resourceType,
        await resolveWrite(context, definition, resourceType, given),
      );
      const { title, diff = [], memo, send, ...assessment } = await definition.plan(context, row, args);
      const name = nameOf(resourceType, row);
      const owner = await describeOwner(context, resourceType, args);
      const plan = {
        title: title.replace("%", () => name + owner),
        target: targetOf(context, resourceType, args),
        diff,
        state: { name, args: { ...args, ...send }, memo },
      };
      return extendPlan(definition, plan, assessment);
    },
    send: (context, _, { args }) =>
      callRoute(
        context,
        definition,
        encodeArguments(resourceType.fields, definition.route, args),
        record.catch({}),
      ),
    check: definition.check,
    undo: definition.undo,
  });
}
