import { describe, expect, test } from "vitest";
import { appRef, openHub, REVISIONS } from "../../../../test/support/hub.ts";

const CONFIRMED = { outcome: "ok", verification: "confirmed" };
const control = (action, name = "photos", more = {}) => ["control", { targets: [name], action, ...more }];

describe.each(REVISIONS)("with %s revisions", (revisions) => {
  test("stop, start and restart are waited for, and a stop is undone", async () => {
    const { hub, call, undo } = await openHub({ revisions });
    const stopped = await call(...control("stop"));
    expect(stopped).toMatchObject({ ...CONFIRMED, undoable: true });
    expect(hub.app("photos").status).toBe("stopped");

    expect(await undo(stopped)).toMatchObject(CONFIRMED);
    expect(hub.app("photos").status).toBe("running");
    expect(await call(...control("restart"))).toMatchObject({ ...CONFIRMED, undoable: false });
  });
});

describe("the Hub reports no outcome, so the status shows a failure", () => {
  test.each([
    ["start", "stopped", "stopped"],
    ["restart", "running", "stopped"],
    ["stop", "running", "running"],
    ["backup", "running", "stopped"],
    ["backup", "stopped", "stopped"],
  ])("of a %s from %s", async (action, former, status) => {
    const { hub, call } = await openHub();
    hub.app("photos").status = former;
    hub.failNext("photos", action);
    const result = await call(...control(action));
    expect(result).toMatchObject({ outcome: "failed", message: expect.stringContaining(`is ${status}`) });
    expect(result.next).toContainEqual({ tool: "logs", args: { target: appRef("photos") } });
  });

  test.each([
    ["uninstall", "hub.uninstall_app", "running"],
    ["update", "hub.update_app", "running"],
    ["update", "hub.update_app", "stopped"],
    ["restore", "hub.restore_app_backup", "running"],
  ])("of %s (%s) from %s", async (command, operation, status) => {
    const { hub, run } = await openHub();
    const { urn } = hub.addApp({ name: "wiki", version: "1.0", latestVersion: "2.0", backups: 1, status });
    hub.failNext(urn, command);
    const backup = command === "restore" ? { filename: hub.state.backups[urn][0].id } : {};
    expect(await run(operation, { appUrn: "wiki", ...backup })).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("wiki is stopped"),
    });
  });

  test("of an install, with the cause where the release gives one", async () => {
    const { hub, write } = await openHub({ reportsFailure: true });
    hub.failNext("jukebox", "install", "No space left on device");
    expect(await write("hub.install_app", { appUrn: "jukebox" })).toMatchObject({
      outcome: "failed",
      message: expect.stringMatching(/install_failed.*No space left on device/),
    });
    expect(await write("hub.install_app", { appUrn: "jukebox" })).toMatchObject(CONFIRMED);
  });

  test("but not of a reset or of a stopped app's restore, which are only accepted", async () => {
    const { hub, run } = await openHub();
    hub.failNext("photos", "reset");
    const unknown = { outcome: "accepted", verification: "unavailable" };
    expect(await run("hub.reset_app", { appUrn: "photos" })).toMatchObject(unknown);

    const app = Object.assign(hub.app("recipes"), { status: "stopped" });
    const filename = hub.state.backups[app.urn][0].id;
    expect(await run("hub.restore_app_backup", { appUrn: "recipes", filename })).toMatchObject(unknown);
  });
});

describe("the follow-up start under another request id is waited for", () => {
  test("after a backup", async () => {
    const { hub, call } = await openHub({ followUpMs: 400 });
    const result = await call(...control("backup"));
    expect(result).toMatchObject(CONFIRMED);
    expect(result.data.backup.filename).toBe(hub.state.backups["photos:ci-marketplace"].at(0).id);
    expect(hub.app("photos").status).toBe("running");
  });

  test("after an update", async () => {
    const { hub, run } = await openHub({ followUpMs: 400 });
    hub.addApp({ name: "wiki", version: "1.0", latestVersion: "2.0" });
    expect(await run("hub.update_app", { appUrn: "wiki" })).toMatchObject(CONFIRMED);
    expect(hub.app("wiki")).toMatchObject({ status: "running", info: { version: "2.0" } });
  });

  test("and its failure leaves a backup that says the app is down", async () => {
    const { hub, call } = await openHub();
    hub.failNext("photos", "start");
    const result = await call(...control("backup"));
    expect(result).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("did not come back"),
    });
    expect(result.data.backup).toBeDefined();
    expect(result.next).toContainEqual({
      tool: "control",
      args: { targets: [appRef("photos")], action: "start" },
    });
  });
});

describe("an operation that is no longer in flight", () => {
  async function startHeld(tool, args, name) {
    const stack = await openHub();
    const release = stack.hub.hold(name, "composing");
    const pending = await stack.call(tool, { ...args, wait: 0 });
    expect(pending).toMatchObject({ outcome: "accepted", verification: "pending" });
    return { ...stack, release, follow: () => stack.call("changes", { change: pending.change }) };
  }
  const install = [
    "write_operation",
    { operation: "hub.install_app", args: { appUrn: "jukebox" } },
    "jukebox",
  ];

  test("has ended well, if it was only slow", async () => {
    const { release, follow } = await startHeld(...install);
    release();
    expect(await follow()).toMatchObject(CONFIRMED);
  });

  test("has failed, if the Hub restarted during an install", async () => {
    const { hub, follow } = await startHeld(...install);
    hub.restart();
    expect(await follow()).toMatchObject({
      outcome: "failed",
      message: expect.stringMatching(/install_failed/),
    });
  });

  test("was cancelled, if the install's row is gone", async () => {
    const { write, release, follow } = await startHeld(...install);
    const cancelling = write("hub.cancel_operation", { appUrn: "jukebox" });
    expect(await cancelling).toMatchObject(CONFIRMED);
    release();
    expect(await follow()).toMatchObject({ outcome: "failed", message: expect.stringMatching(/cancelled/) });
  });

  test("is unverified, with the call that fixes it, if its status is stuck", async () => {
    const { hub, call, release, follow } = await startHeld(...control("restart"), "photos");
    hub.restart();
    release();
    const result = await follow();
    expect(result).toMatchObject({
      outcome: "unverified",
      message: expect.stringMatching(/stays restarting/),
    });
    const reset = result.next.find(({ tool }) => tool === "write_operation");
    expect(await call(reset.tool, reset.args)).toMatchObject(CONFIRMED);
  });
});

