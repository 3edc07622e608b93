import { isDeepStrictEqual } from "node:util";
import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Check, Prepared } from "../../../provider-api/write.ts";
import { unlessCode } from "../api/replies.ts";
import { requestFor } from "../api/request.ts";

const TIMEOUT_MINUTES = 10;

/** Robot's work takes tens of seconds, and most reads are allowed 500 times an hour. */
export const SLOW_POLL_MS = 10_000;

/** Robot's reference has the first word, and its replies have been seen with the second. */
export function isInProcess(status: string): boolean {
  return status === "in process" || status === "processing";
}

export type Description<Args> = Omit<
  WriteOperation<Args>,
  "stored" | "prepare" | "send" | "check" | "issued" | "undo"
>;

export interface Proposal<Value> extends Omit<Prepared, "diff" | "state" | "unchanged"> {
  /** The fields that the write sets. The diff, the read-back and the drift check all follow from them. */
  after: Partial<Value>;
  /** What is sent, where that is not the arguments. */
  form?: JsonObject;
  /** Afterwards Robot may no longer know the thing at all. */
  vanishes?: boolean;
}

/** A write that takes one readable thing from one state to another. */
interface Edit<Args, Value> extends Description<Args> {
  /** The result must survive JSON. */
  read(context: Context, args: NoInfer<Args>): Promise<Value>;
  propose(before: Value, args: Args, context: Context): Proposal<Value> | Promise<Proposal<Value>>;
  /** Whether Robot is still working on it. */
  busy?(now: NoInfer<Value>): boolean;
  /** What went wrong with that work, if anything. */
  failure?(now: Value, before: Value, args: Args): string | undefined;
  /** Fields whose new value Robot picks. They are shown, and guarded like the others. */
  picked?: (keyof Value & string)[];
  /** The error code by which Robot says that all is as asked already. */
  alreadyCode?: string;
  restore?(before: NoInfer<Value>, args: NoInfer<Args>): Call[];
}

interface State<Value> extends Pick<Proposal<Value>, "after" | "form" | "vanishes"> {
  before: Value;
}

export function defineEdit<Args extends JsonObject, Value extends JsonObject>(
  edit: Edit<Args, Value>,
): WriteOperation {
  const { read, propose, busy, failure, picked = [], alreadyCode, restore, ...description } = edit;

  async function readUnlessGone(context: Context, args: Args): Promise<Value | undefined> {
    return undefinedOn(read(context, args), "not_found");
  }

  return defineWrite<Args, State<Value>, JsonObject | undefined>({
    ...description,

    async prepare(context, args) {
      const before = await read(context, args);
      if (busy?.(before)) {
        throw new Problem(
          "conflict",
          "Robot is still applying an earlier change to this. Try again in 30 s.",
        );
      }
      const { after, form, vanishes, ...shown } = await propose(before, args, context);
      const diff = differing(before, after).map((field) => ({
        field,
        before: before[field],
        after: after[field],
      }));
      return { ...shown, diff, unchanged: diff.length === 0, state: { before, after, form, vanishes } };
    },

    async send(context, args, { form }) {
      await unlessCode(alreadyCode, context.http.send(requestFor(description, args, form)));
      return undefined;
    },

    async check(context, { args, state, delivery, sentAt }) {
      const { before, after, vanishes } = state;
      const now = await readUnlessGone(context, args);
      if (!now) return { status: vanishes ? "confirmed" : "mismatch", message: "Robot no longer has it." };
      if (busy?.(now)) return stillBusy(sentAt);
      const failed = failure?.(now, before, args);
      if (failed) return { status: "failed", message: failed };

      const off = differing(now, after);
      if (off.length === 0) {
        const chosen = pick(now, picked);
        const message = delivery === "unneeded" ? "It was so already." : "Robot shows the change.";
        return { status: "confirmed", message, data: chosen, receipt: chosen };
      }
      const untouched = differing(now, pick(before, Object.keys(after))).length === 0;
      return untouched
        ? { status: "untouched", message: `Robot shows ${off.join(", ")} as before.` }
        : {
            status: "mismatch",
            message: `Robot shows ${off.join(", ")} not as asked. Look at it before you repeat the call.`,
            data: { found: pick(now, off) },
          };
    },

    undo: restore && {
      calls: ({ args, state }) => restore(state.before, args),
      async drift(context, { args, state, receipt }) {
        const now = await readUnlessGone(context, args);
        if (!now) return state.vanishes ? undefined : "Robot no longer has it.";
        if (busy?.(now)) return "Robot is applying a change to it. Try again in 30 s.";
        const off = differing(now, { ...state.after, ...receipt });
        return off.length > 0 ? `Changed since: ${off.join(", ")}.` : undefined;
      },
    },
  });
}

function stillBusy(sentAt: number): Check<never> {
  if (Date.now() - sentAt < TIMEOUT_MINUTES * 60_000)
    return { status: "pending", message: "Robot is still applying it." };
  const message = `Robot has not finished after ${TIMEOUT_MINUTES} minutes. Look at it in the Robot panel.`;
  return { status: "mismatch", reason: "timeout", message };
}

function differing(actual: JsonObject, wanted: JsonObject): string[] {
  return Object.keys(wanted).filter(
    (field) => wanted[field] !== undefined && !isDeepStrictEqual(actual[field], wanted[field]),
  );
}
