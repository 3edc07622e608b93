import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { isSettled, KIND, listApps, requireIdle } from "../api/apps.ts";
import { retentionDangers } from "../api/backups.ts";
import { callWrite, NO_ARGS, toolRoute } from "../api/call.ts";
import { type InstalledApp, isIgnored, newerRelease, releaseOf } from "../api/records.ts";
import { describeStatus } from "./background-job.ts";
import { powerCall } from "./lifecycle.ts";

/** How long to keep waiting after the last time that any of the apps was busy. */
const IDLE_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 3 };

/** One of the affected apps: the status that it should reach, and its release and timestamp before the write. */
const affectedApp = z.object({
  urn: z.string(),
  name: z.string(),
  expected: z.string(),
  release: z.string(),
  updatedAt: z.unknown().optional(),
});
type AffectedApp = z.output<typeof affectedApp>;

const progress = z.object({
  /** The URNs of the apps that have been seen busy. */
  busy: z.array(z.string()),
  lastBusyAt: z.number().optional(),
  /** The URNs of the apps that have reached the expected state. */
  done: z.array(z.string()).optional(),
});
type BulkProgress = z.output<typeof progress>;

interface BulkCommand {
  command: "start" | "stop" | "restart" | "update";
  summary: string;
  appliesTo(app: InstalledApp): boolean;
  /** The status that each app should reach. By default, the status that it had before. */
  expected?: string;
  danger?: string;
  inverse?: "start" | "stop";
}

const isRunning = ({ app }: InstalledApp) => app.status === "running";

const BULK_COMMANDS: BulkCommand[] = [
  {
    command: "start",
    summary: "Start every stopped app of a Hub",
    appliesTo: ({ app }) => app.status === "stopped",
    expected: "running",
    inverse: "stop",
  },
  {
    command: "stop",
    summary: "Stop every running app of a Hub",
    appliesTo: isRunning,
    expected: "stopped",
    danger: "Stops every running app at once.",
    inverse: "start",
  },
  {
    command: "restart",
    summary: "Restart every running app of a Hub",
    appliesTo: isRunning,
    danger: "Interrupts every running app at once.",
  },
  {
    command: "update",
    summary: "Update every app of a Hub that has a newer release, after backups",
    appliesTo: (record) => newerRelease(record) !== undefined && !isIgnored(record),
    danger: "New releases may migrate the apps' data, and the Hub cannot roll back to older ones.",
  },
];

/** The Hub replies before it starts and returns no request ids, so progress is read from the list of apps. */
async function checkBulkWrite(
  context: Context,
  { command }: BulkCommand,
  { state: affectedApps, receipt, sentAt, delivery }: Sent<JsonObject, AffectedApp[], BulkProgress>,
): Promise<Check<BulkProgress>> {
  if (delivery === "unneeded") return { status: "confirmed", message: `There is no app to ${command}.` };
  const now = new Map((await listApps(context)).map((record) => [record.info.urn, record]));
  const statusOf = ({ urn }: AffectedApp) => now.get(urn)?.app.status ?? null;
  const working = affectedApps.filter((affected) => !isSettled(statusOf(affected)));
  const busy = [...new Set([...(receipt?.busy ?? []), ...working.map(({ urn }) => urn)])];
  const isDone = (affected: AffectedApp) => {
    const record = now.get(affected.urn);
    if (record?.app.status !== affected.expected) return false;
    if (command === "update") return releaseOf(record) !== affected.release;
    return (
      command !== "restart" || busy.includes(affected.urn) || record.app.updatedAt !== affected.updatedAt
    );
  };
  const [done, rest] = [affectedApps.filter(isDone), affectedApps.filter((affected) => !isDone(affected))];
  const lastBusyAt = working.length > 0 ? Date.now() : receipt?.lastBusyAt;
  const wasAccepted = receipt || busy.length + done.length > 0;
  const seen = wasAccepted ? { busy, lastBusyAt, done: done.map(({ urn }) => urn) } : undefined;

  const summary = `The ${command} is done for ${done.length} of ${affectedApps.length} apps.`;
  if (rest.length === 0) return { status: "confirmed", message: summary, receipt: seen };
  if (!isOverdue(context, lastBusyAt ?? sentAt, IDLE_TIMEOUT)) {
    return { status: "pending", message: summary, receipt: seen };
  }
  const message = [
    summary,
    ...rest.map((affected) => describeStatus(affected.name, statusOf(affected))),
  ].join(" ");
  if (command === "restart" && rest.every((affected) => statusOf(affected) === "running")) {
    return {
      status: "unavailable",
      message: `${message} No restart was seen, but it may have been quick.`,
      receipt: seen,
    };
  }
  const next = rest
    .slice(0, 3)
    .map(({ urn }) => ({ tool: "logs", args: { target: context.ref(KIND, urn) } }));
  return { status: seen ? "failed" : "untouched", message, receipt: seen, next };
}

function defineBulkWrite(bulk: BulkCommand) {
  const { command, summary, appliesTo, expected, danger, inverse } = bulk;
  const changed = ({ state, receipt }: Sent<JsonObject, AffectedApp[], BulkProgress>) =>
    state.filter(({ urn }) => receipt?.done?.includes(urn));
  return defineWrite({
    ...toolRoute(`${command}_all_apps`),
    summary,
    effect: danger ? "destructive" : "write",
    args: NO_ARGS,
    stored: { state: z.array(affectedApp), receipt: progress },
    async prepare(context) {
      const installed = await listApps(context);
      const apps = installed.filter(appliesTo);
      for (const record of apps) requireIdle(context, record);
      const evicted =
        command === "update"
          ? await Promise.all(apps.map((record) => retentionDangers(context, record)))
          : [];
      return {
        title: `${command} all apps of ${context.connection.name}`,
        diff: apps.map((record) =>
          command === "update"
            ? { field: record.info.urn, before: record.info.version, after: newerRelease(record) }
            : { field: record.info.urn, before: record.app.status, after: expected ?? "restarted" },
        ),
        affects: apps.map(({ info }) => context.ref(KIND, info.urn)),
        dangers: danger ? [danger, ...evicted.flat()] : [],
        warnings: installed
          .filter(({ app }) => command !== "update" && !isSettled(app.status))
          .map(({ app }) => `${app.appName} is ${app.status}, so the Hub leaves it out.`),
        interrupts: command !== "start" && apps.some(isRunning),
        unchanged: apps.length === 0,
        state: apps.map((record) => ({
          urn: record.info.urn,
          name: record.app.appName,
          expected: expected ?? record.app.status,
          release: releaseOf(record),
          updatedAt: record.app.updatedAt,
        })),
      };
    },
    async send(context) {
      await callWrite(context, `${command}_all_apps`);
      return { busy: [] };
    },
    check: (context, sent) => checkBulkWrite(context, bulk, sent),
    undo: inverse && {
      calls: (sent) => changed(sent).map(({ urn }) => powerCall(inverse, urn)),
      async drift(context, sent) {
        const now = new Map((await listApps(context)).map(({ app, info }) => [info.urn, app.status]));
        const moved = changed(sent).find(({ urn }) => now.get(urn) !== expected);
        return moved && describeStatus(moved.name, now.get(moved.urn) ?? null);
      },
    },
  });
}

export const allAppsOperations = BULK_COMMANDS.map(defineBulkWrite);
