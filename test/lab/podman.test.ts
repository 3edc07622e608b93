import { afterAll, beforeAll, expect, test } from "vitest";
import { checkConnection } from "../../src/engine/queries/health-check.ts";
import { CallScope } from "../../src/engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../src/engine/runtime/caller.ts";
import { openStack, rowsOf } from "../support/stack.ts";
import { SITE } from "./images/recipes.ts";
import { podman, startPodman } from "./servers/podman.ts";

const IMAGE = `${SITE}:2.0`;
const PASSWORD = "correct-horse-battery";

let engine: Awaited<ReturnType<typeof startPodman>>;
const open = () => openStack({ box: { provider: "docker", url: engine.url } });

beforeAll(async () => {
  engine = await startPodman();
  await podman("pull", "--quiet", "--tls-verify=false", IMAGE);
  const service = (name) => [
    "-l",
    "com.docker.compose.project=shop",
    "-l",
    `com.docker.compose.service=${name}`,
  ];
  const script = (text) => ["--detach", "--network=none", "--entrypoint=sh", IMAGE, "-c", text];
  await engine.container(
    "run",
    "web",
    ...service("web"),
    "-d",
    "-p127.0.0.1:8099:3000",
    "-vdata:/data",
    "--health-cmd=true",
    IMAGE,
  );
  await engine.container(
    "run",
    "sick",
    "--health-cmd=echo no db; false",
    "--health-retries=1",
    "-d",
    "--network=none",
    IMAGE,
  );
  await engine.container(
    "run",
    "job",
    ...service("job"),
    `-eDB_PASSWORD=${PASSWORD}`,
    ...script("echo using $DB_PASSWORD >&2; exit 3"),
  );
  await engine.container("run", "mute", "--log-driver=none", ...script("true"));
  await engine.container("create", "fresh", IMAGE);
  await podman("wait", "job", "mute");
  await podman("healthcheck", "run", "web");
  await expect(podman("healthcheck", "run", "sick")).rejects.toThrow();
});
afterAll(() => engine?.stop());

test("the health check names Podman", async () => {
  const scope = new CallScope(open().engine, { caller: LOCAL_AGENT });
  expect(await checkConnection(scope, await scope.connect("box"))).toMatchObject({
    reachable: true,
    version: expect.stringContaining("(Podman, API "),
  });
});

test("lists have Docker's states, with the health", async () => {
  const { call } = open();
  const list = async (kind) => rowsOf((await call("find", { kind })).data);

  expect((await list("container")).map(({ ref, status, ports }) => [ref, status, ports])).toEqual([
    ["box/container/fresh", "created", null],
    ["box/container/job", "exited", null],
    ["box/container/mute", "exited", null],
    ["box/container/sick", "running:unhealthy", null],
    ["box/container/web", "running:healthy", "127.0.0.1:8099->3000/tcp"],
  ]);
  expect(await list("compose_project")).toMatchObject([{ ref: "box/compose_project/shop", running: "1/2" }]);
  expect(await list("docker_volume")).toMatchObject([{ ref: "box/docker_volume/data", status: "in_use" }]);
  expect(await list("docker_image")).toMatchObject([{ name: IMAGE, status: "in_use" }]);
  expect(await list("docker_network")).toMatchObject([
    { ref: "box/docker_network/bridge", status: "in_use" },
  ]);
});

test("get and logs", async () => {
  const { call } = open();
  const get = async (target, view) => (await call("get", { target, view })).data;

  expect(await get("job")).toMatchObject({ status: "exited", exit_code: 3, restart_policy: "no" });
  expect(await get("sick")).toMatchObject({ health_output: "no db" });
  expect(rowsOf(await get("job", "history"))).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ action: "die", exit_code: 3 }),
      // Only the engine's own events have this one.
      expect.objectContaining({ action: "init" }),
    ]),
  );
  expect(await get("web", "metrics")).toMatchObject({ memory_mib: expect.any(Number), memory_limit_mib: 64 });
  expect(await call("get", { target: "job", view: "metrics" })).toMatchObject({ reason: "conflict" });
  expect(rowsOf((await get("box/docker_host/lab")).disk_usage)[0].size_mb).toBeGreaterThan(1);

  expect((await call("logs", { target: "job" })).data.lines).toEqual(["using ***"]);
  expect((await call("logs", { target: "shop" })).data.lines.toSorted()).toEqual([
    "job | using ***",
    "web | site 2.0 listening on port 3000",
  ]);
  expect(await call("logs", { target: "mute" })).toMatchObject({ reason: "unsupported" });
});

test("control restarts a container", async () => {
  const { call } = open();
  await engine.container("run", "plain", "--detach", "--network=none", "--stop-timeout=1", IMAGE);
  const startedAt = () => podman("inspect", "--format={{.State.StartedAt}}", "plain");
  const before = await startedAt();

  const restarted = await call("control", { targets: ["plain"], action: "restart" });
  expect(restarted.outcome, restarted.message).toBe("ok");
  expect(await startedAt()).not.toBe(before);
  const stopped = await call("control", { targets: ["plain"], action: "stop" });
  expect(stopped.outcome, stopped.message).toBe("ok");
  expect(await podman("inspect", "--format={{.State.Running}}", "plain")).toBe("false");
});

test("a command runs, and an update is refused", async () => {
  const { write, apply } = open();
  const ran = await apply(
    await write("docker.run_command", { container: "web", command: ["echo", "hello"] }),
  );
  expect(ran).toMatchObject({ outcome: "ok", data: { untrusted_output: "hello\n" } });
  expect(await write("docker.update_container", { container: "web" })).toMatchObject({
    reason: "unsupported",
  });
});
