import type { Input } from "../http/input.ts";
import { MAX_TTL, MIN_TTL, nameProblem, RECORD_TYPES, valueProblem } from "../model/dns-rules.ts";
import type { Rrset } from "../model/rows.ts";
import { newRrset } from "../model/zone.ts";

const MAX_RECORDS = 50;

export function readTtl(input: Input): number | null {
  return input.has("ttl") ? input.between("ttl", MIN_TTL, MAX_TTL) : null;
}

export function readRecords(input: Input, type: string): Rrset["records"] {
  const records = input.objects("records").map((record) => {
    const value = record.string("value");
    const problem = valueProblem(type, value);
    if (problem) throw record.invalid("value", problem);
    return { value, comment: record.string("comment", "") };
  });
  const distinct = new Set(records.map(({ value }) => value)).size;
  if (distinct === 0 || distinct > MAX_RECORDS || distinct < records.length) {
    throw input.invalid("records", `must be 1 to ${MAX_RECORDS} distinct values`);
  }
  return records;
}

export function readRrset(input: Input, zoneName: string): Rrset {
  const name = input.string("name");
  const problem = nameProblem(name, zoneName);
  if (problem) throw input.invalid("name", problem);
  const type = input.oneOf("type", RECORD_TYPES);
  return newRrset({
    name,
    type,
    ttl: readTtl(input),
    records: readRecords(input, type),
    labels: input.labels(),
  });
}
