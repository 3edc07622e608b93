import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Check, Prepared } from "../../../provider-api/write.ts";
import { findCreated } from "../../../provider-kit/lost-create.ts";
import { tryParse } from "../../../transport/reply.ts";
import { getList } from "../api/replies.ts";
import { requestFor } from "../api/request.ts";
import type { WriteInfo } from "./edit.ts";

/** A write that adds a row to a list. A GET of the write's own path returns that list. */
interface CreateDefinition<Args, Row> extends WriteInfo<Args> {
  noun: string;
  /** The schema of one row, both in the list and in the write's reply. */
  row: z.ZodType<Row>;
  idOf(row: Row): string;
  /** Whether these arguments could have created the row. Used to find the row after a lost reply. */
  matches(row: Row, args: Args): boolean;
  propose(args: Args, rows: Row[], context: Context): Promise<Omit<Prepared, "state">>;
  /** The answer of `check` once the new row is found. */
  judge(row: Row, args: Args, context: Context): Promise<Check<never>>;
  /** The answer of `check` if there is no new row and that is expected, as after a test order. */
  judgeMissing?(args: Args, isAcknowledged: boolean): Check<never> | undefined;
  undo?: {
    call(id: string): Call;
    drift(context: Context, id: string, args: Args): Promise<string | undefined>;
  };
}

const stored = {
  /** `known` has the ids of all rows before the write. */
  state: z.object({ known: z.array(z.string()) }),
  /** The new row's id, unless the reply could not be parsed. */
  receipt: z.string().optional(),
};

export function defineCreate<Args extends JsonObject, Row>(
  definition: CreateDefinition<Args, Row>,
): WriteOperation {
  const { noun, row, idOf, matches, propose, judge, judgeMissing, undo, ...info } = definition;
  const list = (context: Context) => getList(context, info.path, {}, row);

  return defineWrite({
    ...info,
    stored,

    async prepare(context, args) {
      const rows = await list(context);
      return { ...(await propose(args, rows, context)), state: { known: rows.map(idOf) } };
    },

    async send(context, args) {
      const created = tryParse((await context.http.send(requestFor(info, args))).text, row);
      return created && idOf(created);
    },

    async check(context, { args, state, receipt, delivery }) {
      const rows = await list(context);
      const { id, check } = await findCreated({
        noun,
        repliedId: receipt,
        earlierIds: state.known,
        listMatching: async () => rows.filter((each) => matches(each, args)).map(idOf),
      });
      if (check?.status === "unavailable") return check;
      const created = rows.find((each) => idOf(each) === id);
      if (created) return { ...(await judge(created, args, context)), receipt: id };
      const unlisted: Check<never> = {
        status: "untouched",
        message: `Robot does not list the ${noun} ${id}.`,
      };
      return judgeMissing?.(args, delivery === "acknowledged") ?? check ?? unlisted;
    },

    undo: undo && {
      calls: ({ receipt }) => (receipt === undefined ? [] : [undo.call(receipt)]),
      async drift(context, { args, receipt = "" }) {
        const exists = (await list(context)).some((each) => idOf(each) === receipt);
        return exists ? undo.drift(context, receipt, args) : `The ${noun} no longer exists.`;
      },
    },
  });
}
