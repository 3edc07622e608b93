import { describe, expect, test } from "vitest";
import { connect } from "../../../sandbox/hub/test-client.ts";
import { appRef, openHub } from "../../../test/support/hub.ts";
import { rowsOf } from "../../../test/support/stack.ts";

const dangersOf = (result) => (result.outcome === "planned" ? result.data.dangers.join(" ") : result.outcome);

describe("an app in the public tunnel", () => {
  test("gets there by a plan if it has no login, also through exposedLocal, and is then a finding", async () => {
    const { call, write, apply } = await openHub();
    const configure = (appUrn, form) => write("hub.update_app_config", { appUrn, form });
    const plan = await configure("recipes", { exposedLocal: true });
    expect(dangersOf(plan)).toContain("to the internet without");
    expect(
      dangersOf(await write("hub.install_app", { appUrn: "feeds", form: { exposedLocal: true } })),
    ).toContain("to the internet without");
    expect((await configure("paperwork", { exposedLocal: true, exposureMode: "local" })).outcome).toBe("ok");
    expect(dangersOf(await configure("paperwork", { exposureMode: null }))).toContain(
      "to the internet without",
    );

    await apply(plan);
    const { data } = await call("report", { topic: "exposure" });
    expect(rowsOf(data.findings).map(({ name, risk }) => [name, risk])).toEqual([
      ["recipes", "high"],
      ["photos", "low"],
    ]);
  });

  test("has the host name that the Hub builds and not the root domain, also while it is down", async () => {
    const { hub, call } = await openHub();
    const config = { exposureMode: "cloudflare", publicDomain: "example.com" };
    hub.addApp({ name: "wiki", config: { ...config, localSubdomain: "Docs" } });
    hub.addApp({ name: "blog", config, status: "stopped" });
    const { data } = await call("find", { kind: "hub_app", fields: "name,domains" });
    const domains = Object.fromEntries(rowsOf(data).map(({ name, domains }) => [name, String(domains)]));
    expect(domains).toMatchObject({
      wiki: "docs-attic-household.example.com",
      blog: "blog-ci-marketplace-attic-household.example.com",
    });
    expect(JSON.stringify(await call("diagnose", { target: domains.blog }))).toContain("blog is stopped");
    expect((await call("get", { target: "example.com" })).reason).toBe("not_found");
  });

  test("gets a port that goes around its login only by a plan", async () => {
    const { hub, write } = await openHub();
    hub.addApp({ name: "wiki", config: { exposureMode: "cloudflare", enableAuth: true, openPort: false } });
    for (const form of [{ openPort: true }, { exposureMode: "local" }])
      expect(dangersOf(await write("hub.update_app_config", { appUrn: "wiki", form }))).toContain(
        "Opens a port",
      );
  });
});

test("an app that no store has shows no update, and is neither updated nor installed again", async () => {
  const { hub, read, write } = await openHub();
  hub.addApp({ name: "own", store: "_user" });
  const { urn } = hub.addApp({ name: "delisted" });
  hub.state.listings = hub.state.listings.filter((listing) => listing.urn !== urn);

  expect((await read("hub.list_installed_apps", {}, { select: "[?update].name" })).data.rows ?? []).toEqual(
    [],
  );
  expect(JSON.stringify(await write("hub.update_all_apps"))).not.toContain("0.0.0");
  expect(await write("hub.update_app", { appUrn: "delisted" })).toMatchObject({ outcome: "refused" });
  expect(await write("hub.uninstall_app", { appUrn: "delisted" })).toMatchObject({ undoable: false });
});

test("an ignored release stays in sight", async () => {
  const { hub, read, write } = await openHub();
  hub.addApp({ name: "wiki", version: "1.0", latestVersion: "2.0" });
  await write("hub.ignore_app_version", { appUrn: "wiki" });
  const select = "[?name=='wiki'].[update, ignored_update]";
  expect((await read("hub.list_installed_apps", {}, { select })).data).toEqual([[null, "2.0"]]);
});

test.each([false, true])(
  "a provider's address is set, on a Hub that reports it: %s",
  async (reportsBaseUrl) => {
    const { hub, run } = await openHub({ reportsBaseUrl });
    const baseUrl = "https://llm.example.com/v1";
    const args = { provider: "openai", apiKey: "{{generate}}", enabled: true, baseUrl };
    expect((await run("hub.set_cloud_provider", args)).outcome).toBe("ok");
    expect(hub.state.cloudProviders).toMatchObject([{ baseUrl }]);
  },
);

