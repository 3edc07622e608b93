import { once } from "node:events";
import http from "node:http";
import { join } from "node:path";
import pLimit from "p-limit";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connectMcp } from "../support/program.ts";
import { rowsOf, scratchDir } from "../support/stack.ts";
import { DOCKER_SOCKET } from "./addresses.ts";
import {
  askEngine,
  askSite,
  composeProject,
  HEALTH_CHECK,
  inspect,
  openBox,
  release,
  runDetached,
} from "./docker-stack.ts";
import { SITE } from "./images/recipes.ts";
import { docker, writeConfig } from "./programs.ts";

const imageId = async (name) => (await askEngine(`/images/${name}/json`)).Id;
const containerId = async (name) => (await inspect(name)).Id;

async function namesLike(name) {
  const names = (await askEngine("/containers/json?all=1")).map(({ Names }) => Names[0].slice(1));
  return names.filter((each) => each.split(".")[0] === name);
}

beforeAll(() => docker("pull", `${SITE}:1.9`));

/** Runs version 1.9 under a tag of its own, which the registry has moved to `next`. */
async function runOutdated(name, next, ...flags) {
  await askEngine(`/images/${SITE}:1.9/tag?repo=${SITE}&tag=${name}`, "POST");
  release(name, next);
  await runDetached(name, ...flags, `${SITE}:${name}`);
  return inspect(name);
}

async function build(tag, ...instructions) {
  writeConfig("/data/build/Dockerfile", instructions.join("\n"));
  await docker("build", "--quiet", "--tag", tag, "/data/build");
}

test("an update keeps the user's settings and volumes, and its undo returns to the old image", async () => {
  await docker("network", "create", "--subnet", "192.168.77.0/24", "front");
  await docker("network", "create", "back");
  const flags = `--network front --ip 192.168.77.9 --network-alias web --publish 127.0.0.1:8099:3000
    --volume /anonymous --volume named:/named:ro --mount type=volume,dst=/mounted --tmpfs /t
    --restart on-failure:3 --memory 64m --env COLOUR=red --label team=sales --mac-address 02:42:ac:11:65:43
    --add-host db:127.0.0.2 --cap-drop NET_RAW --ulimit nofile=500:600 --log-opt max-size=1m --read-only`;
  await runOutdated("shop", "2.0", ...flags.split(/\s+/), ...HEALTH_CHECK);
  await docker("network", "connect", "--alias", "api", "back", "shop");
  await docker("exec", "shop", "sh", "-c", "echo one >/anonymous/a; echo two >/mounted/b");
  const settings = async () => {
    const { Id, HostConfig, Config, Mounts, NetworkSettings } = await inspect("shop");
    return {
      host: { ...HostConfig, Mounts: undefined },
      config: [Config.Healthcheck, Config.StopTimeout, Config.Labels.team, Config.Env.includes("COLOUR=red")],
      mac: NetworkSettings.Networks.front.MacAddress,
      hasOwnHostname: Id.startsWith(Config.Hostname),
      mounts: Mounts.map(({ Name, Destination, RW }) => `${Destination} ${Name} ${RW}`).sort(),
      networks: Object.entries(NetworkSettings.Networks).map(([name, { Aliases, IPAMConfig }]) => [
        name,
        Aliases.filter((alias) => !Id.startsWith(alias)),
        IPAMConfig?.IPv4Address,
      ]),
    };
  };
  const before = await settings();
  const box = openBox({ settleMs: 100 });
  const statusOfShop = async () =>
    rowsOf((await box.read("docker.list_image_updates", { container: "shop" })).data)[0].status;
  expect(await statusOfShop()).toBe("newer");

  const result = await box.approve("update_container", { container: "shop" });
  expect(result, result.message).toMatchObject({
    outcome: "ok",
    undoable: true,
    message: expect.stringContaining("healthy"),
  });
  expect(await askSite("shop")).toBe("site 2.0");
  expect(await settings()).toEqual(before);
  expect(await docker("exec", "shop", "cat", "/anonymous/a", "/mounted/b")).toBe("one\ntwo");
  expect(await namesLike("shop")).toEqual(["shop"]);
  expect(await statusOfShop()).toBe("current");
  expect(await box.write("docker.update_container", { container: "shop" })).toMatchObject({ outcome: "ok" });

  const prune = await box.write("docker.prune_unused", { categories: ["dangling_images"] });
  expect(prune).toMatchObject({
    outcome: "ok",
    data: { warnings: [expect.stringContaining("undo of an update")] },
  });

  const undone = await box.undo(result);
  expect(undone, undone.message).toMatchObject({ outcome: "ok" });
  expect(undone.data.warnings.join()).toContain("does not restore data");
  expect(await askSite("shop")).toBe("site 1.9");
  expect(await settings()).toEqual(before);
  expect(await imageId(`${SITE}:shop`)).toBe((await inspect("shop")).Image);
  await docker("rm", "--force", "shop");
});

