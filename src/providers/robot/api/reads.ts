import type * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { defineRead, type ReadOperation } from "../../../provider-api/operation.ts";
import { anyRecord, getList, getOne, wrapped } from "./replies.ts";

interface ReadDefinition {
  id: string;
  summary: string;
  keywords: string;
  path: string;
  args: z.ZodType<JsonObject>;
  /** The key that Robot wraps each record in. vSwitches are not wrapped. */
  wrapper?: string;
}

function shapeOf(wrapper: string | undefined): z.ZodType<JsonObject> {
  return wrapper ? wrapped(wrapper, anyRecord) : anyRecord;
}

export function recordRead({ wrapper, ...read }: ReadDefinition): ReadOperation {
  return defineRead({
    ...read,
    method: "GET",
    run: (context, args) => getOne(context, read.path, args, shapeOf(wrapper)),
  });
}

export function listRead({ wrapper, ...read }: ReadDefinition): ReadOperation {
  return defineRead({
    ...read,
    method: "GET",
    run: (context, args) => getList(context, read.path, args, shapeOf(wrapper)),
  });
}
