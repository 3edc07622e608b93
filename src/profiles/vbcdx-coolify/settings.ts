import { parseAddress } from "../../config/address.ts";
import { defaultSettings } from "../../config/candidates.ts";
import { configPath, dataFolder } from "../../config/paths.ts";
import { readServerVariables, wholeNumber } from "../../config/server-variables.ts";
import {
  type Config,
  ConfigError,
  type Connection,
  type Environment,
  type LogLevel,
} from "../../config/types.ts";
import { withoutUnset } from "../../config/variables.ts";
import type { Capability } from "../../core/capability.ts";
import { coolify } from "../../providers/coolify/entry.ts";

const TIMEOUT_MS = { min: 1000, max: 120_000, fallback: 30_000 };

export interface Settings {
  config: Config;
  capability: Capability;
  /**
   * The connection, or why the settings are invalid. Each call then fails with that text, and the tools stay listed.
   */
  connection: Connection | string;
}

/** Reads no config file and no other connection's variables. Only the journal and log settings are Stackhand's. */
export function readSettings(given: Environment, defaultLogLevel: LogLevel): Settings {
  const env = withoutUnset(given);
  const { secret, databaseUrl, logLevel = defaultLogLevel } = readServerVariables(env);
  const writes = env.VBCDX_COOLIFY_WRITES?.trim();
  const capability = writes === "write" || writes === "full" ? writes : "read";
  const config = {
    path: configPath(env),
    dataDir: dataFolder(env),
    capability,
    connections: [],
    probes: false,
    dnsServers: [],
    logLevel,
    secret,
    databaseUrl,
    env,
  } satisfies Config;
  return { config, capability, connection: connectionIn(env) };
}

function connectionIn(env: Environment): Connection | string {
  const url = addressIn(env.VBCDX_COOLIFY_URL ?? "");
  if (!url) {
    // The value is not quoted, since any part of it may be a credential.
    return (
      `VBCDX_COOLIFY_URL is ${env.VBCDX_COOLIFY_URL ? "not usable" : "not set"}. A person must set it to an address ` +
      'such as https://coolify.example.com, with no user, query, fragment or "..", and restart the server.'
    );
  }
  const { min, max, fallback } = TIMEOUT_MS;
  const timeoutMs = wholeNumber(env.VBCDX_COOLIFY_TIMEOUT_MS?.trim() ?? String(fallback));
  if (!(timeoutMs >= min && timeoutMs <= max)) {
    return `VBCDX_COOLIFY_TIMEOUT_MS must be a whole number from ${min} to ${max}. A person must correct it, and restart the server.`;
  }
  const defaults = defaultSettings({ timeoutMs, settleMs: 0 });
  return { ...defaults, name: coolify.name, provider: coolify.name, url, origin: "environment" };
}

function addressIn(written: string): string | undefined {
  if (/[\\\p{Cc}]|\/(\.|%2e){1,2}(\/|$)/iu.test(written.trim())) return undefined;
  try {
    return parseAddress(written, coolify, "VBCDX_COOLIFY_URL").url;
  } catch (error) {
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}
