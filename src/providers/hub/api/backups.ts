import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { ask } from "./call.ts";
import type { InstalledApp } from "./records.ts";

const PAGE_SIZE = 100;
const MAX_PAGES = 20;

const backup = z.object({ id: z.string(), size: z.number(), date: z.number() });
const page = z.object({ data: z.array(backup), total: z.number(), lastPage: z.number() });

export interface Backup {
  filename: string;
  bytes: number;
  date: string;
}

/** Pages count from 1. The Hub's own default, 0, is always empty. */
export async function readBackupPage(context: Context, appUrn: string, number = 1, pageSize = PAGE_SIZE) {
  const { data, ...counts } = await ask(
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

/** What one more backup would delete. `known` saves the listing. */
export async function retentionDangers(
  context: Context,
  { app, info }: InstalledApp,
  known?: Backup[],
): Promise<string[]> {
  if (!app.maxBackups) return [];
  const displaced = (known ?? (await listBackups(context, info.urn))).slice(app.maxBackups - 1);
  if (displaced.length === 0) return [];
  const names = displaced.map(({ filename }) => filename).join(", ");
  return [`${app.appName} keeps ${app.maxBackups} backups, so a new one deletes ${names}.`];
}
