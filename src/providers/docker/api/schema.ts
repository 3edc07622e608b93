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

/** The length of an id as the Docker CLI shows it. */
export const SHORT_ID_LENGTH = 12;

export function shortId(id: string): string {
  return id.replace(/^sha256:/, "").slice(0, SHORT_ID_LENGTH);
}

/** Whether a text is the long or short form of an id. The engine accepts any prefix, even a name such as `db`. */
export function isIdOf(text: string, id: string): boolean {
  const [wanted = "", whole = ""] = [text, id].map((each) => each.replace(/^sha256:/, ""));
  return wanted.length >= SHORT_ID_LENGTH && whole.startsWith(wanted);
}

/** The engine lists in no fixed order, which would shift rows between the pages of a result. */
export function sortByName<Item extends { name: string }>(items: Item[]): Item[] {
  return items.toSorted((one, other) => Number(one.name > other.name) - Number(one.name < other.name));
}
