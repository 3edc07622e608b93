import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isMountTableOf } from "../../src/providers/docker/writes/shared/guards.ts";
import { rowsOf } from "../support/stack.ts";
import {
  askEngine,
  composeProject,
  HEALTH_CHECK,
  inspect,
  openBox,
  release,
  runDetached,
} from "./docker-stack.ts";
import { SITE } from "./images/recipes.ts";
import { docker, dockerLines, run, writeConfig } from "./programs.ts";
import { resetLab } from "./reset.ts";

const IMAGE = `${SITE}:2.0`;
const stateOf = async (name) => (await inspect(name)).State.Status;

test("a container is stopped, started, unpaused and restarted", async () => {
  await runDetached("shop", ...HEALTH_CHECK, "--health-interval=2s", IMAGE);
  const box = openBox({ settleMs: 100 });
  const stopped = await box.control("stop", "shop");
  expect([stopped.outcome, await stateOf("shop")]).toEqual(["ok", "exited"]);
  expect(await box.undo(stopped)).toMatchObject({ outcome: "ok", message: "shop runs, and is healthy." });

  // A pause while a health check starts blocks the engine, so it comes right after one has ended.
  const lastCheck = async () => (await inspect("shop")).State.Health.Log.at(-1).End;
  await expect.poll(lastCheck, { timeout: 30_000 }).not.toBe(await lastCheck());
  await askEngine("/containers/shop/pause", "POST");
  expect(await box.control("start", "shop")).toMatchObject({ outcome: "ok", undoable: false });
  const { StartedAt } = (await inspect("shop")).State;
  expect(await box.control("restart", "shop")).toMatchObject({ outcome: "ok" });
  expect((await inspect("shop")).State).toMatchObject({
    Health: { Status: "healthy" },
    StartedAt: expect.not.stringContaining(StartedAt),
  });
  await docker("rm", "--force", "shop");
});

test("a start that does not last fails, with the exit code and the log line", async () => {
  await docker("create", "--name", "once", `${SITE}:crash`);
  await docker("create", "--name", "loop", "--restart", "always", `${SITE}:crash`);
  await docker("create", "--name", "sick", ...HEALTH_CHECK, `${SITE}:unhealthy`);
  await docker("create", "--name", "clash", "--publish", "127.0.0.1:80:3000", IMAGE);
  const box = openBox();
  const crashed = { outcome: "failed", data: { exit_code: 1, untrusted_log: "site crashed" } };
  expect(await box.control("start", "once")).toMatchObject({
    ...crashed,
    message: "once exited with code 1.",
  });
  expect(await box.control("start", "loop")).toMatchObject(crashed);
  expect(await box.control("start", "sick")).toMatchObject({
    outcome: "failed",
    message: "sick fails its health check.",
  });
  expect(await box.control("start", "clash")).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("already allocated"),
  });
  await docker("rm", "--force", "loop", "sick");
});

test("a stop may take longer than the connection's timeout, and one that deletes its container is a plan", async () => {
  await runDetached("slow", "--stop-signal", "SIGWINCH", "--stop-timeout=2", IMAGE);
  await runDetached("brief", "--rm", IMAGE);
  const box = openBox({ timeoutMs: 1500 });
  expect(await box.control("stop", "slow")).toMatchObject({
    outcome: "ok",
    message: expect.stringContaining("was killed"),
  });

  const plan = await box.control("stop", "brief");
  expect(plan).toMatchObject({ outcome: "planned", undoable: false });
  expect(await box.apply(plan)).toMatchObject({ outcome: "ok" });
});

test("a process can tell from its mount table which container it runs in", async () => {
  const id = await runDetached("inside", IMAGE);
  const tables = [
    await docker("exec", "inside", "cat", "/proc/self/mountinfo"),
    readFileSync("/proc/self/mountinfo", "utf8"),
  ];
  expect(tables.map((table) => isMountTableOf(id, table))).toEqual([true, false]);
});

