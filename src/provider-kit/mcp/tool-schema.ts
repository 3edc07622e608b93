import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { distance } from "fastest-levenshtein";
import * as z from "zod";
import { namesCredential } from "../../config/literals.ts";
import type { JsonObject } from "../../core/result.ts";
import { describedBy, type Schema, typesOf } from "../../provider-api/schema.ts";

/** A keyword that is malformed is dropped here, and left to the server that wrote it. */
const lenient = <Shape extends z.ZodType>(shape: Shape) => shape.optional().catch(undefined);
/** Our own marks mean nothing in another's schema. */
const dropped = lenient(z.undefined());

const FOREIGN: z.ZodType<Schema> = z.lazy(() =>
  z
    .looseObject({
      type: lenient(z.union([z.string(), z.array(z.string())])),
      description: lenient(z.string()),
      enum: lenient(z.array(z.unknown())),
      minimum: lenient(z.number()),
      properties: lenient(z.record(z.string(), FOREIGN)),
      required: lenient(z.array(z.string())),
      additionalProperties: lenient(z.union([z.boolean(), FOREIGN])),
      items: lenient(FOREIGN),
      anyOf: lenient(z.array(FOREIGN)),
      oneOf: lenient(z.array(FOREIGN)),
      kind: dropped,
      secret: dropped,
      mixed: dropped,
      $schema: dropped,
    })
    .catch({}),
);

/** These only say that something below them is wrong. */
const SUMMARIES = ["properties", "items", "prefixItems", "allOf", "$ref", "false"];

/** The arguments of another server's tool. They are checked against its own schema, and passed on as they are. */
export function toolArguments(inputSchema: unknown): z.ZodType<JsonObject> {
  const schema = FOREIGN.parse(inputSchema);
  const members = Object.entries(schema.properties ?? {});
  for (const [name, member] of members) {
    if (namesSecretArgument(name) && typesOf(member).includes("string")) member.secret = true;
  }
  const shape = Object.fromEntries(members.map(([name]) => [name, z.unknown().optional()]));
  const args = z.looseObject(shape).superRefine((value, { addIssue }) => {
    const faults = [...slipsIn(value, schema), ...faultsIn(value, schema)];
    for (const fault of faults) addIssue({ code: "custom", ...fault });
  });
  return describedBy(args, schema);
}

/** A page's token is no secret, and has to stay readable to be of use. */
export function namesSecretArgument(name: string): boolean {
  return namesCredential(name) && !/page|next|continuation|cursor|sync|progress/i.test(name);
}

interface Fault {
  path: string[];
  message: string;
}

/** Servers ignore what they do not know, so `dry_run` in place of `dryRun` would make the change for real. */
function slipsIn(value: JsonObject, { properties = {}, additionalProperties }: Schema): Fault[] {
  if (additionalProperties !== undefined) return [];
  const unused = Object.keys(properties).filter((name) => value[name] === undefined);
  const unknown = Object.keys(value).filter((name) => !Object.hasOwn(properties, name));
  return unknown.flatMap((name) => {
    const meant = unused.find((known) => isSlip(name, known));
    return meant ? { path: [], message: `There is no argument "${name}"; write "${meant}".` } : [];
  });
}

/** Another case or separator, one wrong letter, or the right letters in another order. */
function isSlip(given: string, known: string): boolean {
  const [a = "", b = ""] = [given, known].map((name) => name.toLowerCase().replace(/[_-]/g, ""));
  if (a === b) return true;
  return b.length > 3 && (distance(a, b) === 1 || [...a].sort().join() === [...b].sort().join());
}

function faultsIn(value: JsonObject, schema: Schema): Fault[] {
  let errors: OutputUnit[];
  try {
    // The copy has no undefined members, and is the validator's to write on.
    errors = new Validator(JSON.parse(JSON.stringify(schema)), "2020-12").validate(value).errors;
  } catch {
    // A schema that cannot be used, as with a reference to nowhere, is no fault of the caller's.
    return [];
  }
  const causes = errors.filter(({ keyword }) => !SUMMARIES.includes(keyword));
  return (causes.length > 0 ? causes : errors).map(({ instanceLocation, error }) => ({
    path: instanceLocation.split("/").slice(1).map(decodeURIComponent),
    message: error
      .replace(/^Instance does not have required property (".*")/, "$1 is missing")
      .replace(/^Instance/, "The value"),
  }));
}
