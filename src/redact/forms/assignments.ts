import { QUERY_VALUE, REST_OF_LINE, UP_TO_SEMICOLON, type Value, valueAt, WORD } from "./extent.ts";
import { meaningOf, NAME_PART, namesOtherValue } from "./names.ts";
import { allOf, endOf, type Finder, search, where } from "./search.ts";
import { hasBothCases, isMixedRandom, isRandom, isUnlikeProse, isUuid, isValue } from "./values.ts";

/** Matches a name by its keyword, such as `pass`, which is far rarer than the start of a word. */
const NAME = String.raw`${NAME_PART}[\w.-]{0,40}(?![\w.-])(?<=(?<name>[\w.-]{2,80}))`;
const QUOTE = String.raw`(?:\\{0,7}["'\x60]|&quot;)`;

/** How surely a value follows a name. `assigned`: certainly. `labelled`: it may be prose. `adjacent`: usually prose. */
type Syntax = "assigned" | "labelled" | "adjacent";

/** A longer word is masked without inspection, which would otherwise be repeated for each name inside it. */
const MAX_PLAIN_WORD_LENGTH = 200;

function after(separator: string, syntaxOf: (match: RegExpExecArray) => Syntax | undefined): Finder {
  return search(new RegExp(NAME + separator, "gi"), (match, text) => {
    const name = match.groups?.name ?? "";
    const meaning = meaningOf(name);
    const syntax = meaning && syntaxOf(match);
    if (!syntax) return [];
    const nameStart = text.lastIndexOf(name, match.index);
    const before = text.slice(Math.max(0, nameStart - 40), nameStart);
    if (name.length <= 3 && isBinary(text.slice(match.index, match.index + 40) + before)) return [];
    const value = valueAt(text, endOf(match), extentOf(name, before, match[0]));
    if (value && !value.quoted && value.text.length > MAX_PLAIN_WORD_LENGTH) return [value];
    if (!value || !isValue(value.text)) return [];
    const place = { name, before, next: text.slice(value.end, value.end + 2), syntax };
    return (meaning === "secret" ? isSecret(value, place) : isRandomSecret(value, place)) ? [value] : [];
  });
}

/** A large image holds `pw=` by chance. */
function isBinary(text: string): boolean {
  return text.split("\uFFFD").length > 8;
}

function extentOf(name: string, before: string, matched: string): RegExp[] {
  if (/[?&]$/.test(before)) return [QUERY_VALUE];
  if (/; ?$/.test(before) && matched.endsWith("=")) return [UP_TO_SEMICOLON, WORD];
  return /phrase|mnemonic/i.test(name) && /(?:^|\n)\s*$/.test(before) && /[=:] ?$/.test(matched)
    ? [REST_OF_LINE]
    : [WORD];
}

interface Place {
  name: string;
  before: string;
  next: string;
  syntax: Syntax;
}

/** Kubernetes and Docker call the name of a secret `secret`, and parsers call a word `token`. */
const AMBIGUOUS = /^(?:secret|token|pass|pwd?)$/i;
/** The name ends a sentence, and what follows is a cause or an example. */
const SENTENCE = /\b(?:unexpected|illegal|unknown|unrecognized|near|at) $/i;

