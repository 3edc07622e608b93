import type { JSONPath } from "jsonc-parser";
import type * as z from "zod";
import { didYouMean } from "../core/nearest.ts";
import { isFields } from "../core/result.ts";
import type { ConfigDocument } from "./document.ts";
import { namesCredential, quoteName } from "./literals.ts";
import { isSet } from "./variables.ts";

/** Read as unset, a blank in one of these would silently lift a restriction. */
const NEVER_BLANK = ["capability", "approval", "allow", "deny", "destructive"];

/** Checks one object of the file against its schema. */
export function readSection<Shape extends Record<string, z.ZodType>>(
  document: ConfigDocument,
  at: JSONPath,
  value: unknown,
  schema: z.ZodObject<Shape>,
): z.output<z.ZodObject<Shape>> {
  if (!isFields(value)) throw document.error(at, "settings belong here. Write them as an object, in { }.");

  const known = Object.keys(schema.shape);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) throw document.error([...at, unknown], describeUnknownKey(unknown, known));

  const given = Object.fromEntries(
    Object.entries(value).filter(
      ([key, setting]) => typeof setting !== "string" || isSet(setting) || NEVER_BLANK.includes(key),
    ),
  );
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;

  const key = String(parsed.error.issues[0]?.path[0]);
  const expected = schema.shape[key]?.description;
  if (key in given) throw document.error([...at, key], `"${key}" must be ${expected}.`);
  const cause = key in value ? "is empty, or a variable, which this file does not expand" : "is missing";
  throw document.error([...at, key], `"${key}" ${cause}. Set it to ${expected}.`);
}

function describeUnknownKey(key: string, known: string[]): string {
  const name = quoteName(key);
  if (key === "tokenFrom") {
    return '"tokenFrom" takes the token from an HTTP caller, and is not available with stdio. Use "tokenEnv", "tokenFile", "tokenCommand" or "tokenKeychain".';
  }
  if (namesCredential(key)) {
    return `${name} would keep a credential in this file. Remove it, and say where the token is with the connection's "tokenEnv", "tokenFile", "tokenCommand" or "tokenKeychain".`;
  }
  return `unknown key ${name}.${didYouMean(key, known) || ` The keys here are: ${known.join(", ")}.`}`;
}
