import { startHub } from "../../../../sandbox/hub/index.ts";
import { write } from "../world.ts";

const PHOTOS = { appUrn: "photos:ci-marketplace" };

export async function start(options) {
  const sim = await startHub(options);
  const notes = [];
  const addNote = ({ text }) => `Saved as note ${notes.push(text)}.`;
  sim.addApp({
    name: "photos",
    version: "2.4.1",
    latestVersion: "2.5.0",
    form_fields: [{ type: "text", label: "Log level", env_variable: "LOG_LEVEL" }],
    config: { LOG_LEVEL: "info" },
    data: { library: "today" },
    backups: [{ data: { library: "yesterday" } }],
    mcp: { transport: "stdio", command: "photos-mcp" },
    agent: {
      tools: [{ name: "add_note", run: (note) => ({ content: [{ type: "text", text: addNote(note) }] }) }],
      openapi: { paths: { "/api/notes": { post: { operationId: "add_note" } } } },
      api: ({ body }) => ({ body: { message: addNote(body) } }),
    },
  });
  sim.addListing({ id: "feeds", name: "Feeds", port: 8070 });
  sim.addLink({ title: "Router", url: "https://router.home.test", description: "The home network" });
  sim.addModel({ id: "chat", state: "pulled" });
  return {
    sim: {
      ...sim,
      notes,
      get state() {
        sim.advance(0);
        return sim.state;
      },
    },
    hosts: { "hub.test": { server: sim, authorization: `Bearer ${sim.token}` } },
    connections: { home: { provider: "hub", url: "http://hub.test", token: sim.token } },
  };
}

const links = (sim) => sim.state.links.map(({ title, description }) => [title, description]);
const apps = (sim) => sim.state.apps.map(({ appName, status }) => [appName, status]);
const library = (sim) => sim.state.appData[PHOTOS.appUrn]?.library;
const ROUTER = ["Router", "The home network"];
const RUNNING = ["photos", "running"];

export const cases = {
  "edit: change a link": {
    call: (sim) => write("hub.edit_link", { linkId: sim.state.links[0].id, title: "Gateway" }),
    read: links,
    before: [ROUTER],
    after: [["Gateway", "The home network"]],
  },
  "edit: create a link": {
    call: write("hub.create_link", { title: "Printer", url: "https://printer.home.test" }),
    read: links,
    before: [ROUTER],
    after: [ROUTER, ["Printer", null]],
  },
  "edit: delete a link": {
    call: (sim) => write("hub.delete_link", { linkId: sim.state.links[0].id }),
    read: links,
    before: [ROUTER],
    after: [],
  },
  "edit: override an app's variables": {
    call: write("hub.update_user_config", { ...PHOTOS, appEnv: "THEME=dark" }),
    read: (sim) => sim.app("photos").userConfig.appEnv || null,
    before: null,
    after: "THEME=dark",
  },
  "edit: load a model": {
    call: write("hub.load_model", { modelId: "chat" }),
    read: (sim) => sim.state.models[0].state,
    before: "pulled",
    after: "loaded",
  },
  "edit: replace a cloud provider's key": {
    arrange: (sim) =>
      sim.state.cloudProviders.push({
        provider: "openai",
        apiKey: "first-key",
        enabled: true,
        defaultModel: "chat",
      }),
    call: write("hub.set_cloud_provider", { provider: "openai", apiKey: "second-key", enabled: true }),
    read: (sim) => sim.state.cloudProviders[0].apiKey,
    before: "first-key",
    after: "second-key",
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "job: stop an app": {
    call: write("hub.stop_app", PHOTOS),
    read: apps,
    before: [RUNNING],
    after: [["photos", "stopped"]],
  },
  "job: install an app": {
    call: write("hub.install_app", { appUrn: "feeds:ci-marketplace" }),
    read: apps,
    before: [RUNNING],
    after: [RUNNING, ["feeds", "running"]],
  },
  "job: uninstall an app": {
    call: write("hub.uninstall_app", PHOTOS),
    read: apps,
    before: [RUNNING],
    after: [],
    undoable: false,
  },
  "job: change an app's form": {
    call: write("hub.update_app_config", { ...PHOTOS, form: { LOG_LEVEL: "debug" } }),
    read: (sim) => sim.app("photos").config.LOG_LEVEL,
    before: "info",
    after: "debug",
  },
  "job: update an app": {
    call: write("hub.update_app", PHOTOS),
    read: (sim) => sim.app("photos").info.version,
    before: "2.4.1",
    after: "2.5.0",
    undoable: false,
  },
  "job: reset an app": {
    call: write("hub.reset_app", PHOTOS),
    read: library,
    before: "today",
    after: undefined,
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "job: back an app up": {
    options: { followUpMs: 600 },
    call: write("hub.backup_app", PHOTOS),
    read: (sim) => sim.state.backups[PHOTOS.appUrn].length,
    before: 1,
    after: 2,
    undoable: false,
  },
  "job: restore a backup": {
    call: (sim) =>
      write("hub.restore_app_backup", { ...PHOTOS, filename: sim.state.backups[PHOTOS.appUrn][0].id }),
    read: library,
    before: "today",
    after: "yesterday",
    undoable: false,
  },
  "stop all apps": {
    call: write("hub.stop_all_apps"),
    read: apps,
    before: [RUNNING],
    after: [["photos", "stopped"]],
  },
  "cancel a stuck operation": {
    arrange: (sim) => sim.addApp({ name: "stuck", status: "starting" }),
    call: write("hub.cancel_operation", { appUrn: "stuck:ci-marketplace" }),
    read: (sim) => sim.app("stuck").status,
    before: "starting",
    after: "stopped",
    undoable: false,
  },
  "call an app's tool": {
    call: write("hub.call_app_tool", { ...PHOTOS, tool: "add_note", arguments: { text: "Sort 2026" } }),
    read: (sim) => sim.notes,
    before: [],
    after: ["Sort 2026"],
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "call an app's API": {
    call: write("hub.call_app_api", {
      ...PHOTOS,
      method: "POST",
      path: "/api/notes",
      body: { text: "Sort 2026" },
    }),
    read: (sim) => sim.notes,
    before: [],
    after: ["Sort 2026"],
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "pull the app stores": {
    call: write("hub.pull_app_stores"),
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "update the Hub": {
    arrange: (sim) => Object.assign(sim.state.appliance, { version: "0.3.0", latestVersion: "0.4.0" }),
    call: write("hub.perform_update"),
    read: (sim) => sim.state.appliance.version,
    before: "0.3.0",
    after: "0.4.0",
    undoable: false,
  },
  "check a URL": {
    arrange: (sim) => Object.assign(sim.state.sites, { "router.home.test": 200 }),
    call: write("hub.check_url_availability", { url: "https://router.home.test" }),
    undoable: false,
  },
};
