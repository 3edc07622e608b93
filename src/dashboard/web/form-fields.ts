import { isJsonObject, type JsonObject } from "../../core/result.ts";
import type { FormSchema } from "../contract.ts";

export interface FormField {
  /** The name of its control: the path, joined by dots. A key with a dot of its own is quoted. */
  name: string;
  path: string[];
  control: "choice" | "number" | "text" | "secret" | "lines" | "json";
  options: unknown[];
  required: boolean;
  hint: string;
}

const HOW_TO_FILL: Partial<Record<FormField["control"], string>> = {
  secret: "A value, {{generate}} or {{ref#field}}",
  lines: "One on each line",
  json: "JSON",
};

const ALL_AS_JSON: FormField = {
  name: "arguments",
  path: [],
  control: "json",
  options: [],
  required: false,
  hint: "All of them, as one JSON object",
};

/** An object with a fixed set of members gets one field for each. A value that fits no control is entered as JSON. */
export function formFieldsOf(schema: FormSchema): FormField[] {
  const fields = fieldsIn(schema, [], true);
  const branches = [schema.anyOf, schema.oneOf, schema.allOf].flatMap((each) => each ?? []);
  const namesMore = schema.$ref !== undefined || branches.some((branch) => branch.properties || branch.$ref);
  const takesAnyName = fields.length === 0 && Boolean(schema.additionalProperties);
  return namesMore || takesAnyName ? [ALL_AS_JSON] : fields;
}

function fieldsIn(schema: FormSchema, above: string[], isNeeded: boolean): FormField[] {
  return Object.entries(schema.properties ?? {}).flatMap(([key, given]) => {
    const path = [...above, key];
    const member = withoutNull(given);
    const required = isNeeded && member.default === undefined && (schema.required?.includes(key) ?? false);
    const isClosed = member.additionalProperties === false && Object.keys(member.properties ?? {}).length > 0;
    if (isClosed) return fieldsIn(member, path, required);

    const control = controlFor(member);
    const kind = (member.kind ?? member.items?.kind)?.replaceAll("_", " ");
    const hints = [
      member.description,
      kind && `${kind === "any" ? "A resource" : `The ${kind}`}, by name, id or ref`,
      HOW_TO_FILL[control],
      member.default !== undefined && `Default: ${JSON.stringify(member.default)}`,
    ];
    const options = member.enum ?? [true, false];
    const name = path.map((each) => (each.includes(".") ? JSON.stringify(each) : each)).join(".");
    return [{ name, path, control, options, required, hint: hints.filter(Boolean).join(" · ") }];
  });
}

function withoutNull(schema: FormSchema): FormSchema {
  const [only, other] = alternativesOf(schema).filter(({ type }) => type !== "null");
  return only && !other ? { ...schema, anyOf: undefined, oneOf: undefined, ...only } : schema;
}

function alternativesOf({ anyOf, oneOf }: FormSchema): FormSchema[] {
  return anyOf ?? oneOf ?? [];
}

function typesOf(schema: FormSchema): string[] {
  return [schema.type ?? [], ...alternativesOf(schema).map(typesOf)].flat().filter((each) => each !== "null");
}

function controlFor(schema: FormSchema): FormField["control"] {
  const types = typesOf(schema);
  const [type, other] = types;
  if (schema.enum || (type === "boolean" && !other)) return "choice";
  if (types.includes("string") && !types.includes("object") && !types.includes("array"))
    return schema.secret ? "secret" : "text";
  if (!other && (type === "integer" || type === "number")) return "number";
  return !other && type === "array" && typesOf(schema.items ?? {}).join() === "string" ? "lines" : "json";
}

/** Builds the arguments from a form, omitting empty fields. */
export function argumentsOf(fields: FormField[], textOf: (name: string) => string): JsonObject {
  const args: JsonObject = {};
  for (const field of fields) {
    const text = textOf(field.name);
    if (text.trim() === "") continue;
    if (field === ALL_AS_JSON) return objectIn(field, text);
    let owner = args;
    for (const key of field.path.slice(0, -1)) {
      const inner = Object.hasOwn(owner, key) && isJsonObject(owner[key]) ? owner[key] : {};
      owner[key] = inner;
      owner = inner;
    }
    owner[field.path.at(-1) ?? ""] = valueIn(field, text);
  }
  return args;
}

function objectIn(field: FormField, text: string): JsonObject {
  const value = valueIn(field, text);
  if (isJsonObject(value)) return value;
  throw new Error(`${field.name} must be a JSON object, such as {"key": "value"}.`);
}

function valueIn({ name, control }: FormField, text: string): unknown {
  if (control === "text" || control === "secret") return text;
  if (control === "number") return Number(text);
  if (control === "lines")
    return text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(
      `${name} must be JSON, such as {"key": "value"}. ${error instanceof Error ? error.message : ""}`,
    );
  }
}
