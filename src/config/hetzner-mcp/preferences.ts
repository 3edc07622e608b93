import type { ConnectionCandidate } from "../candidates.ts";
import { quoteName } from "../pasted-tokens.ts";
import { ConfigError, type Connection, type Environment, LOG_LEVELS, type LogLevel } from "../types.ts";
import { asConnectionName } from "../variables.ts";
import type { HetznerMcpFile } from "./file.ts";
import { isHetznerOrRobot } from "./schema.ts";

/** hetzner-mcp's default connection for reads, which may be given by its old name or its new one. */
export function readHetznerMcpDefault(
  connections: Connection[],
  candidates: ConnectionCandidate[],
  file: HetznerMcpFile,
  env: Environment,
): string | undefined {
  const variable = env.HETZNER_CONNECTION?.trim();
  const defaultConnection = variable
    ? { name: variable, subject: "HETZNER_CONNECTION" }
    : file.defaultConnection;
  const names = connections.filter(isHetznerOrRobot).map(({ name }) => name);
  if (!defaultConnection || names.length === 0) return undefined;

  const wanted = names.includes(defaultConnection.name)
    ? defaultConnection.name
    : asConnectionName(defaultConnection.name);
  if (names.includes(wanted)) return wanted;
  const renamed = candidates.find(({ formerName }) => formerName === wanted);
  if (renamed) return renamed.connection.name;
  throw new ConfigError(
    `${defaultConnection.subject} is ${quoteName(defaultConnection.name)}, but no Hetzner or Robot connection has that name. Remove it, or name one of: ${names.join(", ")}.`,
  );
}

/** hetzner-mcp ignores an unknown log level, so it is no error here either. */
export function readHetznerMcpLogLevel(connections: Connection[], env: Environment): LogLevel | undefined {
  const wanted = env.HETZNER_LOG_LEVEL?.trim().toLowerCase();
  return connections.some(isHetznerOrRobot) ? LOG_LEVELS.find((level) => level === wanted) : undefined;
}
