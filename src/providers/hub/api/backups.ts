import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { callRead } from "./call.ts";
import type { InstalledApp } from "./records.ts";

const PAGE_SIZE = 100;
const MAX_PAGES = 20;

const listedBackup = z.object({ id: z.string(), size: z.number(), date: z.number() });
const page = z.object({ data: z.array(listedBackup), total: z.number(), lastPage: z.number() });

export const backupRecord = z.object({ filename: z.string(), bytes: z.number(), date: z.string() });
export type Backup = z.output<typeof backupRecord>;

/** Pages count from 1. The Hub's own default, 0, is always empty. */
export async function readBackupPage(context: Context, appUrn: string, number = 1, pageSize = PAGE_SIZE) {
  const { data, ...counts } = await callRead(
    context,
    "list_app_backups",
    { appUrn, page: number, pageSize },
    page,
  );
  const backups = data.map(({ id, size, date }) => ({
    filename: id,
    bytes: size,
    date: new Date(date).toISOString(),
  }));
  return { backups, ...counts };
}

/** Newest first. */
export async function listBackups(context: Context, appUrn: string): Promise<Backup[]> {
  const { backups, lastPage } = await readBackupPage(context, appUrn);
  for (let number = 2; number <= Math.min(lastPage, MAX_PAGES); number++) {
    backups.push(...(await readBackupPage(context, appUrn, number)).backups);
  }
  return backups;
}

/** The danger that a new backup deletes older ones. Pass `known` if the backups have been listed already. */
export async function retentionDangers(
  context: Context,
  { app, info }: InstalledApp,
  known?: Backup[],
): Promise<string[]> {
  if (!app.maxBackups) return [];
  const evicted = (known ?? (await listBackups(context, info.urn))).slice(app.maxBackups - 1);
  if (evicted.length === 0) return [];
  const names = evicted.map(({ filename }) => filename).join(", ");
  return [`${app.appName} keeps ${app.maxBackups} backups, so a new one deletes ${names}.`];
}
