import { expect, test } from "vitest";
import { startTestDocker } from "../../../../../test/support/docker.ts";
import { openStack, rowsOf } from "../../../../../test/support/stack.ts";

const IMAGE = "ghcr.io/acme/shop:1";
const SHOP = { container: "shop" };

/** `shop` runs an image of which the registry has a newer one. */
async function open(container = {}, newer = {}) {
  const sim = await startTestDocker();
  const old = sim.addContainer({
    name: "shop",
    image: IMAGE,
    restart: "always",
    volumes: ["data:/data"],
    ...container,
  });
  const manifest = sim.publish(IMAGE, newer);
  const stack = openStack({ box: sim.connection }, { env: { STACKHAND_PROBES: "off" } });
  const plan = (args = {}) => stack.write("docker.update_container", { ...SHOP, ...args });
  const registryRequests = () => sim.requests.filter(({ path }) => path.startsWith("/distribution"));
  return {
    sim,
    old,
    manifest,
    stack,
    plan,
    registryRequests,
    update: async (args = {}) => stack.apply(await plan(args)),
  };
}

test.each([
  [
    {
      labels: { "coolify.managed": "true", "coolify.type": "application" },
      compose: { project: "x8k", service: "x8k" },
    },
    { tool: "deploy", args: { targets: ["x8k"] } },
  ],
  [
    { labels: { "ci-hub.appurn": "notes:store" } },
    { args: { operation: "hub.update_app", args: { appUrn: "notes:store" } } },
  ],
])("a platform's container is refused with the call that deploys it", async (container, next) => {
  const { plan } = await open(container);
  expect(await plan()).toMatchObject({ outcome: "refused", next: [next] });
});

test.each([
  ["--rm", { restart: "no", hostConfig: { AutoRemove: true } }, {}],
  ["compose file", { compose: { project: "shop", service: "web" } }, { image: "ghcr.io/acme/shop:2" }],
  ["not an image name", {}, { image: "../../containers/json" }],
  ["is not on the host", {}, { image_id: "0123456789ab" }],
])("an update is refused with a message that says %j", async (cause, container, args) => {
  const { sim, plan } = await open(container);
  expect(await plan(args)).toMatchObject({ outcome: "refused", message: expect.stringContaining(cause) });
  expect(sim.writes()).toEqual([]);
});

test("a container whose network another shares is refused", async () => {
  const { sim, old, plan } = await open();
  sim.addContainer({ name: "sidecar", state: "created", hostConfig: { NetworkMode: `container:${old.id}` } });
  expect(await plan()).toMatchObject({ outcome: "refused", message: expect.stringContaining("sidecar") });
});

test("the proxy through which the engine is reached is neither updated nor stopped", async () => {
  const { sim, stack, plan } = await open();
  sim.addContainer({ name: "socket-proxy", ports: [`127.0.0.1:${new URL(sim.connection.url).port}:2375`] });
  sim.publish("socket-proxy:latest");
  const proxy = { container: "socket-proxy" };
  for (const refusal of [await plan(proxy), await stack.write("docker.stop_container", proxy)])
    expect(refusal).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("through socket-proxy"),
    });
});

test("no registry is asked for a name that the caller chose, or for an image that was built on the host", async () => {
  const { sim, plan, registryRequests } = await open();
  expect(await plan({ image: "elsewhere.test/shop:2" })).toMatchObject({ outcome: "planned" });
  sim.image(IMAGE).digests = [];
  expect(await plan()).toMatchObject({
    outcome: "ok",
    data: { warnings: [expect.stringContaining("built or loaded")] },
  });
  expect(registryRequests()).toEqual([]);
});

test("a plan is stale once the registry has yet another image", async () => {
  const { sim, stack, plan } = await open();
  const planned = await plan();
  sim.publish(IMAGE);
  expect(await stack.apply(planned)).toMatchObject({ outcome: "refused", reason: "stale" });
});

test("an error inside the pull's stream fails the update, and the container is not touched", async () => {
  const { sim, update } = await open({}, { pullError: "no space left on device" });
  expect(await update()).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("no space left"),
  });
  expect(sim.writes().map(({ path }) => path)).toEqual(["/images/create"]);
});

test("a private image is reported as such, and installed once the host has pulled it", async () => {
  const { sim, stack, plan, update } = await open();
  sim.state.registryErrors.set("ghcr.io/", { status: 401, message: "unauthorized: authentication required" });
  expect(rowsOf((await stack.read("docker.list_image_updates")).data)).toMatchObject([{ status: "private" }]);
  expect(await plan()).toMatchObject({
    reason: "permission_denied",
    message: expect.stringContaining("docker pull"),
  });

  const pulled = sim.addImage(IMAGE);
  expect(await update()).toMatchObject({ outcome: "ok" });
  expect(sim.container("shop").imageId).toBe(pulled.id);
});

test("the list asks for a bounded number of names, and says which it left out", async () => {
  const { sim, stack, registryRequests } = await open();
  for (let index = 0; index < 44; index++) sim.addContainer({ name: `app-${index}` });
  const { data } = await stack.read(
    "docker.list_image_updates",
    {},
    { select: "length([?status=='unchecked'])" },
  );
  expect([registryRequests().length, data]).toEqual([40, 5]);
});