test("a compose project starts in dependency order, and leaves the containers of `compose run` alone", async () => {
  const healthcheck = { test: ["CMD", "test", "-e", "/tmp/ready"], interval: "100ms", retries: 50 };
  const compose = composeProject("wiki", {
    web: { image: IMAGE, depends_on: { migrate: { condition: "service_completed_successfully" } } },
    migrate: {
      image: IMAGE,
      command: ["sleep", "0.2"],
      depends_on: { store: { condition: "service_healthy" } },
    },
    store: { image: IMAGE, command: ["sh", "-c", "sleep 0.3; touch /tmp/ready; exec site"], healthcheck },
  });
  await compose("create");
  await compose("run", "--detach", "--no-deps", "--name", "one-off", "web");
  const box = openBox({ settleMs: 100 });
  const time = async (service, field) => Date.parse((await inspect(`wiki-${service}-1`)).State[field]);

  const started = await box.control("start", "box/compose_project/wiki");
  expect(started, started.message).toMatchObject({ outcome: "ok" });
  const ready = (await inspect("wiki-store-1")).State.Health;
  expect(ready.Status).toBe("healthy");
  expect(await time("migrate", "StartedAt")).toBeGreaterThan((await time("store", "StartedAt")) + 300);
  expect(await time("web", "StartedAt")).toBeGreaterThan(await time("migrate", "FinishedAt"));

  expect(await box.apply(await box.control("stop", "box/compose_project/wiki"))).toMatchObject({
    outcome: "ok",
  });
  expect([await stateOf("wiki-web-1"), await stateOf("wiki-store-1"), await stateOf("one-off")]).toEqual([
    "exited",
    "exited",
    "running",
  ]);
});

test("the undo of a disconnect restores aliases and static addresses", async () => {
  await docker("network", "create", "--subnet", "192.168.78.0/24", "back");
  await runDetached("api", IMAGE);
  await runDetached("rival", IMAGE);
  const box = openBox();
  const settings = { network: "back", aliases: ["orders"], ipv4_address: "192.168.78.9" };
  expect(await box.write("docker.connect_network", { container: "api", ...settings })).toMatchObject({
    outcome: "ok",
  });

  const taken = await box.write("docker.connect_network", {
    container: "rival",
    network: "back",
    ipv4_address: "192.168.78.9",
  });
  expect(taken).toMatchObject({ outcome: "failed", message: expect.stringContaining("in use") });
  expect(Object.keys((await inspect("rival")).NetworkSettings.Networks)).toEqual(["bridge"]);

  const left = await box.approve("disconnect_network", { container: "api", network: "back" });
  expect((await inspect("api")).NetworkSettings.Networks.back).toBeUndefined();
  expect(await box.undo(left)).toMatchObject({ outcome: "ok" });
  expect((await inspect("api")).NetworkSettings.Networks.back).toMatchObject({
    Aliases: expect.arrayContaining(["orders"]),
    IPAddress: "192.168.78.9",
  });
});

test("a command gets its words as they are, and its exit code decides", async () => {
  await runDetached("tool", "--env", "DB_PASSWORD=correct-horse-battery", IMAGE);
  const box = openBox();
  const exec = (command, more) => box.approve("run_command", { container: "tool", command, ...more });

  expect(await exec(["echo", "$HOME; ls *"])).toMatchObject({
    outcome: "ok",
    data: { exit_code: 0, untrusted_output: "$HOME; ls *\n" },
  });
  expect(
    await exec(["sh", "-c", "id -u; pwd; printenv DB_PASSWORD; exit 3"], { user: "42", workdir: "/tmp" }),
  ).toMatchObject({
    outcome: "failed",
    data: { exit_code: 3, untrusted_output: "42\n/tmp\n***\n" },
  });
  expect(await exec(["nothing"])).toMatchObject({ outcome: "failed", data: { exit_code: 126 } });

  const long = (await exec(["seq", "500000"])).data.untrusted_output;
  expect([long.length < 8200, long.startsWith("1\n2\n"), long.endsWith("\n500000\n")]).toEqual([
    true,
    true,
    true,
  ]);
  expect(await exec(["sh", "-c", "echo begun; sleep 30"], { timeout_seconds: 3 })).toMatchObject({
    outcome: "failed",
    reason: "timeout",
    data: { untrusted_output: "begun\n" },
  });
});

