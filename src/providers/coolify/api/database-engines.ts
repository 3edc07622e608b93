/** The engines that Coolify cannot back up with a dump. */
export const ENGINES_WITHOUT_DUMP = ["redis", "keydb", "dragonfly"];

/** Coolify also lists the schedules of any database of another engine that has the same row number. */
export function isScheduleOf(engine: string, { database_type: type }: { database_type?: unknown }): boolean {
  return !type || String(type).toLowerCase().endsWith(engine);
}
