import { quoteName } from "./pasted-tokens.ts";

/** Says why `name` cannot be a connection's name, or returns undefined if it can. */
export function describeInvalidName(name: string): string | undefined {
  if (/^[a-z0-9][a-z0-9_-]{0,30}$/.test(name)) return undefined;
  return `${quoteName(name)} cannot be a connection name. Use at most 31 lower-case letters, digits, "-" and "_", starting with a letter or digit.`;
}
