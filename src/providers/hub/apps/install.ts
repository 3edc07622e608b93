import * as z from "zod";
import { mapValues } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import { anyApp, CUSTOM_STORE, findListed, KIND, readIdleApp, readListed, requireIdle } from "../api/apps.ts";
import { listBackups } from "../api/backups.ts";
import { toolRoute } from "../api/call.ts";
import { readOverrides } from "../api/overrides.ts";
import { type InstalledApp, isInAStore, isInstalled, newerRelease } from "../api/records.ts";
import {
  checkJob,
  describeStatusDrift,
  jobReceipt,
  jobState,
  missedExpectedStatus,
  startJob,
} from "./background-job.ts";
import { allowUndeclared, editForm, formArgument, formToReinstall, isSameValue } from "./form-edit.ts";
import { appArgs, force, powerCall, prepareJob } from "./lifecycle.ts";
import { checkWitnessedJob, readContainersBefore } from "./witnessed-job.ts";

/** `stored` is the form as it was read back, with the defaults that the Hub filled in. */
const installReceipt = jobReceipt.extend({ stored: jsonObject.optional() });

const NOT_STARTED = {
  done: undefined,
  message: "With skipRun no container was started, whatever the status says.",
};

const installApp = defineWrite({
  ...toolRoute("install_app"),
  summary: "Install an app from a Hub's store, and wait until it runs",
  keywords: "marketplace add set up",
  effect: "write",
  args: z.strictObject({
    appUrn: anyApp,
    form: formArgument
      .optional()
      .describe("Settings, and the app's fields by env_variable (see hub.get_app)"),
    allowUndeclared,
  }),
  stored: {
    state: jobState.extend({ form: jsonObject }),
    receipt: installReceipt,
  },
  async prepare(context, { appUrn, form: given = {}, allowUndeclared }) {
    const record = await findListed(context, appUrn);
    const { urn, version } = record.info;
    const target = context.ref(KIND, urn);
    if (isInstalled(record)) requireIdle(context, record);
    // The Hub would overwrite the form of an installed app, and call that a success.
    if (record.app && record.app.status !== "install_failed") {
      throw new Problem("conflict", `${urn} is already installed. hub.update_app_config changes its form.`, {
        next: [{ tool: "get", args: { target } }],
      });
    }
    const { form, before, after, diff, ...edit } = editForm(context, record, given, allowUndeclared);
    const [name = urn] = urn.split(":");
    const former = record.app?.status ?? null;
    const { containers } = await readContainersBefore(context, urn);
    return {
      ...edit,
      title: `install ${urn}`,
      target,
      diff: [{ field: "version", after: version }, ...diff],
      state: { urn, name, command: "install", former, expected: "running", form, containers },
    };
  },
  send: (context, _, { urn, form }): Promise<z.output<typeof installReceipt>> =>
    startJob(context, "install_app", { appUrn: urn, form }),
  async check(context, sent) {
    const check = await checkWitnessedJob(context, sent, async () =>
      sent.state.form.skipRun ? NOT_STARTED : undefined,
    );
    if (check.status !== "confirmed") return check;
    const { app } = await readListed(context, sent.state.urn);
    return { ...check, receipt: { ...check.receipt, stored: app?.config } };
  },
  undo: {
    calls: ({ state }) => [callTo("hub.uninstall_app", { appUrn: state.urn, deleteAllData: false })],
    async drift(context, { state: { urn, name, form }, receipt }) {
      const { app } = await readListed(context, urn);
      if (!app) return `${name} is not installed.`;
      // A key that was added to the form since it was read back is drift too.
      const written = receipt?.stored ? { ...mapValues(app.config, () => null), ...receipt.stored } : form;
      return describeDrift(`form of ${name}`, app.config, written, isSameValue);
    },
  },
});

function whyIrreversible(
  record: InstalledApp,
  deleteAllData: boolean,
  hasOverrides: boolean,
): string | undefined {
  if (deleteAllData) return "The app's data and backups are erased.";
  if (record.app.appStoreSlug === CUSTOM_STORE) return "A custom app cannot be reinstalled from a store.";
  if (!isInAStore(record)) return "The app's store no longer has it.";
  if (hasOverrides) return "A reinstall would start the app on its data without its overrides.";
  if (record.app.status === "install_failed") return "The app was never fully installed.";
  const newer = newerRelease(record);
  return newer && `The store now has ${newer}, so this release cannot be installed again.`;
}

const uninstallApp = defineWrite({
  ...toolRoute("uninstall_app"),
  summary: "Uninstall a Hub app. Its data and backups stay, unless deleteAllData",
  keywords: "remove delete",
  effect: "destructive",
  // The Hub's own default for `deleteAllData` is true, so the argument is always sent.
  args: appArgs.extend({ deleteAllData: z.boolean().default(false), force }),
  // An undo installs the same `version` again, with this `form`.
  stored: {
    state: jobState.extend({ form: jsonObject, version: z.string().nullish() }),
    receipt: jobReceipt,
  },
  async prepare(context, { appUrn, deleteAllData }) {
    const record = await readIdleApp(context, appUrn);
    const { state, ...plan } = prepareJob(context, record, "uninstall", null);
    const backups = deleteAllData ? await listBackups(context, appUrn) : [];
    const { dockerCompose, appEnv } = await readOverrides(context, appUrn);
    const irreversible = whyIrreversible(record, deleteAllData, `${dockerCompose}${appEnv}`.trim() !== "");
    return {
      ...plan,
      title: `uninstall ${state.name}, ${deleteAllData ? "erasing its data and backups" : "keeping its data"}`,
      removal: deleteAllData
        ? `Erases all data of ${state.name}, and its ${backups.length} backups too.`
        : `Removes the containers and the settings of ${state.name}.`,
      losesData: deleteAllData,
      irreversible,
      basis: record.app.config,
      state: { ...state, form: formToReinstall(record), version: record.info.version },
    };
  },
  send: (context, args) => startJob(context, "uninstall_app", args),
  check: (context, sent) => checkJob(context, sent),
  undo: {
    calls(sent) {
      const { urn, name, form, former } = sent.state;
      if (missedExpectedStatus(sent)) return [];
      const install = callTo("hub.install_app", { appUrn: urn, form, allowUndeclared: true });
      // The Hub starts what it installs.
      const stop = { ...powerCall("stop", urn), foreseen: { title: `stop ${name}` } };
      return former === "running" ? [install] : [install, stop];
    },
    async drift(context, sent) {
      const drift = await describeStatusDrift(context, sent);
      if (drift) return drift;
      const { version } = (await readListed(context, sent.state.urn)).info;
      if (version === sent.state.version) return undefined;
      return `The store now has ${version}, which may migrate the data that ${sent.state.version} left.`;
    },
  },
});

export const installOperations = [installApp, uninstallApp];