test("a stopped container stays stopped, and takes what a rebuilt image sets", async () => {
  const dockerfile = (version) => [
    `FROM ${SITE}:1.9`,
    `ENV FLAVOUR=${version} PINNED=${version}`,
    `LABEL version=${version}`,
    `WORKDIR /v${version}`,
    `USER ${version}`,
    `ENTRYPOINT ${version === 1 ? '["env"]' : `["env", "V=${version}"]`}`,
    `CMD ["site", "${version}"]`,
    `HEALTHCHECK --interval=${version}s CMD ["echo", "${version}"]`,
  ];
  await build("own", ...dockerfile(1));
  await docker("create", "--name", "own", "--env", "PINNED=1", "--health-retries", "7", "own");
  await docker("create", "--name", "bare", "--entrypoint", "", "own", "site");
  await docker("create", "--name", "same", "--entrypoint", "env", "own");
  const box = openBox();
  for (const version of [2, 3]) {
    await build("own", ...dockerfile(version));
    expect(await box.approve("update_container", { container: "own" })).toMatchObject({ outcome: "ok" });
  }
  expect(await inspect("own")).toMatchObject({
    State: { Status: "created" },
    Config: {
      Env: expect.arrayContaining(["FLAVOUR=3", "PINNED=1"]),
      Labels: { version: "3" },
      WorkingDir: "/v3",
      User: "3",
      Entrypoint: ["env", "V=3"],
      Cmd: ["site", "3"],
      Healthcheck: { Test: ["CMD", "echo", "3"], Interval: 3e9, Retries: 7 },
    },
  });
  for (const [container, Path] of Object.entries({ bare: "site", same: "env" })) {
    expect(await box.approve("update_container", { container })).toMatchObject({ outcome: "ok" });
    expect(await inspect(container)).toMatchObject({ Path, Args: [] });
  }
});

test("deleting an image does not take along its parent, if an undo needs that", async () => {
  await build("tool", `FROM ${SITE}:1.9`, "ENV BUILD=1");
  await docker("create", "--name", "tool", "tool");
  await build("child", "FROM tool", "ENV CHILD=1");
  await build("tool", `FROM ${SITE}:1.9`, "ENV BUILD=2");
  const box = openBox();
  const updated = await box.approve("update_container", { container: "tool" });
  await build("child", "FROM tool", "ENV CHILD=2");

  expect(await box.approve("prune_unused", { categories: ["dangling_images"] })).toMatchObject({
    outcome: "ok",
  });
  const undone = await box.undo(updated);
  expect(undone, undone.message).toMatchObject({ outcome: "ok" });
  expect(await box.approve("remove_image", { image: "child" })).toMatchObject({ outcome: "ok" });
  expect(await box.undo(undone)).toMatchObject({ outcome: "ok" });
});

test.each([
  ["crash", ["--restart", "always"], { exit_code: 1, untrusted_log: "site crashed" }],
  ["unhealthy", HEALTH_CHECK, { untrusted_health_output: expect.stringContaining("500") }],
])("an update to the image %s ends with the old container serving", async (version, flags, data) => {
  const name = `to-${version}`;
  const before = await runOutdated(name, version, ...flags);

  const result = await openBox().approve("update_container", { container: name });
  expect(result, result.message).toMatchObject({ outcome: "failed", undoable: false, data });
  expect(result.message).toContain("The old container is back, and serves");
  expect(await askSite(name)).toBe("site 1.9");
  expect(await inspect(name)).toMatchObject({ Id: before.Id, HostConfig: before.HostConfig });
  expect(await namesLike(name)).toEqual([name]);
  expect(await imageId(`${SITE}:${name}`)).toBe(before.Image);
  await docker("rm", "--force", name);
});

