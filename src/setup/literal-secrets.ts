import { isFields } from "../core/result.ts";
import { maskPatterns } from "../redact/patterns.ts";
import { isSecretName } from "../redact/variables.ts";

const SHORTEST_SECRET = 8;

/** What clients and shells fill in, and the blanks of an example. */
const REFERENCE = /\$\{[^}]*\}|\{(?:env|file):[^}]*\}|\$[A-Z_][A-Z0-9_]*\b|%[A-Z_][A-Z0-9_]*%|<[\w -]+>/g;
/** A path or an address, such as a password manager's, says where a secret is. */
const LOCATION = /^(?:~?\/[\w.-]+\/|\.{1,2}\/|[A-Za-z]:[\\/]|[a-z][a-z0-9+]*:\/\/)/;
/** Settings that name a variable, a program or a header, though "token" or "headers" is in their own name. */
const NAMES_A_SOURCE =
  /env_?vars?$|^env_http_headers$|^headersEnv$|^token(?:Env|File|Command|Keychain|From|Header)$/i;

/** The paths of the values that are credentials written out, going by their names and their shapes. */
export function credentialsIn(value: unknown, path: string[] = []): string[][] {
  const name = path.at(-1) ?? "";
  if (NAMES_A_SOURCE.test(name)) return [];
  if (!isFields(value)) return holdsCredential(name, value) ? [path] : [];
  return Object.entries(value).flatMap(([key, item]) => credentialsIn(item, [...path, key]));
}

export function holdsCredential(name: string, value: unknown): boolean {
  if (Array.isArray(value)) {
    const words = value.filter((item) => typeof item === "string");
    const isAssigned = (word: string) => {
      const [, variable = "", assigned] = /^(\w+)=(.*)$/s.exec(word) ?? [];
      return holdsCredential(variable, assigned);
    };
    // A flag and its value are separate arguments.
    return holdsCredential("", words.join(" ")) || words.some(isAssigned);
  }
  if (typeof value !== "string") return false;
  if (hasCredentialShape(value)) return true;
  const literal = value.replace(REFERENCE, "").replace(/^(?:Bearer|Basic|Token)\s*/i, "");
  return isSecretName(name) && literal.length >= SHORTEST_SECRET && !LOCATION.test(literal);
}

export function hasCredentialShape(text: string): boolean {
  // The patterns take any word after "Bearer", but none that starts with a quote.
  const literal = text.replace(REFERENCE, '""');
  return maskPatterns(literal) !== literal;
}
