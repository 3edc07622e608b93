import { describe, expect, test } from "vitest";
import { openHub } from "../../../test/support/hub.ts";

const STALE = { outcome: "refused", reason: "stale" };
const services = (image) => ({ services: [{ name: "own", image }] });

describe("an undo does not overwrite what was changed since", () => {
  test("in another member of an edited link", async () => {
    const { hub, run, undo } = await openHub();
    const [link] = hub.state.links;
    const edited = await run("hub.edit_link", { linkId: link.id, title: "Gateway" });
    await run("hub.edit_link", { linkId: link.id, description: "In the cellar" });
    expect(await undo(edited)).toMatchObject(STALE);
    expect(hub.state.links).toMatchObject([{ title: "Gateway", description: "In the cellar" }]);
  });

  test("in the services of a custom app", async () => {
    const { hub, run, undo } = await openHub();
    const made = await run("hub.create_custom_app", { name: "own", config: services("own:1") });
    await run("hub.update_custom_app", { appUrn: "own", config: services("own:2") });
    expect(await undo(made)).toMatchObject(STALE);
    expect(hub.app("own").compose).toMatchObject(services("own:2"));
  });

  test("in a setting that the install did not name", async () => {
    const { run, undo } = await openHub();
    const installed = await run("hub.install_app", { appUrn: "jukebox" });
    await run("hub.update_app_config", { appUrn: "jukebox", form: { port: 4600 } });
    expect(await undo(installed)).toMatchObject({ ...STALE, message: expect.stringContaining("port") });
  });
});

describe("the undo of an uninstall", () => {
  test("does not run a newer release on the data", async () => {
    const { hub, run, undo, sent } = await openHub();
    const removed = await run("hub.uninstall_app", { appUrn: "recipes" });
    hub.addListing({ id: "recipes", version: "2.0.0" });
    expect(await undo(removed)).toMatchObject({ ...STALE, message: expect.stringContaining("2.0.0") });
    expect(sent("install_app")).toEqual([]);
  });

  test("puts back a login that the form does not name, and leaves a generated field to the Hub", async () => {
    const { hub, run, undo } = await openHub();
    const { enableAuth, ...config } = hub.app("photos").config;
    hub.app("photos").config = { ...config, PHOTOS_DB_PASSWORD: "sent-by-the-dashboard" };
    expect((await undo(await run("hub.uninstall_app", { appUrn: "photos" }))).outcome).toBe("ok");
    expect(hub.app("photos")).toMatchObject({ enableAuth: true, domain: "photos.example.org" });
  });
});

test("a port that was stored as text is put back", async () => {
  const { hub, run, undo } = await openHub();
  hub.app("photos").config.port = "2290";
  await undo(await run("hub.update_app_config", { appUrn: "photos", form: { port: 2300 } }));
  expect(hub.app("photos").port).toBe(2290);
});

test.each([
  ["start", "stopped", ["logs"]],
  ["stop", "running", ["logs"]],
  ["uninstall", "running", ["logs", "control"]],
])("a failed %s offers no undo that would be refused", async (command, status, tools) => {
  const { hub, run } = await openHub();
  hub.app("recipes").status = status;
  hub.failNext("recipes", command);
  const result = await run(`hub.${command}_app`, { appUrn: "recipes" });
  expect(result).toMatchObject({ outcome: "failed", undoable: false });
  expect(result.next.map(({ tool }) => tool)).toEqual(tools);
});

test("a deleted store that was off is not brought back turned on", async () => {
  const { hub, run } = await openHub();
  hub.addStore({ slug: "extra", enabled: false });
  expect(await run("hub.delete_app_store", { storeId: "extra" })).toMatchObject({
    outcome: "ok",
    undoable: false,
  });
});

test("a create is only undoable once it has been read back, which gives its id", async () => {
  const { hub, run, call, undo } = await openHub();
  const failReadBack = () => hub.inject({ kind: "reply", status: 403 });
  hub.inject({ kind: "delay", ms: 1, mutating: true }).hit.then(failReadBack);
  const created = await run("hub.create_link", { title: "Printer", url: "https://printer.home.test" });
  expect(created).toMatchObject({ outcome: "unverified", undoable: false });

  expect(await call("changes", { change: created.change })).toMatchObject({ outcome: "ok", undoable: true });
  expect((await undo(created)).outcome).toBe("ok");
  expect(hub.state.links.map(({ title }) => title)).not.toContain("Printer");
});
