import type { App, AppInfo, Json, Listing } from "./app-types.ts";
import { appNotFound, coded } from "./errors.ts";
import { nextId, stamps, type World } from "./world.ts";

const URN_HALF = /^[^.\-\s/\\][^\s/\\]*$/;

export function splitUrn(urn: string): { appName: string; appStoreSlug: string } {
  const [appName = "", ...rest] = urn.split(":");
  const appStoreSlug = rest.join(":");
  if (!URN_HALF.test(appName) || !URN_HALF.test(appStoreSlug) || urn.includes("\0")) {
    throw new Error(`Invalid namespaced app id: ${urn}`);
  }
  return { appName, appStoreSlug };
}

export function findApp({ state }: World, urn: string): App | undefined {
  return state.apps.find((app) => app.urn === urn);
}

export function findListing({ state }: World, urn: string): Listing | undefined {
  return state.listings.find((listing) => listing.urn === urn);
}

export function requireApp(world: World, urn: string): App {
  const app = findApp(world, urn);
  if (!app) throw appNotFound(urn);
  return app;
}

/** Some services report an absent app with a code, not as a 404. */
export function requireAppCoded(world: World, urn: string): App {
  const app = findApp(world, urn);
  if (!app) throw coded("APP_ERROR_APP_NOT_FOUND", { id: urn });
  return app;
}

/** The installed copy if there is one, else the store's. */
export function requireKnown(world: World, urn: string): Listing {
  const known = findApp(world, urn) ?? findListing(world, urn);
  if (!known) throw appNotFound(urn);
  return known;
}

export function newInfo(urn: string, init: Partial<AppInfo> = {}): AppInfo {
  const { appName } = splitUrn(urn);
  return {
    name: appName,
    available: true,
    deprecated: false,
    short_desc: `The ${appName} app`,
    description: "",
    author: "Example",
    source: `https://git.example.com/${appName}`,
    version: "1.0.0",
    cihub_app_version: 1,
    categories: init.mcp ? ["mcp"] : ["utilities"],
    no_gui: false,
    exposable: true,
    supported_architectures: ["amd64", "arm64"],
    form_fields: [],
    ...init,
    id: appName,
    urn,
  };
}

export function composeFor({ id, version, port }: AppInfo): Json {
  const image = `registry.example.com/${id}:${version}`;
  return { schemaVersion: 2, services: [{ name: id, image, isMain: true, internalPort: port }] };
}

/** A stopped app with an empty form, not yet in the database. */
export function newApp(world: World, { urn, info, compose, agent }: Listing): App {
  const id = nextId(world);
  return {
    id,
    ...splitUrn(urn),
    status: "stopped",
    config: {},
    version: info.cihub_app_version,
    ignoredVersion: null,
    port: info.port ?? null,
    openPort: true,
    exposed: false,
    exposedLocal: false,
    exposureMode: "local",
    domain: null,
    localSubdomain: null,
    publicDomain: null,
    customDomain: null,
    enableAuth: false,
    isVisibleOnGuestDashboard: false,
    pendingRestart: false,
    userConfigEnabled: true,
    maxBackups: null,
    subnet: `10.128.${id % 256}.0/24`,
    ...stamps(world),
    urn,
    info: structuredClone(info),
    compose: structuredClone(compose),
    agent,
    env: {},
    userConfig: { dockerCompose: null, appEnv: null },
    logs: [],
    failure: null,
    sim: {},
  };
}

export function removeApp({ state }: World, app: App): void {
  state.apps = state.apps.filter((other) => other !== app);
  state.operations = state.operations.filter((operation) => operation.app !== app);
  state.keys = state.keys.filter((key) => key.ownerAppUrn !== app.urn);
}

export function hasUpdate(world: World, app: App): boolean {
  const latest = findListing(world, app.urn)?.info;
  if (!latest || latest.cihub_app_version === app.ignoredVersion) return false;
  return latest.cihub_app_version > app.version || latest.version !== app.info.version;
}

/** The name under which the tunnel serves the app, if it does. */
function tunnelHostOf({ state: { appliance } }: World, app: App): string | null {
  if (app.exposureMode !== "cloudflare") return null;
  const label = (app.localSubdomain ?? `${app.appName}-${app.appStoreSlug}`)
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
  const root = app.publicDomain ?? appliance.publicDomain;
  return `${[...label, appliance.device, appliance.organisation].join("-")}.${root}`;
}

/** The names that the app answers on, first the one that the Hub gives as its address. */
export function hostsOf(world: World, app: App): string[] {
  const local = `${app.localSubdomain ?? app.appName}.${world.state.appliance.localDomain}`;
  return [app.customDomain, tunnelHostOf(world, app), app.exposed ? app.domain : null, local].filter(
    (host) => host !== null,
  );
}
