import * as z from "zod";
import { defineWrite } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import { anyApp, CUSTOM_STORE, findListed, KIND, readIdleApp, readListed, requireIdle } from "../api/apps.ts";
import { listBackups } from "../api/backups.ts";
import { route } from "../api/call.ts";
import { type InstalledApp, isInstalled, newerRelease } from "../api/records.ts";
import { judgeCourse, launch, statusDrift } from "./flight.ts";
import { editForm, formArgument, isSameValue } from "./form-edit.ts";
import { appArgs, force, planCourse } from "./lifecycle.ts";

const installApp = defineWrite({
  ...route("install_app"),
  summary: "Install an app from a Hub's store, and wait until it runs",
  keywords: "marketplace add set up",
  effect: "write",
  args: z.strictObject({
    appUrn: anyApp,
    form: formArgument
      .optional()
      .describe("Settings, and the app's fields by env_variable (see hub.get_app)"),
  }),
  async prepare(context, { appUrn, form: given = {} }) {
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
    const { form, before, after, diff, ...edit } = editForm(context, record, given);
    const [name = urn] = urn.split(":");
    const former = record.app?.status ?? null;
    return {
      ...edit,
      title: `install ${urn}`,
      target,
      diff: [{ field: "version", after: version }, ...diff],
      state: { urn, name, command: "install", former, expected: "running", form },
    };
  },
  send: (context, _, { urn, form }) => launch(context, "install_app", { appUrn: urn, form }),
  check: (context, sent) => judgeCourse(context, sent),
  undo: {
    calls: ({ state }) => [
      { operation: "hub.uninstall_app", args: { appUrn: state.urn, deleteAllData: false } },
    ],
    async drift(context, { state: { urn, name, form } }) {
      const { app } = await readListed(context, urn);
      if (!app) return `${name} is not installed.`;
      const changed = Object.keys(form).filter((key) => !isSameValue(app.config[key], form[key]));
      return changed.length > 0 ? `${changed.join(", ")} changed since.` : undefined;
    },
  },
});

function whyNoReinstall(record: InstalledApp, deleteAllData: boolean): string | undefined {
  if (deleteAllData) return "Its data and its backups are erased.";
  if (record.app.appStoreSlug === CUSTOM_STORE) return "A custom app is in no store to install it from.";
  if (record.app.status === "install_failed") return "It was never installed whole.";
  const newer = newerRelease(record);
  return newer && `The store now has ${newer}, so this release cannot be installed again.`;
}

const uninstallApp = defineWrite({
  ...route("uninstall_app"),
  summary: "Uninstall a Hub app. Its data and backups stay, unless deleteAllData",
  keywords: "remove delete",
  effect: "destructive",
  // The Hub's own default is true, so this is always sent.
  args: appArgs.extend({ deleteAllData: z.boolean().default(false), force }),
  async prepare(context, { appUrn, deleteAllData }) {
    const record = await readIdleApp(context, appUrn);
    const { state, ...plan } = planCourse(context, record, "uninstall", null);
    const backups = deleteAllData ? await listBackups(context, appUrn) : [];
    return {
      ...plan,
      title: `uninstall ${state.name}, ${deleteAllData ? "erasing its data and backups" : "keeping its data"}`,
      dangers: [
        deleteAllData
          ? `Erases all data of ${state.name}, and its ${backups.length} backups too.`
          : `Removes the containers and the settings of ${state.name}.`,
      ],
      losesData: deleteAllData,
      irreversible: whyNoReinstall(record, deleteAllData),
      basis: record.app.config,
      state: { ...state, form: record.app.config },
    };
  },
  send: (context, args) => launch(context, "uninstall_app", args),
  check: (context, sent) => judgeCourse(context, sent),
  undo: {
    calls: ({ state: { urn, form } }) => [{ operation: "hub.install_app", args: { appUrn: urn, form } }],
    drift: (context, sent) => statusDrift(context, sent),
  },
});

export const installOperations = [installApp, uninstallApp];
