import { isDeepStrictEqual } from "node:util";
import { hostedAddress } from "../address.ts";
import { type ConnectionCandidate, defaultSettings } from "../candidates.ts";
import type { LoadContext } from "../environment-connections.ts";
import { timeoutVariable } from "../server-variables.ts";
import type { Connection, Environment } from "../types.ts";
import { entryCapability, variableCapability } from "./capability.ts";
import { readLogin } from "./credential.ts";
import type { Entry, HetznerMcpFile } from "./file.ts";
import { isHetznerOrRobot, SURFACES } from "./schema.ts";

/** Merges hetzner-mcp's file with the environment's connections. As in hetzner-mcp, a variable replaces a whole entry. */
export function mergeHetznerMcpConnections(
  found: ConnectionCandidate[],
  file: HetznerMcpFile,
  context: LoadContext,
): ConnectionCandidate[] {
  const listed = [...file.entries.values()]
    .map((entry) => toCandidate(entry, context))
    .filter(({ connection }) => !found.some(({ formerName }) => formerName === connection.name));

  const fromVariables = found.flatMap((candidate) => {
    const { connection, formerName } = candidate;
    if (!isHetznerOrRobot(connection)) return [candidate];
    // hetzner-mcp does not read this variable, so it must neither displace an entry nor get around its limits.
    if (!formerName && listed.some((other) => sharesNameOrCredential(other.connection, connection)))
      return [];
    return [applyHetznerMcpSettings(candidate, file, context.env)];
  });
  return [...listed, ...fromVariables];
}

function sharesNameOrCredential(first: Connection, second: Connection): boolean {
  return first.name === second.name || isDeepStrictEqual(first.credential, second.credential);
}

function applyHetznerMcpSettings(
  candidate: ConnectionCandidate,
  { entries }: HetznerMcpFile,
  env: Environment,
): ConnectionCandidate {
  const { formerName } = candidate;
  const timeoutMs = timeoutVariable(env, "HETZNER_TIMEOUT_MS") ?? candidate.connection.timeoutMs;
  const connection = { ...candidate.connection, timeoutMs };
  if (!formerName) return { ...candidate, connection };

  // Keep hetzner-mcp's name if this replaces a file entry, or if another entry already has the new name.
  const replaced = entries.get(formerName);
  const name = replaced || entries.has(connection.name) ? formerName : connection.name;
  return {
    ...candidate,
    connection: { ...connection, name, capability: variableCapability(replaced?.settings, env) },
  };
}

function toCandidate(entry: Entry, { env, providers, timing }: LoadContext): ConnectionCandidate {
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
      ...readLogin(entry, env),
      capability: entryCapability(settings, env),
      timeoutMs: settings.timeoutMs ?? timing.timeoutMs,
      origin: "hetzner-mcp",
    },
  };
}
