import { secretsOf, where } from "./search.ts";
import { hasBothCases, isRandom } from "./values.ts";

/** Tokens with a recognisable prefix that secretlint has no rule for. Stackhand's and its providers' come first. */
const selfDescribing = secretsOf(
  new RegExp(
    [
      String.raw`\b(?:shk_|cadu_|whsec_|sk-(?=[\w-]{32}))[\w-]{16,}`,
      // Laravel Sanctum, and so Coolify.
      String.raw`\b\d{1,10}\|[A-Za-z\d]{40,}`,
      // JSON web tokens, signed or encrypted.
      String.raw`(?<![\w-])eyJ[\w-]{8,}\.(?:[\w-]{8,}|(?=\.[\w-]{8}))(?:\.[\w-]*)(?:\.[\w-]{8,}){0,2}`,
      String.raw`\b(?:AIza|GOCSPX-|ya29\.|AGE-SECRET-KEY-1|SWMTKN-1-|do[opr]_v1_|xkeysib-|pypi-AgE|dp\.(?:st|pt|sa)\.)[\w.-]{24,}`,
      // A Telegram bot token.
      String.raw`\b\d{8,10}:AA[\w-]{30,}`,
      // Laravel's application key.
      String.raw`\bbase64:[A-Za-z\d+/]{43}=`,
    ].join("|"),
    "g",
  ),
);

/** secretlint knows these by their exact length, and so misses one that a log has cut short. */
const cutShort = secretsOf(/\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_)[\w-]{16,}/g);

/** Ids, digests and keys that are meant to be shown. */
const PUBLIC_PREFIX =
  /^(?:sha\d*|md5|pk|pub|phc|cs|req|request|trace|id|msg|chatcmpl|price|build|chunk|h1)[_-]/i;

/** Most vendors' tokens are a short prefix and a random part that is longer than an id's. */
const prefixed = secretsOf(
  /(?<![\w+/.-])[a-z][a-z\d]{1,9}[_-](?:[a-z\d]{1,8}[_-]){0,2}[A-Za-z\d]{30,}[\w-]*/g,
  (text) => {
    const random = /[A-Za-z\d]{30,}/.exec(text)?.[0] ?? "";
    return hasBothCases(random) && isRandom(random) && !PUBLIC_PREFIX.test(text);
  },
);

/** A password's hash lets it be guessed offline. Compose files double each `$`. */
const hashes = secretsOf(
  /\${1,2}2[abxy]\${1,2}\d\d\${1,2}[./A-Za-z\d]{50,}|\${1,2}(?:apr1|argon2(?:id|i|d)|scrypt|pbkdf2[\w-]{0,10}|[156y])\$[\w$=,+./]{24,}|\b(?:pbkdf2_sha\d{1,3}|SCRAM-SHA-256)\$[\w$=:+./]{24,}/g,
);

/** Spelt out, because V8 runs `{20}` as a loop that takes several times as long. */
const LONG_WORD = new RegExp(String.raw`[\w+./$-]`.repeat(20));

export const inTokens = where(LONG_WORD, selfDescribing, cutShort, prefixed, hashes);
