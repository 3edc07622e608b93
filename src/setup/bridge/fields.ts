import { randomBytes } from "node:crypto";
import { isIP } from "node:net";
import * as z from "zod";
import { isVariableName } from "../../config/literals.ts";
import { Problem } from "../../core/problem.ts";
import { type FormField, type Listing, unbridgeable } from "./listing.ts";

const MAX_PASSWORD_LENGTH = 4096;
const USUAL_RANDOM_LENGTH = 32;
/** These would steer the Docker client or another program on this machine, rather than the server. */
const STEERS_THE_HOST =
  /^(PATH|HOME|NODE_OPTIONS|XDG_RUNTIME_DIR|(LD|DYLD|DOCKER|BUILDKIT|COMPOSE|CONTAINERS?)_.*)$/i;

export interface Field extends FormField {
  secret: boolean;
}

export interface Variable {
  value: string;
  secret: boolean;
}

/** Gets a field's value from a person. Absent where nobody can be asked. */
export type Ask = (field: Field) => Promise<string>;

const isDomain = (text: string) => z.regexes.domain.test(text);
const isUrl = (text: string) => /^https?:\/\//i.test(text) && URL.canParse(text);

const TYPES: Partial<Record<Field["type"], [fits: (text: string) => boolean, expected: string]>> = {
  email: [(text) => z.email().safeParse(text).success, "an e-mail address"],
  number: [(text) => /^-?\d+(\.\d+)?$/.test(text), "a number"],
  fqdn: [isDomain, "a domain name"],
  ip: [(text) => isIP(text) !== 0, "an IP address"],
  fqdnip: [(text) => isDomain(text) || isIP(text) !== 0, "a domain name or an IP address"],
  url: [(text) => URL.canParse(text), "a URL"],
  app_base_url: [isUrl, "a URL that starts with http:// or https://"],
  boolean: [(text) => text === "true" || text === "false", "true or false"],
};

/** A listing's variables. Where both lists have one, the form's rules hold, and either can make it secret. */
export function fieldsOf({ mcp, form_fields }: Listing): Field[] {
  const fields = new Map<string, Field>();
  for (const { key, label = key, hint, required, secret } of mcp?.env ?? []) {
    fields.set(key, { type: "text", env_variable: key, label, hint, required, secret });
  }
  for (const field of form_fields) {
    const secret =
      field.type === "password" || field.type === "random" || fields.get(field.env_variable)?.secret;
    fields.set(field.env_variable, { ...field, secret: secret ?? false });
  }
  for (const name of [...fields.values()].flatMap(namesOf)) {
    if (!isVariableName(name)) throw unbridgeable(`${JSON.stringify(name)} cannot be the name of a variable`);
    if (STEERS_THE_HOST.test(name))
      throw unbridgeable(`it wants to set ${name}, which would steer programs on this machine`);
  }
  return [...fields.values()];
}

/** What is wrong with a value, completing "It …". An empty value stands for the default. */
export function faultOf(field: Field, given: string): string | undefined {
  const value = given || String(field.default ?? "");
  if (value === "") return field.required ? "is required" : undefined;
  const {
    type,
    regex,
    pattern_error,
    min = 0,
    max = type === "password" ? MAX_PASSWORD_LENGTH : Infinity,
  } = field;
  if (regex && !patternOf(field, regex).test(value))
    return `must match ${regex}${pattern_error ? ` (${pattern_error})` : ""}`;
  if (type === "text" || type === "password") {
    if (value.length < min) return `must have at least ${min} characters`;
    if (value.length > max) return `must have at most ${max} characters`;
  }
  const [fits, expected] = TYPES[type] ?? [];
  return fits && !fits(value) ? `must be ${expected}` : undefined;
}

/** Takes each field from `given`, else from a person, else from its default. Every fault is reported at once. */
export async function fillFields(
  fields: Field[],
  given: Map<string, Variable>,
  ask: Ask | undefined,
): Promise<Map<string, Variable>> {
  const variables = new Map(given);
  const faults: string[] = [];
  for (const field of fields) {
    const name = field.env_variable;
    const secret = field.secret || (given.get(name)?.secret ?? false);
    const answer =
      given.get(name)?.value ?? (field.type === "random" ? randomValue(field) : await ask?.(field)) ?? "";
    const fault = faultOf(field, answer);
    if (fault) faults.push(`${name} (${field.label}) ${fault}.`);
    const value = asStored(field, answer || String(field.default ?? ""));
    if (value === "") variables.delete(name);
    else for (const each of namesOf(field)) variables.set(each, { value, secret });
  }
  if (faults.length === 0) return variables;
  const fix = "Give a value with --env NAME=value, or with --secret NAME from the variable of that name.";
  throw new Problem("invalid_arguments", `${faults.join(" ")} ${fix}`);
}

function namesOf({ type, env_variable, alias_env_variables = [] }: Field): string[] {
  return type === "app_base_url" ? [env_variable, ...alias_env_variables] : [env_variable];
}

function patternOf({ env_variable }: Field, regex: string): RegExp {
  try {
    return new RegExp(regex);
  } catch {
    throw unbridgeable(`the "regex" of ${env_variable} is no regular expression`);
  }
}

function asStored({ type, trailing_slash }: Field, value: string): string {
  if (type !== "app_base_url" || value === "") return value;
  return value.replace(/(?<!\/)\/*$/, trailing_slash ? "/" : "");
}

/** The length counts characters for hex, and bytes for base64. */
function randomValue({ min, encoding = "hex" }: Field): string {
  const length = min || USUAL_RANDOM_LENGTH;
  const text = randomBytes(length).toString(encoding);
  return encoding === "hex" ? text.slice(0, length) : text;
}
