import { loadConfig } from "../config/load.ts";
import type { Environment } from "../config/types.ts";
import { allows } from "../core/capability.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";

/** The variables that can restrict agents. */
export const LIMIT_VARIABLES = [
  "STACKHAND_CAPABILITY",
  "STACKHAND_PROBES",
  "MCP_READONLY",
  "HETZNER_READ_ONLY",
  "HETZNER_ALLOW_DESTRUCTIVE",
];

/**
 * The limit variables that restrict agents in this shell. The entry must set them, or a client that strips the
 * environment would lift the limit.
 */
export function activeLimitVariables({ config, providers }: Engine): Record<string, string> {
  const others = Object.entries(config.env).filter(([name]) => !LIMIT_VARIABLES.includes(name));
  const engineWith = (limits: Environment) =>
    new Engine(loadConfig({ ...Object.fromEntries(others), ...limits }, [...providers]), [...providers]);
  const limits = LIMIT_VARIABLES.flatMap((name): [string, string][] => {
    const value = config.env[name];
    return value && allowsLess(engineWith({ [name]: value }), engineWith({})) ? [[name, value]] : [];
  });
  return Object.fromEntries(limits);
}

function allowsLess(limited: Engine, unlimited: Engine): boolean {
  if (unlimited.config.probes && !limited.config.probes) return true;
  return limited.config.connections.some((connection) => {
    const same = unlimited.config.connections.find(({ name }) => name === connection.name);
    return (
      same && !allows(limited.capability(connection, LOCAL_AGENT), unlimited.capability(same, LOCAL_AGENT))
    );
  });
}
