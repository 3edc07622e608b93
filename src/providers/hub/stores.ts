import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite } from "../../provider-api/operation.ts";
import { listApps } from "./api/apps.ts";
import { askList, NO_ARGS, plainRead, route, tell } from "./api/call.ts";
import { isComplaint } from "./api/errors.ts";
import { defineEdit, type Reading } from "./edit.ts";

const store = z.object({ slug: z.string(), name: z.string(), url: z.string(), enabled: z.boolean() });
const name = z.string().min(1).max(16);
const storeId = z.string().describe("The store's slug");

function listStores(context: Context) {
  return askList(context, "list_app_stores", "appStores", store);
}

async function readStore(context: Context, args: { storeId: string }): Promise<Reading> {
  return (await listStores(context)).find(({ slug }) => slug === args.storeId) ?? null;
}

function noSuchStore(slug: string): Problem {
  return new Problem("not_found", `No store has the slug "${slug}".`, {
    next: [{ tool: "read_operation", args: { operation: "hub.list_app_stores" } }],
  });
}

const addAppStore = defineEdit({
  tool: "add_app_store",
  summary: "Add a Git repository to a Hub as a store of apps",
  keywords: "marketplace source",
  effect: "destructive",
  args: z.strictObject({ name, url: z.url({ protocol: /^https?$/ }) }),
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
  inverse: (_, __, left) => [{ operation: "hub.delete_app_store", args: { storeId: left?.slug } }],
});

const updateAppStore = defineEdit({
  tool: "update_app_store",
  summary: "Rename a Hub's store, or turn it on or off",
  keywords: "enable disable",
  effect: "write",
  args: z.strictObject({ storeId, name: name.optional(), enabled: z.boolean().optional() }),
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
    { operation: "hub.update_app_store", args: { storeId, name: before?.name, enabled: before?.enabled } },
  ],
});

const deleteAppStore = defineEdit({
  tool: "delete_app_store",
  summary: "Remove a store from a Hub",
  effect: "destructive",
  args: z.strictObject({ storeId }),
  read: readStore,
  async plan(before, { storeId }, context) {
    if (!before) throw noSuchStore(storeId);
    const users = (await listApps(context)).filter(({ app }) => app.appStoreSlug === storeId);
    const names = users.map(({ app }) => app.appName).join(", ");
    return {
      title: `delete the store ${storeId}`,
      after: null,
      removal: "Its apps can no longer be installed.",
      obstacle: names
        ? {
            message: `The Hub keeps a store while apps from it are installed. Uninstall ${names} first, or turn the store off with hub.update_app_store.`,
          }
        : undefined,
      irreversible: before.enabled
        ? undefined
        : "It is turned off, and the Hub would add it again turned on.",
    };
  },
  inverse: (before) => [{ operation: "hub.add_app_store", args: { name: before?.name, url: before?.url } }],
});

const pullAppStores = defineWrite({
  ...route("pull_app_stores"),
  summary: "Fetch the latest listings of all stores of a Hub",
  keywords: "refresh sync",
  effect: "write",
  args: NO_ARGS,
  prepare: async ({ connection }) => ({
    title: `refresh the stores of ${connection.name}`,
    diff: [],
    state: null,
  }),
  async send(context): Promise<{ complaint?: string }> {
    try {
      await tell(context, "pull_app_stores");
      return {};
    } catch (error) {
      if (isComplaint(error)) return { complaint: error.message };
      throw error;
    }
  },
  async check(_, { receipt }) {
    if (receipt?.complaint) {
      const advice = "Some stores may be refreshed even so. hub.get_hub_logs may name the one that is not.";
      return { status: "failed", message: `${receipt.complaint} ${advice}` };
    }
    return {
      status: "unavailable",
      message: `${receipt ? "The Hub reports success. " : ""}No read shows whether a store is current.`,
    };
  },
});

export const storeOperations = [
  plainRead("list_app_stores", "List all stores of a Hub", "marketplace", "appStores"),
  plainRead("list_enabled_stores", "List the stores that a Hub has turned on", "marketplace", "appStores"),
  addAppStore,
  updateAppStore,
  deleteAppStore,
  pullAppStores,
];
