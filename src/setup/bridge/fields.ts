import { randomBytes } from "node:crypto";
import { isIP } from "node:net";
import * as z from "zod";
import { isVariableName } from "../../config/pasted-tokens.ts";
import { Problem } from "../../core/problem.ts";
import { type FormField, type Listing, unsupportedListing } from "./listing.ts";

const MAX_PASSWORD_LENGTH = 4096;
const DEFAULT_RANDOM_LENGTH = 32;
/** Variables that would control the Docker client or another program on this machine, rather than the server. */
const HOST_VARIABLES =
  /^(PATH|HOME|NODE_OPTIONS|XDG_RUNTIME_DIR|(LD|DYLD|DOCKER|BUILDKIT|COMPOSE|CONTAINERS?)_.*)$/i;

export interface ListingField extends FormField {
  secret: boolean;
}

export interface ProgramVariable {
  value: string;
  secret: boolean;
}

/** Prompts the user for a field's value. */
export type FieldPrompt = (field: ListingField) => Promise<string>;

const isDomain = (text: string) => z.regexes.domain.test(text);
const isUrl = (text: string) => /^https?:\/\//i.test(text) && URL.canParse(text);

const TYPES: Partial<Record<ListingField["type"], [fits: (text: string) => boolean, expected: string]>> = {
  email: [(text) => z.email().safeParse(text).success, "an e-mail address"],
  number: [(text) => /^-?\d+(\.\d+)?$/.test(text), "a number"],
  fqdn: [isDomain, "a domain name"],
  ip: [(text) => isIP(text) !== 0, "an IP address"],
  fqdnip: [(text) => isDomain(text) || isIP(text) !== 0, "a domain name or an IP address"],
  url: [(text) => URL.canParse(text), "a URL"],
  app_base_url: [isUrl, "a URL that starts with http:// or https://"],
  boolean: [(text) => text === "true" || text === "false", "true or false"],
};

/**
 * A listing's variables. For one that is in both `form_fields` and `mcp.env`, the form's rules apply, and either can
 * mark it secret.
 */
export function listFields({ mcp, form_fields }: Listing): ListingField[] {
  const fields = new Map<string, ListingField>();
  for (const { key, label = key, hint, required, secret } of mcp?.env ?? []) {
    fields.set(key, { type: "text", env_variable: key, label, hint, required, secret });
  }
  for (const field of form_fields) {
    const secret =
      field.type === "password" || field.type === "random" || fields.get(field.env_variable)?.secret;
    fields.set(field.env_variable, { ...field, secret: secret ?? false });
  }
  for (const name of [...fields.values()].flatMap(variableNamesOf)) {
    if (!isVariableName(name))
      throw unsupportedListing(`${JSON.stringify(name)} cannot be the name of a variable`);
    if (HOST_VARIABLES.test(name))
      throw unsupportedListing(`it wants to set ${name}, which would affect other programs on this machine`);
  }
  return [...fields.values()];
}

/** Says what is wrong with a value, completing "The value …". An empty value means the default. */
export function findValueError(field: ListingField, given: string): string | undefined {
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

/** Takes each field from `given`, else from a prompt, else from its default. Reports all errors at once. */
export async function fillFields(
  fields: ListingField[],
  given: Map<string, ProgramVariable>,
  ask: FieldPrompt | undefined,
): Promise<Map<string, ProgramVariable>> {
  const variables = new Map(given);
  const errors: string[] = [];
  for (const field of fields) {
    const name = field.env_variable;
    const secret = field.secret || (given.get(name)?.secret ?? false);
    const answer =
      given.get(name)?.value ?? (field.type === "random" ? randomValue(field) : await ask?.(field)) ?? "";
    const error = findValueError(field, answer);
    if (error) errors.push(`${name} (${field.label}) ${error}.`);
    const value = normaliseValue(field, answer || String(field.default ?? ""));
    if (value === "") variables.delete(name);
    else for (const each of variableNamesOf(field)) variables.set(each, { value, secret });
  }
  if (errors.length === 0) return variables;
  const fix = "Give a value with --env NAME=value, or with --secret NAME from the variable of that name.";
  throw new Problem("invalid_arguments", `${errors.join(" ")} ${fix}`);
}

function variableNamesOf({ type, env_variable, alias_env_variables = [] }: ListingField): string[] {
  return type === "app_base_url" ? [env_variable, ...alias_env_variables] : [env_variable];
}

function patternOf({ env_variable }: ListingField, regex: string): RegExp {
  try {
    return new RegExp(regex);
  } catch {
    throw unsupportedListing(`the "regex" of ${env_variable} is not a valid regular expression`);
  }
}

function normaliseValue({ type, trailing_slash }: ListingField, value: string): string {
  if (type !== "app_base_url" || value === "") return value;
  return value.replace(/(?<!\/)\/*$/, trailing_slash ? "/" : "");
}

/** The length counts characters for hex, and bytes for base64. */
function randomValue({ min, encoding = "hex" }: ListingField): string {
  const length = min || DEFAULT_RANDOM_LENGTH;
  const text = randomBytes(length).toString(encoding);
  return encoding === "hex" ? text.slice(0, length) : text;
}
