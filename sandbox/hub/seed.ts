import { SeededRandom } from "../kit/random.ts";
import type { Agent, HubSimulator } from "./index.ts";

/** A healthy home appliance: four running apps with recent backups, and three more to install. */
export function seedDemo(hub: HubSimulator): void {
  seedApps(hub);
  seedStore(hub);
  hub.addLink({ title: "Router", url: "https://router.home.test", description: "The home network" });
  hub.addModel({ id: "chat-8b", state: "loaded", memoryMb: 5600 });
  hub.addModel({ id: "embed-small", state: "pulled", modality: ["embedding"], memoryMb: 600 });
  hub.addModel({ id: "vision-11b", modality: ["text", "image"], memoryMb: 8200 });
  hub.state.appliance.tunnelId = "home-tunnel";
  hub.state.appliance.registration.phase = "publicly_ready";
}

function seedApps(hub: HubSimulator): void {
  hub.addApp({
    name: "photos",
    info: { name: "Photos", short_desc: "The family's photo library", categories: ["photography"] },
    version: "2.4.1",
    port: 2283,
    domain: "photos.example.org",
    config: { enableAuth: true, maxBackups: 7 },
    form_fields: [{ type: "random", label: "Database password", env_variable: "PHOTOS_DB_PASSWORD" }],
    backups: 3,
    logs: ["Listening on port 2283", "Library scan finished: 12 new items"],
  });
  hub.addApp({
    name: "paperwork",
    info: { name: "Paperwork", short_desc: "Scanned letters, searchable", categories: ["data"] },
    version: "3.1.0",
    port: 8010,
    form_fields: [
      { type: "text", label: "Admin user", env_variable: "PAPERWORK_USER", required: true },
      { type: "password", label: "Admin password", env_variable: "PAPERWORK_PASSWORD", required: true },
      {
        type: "text",
        label: "Text recognition language",
        env_variable: "PAPERWORK_LANGUAGE",
        default: "eng",
      },
    ],
    config: { PAPERWORK_USER: "household", PAPERWORK_PASSWORD: new SeededRandom("hub estate").secret(24) },
    backups: 3,
    logs: ["Listening on port 8010", "Filed 2 new documents"],
  });
  hub.addApp({
    name: "recipes",
    info: { name: "Recipes", short_desc: "Recipes and a meal plan" },
    version: "1.9.2",
    port: 9925,
    agent: RECIPES_AGENT,
    backups: 2,
    logs: ["Listening on port 9925"],
  });
  hub.addApp({
    name: "notebook",
    info: { name: "Notebook", short_desc: "Notes that agents can read and write", no_gui: true },
    version: "0.6.0",
    mcp: { transport: "stdio", command: "notebook-mcp" },
    agent: notebookAgent(),
    backups: 2,
    logs: ["Notebook server ready"],
  });
}

function seedStore(hub: HubSimulator): void {
  hub.addListing({ id: "jukebox", name: "Jukebox", short_desc: "Streams your music", port: 4533 });
  hub.addListing({ id: "feeds", name: "Feeds", short_desc: "A news reader", port: 8070 });
  hub.addListing({
    id: "budget",
    name: "Budget",
    short_desc: "Household accounts",
    categories: ["finance"],
    port: 5006,
    form_fields: [
      { type: "email", label: "Owner's email", env_variable: "BUDGET_EMAIL", required: true },
      { type: "password", label: "Password", env_variable: "BUDGET_PASSWORD", required: true, min: 12 },
      { type: "text", label: "Currency", env_variable: "BUDGET_CURRENCY", default: "EUR" },
    ],
  });
}

const RECIPES_AGENT: Agent = {
  skill: "# Recipes\n\nGET /api/recipes lists every recipe.",
  openapi: {
    openapi: "3.1.0",
    info: { title: "Recipes", version: "1.9.2" },
    paths: { "/api/recipes": { get: { operationId: "list_recipes", summary: "Lists every recipe." } } },
  },
  api: ({ method, path }) =>
    method === "GET" && path === "/api/recipes" ? { body: [{ id: 1, name: "Lentil soup" }] } : undefined,
};

function notebookAgent(): Agent {
  const notes = ["The boiler is serviced in March."];
  const answer = (text: string) => ({ content: [{ type: "text", text }] });
  return {
    tools: [
      { name: "list_notes", description: "Lists every note.", run: () => answer(JSON.stringify(notes)) },
      {
        name: "add_note",
        description: "Adds a note.",
        inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
        run({ text }) {
          if (typeof text !== "string") return { ...answer("A note needs text."), isError: true };
          return answer(`Saved as note ${notes.push(text)}.`);
        },
      },
    ],
  };
}
