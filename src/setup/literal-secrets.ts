import { isJsonObject } from "../core/result.ts";
import { maskPatterns } from "../redact/patterns.ts";
import { isSecretName, looksRandom } from "../redact/variables.ts";

const MIN_SECRET_LENGTH = 8;

/** Variable references that clients and shells expand, and placeholders such as `<token>`. */
const REFERENCE =
  /\$\{[^}]{0,300}\}|\{(?:env|file):[^}]{0,300}\}|\$[A-Z_][A-Z0-9_]*\b|%[A-Z_][A-Z0-9_]*%|<[\w -]+>/g;
/** A path, file name or URL, such as a password manager's, locates a secret and is not one itself. */
const LOCATION =
  /^(?:\/[\w.-]+\/|(?:~|\.{1,2})\/|[A-Za-z]:[\\/]|[a-z][a-z0-9+]*:\/\/)|\.(?:json|pem|key|p12|txt)$/;
/** A variable name in capitals, or a placeholder copied from a README. */
const PLACEHOLDER = /^(?:[A-Z_]+|[Yy]our[\sA-Za-z_-]+|[x*.]+)$/;
/** Names that only mention a credential. The redactor masks their values, but reporting them would be a false alarm. */
const NON_SECRET_NAME =
  /(?:^|[_-])(?:method|user|username|prefix|id|scopes?)$|public|publishable|max_?\w*tokens/i;
const ACCESS_TOKEN = /(?:^|_)PAT$/;
/** Settings that name a variable, a program or a header, though "token" or "headers" is in their own name. */
const SOURCE_SETTING =
  /env_?vars?$|^env_http_headers$|^headersEnv$|^token(?:Env|File|Command|Keychain|From|Header)$/i;

/** The paths of the values that are literal credentials, judging by their names and shapes. */
export function findCredentials(value: unknown, path: string[] = []): string[][] {
  const name = path.at(-1) ?? "";
  if (SOURCE_SETTING.test(name)) return [];
  if (!isJsonObject(value)) return holdsCredential(name, value) ? [path] : [];
  return Object.entries(value).flatMap(([key, item]) => findCredentials(item, [...path, key]));
}

export function holdsCredential(name: string, value: unknown): boolean {
  if (Array.isArray(value)) return argumentsHoldCredential(value.filter((item) => typeof item === "string"));
  if (typeof value !== "string") return false;
  return hasCredentialShape(value) || (isCredentialName(name) && isLiteral(value));
}

function argumentsHoldCredential(words: string[]): boolean {
  const isGiven = (word: string, index: number) => {
    const [, name, assigned] = /^([\w-]+)=(.*)$/s.exec(word) ?? [];
    if (name) return holdsCredential(name, assigned);
    const flag = words[index - 1] ?? "";
    // The flag may take no value, so the next word counts as its value only if it looks random.
    return flag.startsWith("--") && looksRandom(word) && holdsCredential(flag, word);
  };
  return hasCredentialShape(words.join(" ")) || words.some(isGiven);
}

function isCredentialName(name: string): boolean {
  return ACCESS_TOKEN.test(name) || (isSecretName(name) && !NON_SECRET_NAME.test(name));
}

function isLiteral(value: string): boolean {
  const literal = value.replace(REFERENCE, "").replace(/^(?:Bearer|Basic|Token)\s*/i, "");
  return literal.length >= MIN_SECRET_LENGTH && !LOCATION.test(literal) && !PLACEHOLDER.test(literal);
}

/** Finds a token in a commented-out entry. Requiring a long word with a digit skips the examples in templates. */
export function isCommentWithCredential(line: string): boolean {
  return /^\s*(?:#|\/\/)/.test(line) && hasCredentialShape(line) && /(?=\w{0,60}\d)\w{12}/.test(line);
}

export function hasCredentialShape(text: string): boolean {
  // The patterns match any word after "Bearer" unless it starts with a quote, so references are replaced by quotes.
  const literal = text.replace(REFERENCE, '""');
  return maskPatterns(literal) !== literal;
}
