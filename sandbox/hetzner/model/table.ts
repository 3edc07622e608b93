import type { ProtectedRow, Row } from "./rows.ts";
import type { World } from "./world.ts";

export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

export function newRow(world: World): Omit<Row, "name"> {
  world.counters.id += 1;
  return { id: world.counters.id, labels: {}, created: timestamp(world.jobs.now) };
}

export function newProtectedRow(world: World): Omit<ProtectedRow, "name"> {
  return { ...newRow(world), protection: { delete: false } };
}

export function insert<T>(rows: T[], row: T): T {
  rows.push(row);
  return row;
}

/** In place, so that a test holding the array sees it. */
export function removeWhere<T>(rows: T[], matches: (row: T) => boolean): void {
  rows.splice(0, rows.length, ...rows.filter((row) => !matches(row)));
}

export function ids(rows: { id: number }[]): number[] {
  return rows.map((row) => row.id);
}
