import { callTo, controlCall, readCall, writeCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import type { BackupState, ReportHooks } from "../../provider-api/report-hooks.ts";
import type { Resource } from "../../provider-api/resource.ts";
import type { Fault, Inspection, Role } from "../../provider-api/role.ts";
import { DAY_MS, judgeBackups } from "../../provider-kit/backups.ts";
import { isSettled, KIND } from "./api/apps.ts";
import { readBackupPage } from "./api/backups.ts";
import { readAvailability } from "./api/exposure.ts";
import { learnAppSecrets } from "./apps/logs.ts";

/** A Hub has no backup schedule to measure against, so a weekly one is assumed. */
const ASSUMED_PERIOD_MS = 7 * DAY_MS;

function faults({ id, name, status = "missing" }: Resource, ref: string): Fault[] {
  if (status === "running") return [];
  if (status === "install_failed") {
    const fix = writeCall(callTo("hub.install_app", { appUrn: id }));
    return [{ evidence: `The install of the Hub app ${name} failed.`, fix }];
  }
  const evidence = `The Hub app ${name} is ${status}.`;
  if (isSettled(status)) return [{ evidence, fix: controlCall(ref, "start"), lags: true }];
  return [{ evidence, fix: readCall(callTo("hub.get_operation_status", { appUrn: ref })) }];
}

/** The status says only that the containers were started. */
async function inspect(context: Context, { id, name, status, details }: Resource): Promise<Inspection> {
  if (status !== "running" || details.headless) return {};
  const { available, error } = await readAvailability(context, id);
  if (available) return {};
  const cause = typeof error === "string" ? ` (${error})` : "";
  const fault: Fault = {
    evidence: `The Hub app ${name} runs, but the Hub gets no answer from it${cause}.`,
    fix: writeCall(callTo("hub.resolve_app_availability", { appUrn: context.ref(KIND, id) })),
  };
  return { faults: [fault] };
}

async function learnSecrets(context: Context, { id }: Resource): Promise<undefined> {
  await learnAppSecrets(context, id);
}

async function backupState(context: Context, { id, status }: Resource): Promise<BackupState | undefined> {
  if (status === "install_failed") return undefined;
  const { backups } = await readBackupPage(context, id, 1, 1);
  const fix = controlCall(context.ref(KIND, id), "backup");
  if (backups.length === 0) return { state: "none", detail: "The app has no backup.", fix };
  const times = backups.map(({ date }) => date);
  return {
    ...judgeBackups(times, ASSUMED_PERIOD_MS, fix),
    schedules: [{ frequency: "on request", kept: "on the Hub", isOffMachine: false, times }],
  };
}

export const roles: Record<string, Role> = {
  [KIND]: { part: "application", faults, inspect, learnSecrets },
};

export const reportHooks: Record<string, ReportHooks> = {
  [KIND]: {
    idle: ({ status }) => (status === "install_failed" ? "its install failed" : undefined),
    removal: "hub.uninstall_app",
    backups: { operation: "hub.list_app_backups", costly: true, read: backupState },
  },
};
