import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { callTo, readCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite } from "../../provider-api/operation.ts";
import { listApps } from "./api/apps.ts";
import { callWrite, defineSimpleRead, NO_ARGS, readList, toolRoute } from "./api/call.ts";
import { isReportedFailure } from "./api/errors.ts";
import { defineRecordWrite } from "./record-write.ts";

const store = z.object({ slug: z.string(), name: z.string(), url: z.string(), enabled: z.boolean() });
const name = z.string().min(1).max(16);
const storeId = z.string().describe("The store's slug");

function listStores(context: Context) {
  return readList(context, "list_app_stores", "appStores", store);
}

async function readStore(context: Context, args: { storeId: string }) {
  return (await listStores(context)).find(({ slug }) => slug === args.storeId) ?? null;
}

function noSuchStore(slug: string): Problem {
  return new Problem("not_found", `No store has the slug "${slug}".`, {
    next: [readCall(callTo("hub.list_app_stores", {}))],
  });
}

const addAppStore = defineRecordWrite({
  tool: "add_app_store",
  summary: "Add a Git repository to a Hub as a store of apps",
  keywords: "marketplace source",
  effect: "destructive",
  args: z.strictObject({ name, url: z.url({ protocol: /^https?$/ }) }),
  noun: "store",
  record: store.nullable(),
  read: async (context, args) => (await listStores(context)).find((each) => each.name === args.name) ?? null,
  plan(before, args) {
    if (before && before.url !== args.url) {
      throw new Problem("conflict", `The store "${before.slug}" has that name. Choose another.`);
    }
    return {
      title: `add the store ${args.name} from ${args.url}`,
      after: args,
      dangers: ["Whoever controls that repository decides what its apps run on the Hub."],
    };
  },
  report: ({ slug }) => ({ data: { storeId: slug } }),
  inverse: (_, __, written) => (written ? [callTo("hub.delete_app_store", { storeId: written.slug })] : []),
});

const updateAppStore = defineRecordWrite({
  tool: "update_app_store",
  summary: "Rename a Hub's store, or turn it on or off",
  keywords: "enable disable",
  effect: "write",
  args: z.strictObject({ storeId, name: name.optional(), enabled: z.boolean().optional() }),
  noun: "store",
  record: store.nullable(),
  read: readStore,
  plan(before, { storeId, ...given }) {
    if (!before) throw noSuchStore(storeId);
    const after = { name: before.name, enabled: before.enabled, ...given };
    return {
      title: `change the store ${storeId}`,
      after,
      request: { storeId, ...after },
      dangers: after.enabled && !before.enabled ? [`The apps of ${before.url} can then be installed.`] : [],
    };
  },
  inverse: (before, { storeId }) => [
    callTo("hub.update_app_store", { storeId, name: before?.name, enabled: before?.enabled }),
  ],
});

const deleteAppStore = defineRecordWrite({
  tool: "delete_app_store",
  summary: "Remove a store from a Hub",
  effect: "destructive",
  args: z.strictObject({ storeId }),
  noun: "store",
  record: store.nullable(),
  read: readStore,
  async plan(before, { storeId }, context) {
    if (!before) throw noSuchStore(storeId);
    const users = (await listApps(context)).filter(({ app }) => app.appStoreSlug === storeId);
    const names = users.map(({ app }) => app.appName).join(", ");
    return {
      title: `delete the store ${storeId}`,
      after: null,
      removal: "The store's apps can no longer be installed.",
      obstacle: names
        ? {
            message: `The Hub keeps a store while apps from it are installed. Uninstall ${names} first, or turn the store off with hub.update_app_store.`,
          }
        : undefined,
      irreversible: before.enabled
        ? undefined
        : "The store is turned off, and adding it again would turn it on.",
    };
  },
  inverse: (before) => (before ? [callTo("hub.add_app_store", { name: before.name, url: before.url })] : []),
});

const pullAppStores = defineWrite({
  ...toolRoute("pull_app_stores"),
  summary: "Fetch the latest listings of all stores of a Hub",
  keywords: "refresh sync",
  effect: "write",
  args: NO_ARGS,
  // `complaint` is the Hub's error message.
  stored: { state: z.null(), receipt: z.object({ complaint: z.string().optional() }) },
  prepare: async ({ connection }) => ({
    title: `refresh the stores of ${connection.name}`,
    diff: [],
    state: null,
  }),
  async send(context) {
    try {
      await callWrite(context, "pull_app_stores");
      return {};
    } catch (error) {
      if (isReportedFailure(error)) return { complaint: error.message };
      throw error;
    }
  },
  async check(_, { receipt }) {
    if (receipt?.complaint) {
      const advice =
        "Some stores may have been refreshed anyway. hub.get_hub_logs may name the one that failed.";
      return { status: "failed", message: `${receipt.complaint} ${advice}` };
    }
    return {
      status: "unavailable",
      message: `${receipt ? "The Hub reports success. " : ""}No read shows whether a store is current.`,
    };
  },
});

export const storeOperations = [
  defineSimpleRead("list_app_stores", "List all stores of a Hub", "marketplace", "appStores"),
  defineSimpleRead(
    "list_enabled_stores",
    "List the stores that a Hub has turned on",
    "marketplace",
    "appStores",
  ),
  addAppStore,
  updateAppStore,
  deleteAppStore,
  pullAppStores,
];
