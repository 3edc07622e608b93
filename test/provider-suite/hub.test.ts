import { expect } from "vitest";
import { seedDemo } from "../../sandbox/hub/seed.ts";
import { startTestHub } from "../support/hub-simulator.ts";
import { describeProvider } from "./harness.ts";

const PHOTOS = { appUrn: "photos" };
const WIKI = { appUrn: "wiki" };
const SITE = { url: "https://photos.example.org" };

const planned = true;
const irreversible = true;
const stateless = true;
const readOnly = true;

const services = (image) => ({ services: [{ name: "own", image, isMain: true, internalPort: 80 }] });
const oldestBackup = (hub) => ({ ...PHOTOS, filename: hub.state.backups["photos:ci-marketplace"].at(-1).id });
const firstLink = (hub) => ({ linkId: hub.state.links[0].id });
const withApp = (name, fields) => (hub) => Object.assign(hub.app(name), fields);
const withNewRelease = (hub) => Object.assign(hub.state.appliance, { latestVersion: "0.4.0" });
const withNewData = (hub) => Object.assign(hub.state.appData["photos:ci-marketplace"], { "app.db": "new" });
const withPinnedModel = (hub) => hub.addModel({ id: "kept", state: "pinned", memoryMb: 100 });

const cases = [
  ["install_app", { appUrn: "jukebox" }],
  ["uninstall_app", PHOTOS, { planned }],
  ["start_app", WIKI],
  ["stop_app", PHOTOS],
  ["restart_app", PHOTOS, { irreversible, stateless }],
  ["update_app", WIKI, { planned, irreversible }],
  // Confirmed only if the follow-up start is seen, which a quick one is not.
  ["reset_app", PHOTOS, { planned, outcome: ["ok", "accepted"], irreversible }],
  ["cancel_operation", PHOTOS, { given: withApp("photos", { status: "restarting" }), irreversible }],
  [
    "resolve_app_availability",
    PHOTOS,
    { given: withApp("photos", { sim: { unreachable: true, resolvable: true } }), irreversible },
  ],
  ["ignore_app_version", WIKI],
  ["unignore_app_version", WIKI, { given: withApp("wiki", { ignoredVersion: 1 }) }],
  ["start_all_apps", {}],
  ["stop_all_apps", {}, { planned }],
  ["restart_all_apps", {}, { planned, irreversible, stateless }],
  ["update_all_apps", {}, { planned, irreversible }],
  [
    "call_app_tool",
    { appUrn: "notebook", tool: "list_notes" },
    { planned, outcome: "accepted", irreversible, stateless },
  ],

  ["update_app_config", { ...PHOTOS, form: { cpuLimit: "2" } }],
  ["update_user_config", { ...PHOTOS, appEnv: "THEME=dark\n" }, { planned }],
  ["enable_user_config", PHOTOS, { given: withApp("photos", { userConfigEnabled: false }) }],
  ["disable_user_config", PHOTOS],
  ["create_custom_app", { name: "Second", config: services("second:1") }, { planned }],
  // The Hub would mark a running app as due for a restart, which an undo does not take back.
  [
    "update_custom_app",
    { appUrn: "own", config: services("own:2") },
    { given: withApp("own", { status: "stopped" }), planned },
  ],
  ["update_app_metadata", { appUrn: "own", data: "A thing of our own." }, { irreversible }],

  ["backup_app", PHOTOS, { irreversible }],
  ["restore_app_backup", oldestBackup, { given: withNewData, planned, irreversible }],
  ["delete_backup", oldestBackup, { planned, irreversible }],

  ["add_app_store", { name: "Third", url: "https://git.example.com/third.git" }, { planned }],
  ["update_app_store", { storeId: "extra", enabled: false }],
  ["delete_app_store", { storeId: "extra" }, { planned }],
  ["pull_app_stores", {}, { outcome: "accepted", irreversible, stateless }],

  ["create_link", { title: "Printer", url: "https://printer.home.test" }],
  ["edit_link", (hub) => ({ ...firstLink(hub), description: "In the hall" })],
  ["delete_link", firstLink, { planned }],

  ["perform_update", {}, { given: withNewRelease, planned, irreversible }],
  ["set_auto_updates", (hub) => ({ enabled: !hub.state.appliance.autoUpdates }), { planned }],
  ["probe_domain", SITE, { irreversible, readOnly }],
  ["check_url_availability", SITE, { irreversible, readOnly }],

  ["pull_model", { modelId: "vision-11b" }, { irreversible }],
  ["load_model", { modelId: "embed-small" }],
  ["unload_model", { modelId: "chat-8b" }],
  ["pin_model", { modelId: "chat-8b" }],
  ["unpin_model", { modelId: "kept" }, { given: withPinnedModel }],
  // The Hub answers these two with success, and does nothing.
  ["start_inference_backend", { backend: "vllm" }, { outcome: "failed", irreversible, stateless }],
  ["stop_inference_backend", { backend: "ollama" }, { outcome: "failed", irreversible, stateless }],
  ["set_cloud_provider", { provider: "openai", apiKey: "a key for a test", enabled: true }, { irreversible }],
];

await describeProvider("hub", {
  async start() {
    const sim = await startTestHub();
    seedDemo(sim);
    sim.addApp({ name: "wiki", version: "1.0", latestVersion: "2.0", status: "stopped" });
    sim.addApp({ name: "own", store: "_user", compose: { schemaVersion: 2, ...services("own:1") } });
    sim.addStore({ slug: "extra", name: "extra" });
    return { sim, connection: { provider: "hub", url: sim.url, token: sim.token } };
  },
  state: ({ state }) => ({ ...state, apps: Object.fromEntries(state.apps.map((app) => [app.urn, app])) }),
  // The Hub assigns a new `id`, `subnet` or `hash` to a resource that an undo recreates.
  volatile: [
    "id",
    "subnet",
    "hash",
    "createdAt",
    "updatedAt",
    "lastUsedAt",
    "history",
    "logs",
    "cachedTools",
  ],
  // The Hub cannot set a field back to null, only to "". Uninstalling an app keeps its empty data folder.
  normalize: (_, value) =>
    value === null || value === "" || JSON.stringify(value) === "{}" ? undefined : value,
  checkRequests: (requests, { id }) =>
    expect(requests.map(({ route }) => route)).toContain(id.replace(".", "_")),
  cases,
});
