import type { NextCall } from "../core/result.ts";
import type { BackupSchedule, BackupState } from "../provider-api/report-hooks.ts";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** The engines whose backups Stackhand can test and restore. */
export const RESTORABLE_ENGINES = ["postgresql", "mysql", "mariadb", "redis"] as const;

export function ageOf(time: unknown): number {
  return Date.now() - Date.parse(String(time));
}

export function describeAge(ms: number): string {
  return ms < 2 * DAY_MS ? `${Math.floor(ms / HOUR_MS)} h` : `${Math.floor(ms / DAY_MS)} days`;
}

/** The age of the newest backup, such as "6 h old". Undefined if there is none. */
export function describeNewest(schedules: BackupSchedule[] = []): string | undefined {
  const ages = schedules.flatMap(({ times }) => times.map(ageOf)).filter(Number.isFinite);
  return ages.length > 0
    ? `${describeAge(ages.reduce((one, other) => Math.min(one, other)))} old`
    : undefined;
}

/** Backups are stale once a scheduled run has been missed. `times` lists the successful backups. */
export function judgeBackups(times: unknown[], periodMs: number, fix: NextCall): BackupState {
  const ages = times.map(ageOf).filter(Number.isFinite);
  if (ages.length === 0)
    return { state: "none", detail: "Backups are scheduled, but there is none yet.", fix };
  const age = ages.reduce((newest, each) => Math.min(newest, each));
  const detail = `The last good backup is ${describeAge(age)} old.`;
  return age > 2 * periodMs ? { state: "stale", detail, fix } : { state: "ok", detail };
}
