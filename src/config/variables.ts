import { ConfigError, type Environment } from "./types.ts";

/** `${NAME}`, `${env:NAME}`, `{env:NAME}` and `$NAME`: what clients pass on when they cannot fill one in. */
const UNEXPANDED = /^(?:\$\{[^}]*\}|\{env:[^}]*\}|\$[A-Z_][A-Z0-9_]*)$/;

const ON = ["on", "true", "1", "yes"];
const OFF = ["off", "false", "0", "no"];

export function isSet(value: string | undefined): value is string {
  const text = value?.trim();
  return text !== undefined && text !== "" && !UNEXPANDED.test(text);
}

export function withoutUnset(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([, value]) => isSet(value)));
}

export function switchVariable(env: Environment, name: string): boolean | undefined {
  const value = env[name]?.trim().toLowerCase();
  if (value === undefined) return undefined;
  if (ON.includes(value)) return true;
  if (OFF.includes(value)) return false;
  throw new ConfigError(`${name} must be "on" or "off" ("true" or "false"). Correct it, or unset it.`);
}
