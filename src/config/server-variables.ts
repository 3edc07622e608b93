import { isIP } from "node:net";
import type * as z from "zod";
import { capability, logLevel, settleMs, timeoutMs } from "./schema.ts";
import { ConfigError, type Connection, type Environment, type LogLevel } from "./types.ts";
import { switchVariable } from "./variables.ts";

const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_SETTLE_MS = 5_000;
const MIN_SECRET_LENGTH = 16;

/** The defaults for connections that set no times themselves. */
export type Timing = Pick<Connection, "timeoutMs" | "settleMs">;

/** The server-wide `STACKHAND_*` settings. */
export function readServerVariables(env: Environment) {
  const databaseUrl = env.STACKHAND_DATABASE_URL?.trim();
  if (databaseUrl && !/^postgres(ql)?:\/\//.test(databaseUrl)) {
    throw new ConfigError(
      "STACKHAND_DATABASE_URL must start with postgres://. Correct it, or unset it to use SQLite in the data folder.",
    );
  }
  const secret = env.STACKHAND_SECRET;
  if (secret && secret.trim().length < MIN_SECRET_LENGTH) {
    throw new ConfigError(
      `STACKHAND_SECRET is shorter than ${MIN_SECRET_LENGTH} characters. Make one with "openssl rand -hex 32", or unset it to use a key file in the data folder.`,
    );
  }
  return {
    secret,
    databaseUrl,
    capability: readVariable(env, "STACKHAND_CAPABILITY", capability, String),
    logLevel: readVariable(env, "STACKHAND_LOG_LEVEL", logLevel, (text) => text.toLowerCase()),
    probes: switchVariable(env, "STACKHAND_PROBES") ?? true,
    dnsServers: readDnsServers(env),
    timing: {
      timeoutMs: timeoutVariable(env, "STACKHAND_TIMEOUT_MS") ?? DEFAULT_TIMEOUT_MS,
      settleMs: readVariable(env, "STACKHAND_SETTLE_MS", settleMs, wholeNumber) ?? DEFAULT_SETTLE_MS,
    },
  };
}

function readDnsServers({ STACKHAND_DNS_SERVERS: given = "" }: Environment): string[] {
  const servers = given.split(/[\s,]+/).filter(Boolean);
  const isUsable = (server: string) => {
    const [, bracketed, plain, port = "53"] = /^(?:\[(.+)\]|([\d.]+))(?::(\d+))?$/.exec(server) ?? [];
    return isIP(bracketed ?? plain ?? server) !== 0 && Number(port) >= 1 && Number(port) <= 65_535;
  };
  if (servers.every(isUsable)) return servers;
  throw new ConfigError(
    'STACKHAND_DNS_SERVERS must list IP addresses, such as "192.0.2.53,[2001:db8::53]:5353". Correct it, or unset it.',
  );
}

export function timeoutVariable(env: Environment, name: string): number | undefined {
  return readVariable(env, name, timeoutMs, wholeNumber);
}

export function readVariable<T>(
  env: Environment,
  name: string,
  schema: z.ZodType<T>,
  convert: (text: string) => unknown,
) {
  const text = env[name];
  if (text === undefined) return undefined;
  const parsed = schema.safeParse(convert(text.trim()));
  if (parsed.success) return parsed.data;
  throw new ConfigError(`${name} must be ${schema.description}. Correct it, or unset it.`);
}

/** Digits only: `Number` would read "5.000" as five. */
export function wholeNumber(text: string): number {
  return /^\d+$/.test(text) ? Number(text) : Number.NaN;
}

/**
 * The log level of `serve`: "info" by default, which logs each call. `LOG_LEVEL` and other servers' level names are
 * accepted.
 */
export function servingLogLevel(env: Environment): LogLevel {
  const ALIASES: Record<string, string> = {
    warning: "warn",
    trace: "debug",
    fatal: "error",
    critical: "error",
  };
  const convert = (text: string) => ALIASES[text.toLowerCase()] ?? text.toLowerCase();
  return readVariable(env, "LOG_LEVEL", logLevel, convert) ?? "info";
}