test("a prune deletes what its plan lists and no more, and what is in use cannot be removed", async () => {
  await resetLab();
  writeConfig("/data/build/Dockerfile", `FROM ${IMAGE}\nCOPY Dockerfile /`);
  await docker("pull", IMAGE);
  const buildKit = { env: { ...process.env, DOCKER_BUILDKIT: "1" } };
  await run("docker", ["build", "--quiet", "--tag", "built:1", "--tag", "other:1", "/data/build"], buildKit);
  await Promise.all(["idle", "kept"].map((name) => docker("network", "create", name)));
  await docker("volume", "create", "loose");
  await docker("create", "--name", "old", "--volume", "records:/data", `${SITE}:1.9`);
  await docker("create", "--name", "app", "--label", "coolify.managed=true", "--network", "kept", IMAGE);
  const box = openBox();
  for (const [type, name, user] of [
    ["network", "kept", "app"],
    ["volume", "records", "old"],
    ["image", IMAGE, "app"],
  ]) {
    const refusal = await box.write(`docker.remove_${type}`, { [type]: name });
    expect(refusal).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining(`used by ${user} (created)`),
    });
  }

  const args = { categories: ["containers", "networks", "build_cache"] };
  const stale = await box.write("docker.prune_unused", args);
  await docker("create", "--name", "later", IMAGE);
  expect(await box.apply(stale)).toMatchObject({ outcome: "refused", reason: "stale" });

  const plan = await box.write("docker.prune_unused", args);
  const listed = rowsOf(plan.data.diff).map(({ field }) => field);
  expect(listed).toEqual([
    "container later",
    "container old",
    "network idle",
    expect.stringContaining("build cache"),
  ]);
  const pruned = await box.apply(plan);
  expect(pruned, pruned.message).toMatchObject({ outcome: "ok" });
  expect(await dockerLines("ps", "--all", "--format", "{{.Names}}")).toEqual(["app", "coolify-proxy"]);
  expect(await dockerLines("volume", "ls", "--quiet")).toEqual(["loose", "records"]);

  const { Mountpoint } = await askEngine("/volumes/loose");
  expect(await box.approve("remove_image", { image: "built:1" })).toMatchObject({ outcome: "ok" });
  expect(await box.approve("prune_unused", { categories: ["volumes"] })).toMatchObject({ outcome: "ok" });
  expect([await docker("images", "--quiet", "other"), existsSync(Mountpoint)]).toEqual(["", false]);
});

test("the list of image updates tells newer, pulled, pinned, built and withdrawn images apart", async () => {
  await resetLab();
  for (const tag of ["moved", "pulled"]) {
    release(tag, "1.9");
    await docker("create", "--name", tag, `${SITE}:${tag}`);
    release(tag, "2.0");
  }
  await docker("pull", `${SITE}:pulled`);
  await docker("create", "--name", "pinned", (await askEngine(`/images/${SITE}:moved/json`)).RepoDigests[0]);
  for (const [name, image] of [
    ["built", "built"],
    ["withdrawn", `${SITE}:gone`],
  ]) {
    await docker("tag", `${SITE}:moved`, image);
    await docker("create", "--name", name, image);
  }

  const { data } = await openBox().read("docker.list_image_updates");
  expect(rowsOf(data).map(({ containers, status }) => `${containers} ${status}`)).toEqual([
    "moved newer",
    "pulled newer_on_host",
    "withdrawn missing",
    "built local",
    "pinned pinned",
    "coolify-proxy current",
  ]);
});
