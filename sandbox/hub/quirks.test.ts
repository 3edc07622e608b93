import { expect, it } from "vitest";
import { seedDemo } from "./seed.ts";
import { open } from "./test-client.ts";

async function openSeeded(options, revision) {
  const opened = await open(options, revision);
  seedDemo(opened.hub);
  return opened;
}

it("answers every read of the demo data, and changes nothing", async () => {
  const { hub, tools, call } = await openSeeded();
  const snapshot = () => JSON.stringify({ ...hub.state, keys: [] });
  const before = snapshot();
  for (const { name, annotations } of await tools()) {
    if (!annotations.readOnlyHint) continue;
    const args = { app: "recipes", url: "https://photos.example.org" };
    expect(await call(name.replace("hub_", ""), args), name).not.toBeNull();
  }
  expect(snapshot()).toBe(before);
});

it("gives a read key the passwords", async () => {
  const { hub, raw } = await openSeeded();
  hub.setCapability(hub.token, "read");
  expect((await raw("list_installed_apps")).text).toContain(hub.app("paperwork").config.PAPERWORK_PASSWORD);
});

it("pages a search by cursor", async () => {
  const { call } = await openSeeded();
  const first = await call("search_apps", { pageSize: 4 });
  const second = await call("search_apps", { pageSize: 4, cursor: first.nextCursor });
  expect([first.total, second.data.length, second.nextCursor]).toEqual([7, 3, null]);
  expect((await call("search_apps", { search: "music" })).data).toMatchObject([{ id: "jukebox" }]);
});

it("adds, disables and removes a store", async () => {
  const { hub, call } = await open();
  const { slug } = await call("add_app_store", { name: "My Apps", url: "https://git.example.com/mine" });
  hub.addListing({ id: "mine", store: slug });
  await call("update_app_store", { storeId: slug, name: "Mine", enabled: false });
  expect((await call("search_apps")).total).toBe(0);
  await call("delete_app_store", { storeId: slug });
  expect((await call("list_app_stores")).appStores).toHaveLength(1);
});

it("empties the fields of a link that an edit leaves out", async () => {
  const { call } = await open();
  const { id } = await call("create_link", { title: "Printer", url: "https://printer.home.test" });
  expect(await call("edit_link", { linkId: id, title: "Scanner" })).toMatchObject({
    title: "Scanner",
    url: "",
  });
});

it("leaves a custom app stopped, and does not restart it for a change", async () => {
  const { hub, call } = await open();
  const config = { schemaVersion: 2, services: [{ name: "main", image: "example/main" }] };
  const { appUrn } = await call("create_custom_app", { name: "My Site", config });
  expect([appUrn, hub.app(appUrn).status]).toEqual(["my-site:_user", "stopped"]);
  await expect(call("create_custom_app", { name: "my site", config })).rejects.toThrow("DUPLICATE_NAME");
  hub.app(appUrn).status = "running";
  await call("update_custom_app", { appUrn, config });
  await call("update_app_metadata", { appUrn, data: "---\nname: Site\n---\nAbout it." });
  expect(hub.app(appUrn)).toMatchObject({
    pendingRestart: true,
    info: { name: "Site", description: "About it." },
  });
});

it("hides failures of logs and of an app's server", async () => {
  const { hub, call } = await openSeeded();
  hub.app("notebook").sim = { logsFail: true, bridge: "down" };
  expect(await call("get_app_logs", { app: "notebook" })).toEqual({ lines: [] });
  expect(await call("list_app_tools", { app: "notebook" })).toEqual({ tools: [] });
});

it("encodes an app's HTTP reply twice", async () => {
  const { call } = await openSeeded();
  const get = (path) => call("call_app_api", { app: "recipes", method: "GET", path });
  expect(JSON.parse((await get("/api/recipes")).content[0].text)).toHaveLength(1);
  expect(await get("/absent")).toEqual({
    content: [{ type: "text", text: "HTTP 404: Not Found" }],
    isError: true,
  });
  expect((await get("//elsewhere.test/")).content[0].text).toMatch(/^Proxy error: /);
});

it("passes a bridged result through, or wraps it", async () => {
  const args = { app: "notebook", tool: "notebook_ci-marketplace__add_note" };
  const newer = await (await openSeeded()).raw("call_app_tool", args);
  expect(newer).toMatchObject({ isError: true, text: "A note needs text." });
  expect(newer.content[1].text).toContain('"required":["text"]');

  const { hub, call } = await openSeeded({ bridgedResults: "wrapped" });
  expect(await call("call_app_tool", args)).toMatchObject({ isError: true, content: [{ type: "text" }] });
  hub.app("notebook").status = "stopped";
  expect(await call("call_app_tool", args)).toEqual({
    error: "App notebook:ci-marketplace is not running",
    isError: true,
  });
});

it("pulls and loads models within the budget, and leaves backends alone", async () => {
  const { call } = await openSeeded();
  const modelId = "vision-11b";
  await call("pull_model", { modelId });
  await call("pin_model", { modelId: "chat-8b" });
  expect(await call("load_model", { modelId })).toMatchObject({ success: false });
  await call("unpin_model", { modelId: "chat-8b" });
  await call("load_model", { modelId });
  expect((await call("list_models")).map(({ state }) => state)).toEqual(["pulled", "pulled", "loaded"]);
  expect(await call("stop_inference_backend", { backend: "ollama" })).toMatchObject({
    supported: false,
    running: true,
  });
});

it("never returns a cloud provider's key", async () => {
  const { call, raw } = await open();
  await call("set_cloud_provider", { provider: "openai", apiKey: "not to be seen", enabled: true });
  const { text } = await raw("get_inference_status");
  expect(text).toContain('"configured":true');
  expect(text).not.toContain("not to be seen");
});

it("ends sessions when the Hub updates itself", async () => {
  const { hub, call } = await open({}, "2025-11-25");
  hub.state.appliance.latestVersion = "0.4.0";
  expect(await call("perform_update")).toMatchObject({ success: true });
  hub.settle();
  await expect(call("check_for_updates")).rejects.toThrow("Session not found");
  expect(hub.state.appliance.version).toBe("0.4.0");
});
