import { createHash } from "node:crypto";
import { isIP } from "node:net";
import type { AppInfo, FormField, Json } from "./app-types.ts";

export interface FormError {
  env_variable: string;
  label: string;
  messageKey: string;
}

const KEY = "APP_INSTALL_FORM_ERROR_";

export function isFqdn(value: string): boolean {
  return /^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z]{2,}$/i.test(value);
}

export function isPort(value: unknown): boolean {
  return Number.isInteger(Number(value)) && Number(value) >= 1024 && Number(value) <= 65_535;
}

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === "";
}

function isUrl(value: string): boolean {
  const host = URL.parse(value.includes("://") ? value : `http://${value}`)?.hostname ?? "";
  return isFqdn(host) || isIP(host) > 0;
}

const FORMATS: Partial<Record<FormField["type"], [problem: string, accepts: (value: string) => boolean]>> = {
  email: ["INVALID_EMAIL", (value) => /^[^\s@]+@[^\s@]+\.[^\s@]+$/.test(value)],
  number: ["NUMBER", (value) => /^[+-]?(\d*\.)?\d+$/.test(value)],
  fqdn: ["FQDN", isFqdn],
  ip: ["IP", (value) => isIP(value) > 0],
  fqdnip: ["FQDNIP", (value) => isFqdn(value) || isIP(value) > 0],
  url: ["URL", isUrl],
  app_base_url: ["URL", (value) => /^https?:\/\//.test(value) && URL.canParse(value)],
};

export function withFieldDefaults({ form_fields }: AppInfo, form: Json): Json {
  const defaults = form_fields
    .filter((field) => field.default !== undefined && isBlank(form[field.env_variable]))
    .map((field) => [field.env_variable, field.default]);
  return { ...form, ...Object.fromEntries(defaults) };
}

export function formErrors(info: AppInfo, submitted: Json): FormError[] {
  const form = withFieldDefaults(info, submitted);
  const errors = info.form_fields.flatMap((field) => {
    const messageKey = fieldProblem(field, form[field.env_variable]);
    return messageKey ? [{ env_variable: field.env_variable, label: field.label, messageKey }] : [];
  });
  if (!isBlank(form.port) && !isPort(form.port)) {
    errors.push({ env_variable: "port", label: "Port", messageKey: `${KEY}PORT` });
  }
  return errors;
}

function fieldProblem(field: FormField, value: unknown): string | undefined {
  if (field.type === "random") return undefined;
  if (field.required && !value && value !== false) return `${KEY}REQUIRED`;
  if (typeof value !== "string" || value === "") return undefined;
  if (field.regex && !new RegExp(field.regex).test(value)) return field.pattern_error ?? `${KEY}REGEX`;
  const problem = lengthProblem(field, value.length) ?? formatProblem(field, value);
  return problem && KEY + problem;
}

function lengthProblem({ type, min = 0, max }: FormField, length: number): string | undefined {
  if (type === "password") return length < min || length > (max ?? 4096) ? "BETWEEN_LENGTH" : undefined;
  if (type !== "text") return undefined;
  if (max !== undefined && length > max) return "MAX_LENGTH";
  return length < min ? "MIN_LENGTH" : undefined;
}

function formatProblem({ type }: FormField, value: string): string | undefined {
  const [problem, accepts] = FORMATS[type] ?? [];
  return accepts?.(value) ? undefined : problem;
}

/** The app.env that a form gives. Generated values that exist already are kept. */
export function envFor(info: AppInfo, form: Json, existing: Record<string, string>): Record<string, string> {
  const env: Record<string, string> = {};
  const names = [...info.form_fields.map((field) => field.env_variable), ...(info.mcp?.env ?? []).map(keyOf)];
  for (const name of names) {
    if (!isBlank(form[name])) env[name] = String(form[name]).replace(/[\r\n]+/g, " ");
  }
  for (const field of info.form_fields.filter(({ type }) => type === "random")) {
    env[field.env_variable] = existing[field.env_variable] ?? generate(field);
  }
  return env;
}

function keyOf({ key }: { key: string }): string {
  return key;
}

/** Depends on the variable's name alone, so two apps that share a name share the secret. */
function generate({ env_variable, min = 32, encoding = "hex" }: FormField): string {
  const text = createHash("shake256", { outputLength: min }).update(`hub:${env_variable}`).digest(encoding);
  return encoding === "hex" ? text.slice(0, min) : text;
}
