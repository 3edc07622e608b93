import { Problem } from "../core/problem.ts";

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** A span such as `2h`, in milliseconds. */
export function parseAge(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d{1,6}) ?([smhdw])$/.exec(text) ?? [];
  return amount ? Number(amount) * (UNIT_SECONDS[unit] ?? 0) * 1000 : undefined;
}

/** An ISO date. A time without a zone is UTC, wherever Stackhand runs. */
export function parseDate(text: string): Date | undefined {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const date = new Date(`${day}T${time}${zone}`);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

export function parseSince(text: string, now = Date.now()): Date {
  const age = parseAge(text);
  const date = age === undefined ? parseDate(text) : new Date(now - age);
  if (date) return date;
  throw new Problem(
    "invalid_arguments",
    '"since" takes an age such as 30m, 2h or 7d, or a date such as 2026-08-22 or 2026-08-22T15:00:00Z.',
  );
}
