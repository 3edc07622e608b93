import type * as z from "zod";
import { defineRead, type ReadOperation } from "../../../catalog/operation.ts";
import type { Fields } from "../../../core/result.ts";
import { anyRecord, getList, getOne, wrapped } from "./replies.ts";

interface PlainRead {
  id: string;
  summary: string;
  keywords: string;
  path: string;
  args: z.ZodType<Fields>;
  /** The key around each record. vSwitches have none. */
  wrapper?: string;
}

function shapeOf(wrapper: string | undefined): z.ZodType<Fields> {
  return wrapper ? wrapped(wrapper, anyRecord) : anyRecord;
}

export function recordRead({ wrapper, ...read }: PlainRead): ReadOperation {
  return defineRead({
    ...read,
    method: "GET",
    run: (context, args) => getOne(context, read.path, args, shapeOf(wrapper)),
  });
}

export function listRead({ wrapper, ...read }: PlainRead): ReadOperation {
  return defineRead({
    ...read,
    method: "GET",
    run: (context, args) => getList(context, read.path, args, shapeOf(wrapper)),
  });
}
