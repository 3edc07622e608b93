import { allows, type Capability } from "../../core/capability.ts";
import type { Connection, Environment } from "../types.ts";
import { switchVariable } from "../variables.ts";
import { type EntrySettings, isHetznerOrRobot } from "./schema.ts";

const ALLOW_DESTRUCTIVE = "HETZNER_ALLOW_DESTRUCTIVE";

/** The capability that hetzner-mcp gives an entry of its file: `write`, or `full` with HETZNER_ALLOW_DESTRUCTIVE. */
export function entryCapability(
  { readOnly, allowDestructive = true }: EntrySettings,
  env: Environment,
): Capability {
  if (readOnly) return "read";
  return allowDestructive && switchVariable(env, ALLOW_DESTRUCTIVE) ? "full" : "write";
}

/**
 * A token in a variable does not by itself allow writes. HETZNER_ALLOW_DESTRUCTIVE does, and so does replacing a file
 * entry of the same name that allowed them.
 */
export function variableCapability(
  replaced: EntrySettings | undefined,
  env: Environment,
): Capability | undefined {
  if (switchVariable(env, ALLOW_DESTRUCTIVE)) return "full";
  return replaced && !replaced.readOnly ? "write" : undefined;
}

/** Applies HETZNER_READ_ONLY and HETZNER_ALLOW_DESTRUCTIVE=false, wherever the connection was defined. */
export function applyHetznerLimits(
  connection: Connection,
  server: Capability | undefined,
  env: Environment,
): Connection {
  if (!isHetznerOrRobot(connection)) return connection;
  const ceiling = readCeiling(env);
  // Only ever lower the capability: setting the ceiling on a connection that has less would raise it.
  const isAtOrAbove = ceiling && allows(connection.capability ?? server ?? "read", ceiling);
  return isAtOrAbove ? { ...connection, capability: ceiling } : connection;
}

function readCeiling(env: Environment): Capability | undefined {
  const allowDestructive = switchVariable(env, ALLOW_DESTRUCTIVE);
  if (switchVariable(env, "HETZNER_READ_ONLY")) return "read";
  return allowDestructive === false ? "write" : undefined;
}
