import { expect, test } from "vitest";
import { startTestDocker } from "../../../../../test/support/docker.ts";
import { openStack } from "../../../../../test/support/stack.ts";
import { isMountTableOf } from "../shared/guards.ts";

async function open(settings = {}) {
  const sim = await startTestDocker();
  const stack = openStack({ box: { ...sim.connection, ...settings } }, { env: { STACKHAND_PROBES: "off" } });
  const control = (action, target, more = {}) =>
    stack.call("control", { action, targets: [target], ...more });
  return { sim, stack, control };
}

function addService(sim, service, dependsOn, init = {}) {
  const labels = { "com.docker.compose.depends_on": dependsOn };
  return sim.addContainer({
    name: `blog-${service}-1`,
    compose: { project: "blog", service },
    labels,
    ...init,
  });
}

test("a container that crashes within the settle time is not confirmed", async () => {
  const { sim, control } = await open({ settleMs: 5000 });
  const crash = { exitCode: 2, exitsAfterMs: 150, errorLog: ["fatal: hunter2-secret is wrong"] };
  sim.addContainer({ name: "shop", state: "created", env: { DB_PASSWORD: "hunter2-secret" }, ...crash });
  expect(await control("start", "shop")).toMatchObject({
    outcome: "failed",
    data: { exit_code: 2, untrusted_log: "fatal: *** is wrong" },
  });
});

test("a failed start quotes no log to a caller who may not read it", async () => {
  const { sim, control } = await open({ settleMs: 5000, deny: ["docker.get_container_logs"] });
  sim.addContainer({ name: "shop", state: "created", exitCode: 2, errorLog: ["fatal: no such table"] });
  const result = await control("start", "shop");
  expect(result).toMatchObject({ outcome: "failed", data: { exit_code: 2 } });
  expect(JSON.stringify(result)).not.toContain("no such table");
});

test("starting a container that is already unhealthy or in a restart loop sends nothing, and fails", async () => {
  const { sim, control } = await open();
  sim.addContainer({ name: "sick", health: "unhealthy" });
  sim.addContainer({ name: "loop", restart: "always", restarts: 9, exitCode: 1 });
  await expect.poll(() => sim.container("sick").health.FailingStreak).toBeGreaterThan(0);
  for (const name of ["sick", "loop"])
    expect(await control("start", name)).toMatchObject({ outcome: "failed" });
  expect(sim.writes()).toEqual([]);
});

test.each([
  [{ hostConfig: { Privileged: true } }, "planned"],
  [{ hostConfig: { CapAdd: ["SYS_ADMIN"] } }, "planned"],
  [{ volumes: ["/var/run/docker.sock:/s:ro"] }, "planned"],
  [{ volumes: ["/:/host:ro"] }, "planned"],
  [{ volumes: ["/etc/cron.d:/jobs"] }, "planned"],
  [{ volumes: ["/srv/shop:/data", "/etc/localtime:/etc/localtime:ro"] }, "ok"],
])("starting a container with %j is %s", async (init, outcome) => {
  const { sim, control } = await open();
  sim.addContainer({ name: "shop", state: "exited", ...init });
  expect(await control("start", "shop")).toMatchObject({ outcome });
});

test("callers may undo their own stop of a container that controls the host", async () => {
  const { sim, stack, control } = await open();
  sim.addContainer({ name: "proxy", hostConfig: { Privileged: true } });
  expect(await stack.undo(await control("stop", "proxy"))).toMatchObject({ outcome: "ok" });
});

test("a Swarm task is refused, and a platform's container is stopped with a warning", async () => {
  const { sim, control } = await open();
  sim.addContainer({ name: "task", labels: { "com.docker.swarm.service.name": "shop" } });
  sim.addContainer({ name: "app", labels: { "coolify.managed": "true" } });
  expect(await control("stop", "task")).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("Swarm"),
  });
  expect(await control("stop", "app")).toMatchObject({
    outcome: "ok",
    data: { warnings: [expect.stringContaining("Coolify")] },
  });
});

test("a mount table shows which container a process is in, and the host's own shows none", () => {
  const id = "ab".repeat(32);
  const inside = `812 790 8:1 /var/lib/docker/containers/${id}/hostname /etc/hostname rw - ext4 /dev/sda1 rw`;
  const onHost = `90 29 0:51 / /var/lib/docker/containers/${id}/mounts/shm rw - tmpfs shm rw`;
  expect([
    isMountTableOf(id, inside),
    isMountTableOf("cd".repeat(32), inside),
    isMountTableOf(id, onHost),
  ]).toEqual([true, false, false]);
});

test("a stop that outlasts the connection's timeout is accepted, and can be followed", async () => {
  const { sim, stack, control } = await open({ timeoutMs: 1000 });
  sim.addContainer({ name: "store", config: { StopTimeout: 60 } });
  sim.inject({ route: "/containers/{name}/stop", kind: "delay", ms: 2000 });
  const { outcome, change } = await control("stop", "store", { wait: 0 });
  expect(outcome).toBe("accepted");
  expect(await stack.call("changes", { change, wait: 10 })).toMatchObject({ outcome: "ok" });
});

test("a service is not started if one that it waits for is unhealthy", async () => {
  const { sim, control } = await open();
  const web = addService(sim, "app", "store:service_healthy:false", { state: "created" });
  addService(sim, "store", "", { state: "created", health: "unhealthy" });
  expect(await control("start", "box/compose_project/blog")).toMatchObject({
    outcome: "failed",
    message: "blog-store-1 fails its health check. Not started: blog-app-1.",
  });
  expect(web.status).toBe("created");
});

test("a project stops dependents first, and the undo leaves a service stopped that was stopped before", async () => {
  const { sim, stack, control } = await open();
  const store = addService(sim, "a-store", "");
  const web = addService(sim, "web", "a-store:service_started:false");
  const idle = addService(sim, "idle", "", { state: "exited" });
  const stopped = await stack.apply(await control("stop", "box/compose_project/blog"));
  expect(sim.writes().map(({ path }) => path.split("/")[2])).toEqual([web.id, store.id]);
  expect(await stack.undo(stopped)).toMatchObject({ outcome: "ok" });
  expect([store.status, web.status, idle.status]).toEqual(["running", "running", "exited"]);
});

test("an alias that another container answers to makes a connect a plan", async () => {
  const { sim, stack } = await open();
  sim.addContainer({ name: "store", networks: { back: ["db"] } });
  sim.addContainer({ name: "shop" });
  const plan = await stack.write("docker.connect_network", {
    container: "shop",
    network: "back",
    aliases: ["db"],
  });
  expect(plan).toMatchObject({
    outcome: "planned",
    data: { dangers: [expect.stringContaining("store already answers to db")] },
  });
});
