import { aliasProblem, MAX_TTL, MIN_TTL, nameProblem, valueProblem } from "./dns-rules.ts";
import { invalid } from "./errors.ts";
import type { Rrset, Zone } from "./rows.ts";
import { NAMESERVERS, newRrset } from "./zone.ts";

/** A quoted string, a comment, a parenthesis, or a word. */
const TOKEN = /"(?:[^"\\]|\\.)*"|;.*|[()]|[^\s();]+/g;

export function printZonefile(zone: Zone): string {
  const lines = zone.rrsets.flatMap(({ name, ttl, type, records }) =>
    records.map(({ value, comment }) => {
      const line = [name, ...(ttl === null ? [] : [ttl]), "IN", type, value].join("\t");
      return comment ? `${line} ; ${comment}` : line;
    }),
  );
  return `$ORIGIN\t${zone.name}.\n$TTL\t${zone.ttl}\n\n${lines.join("\n")}\n`;
}

/** The words of each entry. An indented one starts with an empty word, for the name it inherits. */
function entries(text: string): string[][] {
  const all: string[][] = [];
  let depth = 0;
  for (const line of text.split(/\r?\n/)) {
    if (depth === 0) all.push(/^\s/.test(line) ? [""] : []);
    for (const token of line.match(TOKEN) ?? []) {
      if (token === "(") depth += 1;
      else if (token === ")") depth -= 1;
      else if (!token.startsWith(";")) all.at(-1)?.push(token);
    }
  }
  return all.filter((words) => words.some(Boolean));
}

function readTtl(word = ""): number {
  const ttl = Number(word);
  if (!(ttl >= MIN_TTL && ttl <= MAX_TTL)) throw invalid("zonefile", "has a TTL that is out of range");
  return ttl;
}

function relative(owner: string, zoneName: string): string {
  const name = `.${owner.toLowerCase()}`;
  const suffix = `.${zoneName}.`;
  return name.endsWith(suffix) ? name.slice(1, -suffix.length) || "@" : name.slice(1);
}

export function parseZonefile(text: string, zoneName: string): { ttl?: number; rrsets: Rrset[] } {
  const sets = new Map<string, Rrset>();
  let defaultTtl: number | undefined;
  let name = "@";
  for (const [owner = "", ...words] of entries(text)) {
    if (owner === "$TTL") defaultTtl = readTtl(words[0]);
    if (owner === "$ORIGIN" && words[0] !== `${zoneName}.`) throw invalid("zonefile", "has another origin");
    if (owner === "$TTL" || owner === "$ORIGIN") continue;

    if (owner) name = relative(owner, zoneName);
    const typeAt = words.findIndex((word) => !/^(\d+|IN)$/i.test(word));
    const ttl = words.slice(0, typeAt).find((word) => /^\d+$/.test(word));
    const type = words[typeAt]?.toUpperCase() ?? "";
    const value = words.slice(typeAt + 1).join(" ");
    const problem = nameProblem(name, zoneName) ?? valueProblem(type, value);
    if (problem) throw invalid("zonefile", `the entry for ${name} ${problem}`);
    const set =
      sets.get(`${name}/${type}`) ?? newRrset({ name, type, ttl: ttl ? readTtl(ttl) : null, records: [] });
    if (!set.records.some((record) => record.value === value)) set.records.push({ value, comment: "" });
    sets.set(set.id, set);
  }

  const delegated = sets.get("@/NS")?.records.map(({ value }) => value) ?? [];
  if (!sets.has("@/SOA") || !NAMESERVERS.every((server) => delegated.includes(server))) {
    throw invalid("zonefile", "needs an SOA record and the assigned NS records");
  }
  const rrsets = [...sets.values()];
  const clash = aliasProblem(rrsets);
  if (clash) throw invalid("zonefile", clash);
  return { ttl: defaultTtl, rrsets };
}
