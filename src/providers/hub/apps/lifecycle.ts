import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { installedApp, isSettled, KIND, readApp, readIdleApp } from "../api/apps.ts";
import { retentionDangers } from "../api/backups.ts";
import { route, tell } from "../api/call.ts";
import { type InstalledApp, isInAStore, newerRelease, releaseOf } from "../api/records.ts";
import {
  type BackgroundJob,
  fellShort,
  judgeCourse,
  launch,
  readFlight,
  statusDrift,
  statusSentence,
} from "./background-job.ts";
import { noteCancelled } from "./cancellations.ts";

export const appArgs = z.strictObject({ appUrn: installedApp });
export const force = z.boolean().optional().describe("Even if other apps keep their memory in it");

/** What every plan for a background operation on one app has. By default the app ends in the status it has. */
export function planCourse(
  context: Context,
  { app, info }: InstalledApp,
  command: string,
  expected: string | null = app.status,
) {
  const state: BackgroundJob = { urn: info.urn, name: app.appName, command, former: app.status, expected };
  return {
    title: `${command} ${app.appName}`,
    target: context.ref(KIND, info.urn),
    diff: expected === app.status ? [] : [{ field: "status", before: app.status, after: expected }],
    interrupts: app.status === "running" && command !== "start",
    state,
  } satisfies Prepared<BackgroundJob>;
}

export function power(command: "start" | "stop" | "restart", appUrn: string): Call {
  return { operation: `hub.${command}_app`, args: { appUrn } };
}

function requireInstalled({ app, info }: InstalledApp): void {
  if (app.status !== "install_failed") return;
  const args = { operation: "hub.install_app", args: { appUrn: info.urn } };
  throw new Problem("conflict", `The install of ${app.appName} failed. Install it again, or uninstall it.`, {
    next: [{ tool: "write_operation", args }],
  });
}

function powerOperation(command: "start" | "stop" | "restart", summary: string) {
  const expected = command === "stop" ? "stopped" : "running";
  return defineWrite({
    ...route(`${command}_app`),
    summary,
    effect: "write",
    args: appArgs,
    // Each of these leaves a running app stopped for a moment, and then starts it.
    conflictsWith: ["hub.backup_app", "hub.restore_app_backup", "hub.update_app", "hub.reset_app"],
    async prepare(context, { appUrn }) {
      const record = await readIdleApp(context, appUrn);
      requireInstalled(record);
      const isSo = record.app.status === expected;
      return {
        ...planCourse(context, record, command, expected),
        unchanged: isSo && command !== "restart",
        irreversible: isSo && command === "restart" ? "A restart leaves nothing to put back." : undefined,
      };
    },
    send: (context, args) => launch(context, `${command}_app`, args),
    check: (context, sent) => judgeCourse(context, sent),
    undo: {
      calls: (sent) =>
        sent.state.former === expected || fellShort(sent)
          ? []
          : [power(expected === "running" ? "stop" : "start", sent.state.urn)],
      drift: (context, sent) => statusDrift(context, sent),
    },
  });
}

const updateApp = defineWrite({
  ...route("update_app"),
  summary: "Move a Hub app to its store's latest release, by default after a backup",
  keywords: "upgrade version",
  effect: "destructive",
  args: appArgs.extend({ performBackup: z.boolean().default(true) }),
  async prepare(context, { appUrn, performBackup }) {
    const record = await readIdleApp(context, appUrn);
    requireInstalled(record);
    const { title, state, ...plan } = planCourse(context, record, "update");
    const newer = newerRelease(record);
    return {
      ...plan,
      title: `${title}${newer ? ` to ${newer}` : ""} ${performBackup ? "after" : "without"} a backup`,
      diff: newer ? [{ field: "version", before: record.info.version, after: newer }] : [],
      dangers: [
        `A new release may migrate the data of ${state.name}, and the Hub cannot go back to an older one.`,
        ...(performBackup ? await retentionDangers(context, record) : []),
      ],
      obstacle: isInAStore(record)
        ? undefined
        : {
            message: `No store has ${state.name}, so there is nothing to update it from. hub.pull_app_stores refreshes the stores, and hub.update_custom_app changes a custom app.`,
          },
      warnings: newer ? [] : ["The store has no newer release. hub.pull_app_stores refreshes it."],
      irreversible: "The Hub cannot install an older release.",
      state: { ...state, release: newer && releaseOf(record) },
    };
  },
  send: (context, args) => launch(context, "update_app", args),
  check: (context, sent) =>
    judgeCourse(context, sent, async () => {
      const { urn, release, former } = sent.state;
      if (!release) return former === "running" ? undefined : ALIKE_EITHER_WAY;
      const now = await readApp(context, urn);
      return { done: releaseOf(now) !== release, message: `Its version is ${now.info.version}.` };
    }),
});

