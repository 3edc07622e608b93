import * as z from "zod";

/** The part of JSON Schema that arguments are described with. */
export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  kind?: string;
  secret?: boolean;
  script?: boolean;
  mixed?: boolean;
}

/** As an argument's `kind`: any resource of the connection, which is passed to the operation as a ref. */
export const ANY_KIND = "any";

const schemas = new WeakMap<z.ZodType, Schema>();

export function schemaOf(args: z.ZodType): Schema {
  const known = schemas.get(args);
  if (known) return known;
  const noise = (key: string, value: unknown) =>
    key === "$schema" || (typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER);
  const generated = z.toJSONSchema(args, { io: "input", unrepresentable: "any" });
  const schema: Schema = JSON.parse(
    JSON.stringify(generated, (key, value) => (noise(key, value) ? undefined : value)),
  );
  schemas.set(args, schema);
  return schema;
}

/** Registers the original JSON Schema of arguments that were built from one, so that it is shown unchanged. */
export function describedBy<Args extends z.ZodType>(args: Args, schema: Schema): Args {
  schemas.set(args, schema);
  return args;
}

/** The schema and every alternative inside it. */
export function variantsOf(schema: Schema): Schema[] {
  return [schema, ...(schema.anyOf ?? schema.oneOf ?? []).flatMap(variantsOf)];
}

/** The schema of an object's member, or of a list's items. */
export function memberOf(schema: Schema, key?: string): Schema {
  const members = variantsOf(schema).map(({ items, properties = {}, additionalProperties }) => {
    if (key === undefined) return items;
    return Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
  });
  return members.find((member) => typeof member === "object") ?? {};
}

export function typesOf(schema: Schema): string[] {
  return [...new Set(variantsOf(schema).flatMap(({ type }) => type ?? []))];
}

export function propertiesOf(args: z.ZodType): [string, Schema][] {
  return Object.entries(schemaOf(args).properties ?? {});
}

/** The arguments on one line, such as `uuid, force?:boolean`. A name without a type takes a string. */
export function signatureOf(args: z.ZodType): string {
  return parametersOf(args)
    .map(({ text }) => text)
    .join(", ");
}

export function parametersOf(args: z.ZodType): { name: string; required: boolean; text: string }[] {
  const names = schemaOf(args).required ?? [];
  return propertiesOf(args).map(([name, schema]) => {
    const required = names.includes(name);
    const choices = variantsOf(schema).flatMap((variant) => variant.enum ?? []);
    const type = (choices.length > 0 ? choices : typesOf(schema)).join("|") || "any";
    return { name, required, text: `${name}${required ? "" : "?"}${type === "string" ? "" : `:${type}`}` };
  });
}
