import type { App, Listing } from "../model/app-types.ts";
import { findApp, findListing, hostsOf, requireApp, requireKnown, splitUrn } from "../model/apps.ts";
import { isLimitedNeighbour } from "../model/keys.ts";
import type { World } from "../model/world.ts";
import { type Call, lastLines, NUMBER, type Tool, takes, takesApp, urnOf } from "./tool.ts";

function rowOf({ world, key }: Call, app: App) {
  const { urn, info, compose, agent, env, userConfig, logs, failure, sim, ...row } = app;
  return world.settings.withholdsSettings && isLimitedNeighbour(key, urn) ? { ...row, config: {} } : row;
}

function describe(call: Call, known: Listing) {
  const app = findApp(call.world, known.urn);
  // What the Hub gives when no store has the app: a custom one, or one that was delisted.
  const latest = findListing(call.world, known.urn)?.info ?? { cihub_app_version: 0, version: "0.0.0" };
  return {
    app: app ? rowOf(call, app) : null,
    info: known.info,
    metadata: {
      latestVersion: latest.cihub_app_version,
      latestDockerVersion: latest.version,
      composeSchemaVersion: 2,
      ...(app && { hasCustomConfig: Boolean(app.userConfig.dockerCompose || app.userConfig.appEnv) }),
    },
  };
}

function availability(world: World, app: App) {
  const url = `https://${hostsOf(world, app)[0]}`;
  if (app.status !== "running") return { available: false, error: "The app is not running." };
  return app.sim.unreachable
    ? { available: false, url, error: app.sim.unreachable }
    : { available: true, url };
}

function bothVersions(call: Call, part: "info" | "compose") {
  const print = (listing?: Listing) => (listing ? JSON.stringify(listing[part], null, 2) : null);
  const urn = urnOf(call);
  return { current: print(findApp(call.world, urn)), new: print(findListing(call.world, urn)) };
}

export const APP_TOOLS: Tool[] = [
  {
    name: "hub_list_installed_apps",
    description: "Lists the installed apps with their status and settings.",
    inputSchema: takes(),
    needs: "read",
    run: (call) =>
      call.world.state.apps
        .filter(({ urn }) => !call.key.deniedApps.includes(urn))
        .map((app) => describe(call, app)),
  },
  {
    name: "hub_get_app",
    description: "Shows one app, installed or only in a store.",
    inputSchema: takesApp(),
    needs: "read",
    action: "view",
    run(call) {
      const urn = urnOf(call);
      const app = findApp(call.world, urn);
      const { appName, appStoreSlug } = splitUrn(urn);
      return {
        ...describe(call, requireKnown(call.world, urn)),
        allocatedPort: app?.port ?? undefined,
        appDataHostPath: `/srv/hub/app-data/${appStoreSlug}/${appName}`,
        ...(call.world.settings.reportsFailure && { failure: app?.failure ?? null }),
      };
    },
  },
  {
    name: "hub_get_app_logs",
    description: "Returns an app's latest log lines.",
    inputSchema: takesApp({}, { maxLines: NUMBER }),
    needs: "read",
    action: "view",
    run(call) {
      const app = findApp(call.world, urnOf(call));
      return lastLines(app && !app.sim.logsFail ? app.logs : [], call.args.maxLines);
    },
  },
  {
    name: "hub_check_app_availability",
    description: "Says whether an app answers at its address.",
    inputSchema: takesApp(),
    needs: "read",
    action: "view",
    run: (call) => availability(call.world, requireApp(call.world, urnOf(call))),
  },
  {
    name: "hub_resolve_app_availability",
    description: "Tries to repair the route to an app.",
    inputSchema: takesApp(),
    needs: "write",
    action: "restart",
    run(call) {
      const app = requireApp(call.world, urnOf(call));
      if (app.sim.resolvable) app.sim.unreachable = undefined;
      const { available, error } = availability(call.world, app);
      return { success: available, message: error ?? "The app answers." };
    },
  },
  {
    name: "hub_get_compose_diff",
    description: "Returns the installed and the store's service definition.",
    inputSchema: takesApp(),
    needs: "read",
    action: "view",
    run: (call) => bothVersions(call, "compose"),
  },
  {
    name: "hub_get_config_diff",
    description: "Returns the installed and the store's config.json.",
    inputSchema: takesApp(),
    needs: "read",
    action: "view",
    run: (call) => bothVersions(call, "info"),
  },
];
