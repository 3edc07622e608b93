import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Call } from "../../../provider-api/call.ts";
import { callTo, type OperationId, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { installedApp, isSettled, KIND, readApp, readIdleApp } from "../api/apps.ts";
import { retentionDangers } from "../api/backups.ts";
import { callWrite, toolRoute } from "../api/call.ts";
import { type InstalledApp, isInAStore, newerRelease, releaseOf } from "../api/records.ts";
import {
  type BackgroundJob,
  checkJob,
  describeStatus,
  describeStatusDrift,
  jobReceipt,
  jobState,
  missedExpectedStatus,
  readJobStatus,
  startJob,
} from "./background-job.ts";
import { noteCancelled } from "./cancellations.ts";
import { checkWitnessedJob, readContainersBefore } from "./witnessed-job.ts";

export const appArgs = z.strictObject({ appUrn: installedApp });
export const force = z.boolean().optional().describe("Even if other apps keep their memory in it");

/** Prepares a background job on one app. By default the app is expected to end in its current status. */
export function prepareJob(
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

export function powerCall(command: "start" | "stop" | "restart", appUrn: string): Call {
  return callTo(`hub.${command}_app`, { appUrn });
}

function requireInstalled({ app, info }: InstalledApp): void {
  if (app.status !== "install_failed") return;
  throw new Problem("conflict", `The install of ${app.appName} failed. Install it again, or uninstall it.`, {
    next: [writeCall(callTo("hub.install_app", { appUrn: info.urn }))],
  });
}

function powerOperation(command: "start" | "stop" | "restart", summary: string) {
  const expected = command === "stop" ? "stopped" : "running";
  return defineWrite({
    ...toolRoute(`${command}_app`),
    summary,
    effect: "write",
    args: appArgs,
    stored: { state: jobState, receipt: jobReceipt },
    // Each of these operations stops a running app for a moment, and then starts it.
    conflictsWith: [
      "hub.backup_app",
      "hub.restore_app_backup",
      "hub.update_app",
      "hub.reset_app",
    ] satisfies OperationId[],
    async prepare(context, { appUrn }) {
      const record = await readIdleApp(context, appUrn);
      requireInstalled(record);
      const { containers, state: seen } = await readContainersBefore(context, appUrn);
      const isContradicted = seen !== undefined && seen !== (command === "stop" ? "exited" : "running");
      const hasExpectedStatus = record.app.status === expected && !isContradicted;
      const job = prepareJob(context, record, command, expected);
      return {
        ...job,
        diff:
          isContradicted && job.diff.length === 0
            ? [{ field: "status", before: seen, after: expected }]
            : job.diff,
        state: { ...job.state, containers },
        unchanged: hasExpectedStatus && command !== "restart",
        irreversible:
          hasExpectedStatus && command === "restart" ? "A restart leaves nothing to undo." : undefined,
      };
    },
    send: (context, args) => startJob(context, `${command}_app`, args),
    check: (context, sent) => checkWitnessedJob(context, sent),
    undo: {
      calls: (sent) =>
        sent.state.former === expected || missedExpectedStatus(sent)
          ? []
          : [powerCall(expected === "running" ? "stop" : "start", sent.state.urn)],
      drift: (context, sent) => describeStatusDrift(context, sent),
    },
  });
}

const updateApp = defineWrite({
  ...toolRoute("update_app"),
  summary: "Move a Hub app to its store's latest release, by default after a backup",
  keywords: "upgrade version",
  effect: "destructive",
  args: appArgs.extend({ performBackup: z.boolean().default(true) }),
  // `release` is the release before the update, if the store has a newer one.
  stored: { state: jobState.extend({ release: z.string().optional() }), receipt: jobReceipt },
  async prepare(context, { appUrn, performBackup }) {
    const record = await readIdleApp(context, appUrn);
    requireInstalled(record);
    const { title, state, ...plan } = prepareJob(context, record, "update");
    const newer = newerRelease(record);
    if (!newer && isInAStore(record)) {
      const warnings = [
        `The store has no release newer than ${record.info.version}. hub.pull_app_stores refreshes it.`,
      ];
      return {
        ...plan,
        title,
        state: { ...state, release: undefined, containers: undefined },
        diff: [],
        warnings,
        unchanged: true,
        needsNoPlanIfUnchanged: true,
      };
    }
    const { containers } = plan.interrupts ? await readContainersBefore(context, appUrn) : {};
    return {
      ...plan,
      title: `${title}${newer ? ` to ${newer}` : ""} ${performBackup ? "after" : "without"} a backup`,
      diff: newer ? [{ field: "version", before: record.info.version, after: newer }] : [],
      dangers: [
        `A new release may migrate the data of ${state.name}, and the Hub cannot roll back to an older one.`,
        ...(performBackup ? await retentionDangers(context, record) : []),
      ],
      obstacle: isInAStore(record)
        ? undefined
        : {
            message: `No store has ${state.name}, so there is nothing to update it from. hub.pull_app_stores refreshes the stores, and hub.update_custom_app changes a custom app.`,
          },
      irreversible: "The Hub cannot install an older release.",
      state: { ...state, release: newer && releaseOf(record), containers },
    };
  },
  send: (context, args) => startJob(context, "update_app", args),
  check: async (context, sent) =>
    sent.delivery === "unneeded"
      ? { status: "confirmed", message: `${sent.state.name} has the newest release in its store.` }
      : checkWitnessedJob(context, sent, async () => {
          const { urn, release, former } = sent.state;
          if (!release) return former === "running" ? undefined : NO_EVIDENCE;
          const now = await readApp(context, urn);
          return { done: releaseOf(now) !== release, message: `The version is ${now.info.version}.` };
        }),
});

export const NO_EVIDENCE = {
  done: undefined,
  message: "The operation has ended, but the Hub does not show whether it worked or failed.",
};

const resetApp = defineWrite({
  ...toolRoute("reset_app"),
  summary: "Erase all data of a Hub app, keeping the app and its settings",
  keywords: "wipe factory",
  effect: "destructive",
  args: appArgs.extend({ force }),
  stored: { state: jobState, receipt: jobReceipt },
  async prepare(context, { appUrn }) {
    const record = await readIdleApp(context, appUrn);
    const { appName, status } = record.app;
    return {
      ...prepareJob(context, record, "reset", status === "running" ? status : "stopped"),
      title: `reset ${appName}, erasing its data`,
      dangers: [`Erases all data of ${appName}.`],
      losesData: true,
      irreversible: "Only a backup brings the data back.",
    };
  },
  send: (context, args) => startJob(context, "reset_app", args),
  check: (context, sent) =>
    checkJob(context, sent, async (progress) =>
      progress?.restarted ? { done: true, message: "The data is erased." } : NO_EVIDENCE,
    ),
});

const cancelOperation = defineWrite({
  ...toolRoute("cancel_operation"),
  summary: "Cancel the install, start or update under way on a Hub app, or reset a stuck status",
  keywords: "abort",
  effect: "write",
  args: appArgs.extend({ requestId: z.string().optional() }),
  stored: {
    state: z.object({ name: z.string(), command: z.string().optional(), requestId: z.string().optional() }),
    receipt: z.null(),
  },
  async prepare(context, { appUrn, requestId }) {
    const { app } = await readApp(context, appUrn);
    const jobStatus = await readJobStatus(context, appUrn);
    if (
      (!jobStatus.inFlight && isSettled(jobStatus.appStatus)) ||
      (requestId && requestId !== jobStatus.requestId)
    ) {
      const which = requestId ? `The operation ${requestId} is not` : "Nothing is";
      throw new Problem(
        "conflict",
        `${which} in flight. ${describeStatus(app.appName, jobStatus.appStatus)}`,
      );
    }
    return {
      title: jobStatus.inFlight
        ? `cancel the ${jobStatus.command} of ${app.appName}`
        : `reset the status of ${app.appName}`,
      target: context.ref(KIND, appUrn),
      diff: [],
      state: { name: app.appName, command: jobStatus.command, requestId: jobStatus.requestId },
    };
  },
  // The request id is sent so that the cancel cannot hit a job that has started since.
  send: async (context, { appUrn }, { requestId }) => {
    await callWrite(context, "cancel_operation", { appUrn, requestId });
    if (requestId) noteCancelled(context, requestId);
    return null;
  },
  async check(context, { args, state: { name, command, requestId }, delivery }) {
    const { appStatus, inFlight, ...jobStatus } = await readJobStatus(context, args.appUrn);
    const message = describeStatus(name, appStatus);
    const isStillRunning = inFlight ? jobStatus.requestId === requestId : !isSettled(appStatus);
    if (isStillRunning) return { status: inFlight ? "pending" : "untouched", message };
    if (command === "install" && appStatus === "running") {
      return { status: "failed", message: `The install finished despite the cancel. ${message}` };
    }
    // After a lost reply, the job may have ended by itself.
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
