import { isDeepStrictEqual } from "node:util";
import { MAX_DEPTH, TOO_DEEP } from "../config/jsonc-check.ts";
import { isDeeperThan } from "../core/depth.ts";
import { Problem } from "../core/problem.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import type { Client } from "./clients.ts";
import { FileSyntaxError, limitExceeded } from "./formats/format.ts";

type Syntax = Pick<Client, "format" | "key">;

export interface ClientFileContent {
  servers: JsonObject;
  /** Every other top-level setting. */
  rest: JsonObject;
}

const BOM = "\uFEFF";

export function parseClientFile({ format, key }: Syntax, text: string): ClientFileContent {
  let root: unknown;
  try {
    root = format.parse(text.replace(/^\uFEFF/, "")) ?? {};
  } catch (error) {
    if (!(error instanceof FileSyntaxError)) throw error;
    throw new Problem(
      "invalid_arguments",
      `The file is not valid ${format.name} at line ${error.line}. Correct that.`,
    );
  }
  // Dotted keys and aliases nest a value more deeply than its text.
  if (isDeeperThan(root, MAX_DEPTH)) throw limitExceeded(TOO_DEEP);
  if (!isJsonObject(root)) {
    throw new Problem(
      "invalid_arguments",
      "The file holds a list or a single value instead of an object of settings. Correct that.",
    );
  }
  const { [key]: servers, ...rest } = root;
  if (servers === undefined || servers === null) return { servers: {}, rest };
  if (isJsonObject(servers)) return { servers: { ...servers }, rest };
  throw new Problem(
    "invalid_arguments",
    `"${key}" in the file is not a map from names to servers. Correct that.`,
  );
}

/** Adds or updates an entry. Only the fields that differ are rewritten, so that an existing entry keeps its comments. */
export function withEntry(syntax: Syntax, text: string, name: string, entry: JsonObject): string {
  const { format, key } = syntax;
  const earlier = parseClientFile(syntax, text).servers[name];
  return editAndVerify(syntax, text, name, entry, (body) => {
    if (!isJsonObject(earlier)) return format.set(body, [key, name], entry);
    return Object.entries(entry)
      .filter(([field, value]) => !isSame(earlier[field], value))
      .reduce((edited, [field, value]) => format.set(edited, [key, name, field], value), body);
  });
}

export function withoutEntry(syntax: Syntax, text: string, name: string): string {
  return editAndVerify(syntax, text, name, undefined, (body) =>
    syntax.format.remove(body, [syntax.key, name]),
  );
}

/**
 * The editors do not handle every valid syntax, so the edited text is parsed again and compared with the expected
 * content.
 */
function editAndVerify(
  syntax: Syntax,
  text: string,
  name: string,
  entry: JsonObject | undefined,
  edit: (body: string) => string,
): string {
  const { servers, rest } = parseClientFile(syntax, text);
  const { [name]: _, ...others } = servers;
  const expected = { servers: entry ? { ...others, [name]: entry } : others, rest };
  const mark = text.startsWith(BOM) ? BOM : "";
  try {
    const edited = mark + edit(text.slice(mark.length));
    if (isSame(parseClientFile(syntax, edited), expected)) return edited;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
  throw new Problem(
    "unsupported",
    `The way "${syntax.key}" is written (inline, twice, or through an anchor) allows no edit of a single entry. ` +
      "Edit it by hand; install --print shows the entry.",
  );
}

/** Compares clones, because some parsers return objects without a prototype. */
function isSame(one: unknown, other: unknown): boolean {
  return isDeepStrictEqual(structuredClone(one), structuredClone(other));
}