test.each([
  ["is refused", { kind: "reply", status: 500, body: { message: "broken" } }],
  ["loses its reply", { kind: "drop", apply: true }],
])("if any request up to the new container's start %s, the old container serves", async (_, fault) => {
  for (let skip = 0; skip < 8; skip++) {
    const { sim, old, update } = await open();
    sim.inject({ ...fault, mutating: true, skip });
    const { outcome, message } = await update();
    expect(outcome, message).toBeOneOf(["failed", "indeterminate"]);
    expect(sim.state.containers, message).toMatchObject([
      { id: old.id, name: "shop", status: "running", hostConfig: { RestartPolicy: { Name: "always" } } },
    ]);
  }
});

test("the second container of an interrupted update is not started, pruned or removed", async () => {
  const { sim, stack, plan, update, manifest } = await open();
  sim.inject({ kind: "drop", method: "DELETE" });
  const interrupted = await update();
  const resume = {
    tool: "write_operation",
    args: { operation: "docker.resume_update", args: SHOP, connection: "box" },
  };
  expect(interrupted).toMatchObject({ outcome: "failed", next: [resume] });

  const leftover = { container: "shop.stackhand-old" };
  for (const refusal of [
    await plan(),
    await stack.write("docker.start_container", leftover),
    await stack.write("docker.remove_container", leftover),
  ])
    expect(refusal).toMatchObject({ outcome: "refused", next: [resume] });
  expect(await stack.write("docker.prune_unused")).toMatchObject({
    outcome: "ok",
    message: "There is nothing to prune.",
  });

  const resumed = await stack.apply(await stack.call(resume.tool, resume.args));
  expect(resumed).toMatchObject({ outcome: "ok", undoable: true });
  expect(sim.state.containers).toMatchObject([{ name: "shop", imageId: manifest.id }]);
});

test("a resumed update goes back if the new container is waiting for a restart, however slowly the engine answers", async () => {
  const { sim, stack, update, old } = await open();
  sim.inject({ kind: "drop", method: "DELETE" });
  const [resume] = (await update()).next;
  // A long delay keeps the container from running again until the first look at its start.
  const fresh = Object.assign(sim.container("shop"), { restartDelayMs: 30_000, startedAt: Date.now() });
  sim.crash("shop", { exitCode: 1 });
  const plan = await stack.call(resume.tool, resume.args);
  const slow = sim.inject({ path: `/containers/${fresh.id}/json`, kind: "delay", ms: 300 });
  slow.hit.then(() => sim.advance(60_000));
  await stack.apply(plan);
  expect(sim.state.containers).toMatchObject([{ name: "shop", id: old.id, status: "running" }]);
});

test("a rollback leaves the tag on an image that the host had built or pulled before the update", async () => {
  const { sim, update } = await open();
  const built = Object.assign(sim.addImage(IMAGE, { exitCode: 1 }), { digests: [] });
  expect(await update()).toMatchObject({ outcome: "failed" });
  expect(sim.image(IMAGE).id).toBe(built.id);
});

test.each([
  ["a value that the user set equal to the old image's", ["PGDATA=/v1"], ["PGDATA=/v1", "PATH=/v2", "V=2"]],
  ["nothing of the old image's", ["OWN=1"], ["OWN=1", "PATH=/v2", "PGDATA=/v2", "V=2"]],
  [
    "only the user's part of a copied list",
    ["PATH=/v1", "PGDATA=/v1", "V=1", "OWN=1"],
    ["OWN=1", "PATH=/v2", "PGDATA=/v2", "V=2"],
  ],
])("the new container's variables keep %s", async (_, given, expected) => {
  const { sim, update } = await open();
  const envOf = (version) => ({ PATH: `/v${version}`, PGDATA: `/v${version}`, V: `${version}` });
  sim.addImage("db:1", { env: envOf(1) });
  sim.addContainer({
    name: "db",
    image: "db:1",
    env: Object.fromEntries(given.map((each) => each.split("="))),
  });
  sim.publish("db:1", { env: envOf(2) });
  expect(await update({ container: "db" })).toMatchObject({ outcome: "ok" });
  expect(sim.container("db").config.Env).toEqual(expected);
});

test("an old container that does not come up either is not said to serve", async () => {
  const { old, update } = await open({}, { exitCode: 1 });
  Object.assign(old.behaviour, { exitCode: 3, errorLog: ["fatal: unknown schema version"] });
  expect(await update()).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("does not come up either"),
    data: { untrusted_old_log: "fatal: unknown schema version" },
  });
});

test("a service's update stops at the first replica that fails", async () => {
  const compose = { project: "shop", service: "web" };
  const { sim, stack, old } = await open({ compose }, { exitCode: 1 });
  const second = sim.addContainer({ name: "shop-2", image: IMAGE, compose });
  const { startedAt } = second;
  const result = await stack.apply(await stack.write("docker.update_compose_service", compose));
  expect(result).toMatchObject({ outcome: "failed", message: expect.stringContaining("1 not sent") });
  expect(sim.state.containers).toMatchObject([
    { id: old.id, status: "running" },
    { id: second.id, startedAt },
  ]);
});

test("an undo is refused once the old image has been pruned, which takes its own category", async () => {
  const { stack, update } = await open();
  const updated = await update();
  expect(await stack.write("docker.prune_unused", { categories: ["unused_images"] })).toMatchObject({
    outcome: "ok",
  });
  const plan = await stack.write("docker.prune_unused", { categories: ["undo_images"] });
  expect(plan.data.dangers).toContainEqual(expect.stringContaining("can no longer be undone"));
  await stack.apply(plan);
  expect(await stack.undo(updated)).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("is not on the host"),
  });
});
