import * as z from "zod";
import { CAPABILITIES, EFFECTS } from "../core/capability.ts";
import { LOG_LEVELS } from "./types.ts";

// Each setting's description completes the sentence "… must be", in messages.

export const FILE_VERSION = 1;

export const capability = z.enum(CAPABILITIES).optional().describe('"read", "write" or "full"');
export const logLevel = z
  .enum(LOG_LEVELS)
  .optional()
  .describe(`one of ${LOG_LEVELS.join(", ")}`);
export const timeoutMs = milliseconds(100);
export const settleMs = milliseconds(0);

export const text = z.string().trim().min(1);
const globs = z.array(text).optional().describe('a list of operation patterns, such as ["coolify.delete_*"]');
/** A keychain program would read a name with a leading dash as an option. */
const keychainName = z.string().regex(/^[^-]/);

export const command = z
  .tuple([text], z.string())
  .optional()
  .describe('a list of the program and its arguments, such as ["pass", "show", "my-token"]');
export const keychainEntry = z
  .strictObject({ service: keychainName, account: keychainName })
  .optional()
  .describe('{"service": "…", "account": "…"}, neither empty nor starting with "-"');

export const fileSchema = z.object({
  $schema: z.string().optional().describe("an address in double quotes"),
  version: z.literal(FILE_VERSION).optional().describe(`the number ${FILE_VERSION}`),
  capability,
  logLevel,
  defaultConnection: text.optional().describe("the name of a connection"),
  connections: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('an object with one key for each connection, such as {"apps": {…}}'),
});

const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/);

/** The ways to name the source of a secret. */
export const sourceSchema = z.object({
  tokenEnv: text.optional().describe('the name of a variable, such as "COOLIFY_TOKEN"'),
  tokenFile: text.optional().describe("the path of a file"),
  tokenCommand: command,
  tokenKeychain: keychainEntry,
});

export const bridgeSchema = z.object({
  command: text.optional().describe('the name or path of a program, with its arguments in "args"'),
  args: z
    .array(z.string())
    .optional()
    .describe('a list of arguments in double quotes, such as ["--port", "80"]'),
  cwd: text.optional().describe("the path of a folder"),
  env: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('an object of variables, such as {"MODE": "fast", "API_KEY": {"tokenFile": "./key.txt"}}'),
  idleMs: milliseconds(100, 86_400_000),
  tokenHeader: headerName.optional().describe('the name of a header, such as "X-Api-Key"'),
  tools: z
    .record(z.string(), z.enum(EFFECTS))
    .optional()
    .describe('an object from tool names to "read", "write" or "destructive"'),
  trustAnnotations: z.boolean().optional().describe("true or false, without quotes"),
});

export const connectionSchema = z.object({
  provider: text.describe('the name of a provider, such as "coolify"'),
  url: text.optional().describe('an address, such as "https://coolify.example.com"'),
  accountUrl: text.optional().describe('an address, such as "https://api.hetzner.com"'),
  user: text.optional().describe('the name of the webservice user, such as "#ws+AbCdEfGh"'),
  ...sourceSchema.shape,
  tokenFrom: z.literal("request").optional().describe('"request"'),
  capability,
  timeoutMs,
  settleMs,
  requestsPerMinute: z.int().min(1).max(1_000_000).optional().describe("a whole number from 1 to 1000000"),
  spendLimit: z.number().min(0).default(0).describe("a number, 0 or more"),
  approval: z.enum(["confirm", "human"]).default("confirm").describe('"confirm" or "human"'),
  allowReveal: z.boolean().default(false).describe("true or false, without quotes"),
  plainEnv: z.array(text).default([]).describe('a list of variable names, such as ["TZ"]'),
  headersEnv: z
    .record(headerName, text)
    .default({})
    .describe('an object from header names to variable names, such as {"X-Access": "ACCESS_KEY"}'),
  caFile: text.optional().describe("the path of a file"),
  certPath: text.optional().describe("the path of a folder with ca.pem, cert.pem and key.pem"),
  caddyfile: z
    .union([
      text,
      z.strictObject({ connection: text, container: text.optional(), path: text.startsWith("/") }),
    ])
    .optional()
    .describe(
      'a path, or {"connection": "…", "container": "…", "path": "/…"} for a file on a Docker connection',
    ),
  persist: z.literal("resume").optional().describe('"resume"'),
  allow: globs,
  deny: globs,
  destructive: globs,
  ...bridgeSchema.shape,
});

export type ConnectionSettings = z.output<typeof connectionSchema>;

function milliseconds(min: number, max = 600_000) {
  return z
    .int()
    .min(min)
    .max(max)
    .optional()
    .describe(`a whole number of milliseconds from ${min} to ${max}`);
}
