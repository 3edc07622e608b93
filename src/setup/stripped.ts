import { loadConfig } from "../config/load.ts";
import { homeFolder } from "../config/paths.ts";
import { type Config, ConfigError, type Connection, type Environment } from "../config/types.ts";
import { isSet } from "../config/variables.ts";
import type { JsonObject } from "../core/result.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";
import type { Finding } from "../provider-api/health-check.ts";
import { connectionOf, variablesOf } from "./entry.ts";

const TO_FILE = "Give it a stored token with: stackhand init";
const STORE_VARIABLES = ["STACKHAND_SECRET", "STACKHAND_DATABASE_URL"];

/** What the server gets from a client that passes on only the home folder and what the entry names. */
function environmentOf(entry: JsonObject, shell: Environment): Environment {
  const forwarded = Array.isArray(entry.env_vars) ? entry.env_vars.map(String) : [];
  const named = Object.entries(variablesOf(entry)).map(([name, value]) => [
    name,
    // A reference counts as filled in: whether the client can do that is not to be seen from here.
    isSet(String(value)) ? String(value) : shell[name],
  ]);
  const home = homeFolder(shell);
  return {
    HOME: home,
    USERPROFILE: home,
    ...Object.fromEntries([...forwarded.map((name) => [name, shell[name]]), ...named]),
  };
}

/** How Stackhand would differ from `engine` if a client started it from this entry, without the shell's variables. */
export function lostWhenStripped(engine: Engine, entry: JsonObject): Finding[] {
  const { config } = engine;
  const providers = [...engine.providers];
  const env = environmentOf(entry, config.env);
  let there: Config;
  try {
    there = loadConfig(env, providers);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const fix = "Correct that, or run stackhand install again.";
    return [warning(`Without this shell's variables Stackhand does not start: ${error.message}`, fix)];
  }

  const only = connectionOf(entry);
  const stripped = new Engine(there, providers);
  const served = engine.connectionsFor(LOCAL_AGENT).filter(({ name }) => only === undefined || name === only);
  return [
    ...served.flatMap((connection) => lossOf(connection, engine, stripped) ?? []),
    ...STORE_VARIABLES.filter((name) => config.env[name] && !there.env[name]).map((name) =>
      warning(
        `${name} does not reach the server, so this shell cannot approve or undo an agent's changes.`,
        "Have the entry pass that variable on, or unset it here.",
      ),
    ),
  ];
}

function lossOf(connection: Connection, here: Engine, stripped: Engine): Finding | undefined {
  const { name } = connection;
  const twin = stripped.config.connections.find((other) => other.name === name);
  if (!twin && connection.origin === "environment") {
    return warning(`"${name}" exists only through variables that the client does not pass on.`, TO_FILE);
  }
  if (!twin) {
    const fix = "Run stackhand install again, or add the connection with: stackhand init";
    return warning(`"${name}" is in a config file that the server does not read.`, fix);
  }
  const missing = variablesNeededBy(twin).filter((variable) => !stripped.config.env[variable]);
  if (missing.length > 0) {
    return warning(
      `"${name}" needs ${missing.join(" and ")}, which the client does not pass on.`,
      'Keep a token in a "tokenFile" or the keychain, as stackhand init does, or have the entry pass the variable on.',
    );
  }
  const [now, then] = [here.capability(connection, LOCAL_AGENT), stripped.capability(twin, LOCAL_AGENT)];
  // A capability that the entry itself sets is meant to differ.
  if (now === then || stripped.config.env.STACKHAND_CAPABILITY) return undefined;
  return warning(
    `Agents get "${then}" on "${name}": the variable that makes it "${now}" here is not passed on.`,
    `Set "capability" in ${here.config.path}.`,
  );
}

function variablesNeededBy({ credential, headersEnv, userVariable, bridge }: Connection): string[] {
  const sources = [credential, ...Object.values(bridge?.program?.env ?? {})];
  return [
    ...sources.flatMap((source) => (typeof source === "object" && source.from === "env" ? source.name : [])),
    ...Object.values(headersEnv),
    ...(userVariable ? [userVariable] : []),
  ];
}

function warning(message: string, fix: string): Finding {
  return { level: "warning", message, fix };
}
