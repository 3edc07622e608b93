import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";

export const page = {
  offset: z.int().min(0).default(0).describe("How many to skip; next_offset gives the next page"),
  limit: z.int().min(1).max(100).default(25).describe("How many to return"),
};

export function listShown(item: z.ZodType) {
  return z.strictObject({
    items: z.array(item),
    count: z.int(),
    offset: z.int(),
    limit: z.int(),
    total: z.int(),
    next_offset: z.int().nullable(),
    truncated: z.boolean(),
  });
}

/** Cuts a page out of a whole list, since Coolify has no paging. */
export function pageOf(all: JsonObject[], { offset, limit }: { offset: number; limit: number }): JsonObject {
  const items = all.slice(offset, offset + limit);
  const truncated = offset + limit < all.length;
  const next_offset = truncated ? offset + limit : null;
  return { items, count: items.length, offset, limit, total: all.length, next_offset, truncated };
}
