import { isRecord } from "../../kit/exchange.ts";
import { invalid } from "../model/errors.ts";
import type { Call } from "./route.ts";

const DEFAULT_PAGE_SIZE = 25;

function field(row: unknown, path: string): unknown {
  return path.split(".").reduce((parent, step) => (isRecord(parent) ? parent[step] : undefined), row);
}

/** Keeps the rows whose field equals any value of the query parameter with its name. */
export function filtered<T>(call: Call, rows: T[], names: string[]): T[] {
  const filters = names
    .map((name) => ({ name, wanted: call.query(name).filter(Boolean) }))
    .filter(({ wanted }) => wanted.length > 0);
  return rows.filter((row) => filters.every(({ name, wanted }) => wanted.includes(String(field(row, name)))));
}

export function sorted<T>(call: Call, rows: T[], allowed: string[], view = (row: T): unknown => row): T[] {
  if (allowed.length === 0) return rows;
  const keys = call.query("sort").map((key) => {
    const [, name = "", direction] = /^([^:]+)(?::(asc|desc))?$/.exec(key) ?? [];
    if (!allowed.includes(name)) throw invalid("sort", `must be one of: ${allowed.join(", ")}`);
    return { name, sign: direction === "desc" ? -1 : 1 };
  });
  return rows.toSorted((a, b) =>
    keys.reduce(
      (order, { name, sign }) => order || sign * compare(field(view(a), name), field(view(b), name)),
      0,
    ),
  );
}

function compare(a: unknown, b: unknown): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return String(a ?? "").localeCompare(String(b ?? ""), "en");
}

export function paged<T>(
  call: Call,
  key: string,
  rows: T[],
  render: (row: T) => object,
  maxSize = 50,
): object {
  const positive = (name: string, fallback: number) => {
    const value = Number(call.query(name)[0]);
    return Number.isInteger(value) && value > 0 ? value : fallback;
  };
  const page = positive("page", 1);
  const size = Math.min(positive("per_page", DEFAULT_PAGE_SIZE), maxSize);
  const last = Math.max(1, Math.ceil(rows.length / size));
  return {
    [key]: rows.slice((page - 1) * size, page * size).map(render),
    meta: {
      pagination: {
        page,
        per_page: size,
        previous_page: page > 1 ? page - 1 : null,
        next_page: page < last ? page + 1 : null,
        last_page: last,
        total_entries: rows.length,
      },
    },
  };
}
