import type { Values } from "./clashes.ts";

const PIECE = /"(?:[^"\\\n]|\\.)*"|;[^\n]*|[()\n]|^[ \t]+|(?:[^\s"();\\]|\\.)+/gm;
const TTL_OR_CLASS = /^(\d\w*|IN|CH|HS)$/i;

/** The fields of each entry, which parentheses continue over lines. An owner that is left out is "". */
function entriesOf(text: string): string[][] {
  const entries: string[][] = [[]];
  let continued = false;
  for (const [piece] of text.matchAll(PIECE)) {
    if (piece === "(" || piece === ")") continued = piece === "(";
    else if (piece.startsWith(";") || (continued && piece.trim() === "")) continue;
    else if (piece === "\n") entries.push([]);
    else entries.at(-1)?.push(piece.trim());
  }
  return entries.filter((fields) => fields.some(Boolean));
}

/** The record sets in a BIND zone file. Whether its syntax and values are valid is left to Hetzner. */
export function setsInZoneFile(text: string, zone: string): Values[] {
  const sets = new Map<string, { name: string; type: string; values: Set<string> }>();
  let origin = zone;
  let name = zone;
  const absolute = (given: string) => {
    if (given === "@") return origin;
    return (given.endsWith(".") ? given.slice(0, -1) : `${given}.${origin}`).toLowerCase();
  };
  for (const [owner = "", ...fields] of entriesOf(text)) {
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