test("a busy app takes no second operation, and a refused cancel is a failure", async () => {
  const { hub, call, write, sent } = await openHub();
  hub.hold("photos");
  await call(...control("backup", "photos", { wait: 0 }));
  expect(await write("hub.update_app", { appUrn: "photos" })).toMatchObject({ reason: "conflict" });
  expect(await write("hub.cancel_operation", { appUrn: "photos" })).toMatchObject({
    outcome: "failed",
    reason: "conflict",
  });
  expect(sent("update_app")).toEqual([]);
});

test.each(["running", "stopped"])(
  "an update of a %s app with no newer release sends nothing",
  async (status) => {
    const { hub, write, sent } = await openHub();
    hub.addApp({ name: "wiki", version: "1.0", status });
    expect(await write("hub.update_app", { appUrn: "wiki" })).toMatchObject(CONFIRMED);
    expect(sent("update_app")).toEqual([]);
  },
);

test("a newer release is seen although the integer version stays 1", async () => {
  const { hub, read } = await openHub();
  const { version } = hub.addApp({ name: "wiki", version: "1.0", latestVersion: "2.0" });
  const select = "[?update].[name, update]";
  expect(version).toBe(1);
  expect((await read("hub.list_installed_apps", {}, { select })).data).toEqual([["wiki", "2.0"]]);
});

describe("operations on all apps, which answer before they begin", () => {
  test("are followed app by app, and undone for those that changed", async () => {
    const { hub, run, undo } = await openHub();
    hub.app("recipes").status = "stopped";
    const stopped = await run("hub.stop_all_apps");
    expect(stopped).toMatchObject({ ...CONFIRMED, message: expect.stringContaining("3 of 3") });
    expect(await undo(stopped)).toMatchObject({ outcome: "ok" });
    expect(hub.state.apps.map(({ status }) => status)).toEqual(["running", "running", "stopped", "running"]);
  });

  test("name the app that failed", async () => {
    const { hub, run } = await openHub();
    hub.failNext("paperwork", "restart");
    expect(await run("hub.restart_all_apps")).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("paperwork is stopped"),
    });
  });

  test("leave out an ignored release", async () => {
    const { hub, run } = await openHub();
    for (const name of ["wiki", "chat"]) hub.addApp({ name, version: "1.0", latestVersion: "2.0" });
    await run("hub.ignore_app_version", { appUrn: "chat" });
    expect(await run("hub.update_all_apps")).toMatchObject(CONFIRMED);
    expect(["wiki", "chat"].map((name) => hub.app(name).info.version)).toEqual(["2.0", "1.0"]);
  });
});

test("a restore that another operation took over is not confirmed by the status alone", async () => {
  const { hub, call, write, apply } = await openHub();
  const release = hub.hold("photos");
  hub.failNext("photos", "restore");
  const filename = hub.state.backups["photos:ci-marketplace"][0].id;
  const plan = await write("hub.restore_app_backup", { appUrn: "photos", filename });
  const { change } = await apply(plan, { wait: 0 });
  const [restore] = hub.state.operations;
  restore.replaced = true;
  const succeed = () => Object.assign(restore.app, { status: "running" });
  hub.state.operations.push({
    ...restore,
    requestId: "another",
    command: "restart",
    phase: "queued",
    begun: false,
    replaced: false,
    succeed,
  });
  await expect
    .poll(async () => (await call("changes", { change, wait: 1 })).message)
    .toContain("restart of photos");
  release();
  expect(await call("changes", { change })).toMatchObject({
    outcome: "unverified",
    message: expect.stringContaining("took over"),
  });
});

test.each([
  ["hub.update_app", { appUrn: "wiki" }],
  ["hub.update_all_apps", {}],
])("the plan of %s names the backup that retention deletes", async (operation, args) => {
  const { hub, write } = await openHub();
  const { urn } = hub.addApp({
    name: "wiki",
    version: "1.0",
    latestVersion: "2.0",
    backups: 2,
    config: { maxBackups: 2 },
  });
  expect((await write(operation, args)).data.dangers).toContain(
    `wiki keeps 2 backups, so a new one deletes ${hub.state.backups[urn][1].id}.`,
  );
});

test("a backup names an older one that the Hub deleted without warning", async () => {
  const { hub, call } = await openHub();
  const release = hub.hold("photos");
  const { change } = await call(...control("backup", "photos", { wait: 0 }));
  const { id } = hub.state.backups["photos:ci-marketplace"].pop();
  release();
  expect((await call("changes", { change })).message).toContain(`The Hub deleted ${id}.`);
});

test("a busy app is named as left out of a stop of all, and holds up an update of all", async () => {
  const { hub, write } = await openHub();
  hub.addApp({ name: "wiki", version: "1.0", latestVersion: "2.0", status: "starting" });
  expect((await write("hub.stop_all_apps")).data.warnings).toEqual([
    "wiki is starting, so the Hub leaves it out.",
  ]);
  expect(await write("hub.update_all_apps")).toMatchObject({ outcome: "refused", reason: "conflict" });
});
