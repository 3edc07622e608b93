import type { App, Backup } from "./app-types.ts";
import type { World } from "./world.ts";

export function backupsOf({ state }: World, urn: string): Backup[] {
  return state.backups[urn] ?? [];
}

export function addBackup(world: World, app: App, init: Partial<Backup> = {}): Backup {
  const existing = backupsOf(world, app.urn);
  // Two backups in one millisecond would share a file name.
  const date = init.date ?? Math.max(world.scheduler.now, (existing[0]?.date ?? 0) + 1);
  const backup = {
    id: `${app.appName}-${app.appStoreSlug}-${date}.tar.gz`,
    size: 48_000_000 + app.id * 1_300_000,
    data: { ...world.state.appData[app.urn] },
    ...init,
    date,
  };
  world.state.backups[app.urn] = [backup, ...existing].sort((a, b) => b.date - a.date);
  return backup;
}

/** Retention then drops the oldest. No limit, or 0, keeps them all. */
export function takeBackup(world: World, app: App): void {
  addBackup(world, app);
  if (app.maxBackups) backupsOf(world, app.urn).splice(app.maxBackups);
}
