import type { App } from "../model/app-types.ts";
import { OFFICIAL_STORE } from "../model/appliance.ts";
import { findApp, hasUpdate, requireApp, requireAppCoded } from "../model/apps.ts";
import { coded } from "../model/errors.ts";
import { reset, restart, start, stop, uninstall, update } from "../model/lifecycle.ts";
import { cancel, reportedOperation } from "../model/operations.ts";
import { later, type World } from "../model/world.ts";
import { BOOLEAN, type Call, STRING, type Tool, takes, takesApp, urnOf } from "./tool.ts";

const MEMORY_PROVIDER = `ci-memory:${OFFICIAL_STORE}`;

/** The app whose data is about to go, unless other apps keep their memory in it. */
function expendableApp(call: Call): App {
  const app = requireAppCoded(call.world, urnOf(call));
  const users = call.world.state.apps.filter((other) => other !== app && other.info.hub_integration?.memory);
  if (app.urn === MEMORY_PROVIDER && users.length > 0 && !call.args.force) {
    throw coded("APP_ERROR_MEMORY_PROVIDER_IN_USE", { apps: users.map(({ appName }) => appName).join(", ") });
  }
  return app;
}

/** Answers before anything has begun. */
function forAll(applies: (world: World, app: App) => boolean, act: (world: World, app: App) => unknown) {
  return ({ world, key }: Call) =>
    later(world, world.settings.stepMs, () => {
      const apps = world.state.apps.filter((app) => applies(world, app) && !key.deniedApps.includes(app.urn));
      for (const app of apps) act(world, app);
    });
}

const isRunning = (_world: World, app: App) => app.status === "running";
const isStopped = (_world: World, app: App) => app.status === "stopped";

export const LIFECYCLE_TOOLS: Tool[] = [
  {
    name: "hub_start_app",
    description: "Starts an app.",
    inputSchema: takesApp(),
    needs: "write",
    action: "start",
    run: (call) => start(call.world, requireApp(call.world, urnOf(call))),
  },
  {
    name: "hub_stop_app",
    description: "Stops an app.",
    inputSchema: takesApp(),
    needs: "write",
    action: "stop",
    run: (call) => stop(call.world, requireApp(call.world, urnOf(call))),
  },
  {
    name: "hub_restart_app",
    description: "Restarts an app.",
    inputSchema: takesApp(),
    needs: "write",
    action: "restart",
    run: (call) => restart(call.world, requireApp(call.world, urnOf(call))),
  },
  {
    name: "hub_uninstall_app",
    description: "Removes an app, and by default its data and backups.",
    inputSchema: takesApp({}, { deleteAllData: BOOLEAN, force: BOOLEAN }),
    needs: "full",
    action: "uninstall",
    run: (call) => uninstall(call.world, expendableApp(call), Boolean(call.args.deleteAllData ?? true)),
  },
  {
    name: "hub_reset_app",
    description: "Wipes an app's data.",
    inputSchema: takesApp({}, { force: BOOLEAN }),
    needs: "full",
    action: "reset",
    run: (call) => reset(call.world, expendableApp(call)),
  },
  {
    name: "hub_update_app",
    description: "Moves an app to the store's release, by default after a backup.",
    inputSchema: takesApp({}, { performBackup: BOOLEAN }),
    needs: "full",
    action: "update",
    run: (call) =>
      update(call.world, requireAppCoded(call.world, urnOf(call)), Boolean(call.args.performBackup ?? true)),
  },
  {
    name: "hub_update_all_apps",
    description: "Updates every app that has a newer release.",
    inputSchema: takes(),
    needs: "full",
    run: forAll(hasUpdate, (world, app) => update(world, app, true)),
  },
  {
    name: "hub_start_all_apps",
    description: "Starts every stopped app.",
    inputSchema: takes(),
    needs: "write",
    run: forAll(isStopped, start),
  },
  {
    name: "hub_stop_all_apps",
    description: "Stops every running app.",
    inputSchema: takes(),
    needs: "full",
    run: forAll(isRunning, stop),
  },
  {
    name: "hub_restart_all_apps",
    description: "Restarts every running app.",
    inputSchema: takes(),
    needs: "full",
    run: forAll(isRunning, restart),
  },
  {
    name: "hub_get_operation_status",
    description: "Says whether an operation on an app is still in flight.",
    inputSchema: takesApp({}, { requestId: STRING }),
    needs: "read",
    action: "view",
    run(call) {
      const urn = urnOf(call);
      const appStatus = findApp(call.world, urn)?.status ?? null;
      const operation = reportedOperation(call.world, urn, call.args.requestId);
      if (!operation) return { inFlight: false, appStatus };
      const { command, phase, requestId } = operation;
      return { inFlight: true, command, phase, requestId, appStatus };
    },
  },
  {
    name: "hub_cancel_operation",
    description: "Asks for an app's operation to be abandoned.",
    inputSchema: takesApp({}, { requestId: STRING }),
    needs: "write",
    action: "cancel",
    run: (call) => cancel(call.world, urnOf(call), call.args.requestId),
  },
];
