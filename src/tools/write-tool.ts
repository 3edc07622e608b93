import * as z from "zod";
import type { JsonObject } from "../core/result.ts";
import { submitWrite } from "../engine/changes/submit.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { Intent } from "../engine/steps/types.ts";
import { type Tool, writeOptions } from "./tool.ts";

/** What a write tool takes and does, whether it is called by itself or in a batch. */
export interface WriteCall<Args = JsonObject> {
  /** Without `dry_run`, `request_id` and `wait`, which belong to the whole change. */
  args: z.ZodType<Args>;
  buildIntent(scope: CallScope, args: Args): Promise<Intent>;
}

interface Definition<Shape extends z.ZodRawShape> extends Omit<Tool, "needs" | "args" | "run"> {
  args: Shape;
  buildIntent(scope: CallScope, args: z.output<z.ZodObject<Shape>>): Promise<Intent>;
}

export function defineWriteTool<Shape extends z.ZodRawShape>({
  args,
  buildIntent,
  ...info
}: Definition<Shape>): Tool & { call: WriteCall } {
  const call: WriteCall = { args: z.strictObject(args), buildIntent };
  return {
    ...info,
    needs: "write",
    args: z.strictObject({ ...args, ...writeOptions }),
    call,
    run: (scope, given) => submitWrite(scope, info.name, given, () => call.buildIntent(scope, given)),
  };
}
