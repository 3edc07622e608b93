import { listSecretSources } from "../config/credentials.ts";
import { loadConfig } from "../config/load.ts";
import { homeFolder } from "../config/paths.ts";
import { type Config, ConfigError, type Connection, type Environment } from "../config/types.ts";
import { isSet } from "../config/variables.ts";
import type { JsonObject } from "../core/result.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";
import type { Finding } from "../provider-api/health-check.ts";
import { connectionOf, variablesOf } from "./entry.ts";

const STORE_TOKEN_FIX = "Add it to the config file, with a stored token: stackhand init";
const STORE_VARIABLES = ["STACKHAND_SECRET", "STACKHAND_DATABASE_URL"];

/** The server's environment under a client that passes on only the home folder and the entry's variables. */
function strippedEnvironmentOf(entry: JsonObject, shell: Environment): Environment {
  const forwarded = Array.isArray(entry.env_vars) ? entry.env_vars.map(String) : [];
  const named = Object.entries(variablesOf(entry)).map(([name, value]) => [
    name,
    // Assume that the client expands a reference; that cannot be checked from here.
    isSet(String(value)) ? String(value) : shell[name],
  ]);
  const home = homeFolder(shell);
  return {
    HOME: home,
    USERPROFILE: home,
    ...Object.fromEntries([...forwarded.map((name) => [name, shell[name]]), ...named]),
  };
}

/**
 * Warns of each way in which Stackhand would differ from `engine` if a client started it from this entry, without the
 * shell's variables.
 */
export function checkStrippedEnvironment(engine: Engine, entry: JsonObject): Finding[] {
  const { config } = engine;
  const providers = [...engine.providers];
  const env = strippedEnvironmentOf(entry, config.env);
  let strippedConfig: Config;
  try {
    strippedConfig = loadConfig(env, providers);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const fix = "Correct that, or run stackhand install again.";
    return [warning(`Without this shell's variables Stackhand does not start: ${error.message}`, fix)];
  }

  const only = connectionOf(entry);
  const stripped = new Engine(strippedConfig, providers);
  const served = engine.connectionsFor(LOCAL_AGENT).filter(({ name }) => only === undefined || name === only);
  return [
    ...served.flatMap((connection) => compareConnection(connection, engine, stripped) ?? []),
    ...(config.env.SSH_AUTH_SOCK && !strippedConfig.env.SSH_AUTH_SOCK
      ? served.flatMap(noteMissingAgent)
      : []),
    ...STORE_VARIABLES.filter((name) => config.env[name] && !strippedConfig.env[name]).map((name) =>
      warning(
        `${name} does not reach the server, so this shell cannot approve or undo an agent's changes.`,
        "Have the entry pass that variable on, or unset it here.",
      ),
    ),
  ];
}

function compareConnection(connection: Connection, here: Engine, stripped: Engine): Finding | undefined {
  const { name } = connection;
  const counterpart = stripped.config.connections.find((other) => other.name === name);
  if (!counterpart && connection.origin === "environment") {
    return warning(
      `"${name}" exists only through variables that the client does not pass on.`,
      STORE_TOKEN_FIX,
    );
  }
  if (!counterpart) {
    const fix = "Run stackhand install again, or add the connection with: stackhand init";
    return warning(`"${name}" is in a config file that the server does not read.`, fix);
  }
  const missing = variablesNeededBy(counterpart).filter((variable) => !stripped.config.env[variable]);
  if (missing.length > 0) {
    return warning(
      `"${name}" needs ${missing.join(" and ")}, which the client does not pass on.`,
      'Keep a token in a "tokenFile" or the keychain, as stackhand init does, or have the entry pass the variable on.',
    );
  }
  const [inShell, inClient] = [
    here.capability(connection, LOCAL_AGENT),
    stripped.capability(counterpart, LOCAL_AGENT),
  ];
  // A capability that the entry itself sets is meant to differ.
  if (inShell === inClient || stripped.config.env.STACKHAND_CAPABILITY) return undefined;
  return warning(
    `Agents get "${inClient}" on "${name}": the variable that makes it "${inShell}" here is not passed on.`,
    `Set "capability" in ${here.config.path}.`,
  );
}

/** Only a note, because ssh may also have a key file without a passphrase. */
function noteMissingAgent({ name, ssh }: Connection): Finding[] {
  if (!ssh) return [];
  const message = `"${name}" uses ssh, and the client does not pass SSH_AUTH_SOCK on.`;
  const fix =
    "If the key is in an agent, have the entry pass that variable on, or set IdentityAgent in ~/.ssh/config.";
  return [{ level: "note", message, fix }];
}

function variablesNeededBy(connection: Connection): string[] {
  const { headersEnv, userVariable } = connection;
  return [
    ...listSecretSources(connection).flatMap((source) => (source.from === "env" ? source.name : [])),
    ...Object.values(headersEnv),
    ...(userVariable ? [userVariable] : []),
  ];
}

function warning(message: string, fix: string): Finding {
  return { level: "warning", message, fix };
}