test("a record that gains another value than the requested one is not reported as unchanged", async () => {
  const { hub, run } = await openHub();
  const { urn } = hub.addApp({ name: "own", store: "_user" });
  delete hub.app(urn).info.description;
  // The simulator does not recognise front matter with these line breaks, and stores it as text.
  const data = "---\r\nname: Own\r\n---\r\nAbout it.";
  expect(await run("hub.update_app_metadata", { appUrn: "own", data })).toMatchObject({
    verification: "mismatch",
    message: expect.stringContaining("does not have the requested description"),
  });
  expect(hub.app(urn).info.description).toBe(data);
});

describe("a form", () => {
  test("takes the Hub's further settings, and shows them", async () => {
    const { hub, read, write } = await openHub();
    const form = { memoryLimit: "512m", skipEnv: false, skipPull: true, customDomainExpected: "a.test" };
    expect((await write("hub.update_app_config", { appUrn: "recipes", form })).outcome).toBe("ok");
    expect(hub.app("recipes").config).toMatchObject({ memoryLimit: "512m", skipPull: true });
    expect((await read("hub.get_app", { appUrn: "recipes" })).data.app.config.memoryLimit).toBe("512m");
    expect((await write("hub.install_app", { appUrn: "feeds", form: { skipRun: true } })).outcome).toBe(
      "accepted",
    );
  });

  test("refuses a variable that the app would not get, and restarts nothing", async () => {
    const { call, sent } = await openHub();
    expect(
      await call("set_env", { targets: ["paperwork"], set: { PAPERWORK_LANGUAG: "deu" } }),
    ).toMatchObject({
      outcome: "refused",
      message: expect.stringMatching(/PAPERWORK_LANGUAGE.*hub\.update_user_config/),
    });
    expect(sent("update_app_config")).toEqual([]);
  });
});

describe("a restart that is cancelled is not ok", () => {
  async function startRestart(options) {
    const stack = await openHub(options);
    const release = stack.hub.hold("photos", "composing");
    const { change } = await stack.call("control", { action: "restart", targets: ["photos"], wait: 0 });
    const outcome = () => {
      release();
      return stack.call("changes", { change });
    };
    return { ...stack, outcome };
  }
  const CANCELLED = { outcome: "failed", message: expect.stringContaining("restart was cancelled") };

  test("whoever cancels it", async () => {
    const { hub, outcome } = await startRestart();
    const client = await connect(hub, "2026-07-28");
    await client.call("cancel_operation", { app: "photos" });
    expect(await outcome()).toMatchObject(CANCELLED);
  });

  test("with a key that may not read the Hub's log", async () => {
    const { write, outcome } = await startRestart({ roleGate: true, key: { role: "member" } });
    await write("hub.cancel_operation", { appUrn: "photos" });
    expect(await outcome()).toMatchObject(CANCELLED);
  });
});

describe("an uninstall", () => {
  test("of an app with overrides is not offered as undoable", async () => {
    const { hub, run, undo } = await openHub();
    hub.app("recipes").userConfig.appEnv = "DATA_DIR=/mnt/recipes";
    const removed = await run("hub.uninstall_app", { appUrn: "recipes" });
    expect(removed).toMatchObject({ outcome: "ok", undoable: false });
    expect(await undo(removed)).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("overrides"),
    });
  });

  test("of a stopped app is undone to a stopped app", async () => {
    const { hub, run, undo } = await openHub();
    hub.app("recipes").status = "stopped";
    const undone = await undo(await run("hub.uninstall_app", { appUrn: "recipes" }));
    expect(undone.outcome, undone.message).toBe("ok");
    expect(hub.app("recipes").status).toBe("stopped");
  });
});

test("a switch that does what a destructive operation does is a plan too", async () => {
  const { hub, write } = await openHub();
  hub.app("recipes").userConfig.dockerCompose = "services:\n  recipes:\n    privileged: true";
  expect(dangersOf(await write("hub.disable_user_config", { appUrn: "recipes" }))).toContain("loses");
  hub.app("recipes").userConfigEnabled = false;
  expect(dangersOf(await write("hub.enable_user_config", { appUrn: appRef("recipes") }))).toContain(
    "any image",
  );
  expect(dangersOf(await write("hub.disable_user_config", { appUrn: "photos" }))).toBe("ok");
  expect(dangersOf(await write("hub.set_auto_updates", { enabled: true }))).toContain("replaces itself");
});

test("the delete of a store that is in use is refused before it is planned", async () => {
  const { hub, write } = await openHub();
  hub.addApp({ name: "wiki", store: "mine" });
  expect(await write("hub.delete_app_store", { storeId: "mine" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("Uninstall wiki first"),
  });
});
