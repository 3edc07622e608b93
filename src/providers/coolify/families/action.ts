import type { Context } from "../../../catalog/context.ts";
import {
  type Check,
  type Difference,
  defineWrite,
  type Sent,
  type Undo,
} from "../../../catalog/operation.ts";
import type { Fields } from "../../../core/result.ts";
import { type Assessment, assessed, resolveWrite, type WriteDefinition, writeHeadOf } from "./definition.ts";
import { type Family, locate, nameOf, targetOf } from "./family.ts";
import { encode } from "./fields.ts";
import { ofOwner } from "./owner.ts";
import { call, record } from "./request.ts";

export interface ActionPlan<Memo> extends Assessment {
  /** With `%` where the row's name goes. */
  title: string;
  diff?: Difference[];
  /** What `check` and `undo` need from before the write. It must survive JSON. */
  memo: Memo;
  /** Parameters that replace the arguments of the same name. */
  send?: Fields;
}

export interface ActionState<Memo> {
  name: string;
  /** As they are sent, with ids for names. */
  args: Fields;
  memo: Memo;
}

/** The receipt is Coolify's reply, or empty if that was no object. */
export type SentAction<Memo> = Sent<Fields, ActionState<Memo>, Fields>;

/** A write to a row that exists, which brings its own read-back. */
export interface Action<Memo> extends WriteDefinition {
  plan(context: Context, row: Fields, args: Fields): ActionPlan<Memo> | Promise<ActionPlan<Memo>>;
  check(context: Context, sent: SentAction<NoInfer<Memo>>): Promise<Check<Fields>>;
  undo?: Undo<Fields, ActionState<NoInfer<Memo>>, Fields>;
}

export function action<Memo>(family: Family, definition: Action<Memo>) {
  return defineWrite<Fields, ActionState<Memo>, Fields>({
    ...writeHeadOf(definition, family),
    async prepare(context, given) {
      const { row, args } = await locate(
        context,
        family,
        await resolveWrite(context, definition, family, given),
      );
      const { title, diff = [], memo, send, ...assessment } = await definition.plan(context, row, args);
      const name = nameOf(family, row);
      const owner = await ofOwner(context, family, args);
      const plan = {
        title: title.replace("%", () => name + owner),
        target: targetOf(context, family, args),
        diff,
        state: { name, args: { ...args, ...send }, memo },
      };
      return assessed(definition, plan, assessment);
    },
    send: (context, _, { args }) =>
      call(context, definition, encode(family.fields, definition.route, args), record.catch({})),
    check: definition.check,
    undo: definition.undo,
  });
}
