import * as z from "zod";

/** The engine sends an empty list as `null`, or leaves it out. */
export function listOf<Item>(item: z.ZodType<Item>) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** The engine sends an empty map as `null`, or leaves it out. */
export function mapOf<Value>(value: z.ZodType<Value>) {
  return z
    .record(z.string(), value)
    .nullish()
    .transform((entries) => entries ?? {});
}

/** Milliseconds since the epoch. The engine dates an event that has not happened to the year 1. */
export function parseTime(time: string | undefined): number | undefined {
  const milliseconds = Date.parse(time ?? "");
  return milliseconds > 0 ? milliseconds : undefined;
}

/** Turns a list of `NAME=value` into a map. A name without `=` is unset, and is left out. */
export function parseVariables(list: string[]): Record<string, string> {
  return Object.fromEntries(
    list.flatMap((entry) => {
      const at = entry.indexOf("=");
      return at < 0 ? [] : [[entry.slice(0, at), entry.slice(at + 1)]];
    }),
  );
}
