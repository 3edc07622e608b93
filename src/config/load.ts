import { lowest } from "../core/capability.ts";
import { didYouMean } from "../core/nearest.ts";
import { environmentConnections } from "./environment-connections.ts";
import { readConfigFile } from "./file.ts";
import { fileConnection } from "./file-connection.ts";
import { quoteName } from "./literals.ts";
import { dataFolder } from "./paths.ts";
import { readServerVariables } from "./server-variables.ts";
import type { Config, Environment, ProviderSettings } from "./types.ts";
import { withoutUnset } from "./variables.ts";

/** Reads the config file and the environment, but no credential. Throws a `ConfigError`. */
export function loadConfig(given: Environment, providers: ProviderSettings[]): Config {
  const env = withoutUnset(given);
  const { timing, ...server } = readServerVariables(env);
  const { document, settings } = readConfigFile(env);

  const fromEnvironment = environmentConnections(env, providers, timing);
  const fromFile = Object.entries(settings.connections ?? {}).map(([name, value]) =>
    fileConnection(name, value, { document, env, providers, timing, fromEnvironment }),
  );
  const unclaimed = fromEnvironment.filter(({ name }) => !fromFile.some((other) => other.name === name));
  const connections = [...fromFile, ...unclaimed];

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
    capability: server.capability ? lowest(server.capability, settings.capability) : settings.capability,
    connections,
    defaultConnection,
    probes: server.probes,
    logLevel: server.logLevel ?? settings.logLevel ?? "warn",
    secret: server.secret,
    env,
  };
}
