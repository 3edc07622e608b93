import { MASK } from "./mask.ts";

// Every repetition that could be retried from many starts is bounded, so matching stays linear on hostile text.

const SECRET_NAME =
  "(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private|signing|encryption)[_-]?key|_pass|_pwd)";

/** A shell word, quoted or not, unless it only names a variable. */
const WORD = String.raw`(?!["']?[$])(?:"[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s"';]+)`;

const CURL_USER = String.raw`\bcurl(?= )[^;|]{0,300}?\s(?:-[a-zA-Z]{0,5}[uU] ?|--(?:proxy-)?user[ =])`;

/** An option that takes a password only in certain programs: `-p` is a port to most others. */
function passwordOption(programs: string, option: string): RegExp {
  return new RegExp(
    String.raw`(\b(?:${programs})(?= )[^\n;|&]{0,300}? ${option})(?![\d.]{1,15}:\d)${WORD}`,
    "g",
  );
}

/** Each keeps its first group, if it has one, and masks the rest of the match. Refer back to a group by name only. */
const PATTERNS = [
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)[^-]*(?:-(?!----)[^-]*){0,20}/g,
  /(:\/\/[^\s/:@"']{0,200}:)[^\s/"']{1,500}(?=@)/g,
  /(:\/\/)[^\s/:@"']{16,500}(?=@)/g,
  /(\bauthorization\\?["']?\s{0,3}[:=]\s{0,3}\[?\\?["']?(?:bearer|basic|token)\s{1,3})[^\s"'\\,]+/gi,
  /(\bBearer )(?=[\w.~+/|=-]{0,60}\d)[\w.~+/|=-]{12,}/g,
  new RegExp(
    String.raw`(${SECRET_NAME}\\?["']?\s{0,3}[:=]\s{0,3}\\?["'])(?!\{\{)[^"'\\\n]{3,500}(?=\\?["'])`,
    "gi",
  ),
  new RegExp(String.raw`(${SECRET_NAME}=)(?![{$\\])[^\s"'&,;]{3,}`, "gi"),
  new RegExp(String.raw`(${SECRET_NAME}: )(?=[^\s"',;]{0,60}\d)[^\s"',;]{8,}`, "gi"),
  new RegExp(`(--(?:[a-z]{1,20}-)?(?:password|pass|token|secret|api-key|requirepass) )(?!-)${WORD}`, "g"),
  new RegExp(String.raw`(${CURL_USER}(?<quote>["'])[^\s:"']{0,100}:)(?![$])[^"'\n]{1,500}(?=\k<quote>)`, "g"),
  new RegExp(String.raw`(${CURL_USER}[^\s:"']{0,100}:)${WORD}`, "g"),
  passwordOption("mysql[a-z]{0,10}|mariadb[a-z-]{0,10}", "-p"),
  passwordOption("sshpass|mongo[a-z]{0,10}|docker login", "-p ?"),
  passwordOption("(?:redis|valkey|keydb)-cli", "-a "),
  /(\bx-[\w-]{0,30}(?:key|token|secret): ?)(?!\$)[^\s"'\\,]{6,}/gi,
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/)[\w/-]+/g,
  /(discord(?:app)?\.com\/api\/(?:v\d{1,2}\/)?webhooks\/)[\w/-]+/g,
  /(api\.telegram\.org\/bot)\d{1,20}:[\w-]+/g,
  /\b(?:gh[pousr]_|github_pat_|glpat-|shk_|cadu_|xox[abprs]-|[sr]k_(?:live|test)_|whsec_|npm_(?=\w{36})|sk-(?=[\w-]{32}))[\w-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /\b\d{1,10}\|[A-Za-z0-9]{40,}/g,
  /\${1,2}2[abxy]\${1,2}\d\d\${1,2}[./A-Za-z0-9]{53}/g,
];

/** All patterns at once, by their case rule. Most text matches none, and two searches cost less than one for each. */
const ANY_PATTERN = [false, true].map((ignoreCase) => {
  const sources = PATTERNS.filter((pattern) => pattern.ignoreCase === ignoreCase).map(({ source }) => source);
  return new RegExp(sources.join("|"), ignoreCase ? "i" : "");
});

/** Masks what looks like a credential, whether or not its value is known. */
export function maskPatterns(text: string): string {
  if (!ANY_PATTERN.some((pattern) => pattern.test(text))) return text;
  return PATTERNS.reduce(
    (masked, pattern) =>
      masked.replace(pattern, (_, kept: unknown) => (typeof kept === "string" ? kept : "") + MASK),
    text,
  );
}
