import * as z from "zod";
import { toTable } from "../../../core/result.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { anyApp, findListed, KIND, listApps, searchPage } from "../api/apps.ts";
import { callRead, NO_ARGS, toolRoute } from "../api/call.ts";
import { readAvailability, readNaming } from "../api/exposure.ts";
import { maskedForm } from "../api/form-secrets.ts";
import { defineRecordWrite } from "../record-write.ts";
import { appArgs } from "./lifecycle.ts";
import { asLines, maxLines, readAppLog } from "./logs.ts";
import { describeApp } from "./resource.ts";

const listInstalledApps = defineRead({
  ...toolRoute("list_installed_apps"),
  summary: "List the installed apps of a Hub, with status, version and available update",
  keywords: "outdated",
  args: NO_ARGS,
  async run(context) {
    const apps = await listApps(context);
    const naming = await readNaming(context, apps);
    return apps.map((record) => {
      const { id, name, status, domains, details } = describeApp(context, record, naming);
      return { appUrn: id, name, status, port: record.app.port, domains, ...details };
    });
  },
});

const getApp = defineRead({
  ...toolRoute("get_app"),
  summary: "Get a Hub app, installed or only in a store, with the fields of its form",
  args: z.strictObject({ appUrn: anyApp }),
  untrusted: true,
  async run(context, { appUrn }) {
    const { app, ...record } = await findListed(context, appUrn);
    return { app: app && { ...app, config: maskedForm(context, record.info, app.config) }, ...record };
  },
});

const searchApps = defineRead({
  ...toolRoute("search_apps"),
  summary: "Search a Hub's stores for apps to install",
  keywords: "marketplace catalog browse available",
  args: z.strictObject({
    search: z.string().optional(),
    category: z.string().optional(),
    storeId: z.string().optional(),
    pageSize: z.int().min(1).max(100).optional(),
    cursor: z.string().optional().describe("The nextCursor of the page before"),
  }),
  untrusted: true,
  async run(context, args) {
    const { data, ...rest } = await callRead(context, "search_apps", args, searchPage);
    return {
      apps: toTable(data, ["urn", "name", "short_desc", "categories", "available", "deprecated"]),
      ...rest,
    };
  },
});

const getAppLogs = defineRead({
  ...toolRoute("get_app_logs"),
  summary: "Get the latest output of a Hub app",
  args: appArgs.extend({ maxLines }),
  untrusted: true,
  run: async (context, args) => asLines(context, await readAppLog(context, args.appUrn, args.maxLines)),
});

const getOperationStatus = defineRead({
  ...toolRoute("get_operation_status"),
  summary: "Tell whether an operation on a Hub app is in flight. It tells no outcome",
  keywords: "progress phase",
  args: appArgs.extend({ requestId: z.string().optional() }),
  run: (context, args) => callRead(context, "get_operation_status", args, z.unknown()),
});

const checkAppAvailability = defineRead({
  ...toolRoute("check_app_availability"),
  summary: "Tell whether a Hub app answers at its address",
  keywords: "reachable up health",
  args: appArgs,
  run: (context, { appUrn }) => readAvailability(context, appUrn),
});

const resolveAppAvailability = defineRecordWrite({
  tool: "resolve_app_availability",
  summary: "Have the Hub repair the route to an app that runs but does not answer",
  keywords: "fix unreachable",
  effect: "write",
  args: appArgs,
  noun: "availability of the app",
  record: z.object({ available: z.boolean() }),
  read: async (context, { appUrn }) => ({ available: (await readAvailability(context, appUrn)).available }),
  plan: (_, { appUrn }, context) => ({
    title: `repair the route to ${appUrn}`,
    target: context.ref(KIND, appUrn),
    after: { available: true },
    // The Hub may restart the container as part of the repair.
    interrupts: true,
  }),
});

export const appReads = [
  listInstalledApps,
  getApp,
  searchApps,
  getAppLogs,
  getOperationStatus,
  checkAppAvailability,
  resolveAppAvailability,
];
