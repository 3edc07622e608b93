import * as z from "zod";
import { command, fileSchema, keychainEntry, text, timeoutMs } from "../schema.ts";
import type { SectionRules } from "../section.ts";
import type { Connection } from "../types.ts";

// This folder reads the settings of hetzner-mcp, so that people who move from it need not change them.

export const HETZNER_MCP_RULES: SectionRules = {
  sources: '"tokenEnv", "tokenCommand" or "tokenKeychain" (for Robot, "userEnv" and "passwordEnv")',
  mayBeBlank: (key) => key === "label",
};

const variable = text.optional().describe('the name of a variable, such as "HZ_PROD"');
const flag = z.boolean().optional().describe("true or false, without quotes");

export const hetznerMcpFileSchema = fileSchema
  .pick({ $schema: true, version: true, defaultConnection: true, connections: true })
  .extend({ extends: text.optional().describe("the path of another config file") });

export const entrySchema = z.object({
  surface: z.enum(["cloud", "hetzner", "robot"]).default("cloud").describe('"cloud", "hetzner" or "robot"'),
  label: z.string().optional().describe("text in double quotes"),
  tokenEnv: variable,
  tokenCommand: command,
  tokenKeychain: keychainEntry,
  userEnv: variable,
  passwordEnv: variable,
  passwordCommand: command,
  credentialKeychain: keychainEntry,
  readOnly: flag,
  allowDestructive: flag,
  timeoutMs,
});

export type EntrySettings = z.output<typeof entrySchema>;

/** Maps hetzner-mcp's surfaces to Stackhand's providers. */
export const SURFACES: Record<EntrySettings["surface"], Pick<Connection, "provider" | "onlySurface">> = {
  cloud: { provider: "hetzner" },
  hetzner: { provider: "hetzner", onlySurface: "account" },
  robot: { provider: "robot" },
};

/** hetzner-mcp's settings apply only to these two providers. */
export function isHetznerOrRobot({ provider }: Connection): boolean {
  return provider === "hetzner" || provider === "robot";
}
