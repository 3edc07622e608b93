import { ConfigError, type Environment } from "./types.ts";

/** `${NAME}`, `${env:NAME}`, `{env:NAME}` and `$NAME`: clients pass these on as they are when they cannot expand them. */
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
  /** The suffix as a connection name: `_ACME_OPS` gives `acme-ops`. Undefined for the base variable itself. */
  suffix?: string;
}

/** Lists the variables `BASE` and `BASE_<NAME>` that are set, sorted by name. */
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
