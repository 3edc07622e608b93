import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { toTable } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, defineWrite } from "../../../provider-api/operation.ts";
import { KIND, readIdleApp } from "../api/apps.ts";
import { type Backup, backupRecord, listBackups, readBackupPage, retentionDangers } from "../api/backups.ts";
import { toolRoute } from "../api/call.ts";
import { defineRecordWrite } from "../record-write.ts";
import { checkJob, jobReceipt, jobState, startJob } from "./background-job.ts";
import { appArgs, NO_EVIDENCE, prepareJob } from "./lifecycle.ts";

const MAX_OFFERED = 10;

const backupArgs = appArgs.extend({ filename: z.string().describe("From hub.list_app_backups") });

/** Checked first, because the Hub only looks for the file after it has stopped the app. */
async function requireBackup(context: Context, appUrn: string, filename: string): Promise<Backup> {
  const backups = await listBackups(context, appUrn);
  const backup = backups.find((candidate) => candidate.filename === filename);
  if (backup) return backup;
  const offered = backups.slice(0, MAX_OFFERED);
  throw new Problem("not_found", `${appUrn} has no backup "${filename}". It has ${backups.length}.`, {
    data: offered.length > 0 ? toTable(offered) : undefined,
  });
}

const listAppBackups = defineRead({
  ...toolRoute("list_app_backups"),
  summary: "List the backups of a Hub app, newest first",
  args: appArgs.extend({ page: z.int().min(1).optional(), pageSize: z.int().min(1).max(100).optional() }),
  run: async (context, { appUrn, page, pageSize }) =>
    page || pageSize ? readBackupPage(context, appUrn, page, pageSize) : listBackups(context, appUrn),
});

const backupApp = defineWrite({
  ...toolRoute("backup_app"),
  summary: "Back up a Hub app's data. The app is down meanwhile",
  keywords: "archive snapshot",
  effect: "write",
  args: appArgs,
  // `known` lists the backups that existed before.
  stored: { state: jobState.extend({ known: z.array(z.string()) }), receipt: jobReceipt },
  async prepare(context, { appUrn }) {
    const record = await readIdleApp(context, appUrn);
    const { state, ...plan } = prepareJob(context, record, "backup");
    const backups = await listBackups(context, appUrn);
    return {
      ...plan,
      title: `back up ${state.name}`,
      dangers: await retentionDangers(context, record, backups),
      warnings: plan.interrupts ? [`${state.name} is down during a backup.`] : [],
      irreversible: "A backup changes nothing that could be undone. hub.delete_backup deletes it.",
      state: { ...state, known: backups.map(({ filename }) => filename) },
    };
  },
  send: (context, args) => startJob(context, "backup_app", args),
  check: (context, sent) =>
    checkJob(context, sent, async () => {
      const { urn, known } = sent.state;
      const backups = await listBackups(context, urn);
      const backup = backups.find(({ filename }) => !known.includes(filename));
      // No read shows the Hub-wide backup limit, so a plan could not have warned of these deletions.
      const gone = known.filter((name) => !backups.some(({ filename }) => filename === name));
      const loss = gone.length > 0 ? ` The Hub deleted ${gone.join(", ")}.` : "";
      return backup
        ? { done: true, message: `The backup is listed.${loss}`, data: { backup } }
        : { done: false, message: `No new backup is listed.${loss}` };
    }),
});

const restoreAppBackup = defineWrite({
  ...toolRoute("restore_app_backup"),
  summary: "Replace a Hub app's data with one of its backups",
  keywords: "recover roll back",
  effect: "destructive",
  args: backupArgs,
  stored: { state: jobState, receipt: jobReceipt },
  async prepare(context, { appUrn, filename }) {
    const plan = prepareJob(context, await readIdleApp(context, appUrn), "restore");
    const { date } = await requireBackup(context, appUrn, filename);
    return {
      ...plan,
      title: `restore ${plan.state.name} from ${filename}`,
      dangers: [`All data that ${plan.state.name} has stored since ${date} is lost.`],
      losesData: true,
      irreversible: "The present data is overwritten. Back it up first to keep it.",
    };
  },
  send: (context, args) => startJob(context, "restore_app_backup", args),
  check: (context, sent) =>
    checkJob(context, sent, async () => (sent.state.former === "running" ? undefined : NO_EVIDENCE)),
});

const deleteBackup = defineRecordWrite({
  tool: "delete_backup",
  summary: "Delete one backup of a Hub app",
  effect: "destructive",
  args: backupArgs,
  noun: "backup",
  record: backupRecord.nullable(),
  read: async (context, { appUrn, filename }) =>
    (await listBackups(context, appUrn)).find((each) => each.filename === filename) ?? null,
  async plan(before, { appUrn, filename }, context) {
    const { date } = before ?? (await requireBackup(context, appUrn, filename));
    return {
      title: `delete the backup ${filename} of ${appUrn}`,
      target: context.ref(KIND, appUrn),
      after: null,
      dangers: [`Deletes the backup of ${date}.`],
      losesData: true,
    };
  },
});

export const backupOperations = [listAppBackups, backupApp, restoreAppBackup, deleteBackup];
