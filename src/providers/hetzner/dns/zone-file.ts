import type { RecordValues } from "./clashes.ts";

const TOKEN = /"(?:[^"\\\n]|\\.)*"|;[^\n]*|[()\n]|^[ \t]+|(?:[^\s"();\\]|\\.)+/gm;
const TTL_OR_CLASS = /^(\d\w*|IN|CH|HS)$/i;

/** Splits a zone file into entries and their fields. Parentheses span lines, and an omitted owner name becomes "". */
function parseEntries(text: string): string[][] {
  const entries: string[][] = [[]];
  let continued = false;
  for (const [token] of text.matchAll(TOKEN)) {
    if (token === "(" || token === ")") continued = token === "(";
    else if (token.startsWith(";") || (continued && token.trim() === "")) continue;
    else if (token === "\n") entries.push([]);
    else entries.at(-1)?.push(token.trim());
  }
  return entries.filter((fields) => fields.some(Boolean));
}

/** Lists the record sets in a BIND zone file. Hetzner validates the syntax and the values. */
export function setsInZoneFile(text: string, zone: string): RecordValues[] {
  const sets = new Map<string, { name: string; type: string; values: Set<string> }>();
  let origin = zone;
  let name = zone;
  const absolute = (given: string) => {
    if (given === "@") return origin;
    return (given.endsWith(".") ? given.slice(0, -1) : `${given}.${origin}`).toLowerCase();
  };
  for (const [owner = "", ...fields] of parseEntries(text)) {
    if (owner.toUpperCase() === "$ORIGIN") origin = absolute(fields[0] ?? "@");
    if (owner.startsWith("$")) continue;
    if (owner) name = absolute(owner);
    const [given = "", ...data] = fields.slice(fields.findIndex((field) => !TTL_OR_CLASS.test(field)));
    const type = given.toUpperCase();
    const set = sets.get(`${name} ${type}`) ?? { name, type, values: new Set() };
    set.values.add(data.join(" "));
    sets.set(`${name} ${type}`, set);
  }
  return [...sets.values()].map((set) => ({ ...set, values: [...set.values] }));
}
