import { describe, expect, test } from "vitest";
import { withDefaults } from "../../../sandbox/hub/model/options.ts";
import { builtInTools } from "../../../sandbox/hub/tools/index.ts";
import { openHub } from "../../../test/support/hub.ts";
import { provider } from "./provider.ts";

const photos = { appUrn: "photos" };
const services = (image) => ({ services: [{ name: "own", image, isMain: true, internalPort: 80 }] });
const oldestBackup = (hub) => ({ ...photos, filename: hub.state.backups["photos:ci-marketplace"].at(-1).id });
const firstLink = (hub) => ({ linkId: hub.state.links[0].id });

/** What each operation that takes arguments is tried with. */
const SAMPLES = {
  get_app_skill: { appUrn: "recipes" },
  get_app_openapi: { appUrn: "recipes" },
  list_app_tools: { appUrn: "notebook" },
  call_app_api: { appUrn: "recipes", path: "/api/recipes" },
  call_app_tool: { appUrn: "notebook", tool: "list_notes" },
  install_app: { appUrn: "jukebox" },
  start_app: { appUrn: "wiki" },
  update_app: { appUrn: "wiki" },
  ignore_app_version: { appUrn: "wiki" },
  update_app_config: { ...photos, form: { cpuLimit: "2" } },
  update_user_config: { ...photos, appEnv: "THEME=dark\n" },
  restore_app_backup: oldestBackup,
  delete_backup: oldestBackup,
  unignore_app_version(hub) {
    hub.app("wiki").ignoredVersion = 1;
    return { appUrn: "wiki" };
  },
  enable_user_config(hub) {
    hub.app("photos").userConfigEnabled = false;
    return photos;
  },
  resolve_app_availability(hub) {
    Object.assign(hub.app("photos").sim, { unreachable: true, resolvable: true });
    return photos;
  },
  cancel_operation(hub) {
    hub.app("photos").status = "restarting";
    return photos;
  },
  create_custom_app: { name: "Second", config: services("second:1") },
  update_custom_app: { appUrn: "own", config: services("own:2") },
  update_app_metadata: { appUrn: "own", data: "A thing of our own." },
  add_app_store: { name: "Third", url: "https://git.example.com/third.git" },
  update_app_store: { storeId: "extra", enabled: false },
  delete_app_store: { storeId: "extra" },
  create_link: { title: "Printer", url: "https://printer.home.test" },
  edit_link: (hub) => ({ ...firstLink(hub), description: "In the hall" }),
  delete_link: firstLink,
  perform_update(hub) {
    hub.state.appliance.latestVersion = "0.4.0";
    return {};
  },
  set_auto_updates: (hub) => ({ enabled: !hub.state.appliance.autoUpdates }),
  probe_domain: { url: "https://photos.example.org" },
  check_url_availability: { url: "https://photos.example.org" },
  pull_model: { modelId: "vision-11b" },
  load_model: { modelId: "embed-small" },
  unload_model: { modelId: "chat-8b" },
  pin_model: { modelId: "chat-8b" },
  unpin_model: (hub) => ({ modelId: hub.addModel({ id: "kept", state: "pinned", memoryMb: 100 }).id }),
  start_inference_backend: { backend: "vllm" },
  stop_inference_backend: { backend: "ollama" },
  set_cloud_provider: { provider: "openai", apiKey: "a key for a test", enabled: true },
};

/** Where the outcome is not `ok`: nothing can be read back, or the Hub does nothing. */
const OUTCOMES = {
  call_app_tool: /accepted/,
  pull_app_stores: /accepted/,
  // Proved only when the follow-up start is seen, which a quick one is not.
  reset_app: /ok|accepted/,
  start_inference_backend: /failed/,
  stop_inference_backend: /failed/,
};

/** What an undo has to put back. */
function stateOf({ state: { apps, links, stores, models, appliance } }) {
  return structuredClone({
    apps: apps
      .map(({ urn, status, env, compose, userConfig, userConfigEnabled, ignoredVersion, config }) => {
        const override = userConfig.appEnv || null;
        return {
          urn,
          status,
          env,
          compose,
          override,
          userConfigEnabled,
          ignoredVersion,
          cpu: config.cpuLimit,
        };
      })
      .sort((one, other) => one.urn.localeCompare(other.urn)),
    links: links.map(({ title, url, description }) => [title, url, description || null]),
    stores: stores.map(({ name, url, enabled }) => [name, url, enabled]),
    models: models.map(({ id, state }) => [id, state]),
    autoUpdates: appliance.autoUpdates,
  });
}

test("the operations are the Hub's 76 tools", () => {
  const tools = builtInTools(withDefaults({})).map(({ name }) => name.replace("hub_", "hub."));
  expect(provider.operations.map(({ id }) => id).sort()).toEqual(tools.sort());
  expect(tools).toHaveLength(76);
});

describe.each(provider.operations)("$id", ({ id, effect, args: shape }) => {
  test("reaches its tool, and an undo that it offers works", async () => {
    const { hub, read, run, undo, sent } = await openHub();
    hub.addApp({ name: "wiki", version: "1.0", latestVersion: "2.0", status: "stopped" });
    hub.addApp({ name: "own", store: "_user", compose: { schemaVersion: 2, ...services("own:1") } });
    hub.addStore({ slug: "extra", name: "extra" });
    const tool = id.replace("hub.", "");
    const sample = SAMPLES[tool] ?? (shape.safeParse({}).success ? {} : photos);
    const args = typeof sample === "function" ? sample(hub) : sample;
    const before = stateOf(hub);

    const result = await (effect === "read" ? read : run)(id, args);
    expect(result.outcome, result.message).toMatch(OUTCOMES[tool] ?? /^ok$/);
    expect(sent(tool).length).toBeGreaterThan(0);
    if (result.undoable) expect((await undo(result)).outcome).toBe("ok");
    if (result.undoable || effect === "read") expect(stateOf(hub)).toEqual(before);
  });
});

test("a model that finds no room is a failure, which the Hub reports without isError", async () => {
  const { hub, write } = await openHub();
  hub.addModel({ id: "huge", state: "pulled", memoryMb: 900_000 });
  for (const operation of ["hub.load_model", "hub.pin_model"]) {
    expect((await write(operation, { modelId: "huge" })).outcome).toBe("failed");
  }
});

test("a download that outlasts its request is followed, and not sent again", async () => {
  const { write, sent } = await openHub({ pullMs: 1500, connection: { timeoutMs: 700 } });
  expect(await write("hub.pull_model", { modelId: "vision-11b" })).toMatchObject({ outcome: "ok" });
  expect(sent("pull_model")).toHaveLength(1);
});

test("a repair that the Hub cannot make is a failure", async () => {
  const { hub, write } = await openHub();
  Object.assign(hub.app("photos").sim, { unreachable: true, resolvable: false });
  expect((await write("hub.resolve_app_availability", photos)).outcome).toBe("failed");
});

test("an edit of a link sends the title and URL that the Hub would empty", async () => {
  const { hub, write } = await openHub({ blanksLinkFields: true });
  await write("hub.edit_link", { ...firstLink(hub), description: "In the hall" });
  expect(hub.state.links).toMatchObject([
    { title: "Router", url: "https://router.home.test", description: "In the hall" },
  ]);
});

test("a custom app from a Compose file is refused with the form that it takes", async () => {
  const { write } = await openHub();
  const config = { services: { web: { image: "nginx" } } };
  expect((await write("hub.create_custom_app", { name: "Web", config })).message).toContain("not Compose");
});
