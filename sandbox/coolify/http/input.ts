import { isRecord, type SimRequest } from "../../kit/exchange.ts";
import type { Check } from "./checks.ts";
import { invalid, refuse } from "./replies.ts";

export type Input = Record<string, unknown>;

export function readInput(request: SimRequest): Input {
  const body = isJson(request) && isRecord(request.body) ? request.body : {};
  return tidyFields({ ...request.query, ...body });
}

function tidyFields(fields: Input): Input {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, tidy(value)]));
}

/** Laravel trims every string, however deep, and turns an empty one into null. */
function tidy(value: unknown): unknown {
  if (typeof value === "string") return value.trim() || null;
  if (Array.isArray(value)) return value.map(tidy);
  return isRecord(value) ? tidyFields(value) : value;
}

function isJson(request: SimRequest): boolean {
  return /[/+]json/.test(request.headers["content-type"] ?? "");
}

export function requireJsonBody(request: SimRequest): void {
  const reject = (error: string) => refuse(400, "Invalid request.", { error });
  if (!isJson(request)) reject("Content-Type must be application/json.");
  if (typeof request.body !== "object" || request.body === null) reject("Invalid JSON.");
  else if (Object.keys(request.body).length === 0) reject("Empty JSON.");
}

export function text(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}

/** Laravel's reading of a boolean. */
export function flag(value: unknown, fallback = false): boolean {
  return value === undefined ? fallback : ["1", "true", "on", "yes"].includes(String(value).toLowerCase());
}

/** PHP's reading of a boolean, under which the string "false" is true. */
export function truthy(value: unknown): boolean {
  return Boolean(value) && value !== "0";
}

export interface Rules<Fields extends Input = Input> {
  /** Each field with a value of its type; null stands for a string. */
  fields: Fields;
  required?: string[];
  /** Numbers and booleans that may be null. */
  nullable?: string[];
  /** Numbers that need not be whole. */
  decimals?: string[];
  checks?: Record<string, Check>;
  ignoreUnknown?: boolean;
}

/** Answers 422 with everything that is wrong. */
export function validate(input: Input, rules: Rules): void {
  const { fields, required = [], nullable = [], decimals = [], checks = {}, ignoreUnknown } = rules;
  const errors = new Map<string, string[]>();
  const complain = (name: string, problem: string) =>
    errors.set(name, [`The ${name.replaceAll("_", " ")} field ${problem}.`]);

  for (const name of required) if ((input[name] ?? null) === null) complain(name, "is required");
  for (const [name, value] of Object.entries(input)) {
    if (!Object.hasOwn(fields, name)) {
      if (!ignoreUnknown) errors.set(name, ["This field is not allowed."]);
      continue;
    }
    if (value === null && nullable.includes(name)) continue;
    const written = text(value);
    const isDecimal = decimals.includes(name) && /^\d+\.\d+$/.test(written ?? "");
    const problem = (!isDecimal && typeProblem(value, fields[name])) || (written && checks[name]?.(written));
    if (problem && !errors.has(name)) complain(name, problem);
  }
  if (errors.size > 0) invalid(Object.fromEntries(errors));
}

function typeProblem(value: unknown, like: unknown): string | undefined {
  if (typeof like === "boolean") {
    return new Set<unknown>([true, false, 0, 1, "0", "1"]).has(value) ? undefined : "must be true or false";
  }
  if (typeof like === "number") return /^-?\d+$/.test(text(value) ?? "") ? undefined : "must be an integer";
  if (Array.isArray(like)) return value === null || Array.isArray(value) ? undefined : "must be an array";
  return typeof value === "string" || (value === null && like === null) ? undefined : "must be a string";
}

/** Those of the fields that a validated input holds, cast to their types. */
export function given<T extends Input>(input: Input, fields: T): Partial<T> {
  const cast = (value: unknown, like: unknown) => {
    if (value === null) return null;
    if (typeof like === "boolean") return flag(value);
    return typeof like === "number" ? Number(value) : value;
  };
  const present = Object.entries(fields).filter(([name]) => name in input);
  return Object.fromEntries(present.map(([name, like]) => [name, cast(input[name], like)])) as Partial<T>;
}

/** The usual opening of a create or a PATCH: demands a body, validates it, and returns what was sent. */
export function readBody<Fields extends Input>(
  { request, input }: { request: SimRequest; input: Input },
  rules: Rules<Fields>,
): Partial<Fields> {
  requireJsonBody(request);
  validate(input, rules);
  return given(input, rules.fields);
}

/** Only canonical base64 of valid UTF-8 survives the round trip. */
export function fromBase64(encoded: string): string | undefined {
  const decoded = Buffer.from(encoded, "base64").toString();
  return Buffer.from(decoded).toString("base64") === encoded ? decoded : undefined;
}

export function decodeBase64(input: Input, name: string): string {
  return fromBase64(text(input[name]) ?? "") ?? invalid({ [name]: `The ${name} should be base64 encoded.` });
}
