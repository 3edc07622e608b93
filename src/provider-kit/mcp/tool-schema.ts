import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { distance } from "fastest-levenshtein";
import * as z from "zod";
import { isCredentialKey } from "../../config/pasted-tokens.ts";
import type { JsonObject } from "../../core/result.ts";
import { describedBy, type Schema, typesOf } from "../../provider-api/schema.ts";

/** A malformed keyword is dropped, which leaves that check to the remote server. */
const lenient = <Shape extends z.ZodType>(shape: Shape) => shape.optional().catch(undefined);
/** Stackhand's own keywords are ignored in a remote schema. */
const dropped = lenient(z.undefined());

const REMOTE_SCHEMA: z.ZodType<Schema> = z.lazy(() =>
  z
    .looseObject({
      type: lenient(z.union([z.string(), z.array(z.string())])),
      description: lenient(z.string()),
      enum: lenient(z.array(z.unknown())),
      minimum: lenient(z.number()),
      properties: lenient(z.record(z.string(), REMOTE_SCHEMA)),
      required: lenient(z.array(z.string())),
      additionalProperties: lenient(z.union([z.boolean(), REMOTE_SCHEMA])),
      items: lenient(REMOTE_SCHEMA),
      anyOf: lenient(z.array(REMOTE_SCHEMA)),
      oneOf: lenient(z.array(REMOTE_SCHEMA)),
      kind: dropped,
      secret: dropped,
      mixed: dropped,
      $schema: dropped,
    })
    .catch({}),
);

/** An error for one of these keywords only says that a nested value is wrong. */
const PARENT_KEYWORDS = ["properties", "items", "prefixItems", "allOf", "$ref", "false"];

/**
 * Builds the argument schema of a remote tool. Arguments are validated against its JSON Schema and passed on unchanged.
 */
export function toolArguments(inputSchema: unknown): z.ZodType<JsonObject> {
  const schema = REMOTE_SCHEMA.parse(inputSchema);
  const members = Object.entries(schema.properties ?? {});
  for (const [name, member] of members) {
    if (isSecretArgument(name) && typesOf(member).includes("string")) member.secret = true;
  }
  const shape = Object.fromEntries(members.map(([name]) => [name, z.unknown().optional()]));
  const args = z.looseObject(shape).superRefine((value, { addIssue }) => {
    const issues = [...findTypos(value, schema), ...findSchemaErrors(value, schema)];
    for (const issue of issues) addIssue({ code: "custom", ...issue });
  });
  return describedBy(args, schema);
}

/** A pagination token is not a secret, and the caller needs to read it. */
export function isSecretArgument(name: string): boolean {
  return isCredentialKey(name) && !/page|next|continuation|cursor|sync|progress/i.test(name);
}

interface ArgumentError {
  path: string[];
  message: string;
}

/** Servers ignore unknown arguments, so `dry_run` in place of `dryRun` would really make the change. */
function findTypos(value: JsonObject, { properties = {}, additionalProperties }: Schema): ArgumentError[] {
  if (additionalProperties !== undefined) return [];
  const unused = Object.keys(properties).filter((name) => value[name] === undefined);
  const unknown = Object.keys(value).filter((name) => !Object.hasOwn(properties, name));
  return unknown.flatMap((name) => {
    const meant = unused.find((known) => isTypo(name, known));
    return meant ? { path: [], message: `There is no argument "${name}"; write "${meant}".` } : [];
  });
}

/** Whether two names differ only in case, in separators, in one letter or in the order of their letters. */
function isTypo(given: string, known: string): boolean {
  const [a = "", b = ""] = [given, known].map((name) => name.toLowerCase().replace(/[_-]/g, ""));
  if (a === b) return true;
  return b.length > 3 && (distance(a, b) === 1 || [...a].sort().join() === [...b].sort().join());
}

function findSchemaErrors(value: JsonObject, schema: Schema): ArgumentError[] {
  let errors: OutputUnit[];
  try {
    // The validator rejects undefined members and modifies the schema, so it gets a copy.
    errors = new Validator(JSON.parse(JSON.stringify(schema)), "2020-12").validate(value).errors;
  } catch {
    // A broken schema, such as one with a dangling `$ref`, must not block the call.
    return [];
  }
  const causes = errors.filter(({ keyword }) => !PARENT_KEYWORDS.includes(keyword));
  return (causes.length > 0 ? causes : errors).map(({ instanceLocation, error }) => ({
    path: instanceLocation.split("/").slice(1).map(decodeURIComponent),
    message: error
      .replace(/^Instance does not have required property (".*")/, "$1 is missing")
      .replace(/^Instance/, "The value"),
  }));
}
