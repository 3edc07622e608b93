import type { Claim } from "../claim.ts";
import { quoteName } from "../literals.ts";
import { ConfigError, type Connection, type Environment, LOG_LEVELS, type LogLevel } from "../types.ts";
import { asConnectionName } from "../variables.ts";
import type { MovedFile } from "./file.ts";
import { isAtHetzner } from "./schema.ts";

/** The connection that hetzner-mcp's settings choose for reads, by its name here or there. */
export function movedDefault(
  connections: Connection[],
  claims: Claim[],
  file: MovedFile,
  env: Environment,
): string | undefined {
  const variable = env.HETZNER_CONNECTION?.trim();
  const preferred = variable ? { name: variable, subject: "HETZNER_CONNECTION" } : file.preferred;
  const names = connections.filter(isAtHetzner).map(({ name }) => name);
  if (!preferred || names.length === 0) return undefined;

  const wanted = names.includes(preferred.name) ? preferred.name : asConnectionName(preferred.name);
  if (names.includes(wanted)) return wanted;
  const renamed = claims.find(({ formerName }) => formerName === wanted);
  if (renamed) return renamed.connection.name;
  throw new ConfigError(
    `${preferred.subject} is ${quoteName(preferred.name)}, but no Hetzner or Robot connection has that name. Remove it, or name one of: ${names.join(", ")}.`,
  );
}

/** hetzner-mcp starts with a level that it does not know, so that is no error here either. */
export function movedLogLevel(connections: Connection[], env: Environment): LogLevel | undefined {
  const wanted = env.HETZNER_LOG_LEVEL?.trim().toLowerCase();
  return connections.some(isAtHetzner) ? LOG_LEVELS.find((level) => level === wanted) : undefined;
}
