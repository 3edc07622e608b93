import { expect, it } from "vitest";
import { open, STEP_MS } from "./test-client.ts";

const app = "one";
const URN = "one:ci-marketplace";

it("installs one app at a time, through its phases", async () => {
  const { hub, call } = await open();
  for (const id of ["one", "two"]) {
    hub.addListing({ id });
    await call("install_app", { app: id });
  }
  const phases = [];
  for (let step = 0; step < 7; step++) {
    expect(await call("get_operation_status", { app: "two" })).toMatchObject({ phase: "queued" });
    phases.push((await call("get_operation_status", { app })).phase);
    hub.advance(STEP_MS);
  }
  expect(phases.join(" ")).toBe("queued preparing pulling composing verifying finalizing committed");
  hub.settle();
  expect(await call("get_operation_status", { app: "two" })).toEqual({
    inFlight: false,
    appStatus: "running",
  });
});

it.each([
  ["start", "start_app", "stopped", "running", "stopped"],
  ["restart", "restart_app", "running", "running", "stopped"],
  ["stop", "stop_app", "running", "stopped", "running"],
  ["uninstall", "uninstall_app", "running", null, "stopped"],
  ["update", "update_app", "running", "running", "stopped"],
  ["reset", "reset_app", "running", "running", "running"],
  ["backup", "backup_app", "running", "running", "stopped"],
  ["backup", "backup_app", "stopped", "stopped", "stopped"],
  ["install", "install_app", "install_failed", "running", "install_failed"],
])("%s by %s from %s ends as %s, or as %s when it fails", async (command, tool, status, success, failure) => {
  const { hub, call } = await open();
  hub.addApp({ name: "good", status });
  hub.addApp({ name: "bad", status });
  hub.failNext("bad", command);
  const outcome = async (name) => {
    await call(tool, { app: name });
    hub.settle();
    return (await call("get_operation_status", { app: name })).appStatus;
  };
  expect([await outcome("good"), await outcome("bad")]).toEqual([success, failure]);
});

it("rests as stopped after a backup, then starts under a new id", async () => {
  const { hub, call } = await open();
  hub.addApp({ name: app, backups: 2, config: { maxBackups: 2 } });
  const { requestId } = await call("backup_app", { app });
  hub.advance(5 * STEP_MS);
  expect(await call("get_operation_status", { app })).toEqual({ inFlight: false, appStatus: "stopped" });
  hub.advance(STEP_MS);
  expect(await call("get_operation_status", { app, requestId })).toEqual({
    inFlight: false,
    appStatus: "starting",
  });
  expect(await call("get_operation_status", { app })).toMatchObject({ inFlight: true, command: "start" });
  expect(await call("list_app_backups", { app })).toMatchObject({ data: [], total: 2 });
  expect((await call("list_app_backups", { app, page: 1 })).data).toHaveLength(2);
});

it("restores data, and finds out too late that a file is missing", async () => {
  const { hub, call } = await open();
  hub.addApp({ name: app, data: { db: "new" }, backups: [{ id: "old.tar.gz", data: { db: "old" } }] });
  await call("restore_app_backup", { app, filename: "old.tar.gz" });
  hub.settle();
  expect([hub.state.appData[URN], hub.app(app).status]).toEqual([{ db: "old" }, "running"]);
  await call("restore_app_backup", { app, filename: "absent.tar.gz" });
  hub.settle();
  expect(hub.app(app).status).toBe("stopped");
});

it("erases data and backups on uninstall unless told not to", async () => {
  const { hub, call } = await open();
  hub.addApp({ name: app, backups: 1 });
  const { urn } = hub.addApp({ name: "kept", backups: 1 });
  await call("uninstall_app", { app });
  await call("uninstall_app", { app: "kept", deleteAllData: false });
  hub.settle();
  expect([hub.state.appData, hub.state.backups].map(Object.keys)).toEqual([[urn], [urn]]);
  expect((await call("get_app", { app })).app).toBeNull();
});

