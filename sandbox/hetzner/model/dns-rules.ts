import { isIPv4, isIPv6 } from "node:net";

export const MIN_TTL = 60;
export const MAX_TTL = 2_147_483_647;

const HOST = String.raw`(@|\.|[\w*-]+(\.[\w-]+)*\.?)`;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;

function shape(pattern: string): (value: string) => boolean {
  const whole = new RegExp(`^${pattern}$`);
  return (value) => whole.test(value);
}

function isText(value: string): boolean {
  const bytes = (quoted: string) => Buffer.byteLength(quoted.slice(1, -1).replace(/\\(\d{3}|.)/g, "x"));
  const strings = value.match(new RegExp(QUOTED, "g")) ?? [];
  return strings.length > 0 && strings.join(" ") === value && strings.every((quoted) => bytes(quoted) <= 255);
}

/** A host without its trailing dot passes: it silently counts as relative to the zone. */
const VALUES: Record<string, (value: string) => boolean> = {
  A: isIPv4,
  AAAA: isIPv6,
  CAA: shape(String.raw`\d+ \w+ ${QUOTED}`),
  CNAME: shape(HOST),
  DS: shape(String.raw`\d+ \d+ \d+ [\da-fA-F ]+`),
  HINFO: shape(String.raw`\S.* \S.*`),
  HTTPS: shape(String.raw`\d+ ${HOST}( .+)?`),
  MX: shape(String.raw`\d+ ${HOST}`),
  NS: shape(HOST),
  PTR: shape(HOST),
  RP: shape(`${HOST} ${HOST}`),
  SOA: shape(String.raw`${HOST} ${HOST}( \d+){5}`),
  SRV: shape(String.raw`\d+ \d+ \d+ ${HOST}`),
  SVCB: shape(String.raw`\d+ ${HOST}( .+)?`),
  TLSA: shape(String.raw`\d+ \d+ \d+ [\da-fA-F ]+`),
  TXT: isText,
};

export const RECORD_TYPES = Object.keys(VALUES);

export function valueProblem(type: string, value: string): string | undefined {
  if (RECORD_TYPES.includes(type) && VALUES[type]?.(value)) return undefined;
  return type === "TXT"
    ? "must be double-quoted strings of at most 255 bytes"
    : `is not a valid ${type} value`;
}

export function nameProblem(name: string, zoneName: string): string | undefined {
  if (!/^(@|(\*|[a-z0-9_-]{1,63})(\.[a-z0-9_-]{1,63})*)$/.test(name)) {
    return "must be lower case Punycode, without a trailing dot";
  }
  return `.${name}`.endsWith(`.${zoneName}`) ? "must not end in the zone's name" : undefined;
}

/** A CNAME has one value, and shares its name with nothing. */
export function aliasProblem(sets: { name: string; type: string; records: unknown[] }[]): string | undefined {
  const clash = sets.find(
    (set) =>
      set.type === "CNAME" &&
      (set.records.length > 1 || sets.some((other) => other !== set && other.name === set.name)),
  );
  return clash && `the CNAME of ${clash.name} must be the only record with that name`;
}

/** Without a public suffix list: two labels, or three under the likes of `co.uk`. */
export function isRegistrable(name: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.([a-z][a-z0-9-]+|(co|com|org|net|ac)\.[a-z]{2})$/.test(name);
}
