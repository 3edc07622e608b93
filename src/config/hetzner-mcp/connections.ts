import { isDeepStrictEqual } from "node:util";
import { hostedAddress } from "../address.ts";
import { type Claim, defaultSettings } from "../claim.ts";
import type { Surroundings } from "../environment-connections.ts";
import { timeoutVariable } from "../server-variables.ts";
import type { Connection, Environment } from "../types.ts";
import { entryCapability, variableCapability } from "./capability.ts";
import { loginOf } from "./credential.ts";
import type { Entry, MovedFile } from "./file.ts";
import { isAtHetzner, SURFACES } from "./schema.ts";

/** The connections of hetzner-mcp's file and of the environment. As there, a variable replaces an entry whole. */
export function movedConnections(found: Claim[], file: MovedFile, surroundings: Surroundings): Claim[] {
  const listed = [...file.entries.values()]
    .map((entry) => claimOf(entry, surroundings))
    .filter(({ connection }) => !found.some(({ formerName }) => formerName === connection.name));

  const fromVariables = found.flatMap((claim) => {
    const { connection, formerName } = claim;
    if (!isAtHetzner(connection)) return [claim];
    // hetzner-mcp does not read this variable, so it must neither displace an entry nor get around its limits.
    if (!formerName && listed.some((other) => overlap(other.connection, connection))) return [];
    return [asBefore(claim, file, surroundings.env)];
  });
  return [...listed, ...fromVariables];
}

function overlap(first: Connection, second: Connection): boolean {
  return first.name === second.name || isDeepStrictEqual(first.credential, second.credential);
}

function asBefore(claim: Claim, { entries }: MovedFile, env: Environment): Claim {
  const { formerName } = claim;
  const timeoutMs = timeoutVariable(env, "HETZNER_TIMEOUT_MS") ?? claim.connection.timeoutMs;
  const connection = { ...claim.connection, timeoutMs };
  if (!formerName) return { ...claim, connection };

  // The file's names hold: the one of the entry that it replaces, and those of other entries.
  const replaced = entries.get(formerName);
  const name = replaced || entries.has(connection.name) ? formerName : connection.name;
  return {
    ...claim,
    connection: { ...connection, name, capability: variableCapability(replaced?.settings, env) },
  };
}

function claimOf(entry: Entry, { env, providers, timing }: Surroundings): Claim {
  const { name, settings, document } = entry;
  const surface = SURFACES[settings.surface];
  const provider = providers.find((candidate) => candidate.name === surface.provider);
  const address = provider && hostedAddress(provider, env);
  if (!address) throw new Error(`No hosted provider "${surface.provider}" is registered`);
  return {
    place: document.place(["connections", name]),
    connection: {
      ...defaultSettings(timing),
      name,
      ...surface,
      ...address,
      ...loginOf(entry, env),
      capability: entryCapability(settings, env),
      timeoutMs: settings.timeoutMs ?? timing.timeoutMs,
      origin: "hetzner-mcp",
    },
  };
}
