/** A placeholder in a shell script, a template, a format string or a query. */
const REFERENCE =
  /^(?:\\?\$+(?:[A-Z_][A-Z\d_]*|\d\d?)$|\\?\$+[{(]|\$env:|[#%]\{|\{\{|\{[A-Za-z_.:$]*\}$|<[A-Za-z][\w .:/'-]*>|<[A-Za-z_-]+$|%\w+%$|%[a-z]$|%\()/;
/** In lower case, only the name distinguishes a variable or a parameter from a password such as `$uper`. */
const VARIABLE = /^\\?[$:@]+(?=[a-z_>-]+$)(?:[a-z_>-]*(?:pass|pw|secret|token|key|cred|auth|value)|[a-z]+_)/i;
const CODE =
  /^(?:(?:process\.env|import\.meta|os\.environ|ENV|env|secrets|var|self|this|req|request|config|settings|params)[.[]|[A-Za-z_.:]+\((?:["'$]|[A-Za-z_.]*(?:,|\)(?:$|[.;,)]))|$))/;
/** In a schema or a signature, a type follows the name. */
const TYPE =
  /^(?:(?:n?var)?char\d?|string|str|text|bytea|bytes|blob|option(?:al)?|secret(?:str|string)?|vec|array|int|id)(?:[!?]|\(\d+\)|[<[][A-Za-z].*|\[\])$/i;
/** A value that another program has masked, or an example's placeholder. */
const BLANK =
  /^(?:[\W_]{0,3}|[\s*•….#_?█-]+|[xX]+|[[(<*_]*(?:redacted|filtered|masked|hidden|removed|scrubbed|sensitive|omitted|not ?set|unset|none|empty|set|object)\b[A-Za-z ]*[\])>*_]*|your[_ -][a-z_ -]+)$/i;
const STATE = new Set(
  `true false yes no on off null nil undefined n/a ok required optional missing invalid valid expired revoked present
   absent enabled disabled unknown unchanged changed updated configured provided accepted rejected denied failed
   incorrect wrong loaded found generated rotated refreshed verified string str text number boolean include
   same-origin omit bearer basic auto`.split(/\s+/),
);
/** A path or URL that says where a secret is stored. */
const LOCATION =
  /^(?:(?:~|\.{1,2})?\/[a-z._][a-z\d._-]*(?:\/[\w.@-]*)+$|\/[a-z]+$|(?:~|\.{1,2})\/|[A-Za-z]:\\|[a-z][a-z\d+]{1,15}:\/\/|arn:|(?:env|file|vault):|[\w./-]+\.(?:json|pem|key|crt|p12|txt|ya?ml|env|pub)$)/;
/** A validation message. Limited to validators' phrases, since a passphrase can be a sentence too. */
const VALIDATION_MESSAGE =
  /\b(?:(?:is|was|are) (?:required|invalid|incorrect|missing|not|wrong|empty|expired)|(?:must|should) (?:be|have|contain|not|match)|(?:cannot|can't|may not) be|too (?:short|long|weak|common)|(?:do|does) not match|has expired|not (?:set|found|provided|configured)|(?:enter|forgot|reset|confirm) (?:a|your|the) )/i;

/** Whether the text after a secret's name is a value, and not a reference, a type or a message. */
export function isValue(text: string): boolean {
  if (STATE.has(text.toLowerCase())) return false;
  const start = text.slice(0, 300);
  return ![REFERENCE, VARIABLE, CODE, TYPE, BLANK, LOCATION, VALIDATION_MESSAGE].some((pattern) =>
    pattern.test(start),
  );
}

function count(text: string, pattern: RegExp): number {
  return text.slice(0, 300).match(pattern)?.length ?? 0;
}

/** Whether text changes between digits, upper case and lower case more often than names do. */
export function isRandom(text: string, shortest = 16): boolean {
  if (text.length < shortest) return false;
  const length = Math.min(text.length, 300);
  const digits = count(text, /\d(?=[A-Za-z])|[A-Za-z](?=\d)/g);
  const cases = count(text, /[a-z](?=[A-Z])|[A-Z]{2}(?=[a-z])/g);
  return (digits >= 2 && (digits + cases) * 7 >= length && digits + cases >= 4) || cases * 4 >= length;
}

/** Random and mixed-case. Excludes lower-case ids and digests, even after a capitalised word. */
export function isMixedRandom(text: string, shortest: number): boolean {
  return (
    isRandom(text, shortest) && hasBothCases(text) && count(text, /[A-Z]/g) * 8 >= Math.min(text.length, 300)
  );
}

export function hasBothCases(text: string): boolean {
  return /[a-z]/.test(text) && /[A-Z]/.test(text);
}

/** A count, a time, a size, a version or an address. */
const MEASURE =
  /^(?:\d{1,5}|[\d.,]+ ?(?:[a-z]{1,2}|[KMG]i?B|%|days?|bits?)|v?\d+(?:[.:/-]\d+)+(?:T[\d:.+Z-]+)?)$/;
const WORDS =
  /^[A-Za-z][a-z]*(?:[A-Z][a-z]{2,})*(?:[ ._/:'@-][A-Za-z][a-z]*(?:[A-Z][a-z]{2,})*)*[.:?]*$|^[A-Z_]+:?$/;

/** Whether a word could not be part of a sentence. */
export function isUnlikeProse(word: string): boolean {
  const start = word.slice(0, 100);
  return (
    word.length >= 6 && !MEASURE.test(start) && !WORDS.test(start) && !/^[([]|^[A-Za-z_]+=[^=]/.test(start)
  );
}

export function isUuid(text: string): boolean {
  return /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);
}