function isSecret(value: Value, place: Place): boolean {
  const { name, before, next, syntax } = place;
  const { text, quoted } = value;
  if (SENTENCE.test(before) && /^token$/i.test(name)) return isRandom(text);
  if (syntax === "adjacent") return isAdjacentSecret(value, place);
  if (text.length < 3 || (/^\d{1,4}$/.test(text) && !/password|pin$/i.test(name))) return false;
  if (!quoted && /^[[{](?:$|["'\\{])|^[|>][+-]?$/.test(text)) return false;
  if (syntax === "assigned" || quoted) return true;
  if (/^(?:PASS|secret)$/.test(name) && /^[\w./-]+$/.test(text)) return isRandom(text, 10);
  if (isUnlikeProse(text)) return true;
  if (text.includes("=")) return false;
  // A plain word is a value where it is the whole of a setting's line.
  const isSetting = /(?:^|\n|\\n|[|{,-]|\dZ| )\s*(?:^|\s)$/.test(before) && !/[A-Za-z]{2} $/.test(before);
  const isVariable = /^[A-Z\d_]+$/.test(name) || /[_.]/.test(name);
  return (isSetting || isVariable) && !AMBIGUOUS.test(name) && /^(?:$|[\r\n,}]|\\n| #)/.test(next);
}

/** Without a separator, only a word's shape distinguishes a secret from the rest of a sentence. */
function isAdjacentSecret({ text, quoted }: Value, { name }: Place): boolean {
  if (/password|passwd|passphrase/i.test(name)) {
    const isName = !quoted && /^[a-z\d]+(?:[./:_-][a-z\d]+)+$|@.+\.[a-z]+$/.test(text);
    return !isName && isUnlikeProse(text) && (quoted || /\d/.test(text));
  }
  // A secret's id is usually lower case, and shorter than most secrets.
  return isRandomWord(text) && !isUuid(text) && (hasBothCases(text) || text.length >= 32);
}

function isRandomSecret({ text }: Value, { name, before, syntax }: Place): boolean {
  if (/\b(?:public|host|cache|idempotency|ssh|gpg|primary|duplicate|object|lock) $/i.test(before))
    return false;
  if (/\b(?:api|access|secret|private|master|licen[cs]e|encryption|signing|unseal|auth) $/i.test(before))
    return syntax === "adjacent" ? isRandomWord(text) : isUnlikeProse(text);
  if (syntax === "adjacent") return isRandomWord(text) && isMixedRandom(text, 24);
  if (/password/i.test(name) && name === name.toUpperCase()) return isUnlikeProse(text) && /\d/.test(text);
  if (
    /^(?:auth|cred)|salt$/i.test(name) &&
    /^[\w.-]+:\S{6,}$|^\S*[!#$%^&*]\S*$|^[\w+/]{10,}={1,2}$/.test(text)
  )
    return true;
  // A map or a store has keys too, which are ids, hashes and paths.
  if (/^keys?$/i.test(name) && !/[?&]$/.test(before)) return isRandomWord(text) && isMixedRandom(text, 20);
  return isRandomWord(text) || (/^[A-Z\d_]+_KEY$/.test(name) && isUnlikeProse(text) && !/[/:.]/.test(text));
}

/** Leaves out paths, fingerprints, digests and public keys. */
function isRandomWord(text: string): boolean {
  return (
    isRandom(text) && !/^(?:sha\d+[:-]|md5:|pk_|ssh-|[a-z-]+[:/][a-z\d-]+[:/])|\s|\.[a-z]{2,4}$/i.test(text)
  );
}

const SIGN = String.raw`(?: \d{1,2})?(?<quote>${QUOTE})?\]?(?<gap>[ \t]{0,40})(?<sign>=>|:=|=(?![=~])|:(?!:|//)|%3D|->)(?<space>[ \t]{0,40})(?:(?:\[|Some\(|Secret\w{0,6}\(|\s{0,20}string\(\d{1,5}\) )(?=${QUOTE}))?`;

const assigned = after(SIGN, ({ groups }) => {
  if (groups?.sign === ":" || groups?.sign === "->") return "labelled";
  // `PASSWORD= next` is empty.
  if (groups?.gap === "" && groups.space !== "") return "labelled";
  return "assigned";
});

/** The name and the value as two fields: of a JSON object, a Kubernetes `env` item, an XML element or a call. */
const paired = after(
  String.raw`(?:${QUOTE}?,?\s{1,40}|${QUOTE},)${QUOTE}?value${QUOTE}? ?[:=] ?`,
  () => "assigned",
);

const inElement = after(String.raw`>(?:<!\[CDATA\[)?(?=[^<>\n]{1,2000}(?:\]\]>)?<\/)`, () => "assigned");

/** A part of a form, and PHP's serialisation. */
const inRecord = after(String.raw`\\?"(?:(?:\r?\n|\\r\\n){2}|;s:\d{1,5}:)`, () => "assigned");

/** A YAML block, or a prompt with its answer below. */
const below = after(
  String.raw`(?: [a-z ]{1,40})?:(?: [|>][+-]?)?(?:[ \t]{0,40}\r?\n){1,2}[ \t]{0,40}(?=[^\s:=]{1,2000}={0,2}(?:\r?\n|$))`,
  (match) => (/[|>]/.test(match[0]) ? "assigned" : "adjacent"),
);

const inCall = after(`${QUOTE}, ?(?=${QUOTE})`, (match) => {
  const name = match.groups?.name ?? "";
  const opening = match.input.lastIndexOf(name, match.index) - 1;
  const callee = match.input.slice(Math.max(0, opening - 12), opening);
  if (name.startsWith("--") || /(?:define|set\w*|put\w*)\( ?$/i.test(callee)) return "assigned";
  // A pair, or else a list of names.
  return /[[(] ?\\*$/.test(callee) ? "adjacent" : undefined;
});

/** Options, directives and statements, whose value follows a space. */
const spaced = after(
  String.raw`[ \t]{1,40}(?<link>(?:is|was|to|set to|changed to|\||for [^\s:]{1,60}(?: [^\s:]{1,60})?(?: is:?|:)|is:)[ \t]{1,40})?(?![-=:])`,
  (match) => {
    const { name = "", link } = match.groups ?? {};
    if (link) return /:|is/.test(link) && !/^(?:secret|key)$/i.test(name) ? "labelled" : "adjacent";
    if (/^--(?!no-|ask-)|^-\w*pass/.test(name))
      return /secret$/.test(name) && name.length > 8 ? "labelled" : "assigned";
    const start = match.input.lastIndexOf(name, match.index);
    const isDirective =
      /^(?:requirepass|masterauth)$/i.test(name) ||
      /\b(?:ENV|setx?|setenv|login \S+) $/.test(match.input.slice(Math.max(0, start - 60), start));
    return isDirective && /[_A-Z]|pass/.test(name) ? "assigned" : "adjacent";
  },
);

/** A variable with a long random value is a secret, unless its name marks it as something else. */
const generated = search(
  /=(?<=\b(?<name>[A-Z][A-Z\d_]{2,80})=)["']?(?<value>[\w+/-]{32,}={0,2})(?![\w.:])/g,
  (match) => {
    const { name = "", value = "" } = match.groups ?? {};
    const isHidden =
      !namesOtherValue(name) && isRandomWord(value) && isMixedRandom(value, 32) && isValue(value);
    return isHidden ? [{ start: endOf(match) - value.length, end: endOf(match) }] : [];
  },
);

export const inAssignments = allOf(
  where(new RegExp(NAME_PART, "i"), assigned, paired, inElement, inRecord, below, inCall, spaced),
  generated,
);
