import type { App, AppStatus } from "./app-types.ts";
import { findListing, removeApp } from "./apps.ts";
import { backupsOf, takeBackup } from "./backups.ts";
import { envFor } from "./form-fields.ts";
import { enqueue, isBusy } from "./operations.ts";
import { later, type World } from "./world.ts";

function becomes(app: App, status: AppStatus) {
  return () => {
    app.status = status;
  };
}

function comeUp(world: World, app: App): void {
  Object.assign(app, { status: "running", failure: null, pendingRestart: false });
  world.state.appData[app.urn] ??= {};
  app.logs.push(`${app.appName} ${app.info.version} started`);
}

/** An app that was running rests as `stopped`, with nothing in flight, and is then started anew. */
function resume(world: World, app: App, former: AppStatus): void {
  app.status = former;
  // An operation that waits its turn takes the app over from here.
  if (former !== "running" || isBusy(world, app)) return;
  app.status = "stopped";
  later(world, world.settings.followUpMs, () => {
    if (app.status === "stopped" && world.state.apps.includes(app)) start(world, app);
  });
}

export function install(world: World, app: App) {
  return enqueue(world, app, "install", {
    succeed: () => comeUp(world, app),
    fail: becomes(app, "install_failed"),
  });
}

export function start(world: World, app: App) {
  return enqueue(world, app, "start", { succeed: () => comeUp(world, app), fail: becomes(app, "stopped") });
}

export function restart(world: World, app: App) {
  return enqueue(world, app, "restart", { succeed: () => comeUp(world, app), fail: becomes(app, "stopped") });
}

export function stop(world: World, app: App) {
  return enqueue(world, app, "stop", { succeed: becomes(app, "stopped"), fail: becomes(app, "running") });
}

export function uninstall(world: World, app: App, deleteAllData: boolean) {
  return enqueue(world, app, "uninstall", {
    succeed() {
      removeApp(world, app);
      if (!deleteAllData) return;
      delete world.state.appData[app.urn];
      delete world.state.backups[app.urn];
    },
    fail: becomes(app, "stopped"),
  });
}

export function update(world: World, app: App, performBackup: boolean) {
  return enqueue(world, app, "update", {
    succeed(former) {
      if (performBackup) takeBackup(world, app);
      const { info, compose, agent } = findListing(world, app.urn) ?? app;
      Object.assign(app, structuredClone({ info, compose }), { agent, version: info.cihub_app_version });
      app.env = envFor(info, app.config, app.env);
      resume(world, app, former);
    },
    fail(former) {
      app.status = former === "running" ? "stopped" : former;
    },
  });
}

export function reset(world: World, app: App) {
  return enqueue(world, app, "reset", {
    succeed(former) {
      world.state.appData[app.urn] = {};
      resume(world, app, former === "running" ? former : "stopped");
    },
    fail(former) {
      app.status = former;
    },
  });
}

export function backUp(world: World, app: App) {
  return enqueue(world, app, "backup", {
    succeed(former) {
      takeBackup(world, app);
      resume(world, app, former);
    },
    fail: becomes(app, "stopped"),
  });
}

/** The file is looked for only once the app is down. */
export function restore(world: World, app: App, filename: unknown) {
  const fail = becomes(app, "stopped");
  return enqueue(world, app, "restore", {
    succeed(former) {
      const backup = backupsOf(world, app.urn).find(({ id }) => id === filename);
      if (!backup) return fail();
      world.state.appData[app.urn] = { ...backup.data };
      resume(world, app, former);
    },
    fail,
  });
}
