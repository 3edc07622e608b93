import { MASK } from "./mask.ts";

// Every repetition that could be retried from many starts is bounded, so matching stays linear on hostile text.

const SECRET_NAME =
  "(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private|signing|encryption)[_-]?key|_pass|_pwd)";

/** Each keeps its first group, if it has one, and masks the rest of the match. */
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
  /(--(?:password|token|secret|requirepass) )[^\s"'-]\S*/g,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|whsec_|npm_(?=\w{36})|sk-(?=[\w-]{32}))[\w-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /\b\d{1,10}\|[A-Za-z0-9]{40,}/g,
  /\${1,2}2[abxy]\${1,2}\d\d\${1,2}[./A-Za-z0-9]{53}/g,
];

/** Masks what looks like a credential, whether or not its value is known. */
export function maskPatterns(text: string): string {
  return PATTERNS.reduce(
    (masked, pattern) =>
      masked.replace(pattern, (_, kept: unknown) => (typeof kept === "string" ? kept : "") + MASK),
    text,
  );
}
