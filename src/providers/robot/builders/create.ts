import type * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Check, Prepared } from "../../../provider-api/write.ts";
import { tryParse } from "../../../transport/reply.ts";
import { getList } from "../api/replies.ts";
import { requestFor } from "../api/request.ts";
import type { Description } from "./edit.ts";

/** A write that adds a row to the list at its own path. */
interface Creation<Args, Row> extends Description<Args> {
  noun: string;
  /** One row, as both the list and the reply to the write give it. */
  row: z.ZodType<Row>;
  idOf(row: Row): string;
  /** Whether a row could be what these arguments made. It finds the row after a lost reply. */
  fits(row: Row, args: Args): boolean;
  propose(args: Args, rows: Row[], context: Context): Promise<Omit<Prepared, "state">>;
  /** Judges the row that was made. */
  judge(row: Row, args: Args, context: Context): Promise<Check<never>>;
  /** The verdict when no row was made, where that is not a failure. */
  absent?(args: Args, acknowledged: boolean): Check<never> | undefined;
  remove?: {
    call(id: string): Call;
    drift(context: Context, id: string, args: Args): Promise<string | undefined>;
  };
}

export function defineCreation<Args extends JsonObject, Row>(creation: Creation<Args, Row>): WriteOperation {
  const { noun, row, idOf, fits, propose, judge, absent, remove, ...description } = creation;
  const list = (context: Context) => getList(context, description.path, {}, row);

  return defineWrite<Args, { known: string[] }, string | undefined>({
    ...description,

    async prepare(context, args) {
      const rows = await list(context);
      return { ...(await propose(args, rows, context)), state: { known: rows.map(idOf) } };
    },

    async send(context, args) {
      const made = tryParse((await context.http.send(requestFor(description, args))).text, row);
      return made && idOf(made);
    },

    async check(context, { args, state, receipt, delivery }) {
      const isMade = (each: Row) =>
        receipt === undefined
          ? !state.known.includes(idOf(each)) && fits(each, args)
          : idOf(each) === receipt;
      const candidates = (await list(context)).filter(isMade);
      const [made] = candidates;
      if (made === undefined) {
        const verdict = absent?.(args, delivery === "acknowledged");
        return verdict ?? { status: "untouched", message: `Robot lists no new ${noun} like this one.` };
      }
      if (candidates.length > 1) {
        const ids = candidates.map(idOf).join(", ");
        return { status: "unavailable", message: `More than one new ${noun} could be this one: ${ids}.` };
      }
      return { ...(await judge(made, args, context)), receipt: idOf(made) };
    },

    undo: remove && {
      calls: ({ receipt }) => (receipt === undefined ? [] : [remove.call(receipt)]),
      async drift(context, { args, receipt = "" }) {
        const exists = (await list(context)).some((each) => idOf(each) === receipt);
        return exists ? remove.drift(context, receipt, args) : `The ${noun} is gone already.`;
      },
    },
  });
}