export const ALIKE_EITHER_WAY = {
  done: undefined,
  message: "The operation has ended, but the Hub shows the same whether it worked or failed.",
};

const resetApp = defineWrite({
  ...route("reset_app"),
  summary: "Erase all data of a Hub app, keeping the app and its settings",
  keywords: "wipe factory",
  effect: "destructive",
  args: appArgs.extend({ force }),
  async prepare(context, { appUrn }) {
    const record = await readIdleApp(context, appUrn);
    const { appName, status } = record.app;
    return {
      ...planCourse(context, record, "reset", status === "running" ? status : "stopped"),
      title: `reset ${appName}, erasing its data`,
      dangers: [`Erases all data of ${appName}.`],
      losesData: true,
      irreversible: "Only a backup brings the data back.",
    };
  },
  send: (context, args) => launch(context, "reset_app", args),
  check: (context, sent) =>
    judgeCourse(context, sent, async (watch) =>
      watch?.restarted ? { done: true, message: "Its data is erased." } : ALIKE_EITHER_WAY,
    ),
});

const cancelOperation = defineWrite({
  ...route("cancel_operation"),
  summary: "Cancel the install, start or update under way on a Hub app, or reset a stuck status",
  keywords: "abort",
  effect: "write",
  args: appArgs.extend({ requestId: z.string().optional() }),
  async prepare(context, { appUrn, requestId }) {
    const { app } = await readApp(context, appUrn);
    const flight = await readFlight(context, appUrn);
    if ((!flight.inFlight && isSettled(flight.appStatus)) || (requestId && requestId !== flight.requestId)) {
      const which = requestId ? `The operation ${requestId} is not` : "Nothing is";
      throw new Problem("conflict", `${which} in flight. ${statusSentence(app.appName, flight.appStatus)}`);
    }
    return {
      title: flight.inFlight
        ? `cancel the ${flight.command} of ${app.appName}`
        : `reset the status of ${app.appName}`,
      target: context.ref(KIND, appUrn),
      diff: [],
      state: { name: app.appName, command: flight.command, requestId: flight.requestId },
    };
  },
  // With the request id, so that it cannot hit an operation that began since.
  send: async (context, { appUrn }, { requestId }) => {
    await tell(context, "cancel_operation", { appUrn, requestId });
    if (requestId) noteCancelled(context, requestId);
    return null;
  },
  async check(context, { args, state: { name, command, requestId }, delivery }) {
    const { appStatus, inFlight, ...flight } = await readFlight(context, args.appUrn);
    const message = statusSentence(name, appStatus);
    const goesOn = inFlight ? flight.requestId === requestId : !isSettled(appStatus);
    if (goesOn) return { status: inFlight ? "pending" : "untouched", message };
    if (command === "install" && appStatus === "running") {
      return { status: "failed", message: `The install finished even so. ${message}` };
    }
    // It may have ended by itself.
    return { status: delivery === "unknown" ? "unavailable" : "confirmed", message };
  },
});

export const lifecycleOperations = [
  powerOperation("start", "Start a Hub app"),
  powerOperation("stop", "Stop a Hub app"),
  powerOperation("restart", "Restart a Hub app"),
  updateApp,
  resetApp,
  cancelOperation,
];
