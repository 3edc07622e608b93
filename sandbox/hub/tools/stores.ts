import type { AppInfo } from "../model/app-types.ts";
import { OFFICIAL_STORE, type Store } from "../model/appliance.ts";
import { splitUrn } from "../model/apps.ts";
import { coded, forbidden, invalidBody, resourceNotFound } from "../model/errors.ts";
import { addStore, timestamp } from "../model/world.ts";
import { BOOLEAN, type Call, clamp, NUMBER, OK, STRING, slugOf, type Tool, takes, text } from "./tool.ts";

const NAME = { ...STRING, minLength: 1, maxLength: 16 };

function storeOf({ world, args }: Call): Store {
  const store = world.state.stores.find(({ slug }) => slug === args.storeId);
  if (!store) throw resourceNotFound(`app store ${args.storeId}`);
  return store;
}

function summary(info: AppInfo) {
  const { id, urn, name, short_desc, categories, available, deprecated, supported_architectures } = info;
  return { id, urn, name, short_desc, categories, available, deprecated, supported_architectures };
}

function search({ world: { state, settings }, args }: Call) {
  const words = text(args.search ?? "")
    .toLowerCase()
    .split(/\s+/);
  const stores = state.stores
    .filter(({ slug, enabled }) => enabled && (!args.storeId || slug === args.storeId))
    .map(({ slug }) => slug);
  const found = state.listings
    .map(({ info }) => info)
    .filter(({ urn }) => stores.includes(splitUrn(urn).appStoreSlug))
    .filter(({ categories }) => !args.category || categories.includes(String(args.category)))
    .filter(({ id, name, short_desc }) =>
      words.every((word) => `${id} ${name} ${short_desc}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => a.urn.localeCompare(b.urn));
  // A cursor is the URN that its page begins with. An unknown one starts over.
  const start = Math.max(
    found.findIndex(({ urn }) => urn === args.cursor),
    0,
  );
  const end = start + clamp(args.pageSize, settings.searchPageSize, 100);
  return {
    data: found.slice(start, end).map(summary),
    total: found.length,
    nextCursor: found[end]?.urn ?? null,
  };
}

function add({ world, args }: Call): Store {
  const [name, url] = [text(args.name), text(args.url)];
  const slug = slugOf(name);
  if (!slug) throw invalidBody();
  if (world.state.stores.some((store) => store.slug === slug || store.url === url)) {
    throw coded("APP_STORE_ERROR_DUPLICATE", { name });
  }
  if (!URL.canParse(url) || world.state.storePullFails) throw coded("APP_STORE_CLONE_ERROR", { url });
  return addStore(world, { slug, name, url });
}

function remove(call: Call) {
  const { state } = call.world;
  const { slug } = storeOf(call);
  if (slug === OFFICIAL_STORE) throw forbidden("the official store cannot be removed");
  if (state.apps.some((app) => app.appStoreSlug === slug)) throw coded("APP_STORE_DELETE_ERROR_APPS_EXIST");
  state.stores = state.stores.filter((store) => store.slug !== slug);
  state.listings = state.listings.filter(({ urn }) => splitUrn(urn).appStoreSlug !== slug);
  return OK;
}

export const STORE_TOOLS: Tool[] = [
  {
    name: "hub_search_apps",
    description: "Searches the enabled stores, a page at a time.",
    inputSchema: takes(
      {},
      { search: STRING, category: STRING, storeId: STRING, pageSize: NUMBER, cursor: STRING },
    ),
    needs: "read",
    run: search,
  },
  {
    name: "hub_list_app_stores",
    description: "Lists every app store.",
    inputSchema: takes(),
    needs: "read",
    run: ({ world }) => ({ appStores: world.state.stores }),
  },
  {
    name: "hub_list_enabled_stores",
    description: "Lists the app stores that are in use.",
    inputSchema: takes(),
    needs: "read",
    run: ({ world }) => ({ appStores: world.state.stores.filter(({ enabled }) => enabled) }),
  },
  {
    name: "hub_add_app_store",
    description: "Adds a Git repository as an app store.",
    inputSchema: takes({ name: NAME, url: STRING }),
    needs: "full",
    gate: "wide",
    run: add,
  },
  {
    name: "hub_update_app_store",
    description: "Renames a store, and turns it on or off.",
    inputSchema: takes({ storeId: STRING, name: NAME, enabled: BOOLEAN }),
    needs: "full",
    gate: "wide",
    run(call) {
      const store = storeOf(call);
      const { name = store.name, enabled = store.enabled } = call.args;
      Object.assign(store, { name: text(name), enabled: Boolean(enabled), updatedAt: timestamp(call.world) });
      return OK;
    },
  },
  {
    name: "hub_delete_app_store",
    description: "Removes an app store.",
    inputSchema: takes({ storeId: STRING }),
    needs: "full",
    gate: "wide",
    run: remove,
  },
  {
    name: "hub_pull_app_stores",
    description: "Fetches the latest listings of every store.",
    inputSchema: takes(),
    needs: "write",
    gate: "always",
    run: ({ world }) => ({ success: !world.state.storePullFails }),
  },
];
