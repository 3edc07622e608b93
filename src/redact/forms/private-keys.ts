import type { Span } from "../mask.ts";
import { endOf, search, secretsOf, where } from "./search.ts";
import { hasBothCases, isRandom } from "./values.ts";

// A log may put a time before each line of a key, and a tail may start or end inside it.

const BOUNDARY = /-{4,5} ?(BEGIN|END)(?: ([A-Z\d ]{1,40}?) ?-{4,5})?/g;
/** The maximum length of a key, including a log's fields around each line. */
const MAX_KEY_LENGTH = 30_000;

interface Boundary extends Span {
  begins: boolean;
  isPrivate: boolean;
}

const isEncoded = (text: string) =>
  hasBothCases(text) && isRandom(text) && !/\/[a-z]{3,}\/[a-z]{3,}\//.test(text);

const anyLines = secretsOf(/(?<=^|[^A-Za-z\d+/\\]|\\n)[A-Za-z\d+/]{24,}={0,2}/g, hasBothCases);

/** How a certificate, a request and a public key start. */
const PUBLIC_START = /^(?:MII[A-Za-z\d+/]{3}(?:CC|AN|IB(?:Cg|Ij))|MFkw|AAAA[BCE])/;

/** With both boundaries cut off, a key is still lines of one width: 64 characters, or OpenSSH's 70. */
const fullLines = search(
  /(?<=^|[\s"']|\\n)(?:[A-Za-z\d+/]{70}|[A-Za-z\d+/]{64})(?=$|[\r\n"']|\\[rn])/g,
  (match) => (isEncoded(match[0]) ? [{ start: match.index, end: endOf(match) }] : []),
);

function armoured(text: string): Span[] {
  const boundaries = [...text.matchAll(BOUNDARY)].map(
    (match): Boundary => ({
      start: match.index,
      end: endOf(match),
      begins: match[1] === "BEGIN",
      isPrivate: /PRIVATE|SECRET/.test(match[2] ?? ""),
    }),
  );
  return [undefined, ...boundaries].flatMap((previous, index) => {
    const next = boundaries[index];
    const start = previous?.end ?? 0;
    const part = text.slice(start, next?.start);
    const spans = between(part, previous?.begins ? previous : undefined, next?.begins ? undefined : next);
    return spans.map((span) => ({ start: start + span.start, end: start + span.end }));
  });
}

function between(part: string, begin: Boundary | undefined, end: Boundary | undefined): Span[] {
  if (begin?.isPrivate && end && part.length <= MAX_KEY_LENGTH)
    return /[A-Z\d]/.test(part) ? [{ start: 0, end: part.length }] : [];
  if (begin?.isPrivate) return adjoining(anyLines(part), 0);
  if (end?.isPrivate) return [...adjoining(anyLines(part).reverse(), part.length), ...lastLine(part)];
  const lines = fullLines(part);
  const first = part.slice(lines[0]?.start, lines[0]?.end);
  if (!begin && !end) return PUBLIC_START.test(first) ? [] : lines;
  // Lines next to a public boundary belong to a certificate or a public key.
  const spared = new Set(begin ? adjoining(lines, 0) : adjoining(lines.toReversed(), part.length));
  return lines.filter((line) => !spared.has(line));
}

/** The consecutive lines from `from`, separated by no more than a log's own fields. */
function adjoining(lines: Span[], from: number): Span[] {
  const gap = lines.findIndex(
    ({ start }, index) => Math.abs(start - (lines[index - 1]?.start ?? from)) > 500,
  );
  return gap === -1 ? lines : lines.slice(0, gap);
}

/** The last line can be of any length. It starts in the same column as the boundary below it. */
function lastLine(part: string): Span[] {
  const from = Math.max(0, part.length - 1000);
  const tail = part.slice(from);
  const escaped = /([A-Za-z\d+/=]{1,80})(?:\\{1,4}[rn]){1,2}$/.exec(tail);
  if (escaped)
    return [{ start: from + escaped.index, end: from + escaped.index + (escaped[1]?.length ?? 0) }];
  const [line = "", prefix = ""] = tail.split("\n").slice(-2);
  const word = /^[A-Za-z\d+/=]+(?=$|[\r"'\\])/.exec(line.slice(prefix.length))?.[0];
  if (!word || !tail.includes("\n")) return [];
  const start = part.length - 1 - line.length;
  return [{ start, end: start + word.length }];
}

/** Without boundaries: PKCS #1 and #8, SEC 1, Ed25519 and OpenSSH keys by their first bytes. */
const bare = secretsOf(
  /(?<![A-Za-z\d+/])(?:MII[A-Za-z\d+/]{2}[AQgw]IBA[AD]|MIG[HE]AgEAMB|MHcCAQEE|MC4CAQAw|b3BlbnNzaC1rZXktdjE)[A-Za-z\d+/]{20,}={0,2}/g,
);

/** A whole PEM file in base64, as variables and Kubernetes hold one. */
const encoded = secretsOf(/LS0tLS1CRUdJTi[A-Za-z\d+/]{20,}={0,2}/g, (text) =>
  Buffer.from(text.slice(0, 80), "base64").includes("PRIVATE"),
);

export const inPrivateKeys = where(/----|[A-Z][A-Za-z\d+/]{23}/, armoured, bare, encoded);
