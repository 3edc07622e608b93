import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import type { Check, Prepared } from "../../../provider-api/write.ts";
import { diffFields } from "../../../provider-kit/compare.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { describeDrift, judgeReadBack, toCheck } from "../../../provider-kit/read-back.ts";
import { undefinedOnCode } from "../api/replies.ts";
import { requestFor } from "../api/request.ts";

const APPLY_MINUTES = 10;
const APPLY_TIMEOUT: Timeout = { fixedMs: APPLY_MINUTES * 60_000 };

/** Robot takes tens of seconds to apply a change, and allows most reads 500 times an hour. */
export const SLOW_POLL_MS = 10_000;

/** Robot's documentation says "in process", but its replies have also been seen to say "processing". */
export function isInProcess(status: string): boolean {
  return status === "in process" || status === "processing";
}

/** The members of a write that its definition passes through a builder unchanged. */
export type WriteInfo<Args> = Omit<
  WriteOperation<Args>,
  "stored" | "prepare" | "send" | "check" | "issued" | "undo"
>;

export interface EditProposal<Value> extends Omit<Prepared, "diff" | "state" | "unchanged"> {
  /** The fields that the write sets. The diff, the read-back and the drift check all use them. */
  after: Partial<Value>;
  /** The form to send, if it differs from the arguments. */
  form?: JsonObject;
  /** Robot may answer 404 for the resource after the write, which then counts as success. */
  vanishes?: boolean;
}

/** A write that changes some fields of a resource that can be read. */
interface EditDefinition<Args, Value> extends WriteInfo<Args> {
  /** Names the resource in messages, after "The". */
  noun: string;
  /** The schema of what `read` returns. The journal stores that value, so its keys cannot be renamed. */
  value: z.ZodType<Value>;
  read(context: Context, args: NoInfer<Args>): Promise<NoInfer<Value>>;
  propose(
    before: Value,
    args: Args,
    context: Context,
  ): EditProposal<NoInfer<Value>> | Promise<EditProposal<NoInfer<Value>>>;
  /** Whether Robot is still applying a change. */
  isBusy?(current: NoInfer<Value>): boolean;
  /** Describes the failure, if Robot reports that it could not apply the change. */
  describeFailure?(current: Value, before: Value, args: Args): string | undefined;
  /** Fields whose new value Robot chooses. They are shown in the result, and checked for drift. */
  chosenByRobot?: (keyof NoInfer<Value> & string)[];
  /** The error code with which Robot says that the resource is already as requested. */
  unchangedCode?: string;
  inverse?(before: NoInfer<Value>, args: NoInfer<Args>): Call[];
}

export function defineEdit<Args extends JsonObject, Value extends JsonObject>(
  definition: EditDefinition<Args, Value>,
): WriteOperation {
  const { noun, value, read, propose, isBusy, describeFailure, ...rest } = definition;
  const { chosenByRobot = [], unchangedCode, inverse, ...info } = rest;
  const readIfExists = (context: Context, args: Args) => undefinedOn(read(context, args), "not_found");
  const busyMessage = `Robot is still applying an earlier change to the ${noun}. Try again in 30 s.`;

  return defineWrite({
    ...info,
    stored: {
      state: z.object({
        before: value,
        after: jsonObject,
        form: jsonObject.optional(),
        vanishes: z.boolean().optional(),
      }),
      // The fields of `chosenByRobot`, once the write is confirmed.
      receipt: jsonObject.optional(),
    },

    async prepare(context, args) {
      const before = await read(context, args);
      if (isBusy?.(before)) throw new Problem("conflict", busyMessage);
      const { after, form, vanishes, ...shown } = await propose(before, args, context);
      const diff = diffFields(before, after);
      return { ...shown, diff, unchanged: diff.length === 0, state: { before, after, form, vanishes } };
    },

    async send(context, args, { form }) {
      await undefinedOnCode(unchangedCode, context.http.send(requestFor(info, args, form)));
      return undefined;
    },

    async check(context, { args, state, delivery, sentAt }) {
      const { before, after, vanishes } = state;
      const current = await readIfExists(context, args);
      if (!current)
        return { status: vanishes ? "confirmed" : "mismatch", message: `The ${noun} no longer exists.` };
      if (isBusy?.(current)) return judgeBusy(context, noun, sentAt);
      const failure = describeFailure?.(current, before, args);
      if (failure) return { status: "failed", message: failure };

      const readBack = judgeReadBack(current, { before: pick(before, Object.keys(after)), wanted: after });
      const { status, message } = toCheck(noun, readBack, delivery);
      if (status === "confirmed") {
        const chosen = pick(current, chosenByRobot);
        return { status, message, data: chosen, receipt: chosen };
      }
      // The usual message reads badly with fields such as `exists` and `cancelled`.
      if (status === "untouched")
        return { status, message: `Robot still shows the ${noun} as it was before.` };
      const found = pick(current, readBack.differing);
      return { status, message: `${message} Check it before you repeat the call.`, data: { found } };
    },

    undo: inverse && {
      calls: ({ args, state }) => inverse(state.before, args),
      async drift(context, { args, state, receipt }) {
        const current = await readIfExists(context, args);
        if (!current && state.vanishes) return undefined;
        if (current && isBusy?.(current)) return busyMessage;
        return describeDrift(noun, current, { ...state.after, ...receipt });
      },
    },
  });
}

function judgeBusy(context: Context, noun: string, sentAt: number): Check<never> {
  if (!isOverdue(context, sentAt, APPLY_TIMEOUT))
    return { status: "pending", message: `Robot is still applying the change to the ${noun}.` };
  const message = `Robot has not finished after ${APPLY_MINUTES} minutes. Check the ${noun} in the Robot panel.`;
  return { status: "mismatch", reason: "timeout", message };
}
