import * as z from "zod";
import { isJsonObject, type JsonObject, REASONS } from "../core/result.ts";
import { calledOperation } from "./call.ts";

/**
 * The schemas of what a write keeps in the journal. A step is parsed with them whenever it is opened, perhaps by a
 * later release. So a new key must be optional, and any other change needs a `transform` that accepts the old shape.
 */
export interface StoredSchemas<State, Receipt> {
  state: z.ZodType<State>;
  receipt: z.ZodType<Receipt>;
}

/** Any object, such as a provider's record. It is kept as it is. */
export const jsonObject = z.custom<JsonObject>(isJsonObject, "Expected an object");

export const storedCall = z.object({ operation: calledOperation, args: jsonObject });

export const storedNextCall = z.object({ tool: z.string(), args: jsonObject });

const reason = z.enum(REASONS).optional();

/** A `Check`, without its receipt. */
export const storedCheck = z.object({
  status: z.enum(["confirmed", "pending", "failed", "untouched", "mismatch", "unavailable"]),
  message: z.string(),
  untilActivated: z.string().optional(),
  reason,
  target: z.string().optional(),
  irreversible: z.string().optional(),
  data: jsonObject.optional(),
  unchecked: z.array(z.object({ source: z.string(), reason, message: z.string() })).optional(),
  next: z.array(storedNextCall).optional(),
});
