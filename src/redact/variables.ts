import { unescape as percentDecode } from "node:querystring";
import { embeddedIn } from "./embedded.ts";

const PLAIN_NAMES = ["NODE_ENV", "PORT", "LOG_LEVEL"];

const SECRET_WORDS = new Set(
  `apikey auth authorization cookie credential credentials dsn jwt key keys pass passphrase passwd password pepper
   private pw pwd salt secret secrets signature token tokens webhook`.split(/\s+/),
);

/** Names that end like this hold a setting or an identifier, however random it looks. */
const SETTING_WORDS = new Set(
  `branch commit dir domain enabled file fqdn host hostname length mode name path port provider sha tag timeout
   ttl type uuid version`.split(/\s+/),
);

/** Names that end like this configure how secrets are handled, so a value of ordinary words is not secret. */
const TOPIC_WORDS = new Set(
  `algorithm audience backend broker driver encoder engine env field hasher header id issuer manager method policy
   prefix region required scheme source storage store strategy user username`.split(/\s+/),
);

/** Also matches as a suffix, as in `PGPASS`. */
const PASSWORD_WORD = /(?:password|passwd|passphrase|secret|(?<!by|com|sur|over|multi)pass|(?<!old)pwd)$/;

const SWITCH =
  /^(?:true|false|yes|no|on|off|none|null|(?:en|dis)abled|required|optional|basic|bearer|\d{1,5})$/i;

const URL_START = /^[a-z][a-z0-9+.:-]{0,30}:\/\//i;

/** Whether a variable's value may be shown. `extra` is the connection's `plainEnv`. */
export function isPlainVariable(name: string, extra: readonly string[]): boolean {
  return PLAIN_NAMES.includes(name) || extra.includes(name);
}

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
}

export function isSecretName(name: string): boolean {
  const words = wordsOf(name);
  if (SETTING_WORDS.has(words.at(-1) ?? "")) return false;
  return words.some(isSecretWord);
}

function isSecretWord(word: string): boolean {
  return SECRET_WORDS.has(word) || PASSWORD_WORD.test(word) || word.endsWith("token");
}

/** Whether a run of characters changes between digits, upper case and lower case more often than words do. */
export function looksRandom(run: string): boolean {
  const switches = run.match(/\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])/g)?.length ?? 0;
  return run.length >= 12 && switches >= 3;
}

/** The parts of a variable that should be hidden wherever else they turn up. */
export function secretsIn(name: string, value: string): string[] {
  const embedded = embeddedIn(value, isSecretName)
    // In a document, `key` and `auth` often name things that are not secret.
    .filter(([key, part]) => !(/^(?:key|auth)$/i.test(key) && isOrdinary(part)))
    .flatMap(([key, part]) => secretsInValue(key, part));
  return [...new Set([...secretsInValue(name, value), ...embedded])];
}

function secretsInValue(name: string, value: string): string[] {
  if (URL_START.test(value)) return secretsInUrl(name, value);
  if (isSecretName(name)) {
    if (SWITCH.test(value)) return [];
    if (namesTheSecretItself(name) || !isOrdinary(value)) return [value];
  }
  if (SETTING_WORDS.has(wordsOf(name).at(-1) ?? "")) return [];
  if (looksLikePassword(value)) return [value];
  // Leading slashes are not part of a host or an id.
  return value.split(/^\/+|[^\w+/=-]+\/*/).filter(looksRandom);
}

/** `DB_PASSWORD` holds a secret, however plain its value. `AUTH_STRATEGY` and `JWT_AUDIENCE` only relate to one. */
function namesTheSecretItself(name: string): boolean {
  const words = wordsOf(name);
  const last = words.at(-1) ?? "";
  if (TOPIC_WORDS.has(last)) return false;
  return isSecretWord(last) || words.some((word) => PASSWORD_WORD.test(word));
}

/** Words, numbers and short codes such as RS256, alone or joined into a list, a domain, an address or a path. */
function isOrdinary(value: string): boolean {
  const isWord = (word: string) => /^(?:[A-Za-z]{0,24}|\d{1,10}|[A-Za-z\d]{1,6})$/.test(word);
  return !looksRandom(value) && value.split(/[\s,.:/@_-]/).every(isWord);
}

/**
 * A typical human-chosen password: a word with a year, or letters and digits with a symbol that settings do not use.
 */
function looksLikePassword(value: string): boolean {
  if (value.length < 8 || value.length > 64 || /[\s"'=,;:/{}()]|^[$#^~]/.test(value)) return false;
  const isMixed = /[A-Za-z]/.test(value) && /\d/.test(value) && /[!#$%&*?^~]/.test(value);
  return isMixed || /^[A-Z][a-z]{3,}@?\d{3,}$/.test(value);
}

/** Never the host: it is often a resource's id, which has to stay readable. */
function secretsInUrl(name: string, url: string): string[] {
  const rest = url.slice(url.indexOf("://") + 3);
  const at = rest.lastIndexOf("@");
  const userinfo = rest.slice(0, Math.max(0, at));
  const password = userinfo.includes(":") ? userinfo.slice(userinfo.indexOf(":") + 1) : undefined;
  const [, ...parts] = rest.slice(at + 1).split(/[/?&#]/);
  const query = [...new URLSearchParams(rest.split("?")[1])];
  return [
    ...(password ? [password, percentDecode(password)] : [userinfo].filter(looksRandom)),
    ...query.flatMap(([key, value]) => secretsInValue(key, value.replace("://", ""))),
    ...parts.filter(
      (part) => !part.includes("=") && (looksRandom(part) || (isSecretName(name) && part.length >= 16)),
    ),
  ];
}
