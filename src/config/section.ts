import type { JSONPath } from "jsonc-parser";
import type * as z from "zod";
import { didYouMean } from "../core/nearest.ts";
import { isJsonObject } from "../core/result.ts";
import type { ConfigDocument } from "./document.ts";
import { namesCredential, quoteName } from "./literals.ts";
import { isSet } from "./variables.ts";

/** Where one kind of config file differs from another. */
export interface Format {
  /** The keys that say where a credential is, for messages. */
  sources: string;
  /** Whether an empty or unexpanded value under this key counts as unset. */
  mayBeBlank(key: string): boolean;
}

/** Read as unset, a blank in one of these would silently lift a restriction, or choose another address. */
const NEVER_BLANK = ["capability", "approval", "allow", "deny", "destructive", "url"];

const OWN_FORMAT: Format = {
  sources: '"tokenEnv", "tokenFile", "tokenCommand" or "tokenKeychain"',
  mayBeBlank: (key) => !NEVER_BLANK.includes(key),
};

/** Checks one object of the file against its schema. */
export function readSection<Shape extends Record<string, z.ZodType>>(
  document: ConfigDocument,
  at: JSONPath,
  value: unknown,
  schema: z.ZodObject<Shape>,
  format = OWN_FORMAT,
): z.output<z.ZodObject<Shape>> {
  if (!isJsonObject(value))
    throw document.error(at, "settings belong here. Write them as an object, in { }.");

  const known = Object.keys(schema.shape);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined)
    throw document.error([...at, unknown], describeUnknownKey(unknown, known, format));

  const blank = Object.keys(value).filter((key) => typeof value[key] === "string" && !isSet(value[key]));
  const given = Object.fromEntries(
    Object.entries(value).filter(([key]) => !(blank.includes(key) && format.mayBeBlank(key))),
  );
  const parsed = schema.safeParse(given);
  const refusedBlank = blank.find((key) => key in given);
  if (parsed.success && !refusedBlank) return parsed.data;

  const key = String(parsed.error?.issues[0]?.path[0] ?? refusedBlank);
  const expected = schema.shape[key]?.description;
  if (!parsed.success && key in given) throw document.error([...at, key], `"${key}" must be ${expected}.`);
  const cause = key in value ? "is empty, or a variable, which this file does not expand" : "is missing";
  throw document.error([...at, key], `"${key}" ${cause}. Set it to ${expected}.`);
}

function describeUnknownKey(key: string, known: string[], { sources }: Format): string {
  const name = quoteName(key);
  if (namesCredential(key)) {
    return `${name} would keep a credential in this file. Remove it, and say where the token is with the connection's ${sources}.`;
  }
  return `unknown key ${name}.${didYouMean(key, known) || ` The keys here are: ${known.join(", ")}.`}`;
}

const MAX_CONNECTIONS = 500;

/** The members of a file's `connections`. Each is checked against the others, so their number is limited. */
export function connectionsIn(document: ConfigDocument, connections: Record<string, unknown> = {}) {
  const entries = Object.entries(connections);
  if (entries.length <= MAX_CONNECTIONS) return entries;
  throw document.error(
    ["connections"],
    `a file has at most ${MAX_CONNECTIONS} connections, and this one has ${entries.length}. Remove some.`,
  );
}
