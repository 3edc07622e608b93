import { isJsonObject } from "../core/result.ts";
import { maskPatterns } from "../redact/patterns.ts";
import { isSecretName, looksRandom } from "../redact/variables.ts";

const MIN_SECRET_LENGTH = 8;

/** What clients and shells fill in, and the blanks of an example. */
const REFERENCE =
  /\$\{[^}]{0,300}\}|\{(?:env|file):[^}]{0,300}\}|\$[A-Z_][A-Z0-9_]*\b|%[A-Z_][A-Z0-9_]*%|<[\w -]+>/g;
/** A path, a file's name or an address, such as a password manager's, says where a secret is. */
const LOCATION =
  /^(?:\/[\w.-]+\/|(?:~|\.{1,2})\/|[A-Za-z]:[\\/]|[a-z][a-z0-9+]*:\/\/)|\.(?:json|pem|key|p12|txt)$/;
/** A name in capitals, or what a README left to be filled in. */
const NO_VALUE = /^(?:[A-Z_]+|[Yy]our[\sA-Za-z_-]+|[x*.]+)$/;
/** Names that only mention a credential. Masking them costs nothing, but an alarm over them would. */
const ABOUT_A_SECRET =
  /(?:^|[_-])(?:method|user|username|prefix|id|scopes?)$|public|publishable|max_?\w*tokens/i;
const ACCESS_TOKEN = /(?:^|_)PAT$/;
/** Settings that name a variable, a program or a header, though "token" or "headers" is in their own name. */
const NAMES_A_SOURCE =
  /env_?vars?$|^env_http_headers$|^headersEnv$|^token(?:Env|File|Command|Keychain|From|Header)$/i;

/** The paths of the values that are credentials written out, going by their names and their shapes. */
export function credentialsIn(value: unknown, path: string[] = []): string[][] {
  const name = path.at(-1) ?? "";
  if (NAMES_A_SOURCE.test(name)) return [];
  if (!isJsonObject(value)) return holdsCredential(name, value) ? [path] : [];
  return Object.entries(value).flatMap(([key, item]) => credentialsIn(item, [...path, key]));
}

export function holdsCredential(name: string, value: unknown): boolean {
  if (Array.isArray(value)) return argumentsHoldOne(value.filter((item) => typeof item === "string"));
  if (typeof value !== "string") return false;
  return hasCredentialShape(value) || (namesSecret(name) && isWrittenOut(value));
}

function argumentsHoldOne(words: string[]): boolean {
  const isGiven = (word: string, index: number) => {
    const [, name, assigned] = /^([\w-]+)=(.*)$/s.exec(word) ?? [];
    if (name) return holdsCredential(name, assigned);
    const flag = words[index - 1] ?? "";
    // The flag may be a switch, so only what looks like no ordinary word counts as its value.
    return flag.startsWith("--") && looksRandom(word) && holdsCredential(flag, word);
  };
  return hasCredentialShape(words.join(" ")) || words.some(isGiven);
}

function namesSecret(name: string): boolean {
  return ACCESS_TOKEN.test(name) || (isSecretName(name) && !ABOUT_A_SECRET.test(name));
}

function isWrittenOut(value: string): boolean {
  const literal = value.replace(REFERENCE, "").replace(/^(?:Bearer|Basic|Token)\s*/i, "");
  return literal.length >= MIN_SECRET_LENGTH && !LOCATION.test(literal) && !NO_VALUE.test(literal);
}

/** An entry that was commented out keeps its token. A template's example has no long word with a digit in it. */
export function isCommentWithCredential(line: string): boolean {
  return /^\s*(?:#|\/\/)/.test(line) && hasCredentialShape(line) && /(?=\w{0,60}\d)\w{12}/.test(line);
}

export function hasCredentialShape(text: string): boolean {
  // The patterns take any word after "Bearer", but none that starts with a quote.
  const literal = text.replace(REFERENCE, '""');
  return maskPatterns(literal) !== literal;
}
