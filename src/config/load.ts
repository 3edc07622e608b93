import { lowest } from "../core/capability.ts";
import { didYouMean } from "../core/nearest.ts";
import { isJsonObject } from "../core/result.ts";
import { mergeCandidates } from "./candidates.ts";
import { readEnvironmentConnections } from "./environment-connections.ts";
import { readConfigFile } from "./file.ts";
import { checkCaddyfileConnections } from "./file-caddy.ts";
import { readFileConnection } from "./file-connection.ts";
import { applyHetznerLimits } from "./hetzner-mcp/capability.ts";
import { mergeHetznerMcpConnections } from "./hetzner-mcp/connections.ts";
import { readHetznerMcpFile } from "./hetzner-mcp/file.ts";
import { readHetznerMcpDefault, readHetznerMcpLogLevel } from "./hetzner-mcp/preferences.ts";
import { quoteName } from "./pasted-tokens.ts";
import { dataFolder } from "./paths.ts";
import { listConnectionEntries } from "./section.ts";
import { readServerVariables, servingLogLevel } from "./server-variables.ts";
import type { Config, Environment, ProviderSettings } from "./types.ts";
import { withoutUnset } from "./variables.ts";

interface LoadOptions {
  serving?: boolean;
  /** Unsaved content to use instead of the config file. */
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
  const context = { env, providers, timing };
  const { document, settings } = readConfigFile(env, bytes);
  const entries = listConnectionEntries(document, settings.connections);
  const capability = server.capability ? lowest(server.capability, settings.capability) : settings.capability;

  const taken = entries.flatMap(([, value]) =>
    isJsonObject(value) && value.tokenEnv ? [String(value.tokenEnv).trim()] : [],
  );
  const found = readEnvironmentConnections(context, taken);
  const hetznerMcpFile = readHetznerMcpFile(env);
  const others = mergeHetznerMcpConnections(found, hetznerMcpFile, context);

  const fromEnvironment = others
    .map(({ connection }) => connection)
    .filter(({ origin }) => origin === "environment");
  const fromFile = entries.map(([name, value]) => ({
    connection: readFileConnection(name, value, { ...context, document, fromEnvironment }),
    place: document.place(["connections", name]),
  }));
  const connections = mergeCandidates(fromFile, others).map((each) =>
    applyHetznerLimits(each, capability, env),
  );

  checkCaddyfileConnections(connections, providers, document);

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
    defaultConnection: defaultConnection ?? readHetznerMcpDefault(connections, others, hetznerMcpFile, env),
    probes: server.probes,
    dnsServers: server.dnsServers,
    logLevel:
      server.logLevel ??
      settings.logLevel ??
      readHetznerMcpLogLevel(connections, env) ??
      (serving ? servingLogLevel(env) : "warn"),
    secret: server.secret,
    databaseUrl: server.databaseUrl,
    env,
  };
}
