import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../core/result.ts";
import type { Call } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite, type OperationInfo } from "../../provider-api/operation.ts";
import type { Check, Prepared } from "../../provider-api/write.ts";
import { route, tell } from "./api/call.ts";

/** A record as the Hub has it. Null is none. */
export type Reading = JsonObject | null;

export interface Plan extends Omit<Prepared, "state" | "diff" | "unchanged"> {
  /** The members that the record must have afterwards. */
  after: Reading;
  /** What is sent instead of the arguments, where the Hub wants the rest of the record too. */
  request?: JsonObject;
  /** Where the values of `after` cannot be shown as they are. */
  diff?: Prepared["diff"];
  /** A part that no read shows, as a whole sentence. The write is then always sent. */
  unseen?: string;
}

interface Edit<Args> extends Omit<OperationInfo<Args>, "id" | "method" | "path"> {
  tool: string;
  effect: "write" | "destructive";
  read(context: Context, args: Args): Promise<Reading>;
  plan(before: Reading, args: Args, context: Context): Plan | Promise<Plan>;
  /** The Hub is still at it. */
  isUnderWay?(now: JsonObject): boolean;
  /** What to tell of the record once it is as asked. */
  report?(now: JsonObject, context: Context): Pick<Check, "data" | "target">;
  /** `left` is the record as the write left it. */
  inverse?(before: Reading, args: Args, left: Reading): Call[];
}

interface State extends Pick<Plan, "after" | "request" | "unseen" | "title"> {
  before: Reading;
}

interface Receipt {
  left?: Reading;
}

function agrees(now: Reading, wanted: Reading): boolean {
  if (!now || !wanted) return now === wanted;
  return Object.entries(wanted).every(([name, value]) => isDeepStrictEqual(now[name], value));
}

export function diffOf(before: Reading, after: Reading): Prepared["diff"] {
  return Object.keys(after ?? before ?? {})
    .map((field) => ({ field, before: before?.[field], after: after?.[field] }))
    .filter((row) => !isDeepStrictEqual(row.before ?? null, row.after ?? null));
}

/** A write to one record, which a read shows as soon as it is done. */
export function defineEdit<Args extends JsonObject>(edit: Edit<Args>) {
  const { tool, effect, summary, keywords, args, inverse } = edit;
  return defineWrite<Args, State, Receipt>({
    ...route(tool),
    summary,
    keywords,
    effect,
    args,
    async prepare(context, given) {
      const before = await edit.read(context, given);
      const { after, request, unseen, diff, ...plan } = await edit.plan(before, given, context);
      return {
        ...plan,
        diff: diff ?? diffOf(before, after),
        basis: before,
        unchanged: !unseen && agrees(before, after),
        state: { title: plan.title, before, after, request, unseen },
      };
    },
    async send(context, given, { request }) {
      await tell(context, tool, request ?? given);
      return {};
    },
    async check(context, { args: given, state: { title, before, after, unseen }, delivery }) {
      if (delivery === "unneeded") return { status: "confirmed", message: "It was already so." };
      const now = await edit.read(context, given);
      if (agrees(now, after)) {
        const told = now && edit.report?.(now, context);
        if (unseen) return { status: "unavailable", message: unseen, ...told };
        return { status: "confirmed", message: `Done: ${title}.`, receipt: { left: now }, ...told };
      }
      if (now && edit.isUnderWay?.(now))
        return { status: "pending", message: `Under way: ${title}.`, receipt: {} };
      if (isDeepStrictEqual(now, before)) return { status: "untouched", message: "It is as it was." };
      const fields = diffOf(now, after).map(({ field }) => field);
      return { status: "mismatch", message: now ? `Not as asked: ${fields.join(", ")}.` : "It is gone." };
    },
    undo: inverse && {
      calls: ({ args: given, state: { before, after }, receipt, delivery }) =>
        delivery === "unneeded" ? [] : inverse(before, given, receipt?.left ?? after),
      // The whole record, since an inverse puts back or deletes more than the members that were asked for.
      drift: async (context, { args: given, state, receipt }) =>
        agrees(await edit.read(context, given), receipt?.left ?? state.after)
          ? undefined
          : "It was changed since.",
    },
  });
}
