import { allows, type Capability } from "../../core/capability.ts";
import type { Connection, Environment } from "../types.ts";
import { switchVariable } from "../variables.ts";
import { type EntrySettings, isAtHetzner } from "./schema.ts";

const ALLOW_DESTRUCTIVE = "HETZNER_ALLOW_DESTRUCTIVE";

/** What hetzner-mcp allows on a connection of its file: writes, and with its switch on, destruction. */
export function entryCapability(
  { readOnly, allowDestructive = true }: EntrySettings,
  env: Environment,
): Capability {
  if (readOnly) return "read";
  return allowDestructive && switchVariable(env, ALLOW_DESTRUCTIVE) ? "full" : "write";
}

/**
 * A token in a variable is no sign that its owner wants writes. The switch is, and so is an entry of the same
 * name that allowed them.
 */
export function variableCapability(
  replaced: EntrySettings | undefined,
  env: Environment,
): Capability | undefined {
  if (switchVariable(env, ALLOW_DESTRUCTIVE)) return "full";
  return replaced && !replaced.readOnly ? "write" : undefined;
}

/** Applies the switches that take something away, wherever the connection was defined. */
export function withCeiling(
  connection: Connection,
  server: Capability | undefined,
  env: Environment,
): Connection {
  if (!isAtHetzner(connection)) return connection;
  const ceiling = ceilingIn(env);
  // Set on a connection that has less, a ceiling would become a grant.
  const reachesIt = ceiling && allows(connection.capability ?? server ?? "read", ceiling);
  return reachesIt ? { ...connection, capability: ceiling } : connection;
}

function ceilingIn(env: Environment): Capability | undefined {
  const allowDestructive = switchVariable(env, ALLOW_DESTRUCTIVE);
  if (switchVariable(env, "HETZNER_READ_ONLY")) return "read";
  return allowDestructive === false ? "write" : undefined;
}
