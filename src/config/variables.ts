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

export interface NamedVariable {
  variable: string;
  /** What follows the base, as a connection name: `_ACME_OPS` gives `acme-ops`. The base alone has none. */
  suffix?: string;
}

/** Those of `BASE` and `BASE_<NAME>` that are set, in a fixed order. */
export function namedVariables(env: Environment, base: string): NamedVariable[] {
  const variables = Object.keys(env).filter((name) => name === base || name.startsWith(`${base}_`));
  return variables.sort().map((variable) => ({
    variable,
    suffix: variable === base ? undefined : asConnectionName(variable.slice(base.length + 1)),
  }));
}

export function asConnectionName(text: string): string {
  return text.toLowerCase().replaceAll("_", "-");
}
