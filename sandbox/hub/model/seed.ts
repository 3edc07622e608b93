import type { Agent, App, AppData, AppInfo, Backup, Json, Listing } from "./app-types.ts";
import { CUSTOM_STORE, type Link, type Model, OFFICIAL_STORE } from "./appliance.ts";
import { composeFor, findListing, newApp, newInfo } from "./apps.ts";
import { addBackup } from "./backups.ts";
import { storeForm } from "./form.ts";
import { addStore, nextId, stamps, type World } from "./world.ts";

const DAY_MS = 86_400_000;

/** A config.json, with what else a store holds for the app. */
export interface ListingInit extends Partial<Omit<AppInfo, "urn">> {
  id: string;
  /** By default the official store. An unknown one is created. */
  store?: string;
  compose?: Json;
  agent?: Agent;
}

export interface AppInit
  extends Partial<
      Pick<App, "status" | "config" | "logs" | "failure" | "sim" | "userConfig" | "pendingRestart">
    >,
    Partial<Pick<AppInfo, "form_fields" | "mcp" | "version" | "port">>,
    Pick<ListingInit, "store" | "compose" | "agent"> {
  /** The first half of the URN. */
  name: string;
  /** Any other field of config.json, such as the display `name`. */
  info?: Partial<AppInfo>;
  /** Exposes the app under this name. */
  domain?: string;
  /** A newer release in the store. */
  latestVersion?: string;
  /** A number is that many daily backups, the newest an hour old. */
  backups?: number | Partial<Backup>[];
  data?: AppData;
}

export type LinkInit = Partial<Link> & Pick<Link, "title" | "url">;
export type ModelInit = Partial<Model> & Pick<Model, "id">;

function newListing({ store = OFFICIAL_STORE, compose, agent = {}, ...config }: ListingInit): Listing {
  const urn = `${config.id}:${store}`;
  const info = newInfo(urn, config);
  return { urn, info, compose: compose ?? composeFor(info), agent };
}

/** Replaces a listing of the same URN, as a new release does. */
export function addListing(world: World, init: ListingInit): Listing {
  const { state } = world;
  const { store: slug = OFFICIAL_STORE } = init;
  if (!state.stores.some((store) => store.slug === slug)) addStore(world, { slug });
  const listing = newListing(init);
  state.listings = [...state.listings.filter(({ urn }) => urn !== listing.urn), listing];
  return listing;
}

export function addApp(world: World, init: AppInit): App {
  const {
    name,
    store = OFFICIAL_STORE,
    info,
    form_fields,
    mcp,
    version,
    port,
    compose,
    agent,
    ...rest
  } = init;
  const { config, domain, latestVersion, backups = [], data, ...own } = rest;
  const listed = findListing(world, `${name}:${store}`);
  const described: ListingInit = {
    port: 8100 + world.lastId,
    ...listed?.info,
    agent: listed?.agent,
    // A definition names its release, so it is made anew when the versions are chosen here.
    compose: version || latestVersion ? undefined : listed?.compose,
    ...info,
    ...defined({ form_fields, mcp, version, port, compose, agent }),
    id: name,
    store,
  };
  const app = Object.assign(newApp(world, newListing(described)), { status: "running" }, defined(own));
  if (store !== CUSTOM_STORE) {
    addListing(world, { ...described, version: latestVersion ?? listed?.info.version ?? app.info.version });
  }
  storeForm(world, app, { ...(domain && { exposed: true, domain }), ...config });
  world.state.apps.push(app);
  world.state.appData[app.urn] = data ?? { "app.db": `what ${name} has stored` };
  for (const [age, backup] of (Array.isArray(backups) ? backups : Array(backups).fill({})).entries()) {
    addBackup(world, app, { date: world.scheduler.now - DAY_MS / 24 - age * DAY_MS, ...backup });
  }
  return app;
}

export function addLink(world: World, init: LinkInit): Link {
  const link = {
    id: nextId(world),
    description: null,
    iconUrl: null,
    isVisibleOnGuestDashboard: false,
    userId: 1,
    ...stamps(world),
    ...init,
  };
  world.state.links.push(link);
  return link;
}

export function addModel({ state }: World, init: ModelInit): Model {
  const model: Model = { state: "available", backend: "ollama", modality: ["text"], memoryMb: 4096, ...init };
  state.models.push(model);
  return model;
}

function defined(fields: Json): Json {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}
