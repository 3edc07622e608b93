import { loadConfig } from "../config/load.ts";
import type { Environment } from "../config/types.ts";
import { allows } from "../core/capability.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";

/** Each can take something away from agents. */
export const LIMIT_VARIABLES = [
  "STACKHAND_CAPABILITY",
  "STACKHAND_PROBES",
  "MCP_READONLY",
  "HETZNER_READ_ONLY",
  "HETZNER_ALLOW_DESTRUCTIVE",
];

/** Those of this shell that do. An entry names them, or a client that strips the environment would lift the limit. */
export function limitsInForce({ config, providers }: Engine): Record<string, string> {
  const others = Object.entries(config.env).filter(([name]) => !LIMIT_VARIABLES.includes(name));
  const engineWith = (limits: Environment) =>
    new Engine(loadConfig({ ...Object.fromEntries(others), ...limits }, [...providers]), [...providers]);
  const limits = LIMIT_VARIABLES.flatMap((name): [string, string][] => {
    const value = config.env[name];
    return value && allowsLess(engineWith({ [name]: value }), engineWith({})) ? [[name, value]] : [];
  });
  return Object.fromEntries(limits);
}

function allowsLess(limited: Engine, free: Engine): boolean {
  if (free.config.probes && !limited.config.probes) return true;
  return limited.config.connections.some((connection) => {
    const twin = free.config.connections.find(({ name }) => name === connection.name);
    return twin && !allows(limited.capability(connection, LOCAL_AGENT), free.capability(twin, LOCAL_AGENT));
  });
}
