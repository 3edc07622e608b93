import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { isSettled, KIND, listApps, requireIdle } from "../api/apps.ts";
import { retentionDangers } from "../api/backups.ts";
import { NO_ARGS, route, tell } from "../api/call.ts";
import { type InstalledApp, isIgnored, newerRelease, releaseOf } from "../api/records.ts";
import { statusSentence } from "./background-job.ts";
import { power } from "./lifecycle.ts";

const MIN_TIMEOUT_MS = 1000;

/** An app as it was before. */
interface Member {
  urn: string;
  name: string;
  expected: string;
  release: string;
  updatedAt: unknown;
}

interface Sightings {
  /** The apps that were seen at work. */
  busy: string[];
  lastBusyAt?: number;
  /** The apps that ended as intended. */
  done?: string[];
}

interface Sweep {
  command: "start" | "stop" | "restart" | "update";
  summary: string;
  takes(app: InstalledApp): boolean;
  /** By default the status that an app has. */
  expected?: string;
  danger?: string;
  inverse?: "start" | "stop";
}

const isRunning = ({ app }: InstalledApp) => app.status === "running";

const SWEEPS: Sweep[] = [
  {
    command: "start",
    summary: "Start every stopped app of a Hub",
    takes: ({ app }) => app.status === "stopped",
    expected: "running",
    inverse: "stop",
  },
  {
    command: "stop",
    summary: "Stop every running app of a Hub",
    takes: isRunning,
    expected: "stopped",
    danger: "Stops every running app at once.",
    inverse: "start",
  },
  {
    command: "restart",
    summary: "Restart every running app of a Hub",
    takes: isRunning,
    danger: "Interrupts every running app at once.",
  },
  {
    command: "update",
    summary: "Update every app of a Hub that has a newer release, after backups",
    takes: (record) => newerRelease(record) !== undefined && !isIgnored(record),
    danger: "New releases may migrate the apps' data, and the Hub cannot go back to older ones.",
  },
];

/** The Hub answers before it has begun, and gives no request ids, so only the list of apps tells. */
async function judge(
  context: Context,
  { command }: Sweep,
  { state: members, receipt, sentAt, delivery }: Sent<JsonObject, Member[], Sightings>,
): Promise<Check<Sightings>> {
  if (delivery === "unneeded") return { status: "confirmed", message: `There is no app to ${command}.` };
  const now = new Map((await listApps(context)).map((record) => [record.info.urn, record]));
  const statusOf = ({ urn }: Member) => now.get(urn)?.app.status ?? null;
  const working = members.filter((member) => !isSettled(statusOf(member)));
  const busy = [...new Set([...(receipt?.busy ?? []), ...working.map(({ urn }) => urn)])];
  const isDone = (member: Member) => {
    const record = now.get(member.urn);
    if (record?.app.status !== member.expected) return false;
    if (command === "update") return releaseOf(record) !== member.release;
    return command !== "restart" || busy.includes(member.urn) || record.app.updatedAt !== member.updatedAt;
  };
  const [done, rest] = [members.filter(isDone), members.filter((member) => !isDone(member))];
  const lastBusyAt = working.length > 0 ? Date.now() : receipt?.lastBusyAt;
  const isTaken = receipt || busy.length + done.length > 0;
  const seen = isTaken ? { busy, lastBusyAt, done: done.map(({ urn }) => urn) } : undefined;

  const tally = `The ${command} is done for ${done.length} of ${members.length} apps.`;
  if (rest.length === 0) return { status: "confirmed", message: tally, receipt: seen };
  if (Date.now() - (lastBusyAt ?? sentAt) < MIN_TIMEOUT_MS + 3 * context.connection.settleMs) {
    return { status: "pending", message: tally, receipt: seen };
  }
  const message = [tally, ...rest.map((member) => statusSentence(member.name, statusOf(member)))].join(" ");
  if (command === "restart" && rest.every((member) => statusOf(member) === "running")) {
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

function sweepOperation(sweep: Sweep) {
  const { command, summary, takes, expected, danger, inverse } = sweep;
  const changed = ({ state, receipt }: Sent<JsonObject, Member[], Sightings>) =>
    state.filter(({ urn }) => receipt?.done?.includes(urn));
  return defineWrite<JsonObject, Member[], Sightings>({
    ...route(`${command}_all_apps`),
    summary,
    effect: danger ? "destructive" : "write",
    args: NO_ARGS,
    async prepare(context) {
      const installed = await listApps(context);
      const apps = installed.filter(takes);
      for (const record of apps) requireIdle(context, record);
      const displaced =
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
        dangers: danger ? [danger, ...displaced.flat()] : [],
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
      await tell(context, `${command}_all_apps`);
      return { busy: [] };
    },
    check: (context, sent) => judge(context, sweep, sent),
    undo: inverse && {
      calls: (sent) => changed(sent).map(({ urn }) => power(inverse, urn)),
      async drift(context, sent) {
        const now = new Map((await listApps(context)).map(({ app, info }) => [info.urn, app.status]));
        const moved = changed(sent).find(({ urn }) => now.get(urn) !== expected);
        return moved && statusSentence(moved.name, now.get(moved.urn) ?? null);
      },
    },
  });
}

export const allAppsOperations = SWEEPS.map(sweepOperation);
