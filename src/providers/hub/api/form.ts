import * as z from "zod";
import type { AppInfo } from "./records.ts";

/** The keys of a form that the Hub reads itself. Every other key is a variable of the app. */
export const SETTINGS = {
  port: z.int().min(1024).max(65_535),
  openPort: z.boolean(),
  exposureMode: z.enum(["local", "cloudflare", "tailscale"]),
  exposed: z.boolean(),
  exposedLocal: z.boolean(),
  domain: z.string(),
  localSubdomain: z.string().regex(/^[a-z0-9-]{0,63}$/i, "Use at most 63 letters, digits and hyphens"),
  publicDomain: z.string(),
  enableAuth: z.boolean(),
  isVisibleOnGuestDashboard: z.boolean(),
  maxBackups: z.int().min(0).max(100),
  cpuLimit: z.union([z.string(), z.number()]),
  memoryLimit: z.union([z.string(), z.number()]),
  skipEnv: z.boolean(),
  skipPull: z.boolean(),
  skipRun: z.boolean(),
  customDomain: z.string(),
  customDomainExpected: z.string(),
  customDomainTakeover: z.boolean(),
};

/** These keys only apply to one save, and the Hub may not store them. */
export const ONE_TIME_KEYS = ["customDomainTakeover", "customDomainExpected"];

export interface Field {
  name: string;
  label: string;
  type: string;
  required: boolean;
  secret: boolean;
  default?: unknown;
}

export function isSetting(name: string): boolean {
  return Object.hasOwn(SETTINGS, name);
}

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === "";
}

/**
 * Lists an app's variables. If both `form_fields` and `mcp.env` have one, the form's rules apply, and either can make
 * it secret.
 */
export function fieldsOf({ form_fields, mcp }: AppInfo): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (const { key: name, label, secret } of mcp?.env ?? []) {
    fields.set(name, { name, label: label ?? name, type: "text", required: false, secret: Boolean(secret) });
  }
  for (const { env_variable: name, label, type, required, default: fallback } of form_fields) {
    const secret = type === "password" || type === "random" || Boolean(fields.get(name)?.secret);
    fields.set(name, {
      name,
      label: label ?? name,
      type,
      required: Boolean(required),
      secret,
      default: fallback,
    });
  }
  return fields;
}
