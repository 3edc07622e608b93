import { type OutputUnit, Validator } from "@cfworker/json-schema";
import * as z from "zod";
import { namesCredential } from "../config/literals.ts";
import type { Fields } from "../core/result.ts";
import { describedBy, type Schema, typesOf } from "./schema.ts";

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
export function foreignArguments(inputSchema: unknown): z.ZodType<Fields> {
  const schema = FOREIGN.parse(inputSchema);
  const members = Object.entries(schema.properties ?? {});
  for (const [name, member] of members) {
    if (namesSecretArgument(name) && typesOf(member).includes("string")) member.secret = true;
  }
  const shape = Object.fromEntries(members.map(([name]) => [name, z.unknown().optional()]));
  const args = z.looseObject(shape).superRefine((value, { addIssue }) => {
    for (const fault of faultsIn(value, schema)) addIssue({ code: "custom", ...fault });
  });
  return describedBy(args, schema);
}

/** A page's token is no secret, and has to stay readable to be of use. */
export function namesSecretArgument(name: string): boolean {
  return namesCredential(name) && !/page|next|continuation|cursor|sync|progress/i.test(name);
}

function faultsIn(value: Fields, schema: Schema): { path: string[]; message: string }[] {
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
    message: error,
  }));
}