test("an image that cannot be pulled or started leaves the old container serving", async () => {
  const { Id, State } = await runOutdated("stays", "1.9");
  const box = openBox();
  const missing = await box.approve("update_container", { container: "stays", image: `${SITE}:none` });
  expect(missing).toMatchObject({ outcome: "failed", message: expect.stringContaining("manifest unknown") });
  expect((await inspect("stays")).State.StartedAt).toBe(State.StartedAt);

  await build("hollow", `FROM ${SITE}:1.9`, 'CMD ["nothing"]');
  const hollow = await box.approve("update_container", { container: "stays", image: "hollow" });
  expect(hollow).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("executable file not found"),
  });
  expect([await containerId("stays"), await askSite("stays")]).toEqual([Id, "site 1.9"]);
});

test("Compose takes the replicas of an updated service for its own", async () => {
  release("web", "1.9");
  const command = ["sh", "-c", "touch /written; exec site"];
  const compose = composeProject("blog", {
    web: { image: `${SITE}:web`, command, scale: 2, volumes: ["/cache"] },
  });
  await compose("up", "--detach");
  release("web", "2.1");

  const result = await openBox({ settleMs: 100 }).approve("update_compose_service", {
    project: "blog",
    service: "web",
  });
  expect(result, result.message).toMatchObject({ outcome: "ok" });
  expect([await askSite("blog-web-1"), await askSite("blog-web-2")]).toEqual(["site 2.1", "site 2.1"]);
  const ids = [await containerId("blog-web-1"), await containerId("blog-web-2")].sort();
  await compose("up", "--detach");
  expect((await compose("ps", "--all", "--quiet")).split("\n").sort()).toEqual(ids);
});

test("a service is refused if Compose has copied a secret or a config into its container", async () => {
  const web = {
    image: `${SITE}:notes`,
    secrets: ["key"],
    configs: [{ source: "site", target: "/etc/site.conf" }],
  };
  const sources = { secrets: { key: { environment: "PATH" } }, configs: { site: { content: "private" } } };
  release("notes", "1.9");
  await composeProject("notes", { web }, sources)("up", "--detach");
  release("notes", "2.0");

  const args = { project: "notes", service: "web" };
  expect(await openBox().write("docker.update_compose_service", args)).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("would lack: /run/secrets/key, /etc/site.conf."),
  });
});

