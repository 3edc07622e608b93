/** `secret`: the name's value is always secret. `maybe`: only if it looks random. */
export type Meaning = "secret" | "maybe" | undefined;

/** Every name that `meaningOf` recognises contains one of these. */
export const NAME_PART =
  "(?:pass|pw|secret|token|key|auth|cred|salt|pepper|psk|sess|sid|sig|jwt|bearer|hmac|seed|mnemonic|licen[cs]e|(?<![a-z])(?:pat|pin|otp)(?![a-z]))";

const set = (words: string) => new Set(words.split(/\s+/));

const SECRET_WORD =
  /(?:password|passwort|passwd|passphrase|secret|token|pwd|(?:api|access|secret|private|auth|master|app|shared)key)$|^(?:(?:pg|db|root|admin|user|smtp|mail|ftp|ssh|sql|mysql|redis|require|store|key|bind)?(?:pass|pw)|pepper|psk|mnemonic|passcode|masterauth|(?:php|j)sess(?:ion)?id)$/;
const MAYBE_WORDS =
  set(`key keys auth authorization credential credentials creds salt sig signature jwt bearer hmac
  seed pat otp sid sessionid secrets tokens passwords license licence`);
const KINDS_OF_SECRET_KEY =
  set(`api access secret private priv signing sign encryption encrypt enc crypto master app
  application account auth license licence shared preshared client service role admin root session jwt hmac aes cookie
  webhook subscription unseal recovery deploy write ingest stream security consumer`);
const KINDS_OF_OTHER_KEY =
  set(`public pub publishable site cache idempotency primary foreign partition sort routing
  object s3 host lock dedup dedupe ssh gpg pgp row shard message unique translation index hash range group job kms`);
const KINDS_OF_OTHER_TOKEN =
  set(`page next continuation pagination cursor sync resume cancel cancellation idempotency
  unexpected lock fencing per max min`);
/** nginx's directives, and a test's or a compiler's pass. */
const KINDS_OF_OTHER_PASS = set(
  "proxy fastcgi uwsgi scgi grpc memcached first second render tests test checks",
);
/** Prefixes that make a secret's name a flag, as in `has_password`. */
const FLAG_PREFIXES = set("has is use require requires need needs show allow enable skip with existing");
/** Suffixes after which a name still means the secret, as in `password_hash`. */
const SECRET_SUFFIXES = set(
  "base b value data plain plaintext raw hex string str hash confirmation confirm old new prod phrase",
);
/** Suffixes that make a name mean metadata about the secret, as in `token_ttl`. */
const METADATA_SUFFIXES =
  set(`id ids uuid name names file path dir url uri endpoint host type kind mode method provider version length
  size count ttl timeout expiry expires expiration at ref arn fingerprint digest sha checksum thumbprint algorithm alg
  header prefix suffix hint policy user username owner env issuer audience scope scopes domain status source store error
  commit request etag`);

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .map((word) => (word === "s3" ? word : word.replace(/\d+$/, "")))
    .filter(Boolean);
}

export function meaningOf(name: string): Meaning {
  const words = wordsOf(name);
  while (SECRET_SUFFIXES.has(words.at(-1) ?? "")) words.pop();
  const last = words.at(-1) ?? "";
  const before = words.at(-2) ?? "";
  if (METADATA_SUFFIXES.has(last)) return last === "id" && before === "secret" ? "maybe" : undefined;
  if (last === "key") return meaningOfKey(words, name);
  if (last === "token" && KINDS_OF_OTHER_TOKEN.has(before)) return undefined;
  if (last === "pass" && KINDS_OF_OTHER_PASS.has(before) && name === name.toLowerCase()) return undefined;
  if (SECRET_WORD.test(last))
    return FLAG_PREFIXES.has(words[0] ?? "") && before !== "require" ? "maybe" : "secret";
  const isVariable = before !== "" && name === name.toUpperCase();
  if (isVariable && /^(?:auth|credentials|creds|salt|pin|pat|seed)$/.test(last)) return "secret";
  if (MAYBE_WORDS.has(last) || (last === "session" && before !== "")) return "maybe";
  // Such as SERVICE_PASSWORD_POSTGRES.
  return words.some((word) => SECRET_WORD.test(word)) ? "maybe" : undefined;
}

/** Whether a name says that its value is an id, a digest or the like, or is meant to be shown. */
export function namesOtherValue(name: string): boolean {
  const words = wordsOf(name);
  const isShown = (word: string) => KINDS_OF_OTHER_KEY.has(word) || KINDS_OF_OTHER_TOKEN.has(word);
  return (
    METADATA_SUFFIXES.has(words.at(-1) ?? "") ||
    words.some((word) => isShown(word) || /^(?:nonce|integrity|cert|ca)$/.test(word))
  );
}

function meaningOfKey(words: string[], name: string): Meaning {
  const kind = words.at(-2) ?? "";
  if (words.includes("public") || words.includes("publishable")) return undefined;
  if (KINDS_OF_SECRET_KEY.has(kind) || /key.?base$/i.test(name)) return "secret";
  return KINDS_OF_OTHER_KEY.has(kind) || /^sec-websocket/i.test(name) ? undefined : "maybe";
}
