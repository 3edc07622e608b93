import * as z from "zod";

export const text = z.string().nullish();

/** Boolean columns that lack a Laravel cast arrive as 0 and 1. */
export const flag = z.union([z.boolean(), z.number().transform(Boolean)]).nullish();

/** PHP sends a list whose keys are out of order as an object. */
export function listOf<Row>(row: z.ZodType<Row>): z.ZodType<Row[]> {
  return z.union([z.array(row), z.record(z.string().regex(/^\d+$/), row).transform(Object.values<Row>)]);
}

export const acknowledgement = z.object({ message: z.string() });

/** Compares two of Coolify's timestamps. A column that lacks a Laravel cast has no time zone, and is in UTC. */
export function isLater(one: string | null | undefined, other: string | null | undefined): boolean {
  const parse = (time: string) => Date.parse(time.replace(/^(\S+) ([\d:.]+)$/, "$1T$2Z"));
  return parse(one ?? "") > parse(other ?? "");
}

/** Like `z.looseObject`, but without a copy: copying a row's hundred unchecked fields costs more than parsing them. */
export function wideRow<Shape extends z.ZodRawShape>(shape: Shape) {
  const checked = z.object(shape);
  return z.custom<Record<string, unknown>>().transform((row, context) => {
    const parsed = checked.safeParse(row);
    if (parsed.success) return Object.assign(row, parsed.data);
    for (const { path, message } of parsed.error.issues) context.addIssue({ code: "custom", path, message });
    return z.NEVER;
  });
}
