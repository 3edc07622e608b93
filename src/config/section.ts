import type { JSONPath } from "jsonc-parser";
import type * as z from "zod";
import { didYouMean } from "../core/nearest.ts";
import { isJsonObject } from "../core/result.ts";
import type { ConfigDocument } from "./document.ts";
import { isCredentialKey, quoteName } from "./pasted-tokens.ts";
import { isSet } from "./variables.ts";

/** The rules that differ between Stackhand's config file and hetzner-mcp's. */
export interface SectionRules {
  /** The keys that say where a credential is, for messages. */
  sources: string;
  /** Whether an empty or unexpanded value under this key counts as unset. */
  mayBeBlank(key: string): boolean;
}

/**
 * A blank value is an error for these keys: treated as unset, it would silently lift a restriction or choose another
 * address.
 */
const NEVER_BLANK = ["capability", "approval", "allow", "deny", "destructive", "url"];

const DEFAULT_RULES: SectionRules = {
  sources: '"tokenEnv", "tokenFile", "tokenCommand" or "tokenKeychain"',
  mayBeBlank: (key) => !NEVER_BLANK.includes(key),
};

/** Checks one object of the file against its schema. */
export function readSection<Shape extends Record<string, z.ZodType>>(
  document: ConfigDocument,
  at: JSONPath,
  value: unknown,
  schema: z.ZodObject<Shape>,
  rules = DEFAULT_RULES,
): z.output<z.ZodObject<Shape>> {
  if (!isJsonObject(value))
    throw document.error(at, "an object of settings is expected here. Write it in { }.");

  const known = Object.keys(schema.shape);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined)
    throw document.error([...at, unknown], describeUnknownKey(unknown, known, rules));

  const blank = Object.keys(value).filter((key) => typeof value[key] === "string" && !isSet(value[key]));
  const given = Object.fromEntries(
    Object.entries(value).filter(([key]) => !(blank.includes(key) && rules.mayBeBlank(key))),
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

function describeUnknownKey(key: string, known: string[], { sources }: SectionRules): string {
  const name = quoteName(key);
  if (isCredentialKey(key)) {
    return `${name} would keep a credential in this file. Remove it, and say where the token is with the connection's ${sources}.`;
  }
  return `unknown key ${name}.${didYouMean(key, known) || ` The keys here are: ${known.join(", ")}.`}`;
}

const MAX_CONNECTIONS = 500;

/** The entries of a file's `connections`. Their number is limited, because each is compared with all the others. */
export function listConnectionEntries(document: ConfigDocument, connections: Record<string, unknown> = {}) {
  const entries = Object.entries(connections);
  if (entries.length <= MAX_CONNECTIONS) return entries;
  throw document.error(
    ["connections"],
    `a file may have at most ${MAX_CONNECTIONS} connections, and this one has ${entries.length}. Remove some.`,
  );
}