describe("a kill of Stackhand", () => {
  const SWAP = ["create", "tag", "create", "stop", "update", "rename", "rename", "start"];
  const ROLLBACK = ["stop", "update", "rename", "rename", "update", "start", "tag", "delete"];
  let nextPort = 3100;

  /** Passes requests to the engine, and calls `kill` for the mutating one with this index. Its reply is withheld. */
  async function startProxy({ index, whileInFlight }, kill) {
    const seen = [];
    const server = http.createServer((request, response) => {
      const { method, url: path, headers } = request;
      const action = method === "DELETE" ? "delete" : path.split("?")[0].split("/").at(-1);
      const isLast = method !== "GET" && seen.push(action) - 1 === index;
      const upstream = http.request({ socketPath: DOCKER_SOCKET, method, path, headers }, (reply) => {
        if (isLast) reply.resume().on("end", () => whileInFlight || kill());
        else reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      });
      request.pipe(upstream).on("finish", () => isLast && whileInFlight && kill());
    });
    const socket = join(scratchDir(), "docker.sock");
    await once(server.listen(socket), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    return { url: `unix://${socket}`, seen };
  }

  /** The engine's rule for what it starts when it restarts. Every stopped container here was stopped by request. */
  const startsWithEngine = ({ State, HostConfig }) =>
    State.Running || (HostConfig.RestartPolicy.Name === "always" && State.Status !== "created");

  async function killAndRecover(name, next, moment, ...flags) {
    // Most of a start's time goes to a bridge network, and only the request `connect` needs one.
    const port = nextPort++;
    const network = moment.request === "connect" ? "bridge" : "host";
    const settings = `--restart always --volume /data --network ${network} --env PORT=${port}`;
    await runOutdated(name, next, ...settings.split(" "), ...flags);
    if (network === "bridge") await docker("network", "connect", "coolify", name);
    const before = await inspect(name);
    const proxy = await startProxy(moment, () => process.kill(program.transport.pid, "SIGKILL"));
    const box = openBox({ url: proxy.url, ...(next !== "crash" && { settleMs: 100 }) });
    const program = await connectMcp(box.env);
    const { change, confirm } = await box.call("write_operation", {
      operation: "docker.update_container",
      args: { container: name },
    });
    await expect(program.call("apply", { change, confirm })).rejects.toThrow("closed");
    const sent = [...proxy.seen];

    const left = await Promise.all((await namesLike(name)).map(inspect));
    const report = await box.call("changes", { change });
    if (report.outcome !== "ok")
      expect(
        left.map(({ Id }) => Id),
        name,
      ).toContain(before.Id);
    expect(left.filter(startsWithEngine).length, name).toBeLessThan(2);
    // A container that crashes at start runs for moments, so either report would be true.
    if (!left.some(({ Image, State }) => Image !== before.Image && next === "crash" && State.Running))
      expect(report.message.includes("Nothing serves"), report.message).toBe(
        !left.some(({ State }) => State.Running),
      );

    const offered = (report.next ?? []).filter(({ tool }) => tool === "write_operation");
    expect(offered, report.message).toHaveLength(report.outcome === "ok" ? 0 : 1);
    const outcome = offered[0] ? await box.apply(await box.call(offered[0].tool, offered[0].args)) : report;

    expect(await namesLike(name), outcome.message).toEqual([name]);
    const after = await inspect(name);
    expect(after.Mounts.map(({ Name }) => Name)).toEqual([before.Mounts[0].Name]);
    expect(after.HostConfig.RestartPolicy.Name).toBe("always");
    expect(await imageId(`${SITE}:${name}`)).toBe(after.Image);
    const answer = await askSite(name, port);
    await askEngine(`/containers/${name}?force=1`, "DELETE");
    return { last: sent.at(-1), outcome: outcome.outcome, answer };
  }

  async function killAtEach(next, from, requests) {
    const limit = pLimit(3);
    const results = await Promise.all(
      requests.map((request, offset) =>
        limit(() =>
          killAndRecover(`to-${next.replace(".", "")}-at-${from + offset}`, next, {
            index: from + offset,
            request,
          }),
        ),
      ),
    );
    expect(results.map(({ last }) => last)).toEqual(requests);
    return results.map(({ outcome, answer }) => `${outcome} ${answer}`);
  }

  test("at each request of an update loses nothing, and the offered call leaves one container serving", async () => {
    const [updated, rolledBack] = ["ok site 2.0", "ok site 1.9"];
    expect(await killAtEach("2.0", 0, [...SWAP, "delete"])).toEqual([
      updated,
      updated,
      ...Array(5).fill(rolledBack),
      updated,
      updated,
    ]);
    expect(await killAtEach("2.1", SWAP.indexOf("stop"), ["connect"])).toEqual([rolledBack]);
  });

  test("at each request of a rollback ends with the old container serving", async () => {
    // After the last request nothing is left, so the offered call is the update, which fails again.
    expect(await killAtEach("crash", SWAP.length - 1, ["start", ...ROLLBACK])).toEqual([
      ...Array(8).fill("ok site 1.9"),
      "failed site 1.9",
    ]);
  });

  test("while the engine is still stopping the old container does not leave it stopped", async () => {
    const moment = { index: SWAP.indexOf("stop"), whileInFlight: true };
    const ignoresStop = ["--stop-signal", "SIGWINCH", "--stop-timeout=8"];
    expect(await killAndRecover("slow", "2.0", moment, ...ignoresStop)).toEqual({
      last: "stop",
      outcome: "ok",
      answer: "site 1.9",
    });
    await expect
      .poll(() =>
        docker(
          "events",
          "--since=1m",
          "--until=0s",
          "--filter=event=restart",
          "--format={{.Actor.Attributes.name}}",
        ),
      )
      .toContain("slow");
  });
});
