import { expect, test } from "vitest";
import { withDefaults } from "../../../sandbox/hub/model/options.ts";
import { builtInTools } from "../../../sandbox/hub/tools/index.ts";
import { openHub } from "../../../test/support/hub.ts";
import { provider } from "./provider.ts";

const photos = { appUrn: "photos" };
const firstLink = (hub) => ({ linkId: hub.state.links[0].id });

/** The arguments of the reads that need more than the app `photos`. The writes are in test/provider-suite. */
const SAMPLES = {
  get_app_skill: { appUrn: "recipes" },
  get_app_openapi: { appUrn: "recipes" },
  list_app_tools: { appUrn: "notebook" },
  call_app_api: { appUrn: "recipes", path: "/api/recipes" },
};

/** The Hub's state, apart from the traces that any call leaves. */
function stateOf({ state: { keys, sessions, ...state } }) {
  return JSON.parse(JSON.stringify(state, (key, value) => (key === "cachedTools" ? undefined : value)));
}

test("the operations are the Hub's 76 tools", () => {
  const tools = builtInTools(withDefaults({})).map(({ name }) => name.replace("hub_", "hub."));
  expect(provider.operations.map(({ id }) => id).sort()).toEqual(tools.sort());
  expect(tools).toHaveLength(76);
});

const reads = provider.operations.filter(({ effect }) => effect === "read");

test.each(reads)("$id reaches its tool, and changes nothing", async ({ id, args: shape }) => {
  const { hub, read, sent } = await openHub();
  const tool = id.replace("hub.", "");
  const before = stateOf(hub);

  const result = await read(id, SAMPLES[tool] ?? (shape.safeParse({}).success ? {} : photos));
  expect(result.outcome, result.message).toBe("ok");
  expect(sent(tool).length).toBeGreaterThan(0);
  expect(stateOf(hub)).toEqual(before);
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
