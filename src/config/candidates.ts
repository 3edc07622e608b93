import { quoteName } from "./pasted-tokens.ts";
import type { Timing } from "./server-variables.ts";
import { ConfigError, type Connection } from "./types.ts";

/** A connection that has not yet been checked for a name conflict. */
export interface ConnectionCandidate {
  connection: Connection;
  /** The variable, or the `file:line`, that defines the connection. */
  place: string;
  /** The name that hetzner-mcp gave this connection. */
  formerName?: string;
}

/** Defaults for the settings that only the config file can change. */
export function defaultSettings(timing: Timing) {
  return {
    ...timing,
    spendLimit: 0,
    approval: "confirm",
    allowReveal: false,
    plainEnv: [],
    headersEnv: {},
    deny: [],
    destructive: [],
  } satisfies Partial<Connection>;
}

/** Fails on a duplicate name, except that the config file may redefine a connection of the same provider. */
export function mergeCandidates(
  fromFile: ConnectionCandidate[],
  others: ConnectionCandidate[],
): Connection[] {
  const byName = new Map(fromFile.map((candidate) => [candidate.connection.name, candidate]));
  for (const candidate of others) {
    const { name, provider } = candidate.connection;
    const existing = byName.get(name);
    if (!existing) byName.set(name, candidate);
    else if (!fromFile.includes(existing) || existing.connection.provider !== provider) {
      throw new ConfigError(
        `${existing.place} and ${candidate.place} both define a connection named ${quoteName(name)}. Rename or remove one.`,
      );
    }
  }
  return [...byName.values()].map(({ connection }) => connection);
}
