import type * as z from "zod";
import { isDeeperThan } from "../../core/depth.ts";
import { didYouMean } from "../../core/nearest.ts";
import { Problem } from "../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../core/result.ts";
import { memberOf, type Schema, schemaOf, signatureOf, typesOf } from "../../provider-api/schema.ts";

const MAX_BYTES = 1024 * 1024;
const MAX_DEPTH = 64;
const MAX_ISSUES = 5;

/** Refuses arguments that are too large or too deep to walk. */
export function checkSize(args: unknown): void {
  if (isDeeperThan(args, MAX_DEPTH)) {
    throw new Problem("too_large", `The arguments are nested more than ${MAX_DEPTH} levels deep.`);
  }
  if (Buffer.byteLength(JSON.stringify(args ?? null)) > MAX_BYTES) {
    throw new Problem("too_large", "The arguments are larger than 1 MiB. Send the change in smaller parts.");
  }
}

/**
 * Coerces arguments to their schema's types. Some clients send objects as JSON text, and fill omitted
 * arguments with null, "" or 0.
 */
export function normalise(shape: z.ZodType, args: JsonObject): JsonObject {
  const { properties = {}, required = [] } = schemaOf(shape);
  const entries = Object.entries(args).flatMap(([name, value]): [string, unknown][] => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (!schema) return value === null ? [] : [[name, value]];
    if (!required.includes(name) && standsForOmitted(value, schema)) return [];
    return [[name, convert(value, schema)]];
  });
  const normalised = Object.fromEntries(entries);
  checkSize(normalised);
  return normalised;
}

function standsForOmitted(value: unknown, schema: Schema): boolean {
  const types = typesOf(schema);
  // If the schema allows null, both null and "" mean "clear this".
  if (types.length === 0 || types.includes("null")) return value === undefined;
  if (value === 0) return (schema.minimum ?? 0) > 0;
  return value === undefined || value === null || value === "" || value === "null";
}

function convert(value: unknown, schema: Schema): unknown {
  const types = typesOf(schema);
  if (Array.isArray(value)) return value.map((item) => convert(item, memberOf(schema)));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, convert(field, memberOf(schema, key))]),
    );
  }
  if (types.length === 0 || value === null || types.includes(typeof value)) return value;
  if (typeof value !== "string")
    return types.includes("string") && !types.includes("integer") ? String(value) : value;

  const parsed = parseJson(value);
  if (types.includes("array")) return convert(Array.isArray(parsed) ? parsed : [value], schema);
  return parsed === undefined || typeof parsed === "string" ? value : convert(parsed, schema);
}

function parseJson(text: string): unknown {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    return undefined;
  }
  checkSize(parsed);
  return parsed;
}

/** Validates arguments. A refusal names each error and the whole signature, and never quotes a value. */
export function validate<Args>(name: string, shape: z.ZodType<Args>, args: JsonObject): Args {
  const parsed = shape.safeParse(args);
  if (parsed.success) return parsed.data;
  const known = Object.keys(schemaOf(shape).properties ?? {});
  const errors = parsed.error.issues.slice(0, MAX_ISSUES).flatMap((issue) => {
    const path = issue.path.join(".");
    if (issue.code === "unrecognized_keys" && path === "") {
      return issue.keys
        .slice(0, MAX_ISSUES)
        .map((key) => `There is no argument "${key}".${didYouMean(key, known)}`);
    }
    if (issue.path.length === 1 && args[path] === undefined && issue.code !== "custom")
      return `"${path}" is missing.`;
    const message = (issue.code === "invalid_key" ? issue.issues[0] : issue)?.message.replace(/\.?$/, ".");
    return path === "" ? `${message}` : `"${path}": ${message}`;
  });
  throw new Problem(
    "invalid_arguments",
    `${errors.join(" ")} The signature is ${name}(${signatureOf(shape)}).`,
  );
}
