import { quoteName } from "./literals.ts";
import type { Timing } from "./server-variables.ts";
import { ConfigError, type Connection } from "./types.ts";

/** A connection whose name may yet turn out to be taken. */
export interface Claim {
  connection: Connection;
  /** The variable, or the file and line, that makes it. */
  place: string;
  formerName?: string;
}

/** The settings that only the config file can change. */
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

/** Every connection, each name once. The file may redefine a connection, but not hide another provider's. */
export function settleNames(fromFile: Claim[], others: Claim[]): Connection[] {
  const settled = new Map(fromFile.map((claim) => [claim.connection.name, claim]));
  for (const claim of others) {
    const { name, provider } = claim.connection;
    const rival = settled.get(name);
    if (!rival) settled.set(name, claim);
    else if (!fromFile.includes(rival) || rival.connection.provider !== provider) {
      throw new ConfigError(
        `${rival.place} and ${claim.place} both make a connection named ${quoteName(name)}. Rename or remove one.`,
      );
    }
  }
  return [...settled.values()].map(({ connection }) => connection);
}
