import * as z from "zod";
import type { JsonObject } from "../../core/result.ts";
import type { Call } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite, type OperationInfo } from "../../provider-api/operation.ts";
import { jsonObject } from "../../provider-api/stored.ts";
import type { Check, Difference, Prepared } from "../../provider-api/write.ts";
import { differingFields, diffFields } from "../../provider-kit/compare.ts";
import { describeDrift, judgeReadBack } from "../../provider-kit/read-back.ts";
import { callWrite, type HubTool, toolRoute } from "./api/call.ts";

type Awaitable<Value> = Value | Promise<Value>;

interface RecordPlan<Args, Row> extends Omit<Prepared, "state" | "diff" | "unchanged"> {
  /** The fields that the record must have afterwards, or null if it is deleted. */
  after: Partial<Row> | null;
  /** Sent in place of the arguments, if the Hub also needs the fields that do not change. */
  request?: Args;
  /** Replaces the default diff, if values have to be masked or added. */
  diff?: Difference[];
  /** A sentence about a part of the write that cannot be read back. Such a write is always sent. */
  unseen?: string;
}

interface RecordWrite<Args, Row> extends Omit<OperationInfo<Args>, "id" | "method" | "path"> {
  tool: HubTool;
  effect: "write" | "destructive";
  /** The record in words, for messages. */
  noun: string;
  /** The schema of the result of `read`, which is stored. Make it nullable if the record may not exist. */
  record: z.ZodType<Row>;
  read(context: Context, args: Args): Promise<NoInfer<Row>>;
  plan(before: Row, args: Args, context: Context): Awaitable<RecordPlan<NoInfer<Args>, NoInfer<Row>>>;
  /** Whether the Hub is still working on the write. */
  isInProgress?(current: NonNullable<Row>): boolean;
  /** Adds to the result once the write is confirmed. */
  report?(current: NonNullable<Row>, context: Context): Pick<Check, "data" | "target">;
  /** `written` is the record as it was read back, once the write is confirmed. */
  inverse?(before: Row, args: Args, written: Row | undefined): Call[];
}

/** Makes existence a field, so that a create and a delete are compared like an update. */
function withExistence(record: JsonObject | null): JsonObject {
  return { ...record, exists: record !== null };
}

function diffRecords(before: JsonObject | null, after: JsonObject | null): Difference[] {
  if (after) return diffFields(before ?? {}, after);
  return Object.entries(before ?? {}).map(([field, value]) => ({ field, before: value }));
}

/** Builds a write that creates, changes or deletes one record, and is confirmed by reading that record. */
export function defineRecordWrite<Args extends JsonObject, Row extends JsonObject | null>(
  write: RecordWrite<Args, Row>,
) {
  const { tool, effect, summary, keywords, noun, record, inverse } = write;
  return defineWrite({
    ...toolRoute(tool),
    summary,
    keywords,
    effect,
    args: write.args,
    stored: {
      // Apart from `before`, these are the keys of a `RecordPlan`.
      state: z.object({
        title: z.string(),
        before: record,
        after: jsonObject.nullable(),
        request: jsonObject.optional(),
        unseen: z.string().optional(),
      }),
      // `left` is the record as it was read back.
      receipt: z.object({ left: record.optional() }),
    },
    async prepare(context, args) {
      const before = await write.read(context, args);
      const { after, request, unseen, diff, ...plan } = await write.plan(before, args, context);
      return {
        ...plan,
        diff: diff ?? diffRecords(before, after),
        basis: before,
        unchanged: !unseen && differingFields(withExistence(before), withExistence(after)).length === 0,
        state: { title: plan.title, before, after, request, unseen },
      };
    },
    async send(context, args, { request }): Promise<{ left?: Row }> {
      await callWrite(context, tool, request ?? args);
      return {};
    },
    async check(context, { args, state: { title, before, after, unseen }, delivery }) {
      if (delivery === "unneeded")
        return { status: "confirmed", message: `The ${noun} was already as requested.` };
      const current = await write.read(context, args);
      const { status, differing } = judgeReadBack(withExistence(current), {
        before: withExistence(before),
        wanted: withExistence(after),
      });
      if (status === "confirmed") {
        const reported = current ? write.report?.(current, context) : undefined;
        if (unseen) return { status: "unavailable", message: unseen, ...reported };
        return { status, message: `Done: ${title}.`, receipt: { left: current }, ...reported };
      }
      if (current && write.isInProgress?.(current)) {
        return { status: "pending", message: `In progress: ${title}.`, receipt: {} };
      }
      // `judgeReadBack` compares only the fields that the record had before, and it may have gained one.
      if (status === "untouched" && differingFields(before ?? {}, current ?? {}).length === 0)
        return { status, message: `The Hub shows no change to the ${noun}.` };
      if (!current) return { status: "mismatch", message: `The ${noun} no longer exists.` };
      const finding = after
        ? `does not have the requested ${differing.join(", ")}`
        : "still exists, and has changed";
      return { status: "mismatch", message: `The ${noun} ${finding}.` };
    },
    undo: inverse && {
      calls: ({ args, state, receipt, delivery }) =>
        delivery === "unneeded" ? [] : inverse(state.before, args, receipt?.left),
      // Compares the whole record, because an inverse may restore or delete more than the requested fields.
      async drift(context, { args, state, receipt }) {
        const current = (await write.read(context, args)) ?? undefined;
        const written = receipt?.left ?? state.after;
        return written ? describeDrift(noun, current, written) : current && `The ${noun} exists again.`;
      },
    },
  });
}
