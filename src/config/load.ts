import { lowest } from "../core/capability.ts";
import { didYouMean } from "../core/nearest.ts";
import { isJsonObject } from "../core/result.ts";
import { settleNames } from "./claim.ts";
import { environmentConnections } from "./environment-connections.ts";
import { readConfigFile } from "./file.ts";
import { fileConnection } from "./file-connection.ts";
import { withCeiling } from "./hetzner-mcp/capability.ts";
import { movedConnections } from "./hetzner-mcp/connections.ts";
import { readMovedFile } from "./hetzner-mcp/file.ts";
import { movedDefault, movedLogLevel } from "./hetzner-mcp/preferences.ts";
import { quoteName } from "./literals.ts";
import { dataFolder } from "./paths.ts";
import { connectionsIn } from "./section.ts";
import { readServerVariables, servingLogLevel } from "./server-variables.ts";
import type { Config, Environment, ProviderSettings } from "./types.ts";
import { withoutUnset } from "./variables.ts";

interface LoadOptions {
  serving?: boolean;
  /** Stands in for the config file. */
  bytes?: Uint8Array;
}

/** Reads the config files and the environment, but no credential. Throws a `ConfigError`. */
export function loadConfig(
  given: Environment,
  providers: ProviderSettings[],
  { serving = false, bytes }: LoadOptions = {},
): Config {
  const env = withoutUnset(given);
  const { timing, ...server } = readServerVariables(env);
  const surroundings = { env, providers, timing };
  const { document, settings } = readConfigFile(env, bytes);
  const entries = connectionsIn(document, settings.connections);
  const capability = server.capability ? lowest(server.capability, settings.capability) : settings.capability;

  const taken = entries.flatMap(([, value]) =>
    isJsonObject(value) && value.tokenEnv ? [String(value.tokenEnv).trim()] : [],
  );
  const found = environmentConnections(surroundings, taken);
  const movedFile = readMovedFile(env);
  const others = movedConnections(found, movedFile, surroundings);

  const fromEnvironment = others
    .map(({ connection }) => connection)
    .filter(({ origin }) => origin === "environment");
  const fromFile = entries.map(([name, value]) => ({
    connection: fileConnection(name, value, { ...surroundings, document, fromEnvironment }),
    place: document.place(["connections", name]),
  }));
  const connections = settleNames(fromFile, others).map((each) => withCeiling(each, capability, env));

  const { defaultConnection } = settings;
  const names = connections.map(({ name }) => name);
  if (defaultConnection && !names.includes(defaultConnection)) {
    throw document.error(
      ["defaultConnection"],
      `"defaultConnection" is ${quoteName(defaultConnection)}, but no connection has that name. Name one that exists, or remove it.${didYouMean(defaultConnection, names)}`,
    );
  }

  return {
    path: document.path,
    dataDir: dataFolder(env),
    capability,
    connections,
    defaultConnection: defaultConnection ?? movedDefault(connections, others, movedFile, env),
    probes: server.probes,
    dnsServers: server.dnsServers,
    logLevel:
      server.logLevel ??
      settings.logLevel ??
      movedLogLevel(connections, env) ??
      (serving ? servingLogLevel(env) : "warn"),
    secret: server.secret,
    databaseUrl: server.databaseUrl,
    env,
  };
}
