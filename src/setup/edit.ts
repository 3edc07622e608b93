import { isDeepStrictEqual } from "node:util";
import { MAX_DEPTH, TOO_DEEP } from "../config/jsonc-fault.ts";
import { isDeeperThan } from "../core/depth.ts";
import { Problem } from "../core/problem.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import type { Client } from "./clients.ts";
import { beyondLimit, SyntaxFault } from "./formats/format.ts";

type Syntax = Pick<Client, "format" | "key">;

export interface Content {
  servers: JsonObject;
  /** All else in the file. */
  rest: JsonObject;
}

const BOM = "\uFEFF";

export function contentOf({ format, key }: Syntax, text: string): Content {
  let root: unknown;
  try {
    root = format.parse(text.replace(/^\uFEFF/, "")) ?? {};
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
    throw new Problem(
      "invalid_arguments",
      `It is not valid ${format.name} at line ${error.line}. Correct that.`,
    );
  }
  // Dotted keys and aliases nest a value more deeply than its text.
  if (isDeeperThan(root, MAX_DEPTH)) throw beyondLimit(TOO_DEEP);
  if (!isJsonObject(root)) {
    throw new Problem(
      "invalid_arguments",
      "It holds a list or a single value, where settings belong. Correct that.",
    );
  }
  const { [key]: servers, ...rest } = root;
  if (servers === undefined || servers === null) return { servers: {}, rest };
  if (isJsonObject(servers)) return { servers: { ...servers }, rest };
  throw new Problem("invalid_arguments", `Its "${key}" does not hold servers by name. Correct that.`);
}

/** Of an entry that is there, only the fields that differ are written, so that its comments stay. */
export function withEntry(syntax: Syntax, text: string, name: string, entry: JsonObject): string {
  const { format, key } = syntax;
  const earlier = contentOf(syntax, text).servers[name];
  return checked(syntax, text, name, entry, (body) => {
    if (!isJsonObject(earlier)) return format.set(body, [key, name], entry);
    return Object.entries(entry)
      .filter(([field, value]) => !isSame(earlier[field], value))
      .reduce((edited, [field, value]) => format.set(edited, [key, name, field], value), body);
  });
}

export function withoutEntry(syntax: Syntax, text: string, name: string): string {
  return checked(syntax, text, name, undefined, (body) => syntax.format.remove(body, [syntax.key, name]));
}

/** The editors do not know every way to write a file. So what they made is read again, and held against the aim. */
function checked(
  syntax: Syntax,
  text: string,
  name: string,
  entry: JsonObject | undefined,
  edit: (body: string) => string,
): string {
  const { servers, rest } = contentOf(syntax, text);
  const { [name]: _, ...others } = servers;
  const aim = { servers: entry ? { ...others, [name]: entry } : others, rest };
  const mark = text.startsWith(BOM) ? BOM : "";
  try {
    const edited = mark + edit(text.slice(mark.length));
    if (isSame(contentOf(syntax, edited), aim)) return edited;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
  throw new Problem(
    "unsupported",
    `The way that "${syntax.key}" is written (inline, twice, or through an anchor) allows no edit of one entry alone. ` +
      "Edit it by hand; install --print shows the entry.",
  );
}

/** Some parsers make objects without a prototype, which a copy evens out. */
function isSame(one: unknown, other: unknown): boolean {
  return isDeepStrictEqual(structuredClone(one), structuredClone(other));
}