it("cancels what it can", async () => {
  const { hub, call } = await open();
  const cancel = async (name) => (await call("cancel_operation", { app: name })).outcome;
  for (const id of ["one", "two"]) {
    hub.addListing({ id });
    await call("install_app", { app: id });
  }
  hub.hold(app, "pulling");
  hub.settle();
  expect([await cancel("two"), await cancel(app)]).toEqual(["cancelled_queued", "cancelling"]);
  expect(await cancel(app)).toBe("not_found");
  expect(hub.state.apps).toEqual([]);

  hub.addApp({ name: "three" });
  await call("backup_app", { app: "three" });
  expect(await cancel("three")).toBe("refused");
  hub.restart();
  expect(await cancel("three")).toBe("force_reset");
});

it("marks an install as failed when the Hub restarts", async () => {
  const { hub, call } = await open();
  hub.addListing({ id: app });
  await call("install_app", { app });
  hub.restart();
  hub.settle();
  expect(await call("get_app", { app })).toMatchObject({
    app: { status: "install_failed" },
    failure: { message: expect.any(String) },
  });
});

it("replaces the stored form, on reconfiguring and on a second install", async () => {
  const { hub, call } = await open();
  hub.addApp({ name: app, domain: "one.example.com", config: { TOKEN: "kept in clear", enableAuth: true } });
  const { config } = (await call("get_app", { app })).app;
  await call("update_app_config", { app, form: config });
  expect(hub.app(app)).toMatchObject({ status: "running", config: { TOKEN: "kept in clear" } });

  const { requestId } = await call("update_app_config", { app, form: { A: "1" } });
  expect(await call("get_operation_status", { app, requestId })).toEqual({
    inFlight: false,
    appStatus: "restarting",
  });
  expect([hub.app(app).config, hub.app(app).domain]).toEqual([{ A: "1", enableAuth: true }, null]);
  await call("install_app", { app, form: { B: "2" } });
  hub.settle();
  expect([hub.app(app).config, hub.app(app).status]).toEqual([{ B: "2", enableAuth: true }, "running"]);
});

it("reports an invalid form as a success, and a clash as an error", async () => {
  const { hub, call } = await open();
  const field = (env_variable, type, more) => ({ env_variable, label: env_variable, type, ...more });
  hub.addApp({ name: "other", port: 8080 });
  hub.addListing({
    id: app,
    form_fields: [
      field("COUNT", "number", { required: true }),
      field("ON", "boolean", { required: true }),
      field("MAIL", "email"),
      field("PASS", "password", { min: 8 }),
      field("ZONE", "text", { required: true, default: "UTC" }),
    ],
  });
  const { errors } = await call("install_app", {
    app,
    form: { COUNT: 0, ON: false, MAIL: "x", PASS: "x", port: 80 },
  });
  expect(errors.map(({ messageKey }) => messageKey.replace("APP_INSTALL_FORM_ERROR_", ""))).toEqual([
    "REQUIRED",
    "INVALID_EMAIL",
    "BETWEEN_LENGTH",
    "PORT",
  ]);
  await expect(call("install_app", { app, form: { COUNT: 1, ON: true, port: 8080 } })).rejects.toThrow(
    'APP_ERROR_PORT_ALREADY_IN_USE {"port":"8080","id":"other"}',
  );
});

it("updates every app that is behind, but for ignored versions", async () => {
  const { hub, call } = await open();
  for (const name of [app, "ignored"]) hub.addApp({ name, latestVersion: "2.0.0" });
  expect((await call("get_compose_diff", { app })).new).toContain("one:2.0.0");
  await call("ignore_app_version", { app: "ignored" });
  expect(await call("update_all_apps")).toBeNull();
  hub.settle();
  expect(hub.state.apps.map(({ info }) => info.version)).toEqual(["2.0.0", "1.0.0"]);
  expect(hub.state.backups[URN]).toHaveLength(1);
});
