import { once } from "node:events";
import { createServer, request } from "node:http";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { provider } from "../../src/providers/docker/provider.ts";
import { openStack, rowsOf, scratchDir } from "../support/stack.ts";
import { DOCKER_SOCKET } from "./addresses.ts";
import { SITE } from "./images/recipes.ts";
import { docker, run, waitUntilReady, writeConfig } from "./programs.ts";

const IMAGE = `${SITE}:2.0`;

/** Most are ordinary words, so that only their place marks them as secret. */
const SECRETS = {
  variable: "correct-horse-battery",
  url: "tangerine-dream",
  option: "purple-monkey-dishwasher",
  shortOption: "quietly-blue-ocean",
  healthCheck: "velvet-thunder",
  label: "marble-sunrise",
  login: "W6ph5Mm5Pz8GgiULbPgzG37mj9g",
  volume: "cactus-lantern",
  logOption: "willow-compass",
  image: "saffron-glacier",
  buildArgument: "hollow-pepper-mill",
  keyLine: "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7",
};

const open = (settings = {}, options = {}) =>
  openStack({ box: { provider: "docker", url: `unix://${DOCKER_SOCKET}`, ...settings } }, options);

const runScript = (name, script, ...options) =>
  docker("run", "--detach", "--name", name, "--network=none", ...options, IMAGE, "sh", "-c", script);

async function plantSecrets() {
  const dockerfile = writeConfig(
    "/data/vault/Dockerfile",
    `FROM ${IMAGE}\nENV LICENSE_KEY=${SECRETS.image}\nARG NPM=none\nRUN true`,
  );
  await docker(
    "build",
    "--network=none",
    "-tvault:1",
    `--build-arg=NPM=${SECRETS.buildArgument}`,
    "-f",
    dockerfile,
    "/data/vault",
  );
  const share = ["type=cifs", "device=//nas.lab.test/share", `o=username=bob,password=${SECRETS.volume}`];
  await docker("volume", "create", ...share.map((option) => `--opt=${option}`), "share");
  await docker(
    ...["run", "--detach", "--name=vault", "--network=none", "--health-interval=200ms", "--health-retries=1"],
    `--env=DB_PASSWORD=${SECRETS.variable}`,
    `--env=DATABASE_URL=postgres://app:${SECRETS.url}@db/app`,
    "--env=PORT=3000",
    `--label=homepage.widget.password=${SECRETS.label}`,
    `--label=traefik.http.middlewares.door.basicauth.users=bob:{SHA}${SECRETS.login}=`,
    "--label=traefik.http.routers.auth.rule=Host(`auth.lab.test`)",
    `--health-cmd=echo refused $DB_PASSWORD; false redis-cli -a ${SECRETS.healthCheck} ping`,
    ...["vault:1", "sh", "-c", 'echo "$DB_PASSWORD $DATABASE_URL $LICENSE_KEY $2"; exec site'],
    ...["sh", "--requirepass", SECRETS.option],
  );
  const splunk = ["splunk-url=http://127.0.0.1:1", `splunk-token=${SECRETS.logOption}`];
  await docker(
    ...["create", "--name=backup", "--log-driver=splunk", ...splunk.map((option) => `--log-opt=${option}`)],
    `--mount=dst=/backup,volume-opt=type=cifs,volume-opt=device=//nas.lab.test/b,volume-opt=o=password=${SECRETS.volume}`,
    ...["--entrypoint=mysqldump", IMAGE, `-p${SECRETS.shortOption}`],
  );
}

async function startProject() {
  const key = ["-----BEGIN PRIVATE KEY-----", SECRETS.keyLine, SECRETS.keyLine, "-----END PRIVATE KEY-----"];
  const file = writeConfig("/data/shop/compose.json", {
    services: {
      web: { image: IMAGE, ports: ["127.0.0.1:8098:3000"], volumes: ["files:/files"] },
      migrate: {
        image: IMAGE,
        tty: true,
        environment: { KEY_FILE: Buffer.from(`${key.join("\n")}\n`).toString("base64") },
        command: ["sh", "-c", "echo $$KEY_FILE | base64 -d; echo migrated"],
      },
    },
    volumes: { files: {} },
  });
  const compose = (...args) => run("docker-compose", ["--file", file, ...args]);
  await compose("up", "migrate");
  await compose("up", "--detach", "web");
}

beforeAll(async () => {
  await docker("pull", IMAGE);
  // Only the pauses order its two streams, so nothing else runs beside it.
  await runScript("crashed", "echo one; sleep 0.5; echo two >&2; sleep 0.5; printf three; exit 3");
  await docker("wait", "crashed");
  await Promise.all([
    plantSecrets(),
    startProject(),
    runScript("crashed-too", "echo '<html>'; echo two >&2; exit 4", "--tty"),
    runScript("greedy", "exec tail /dev/zero", "--memory=16m", "--memory-swap=16m"),
    runScript("mute", "true", "--log-driver=none"),
    runScript("wordy", "yes $(head -c 8000 /dev/zero | tr '\\0' x) | head -n 1000; echo end"),
  ]);
  await docker("wait", "crashed-too", "greedy", "mute", "wordy");
  // The engine misses some kills for memory, so the container runs until it has seen one.
  async function isKillSeen() {
    await docker("start", "greedy");
    await docker("wait", "greedy");
    return (await docker("inspect", "--format={{.State.OOMKilled}}", "greedy")) === "true";
  }
  await vi.waitUntil(isKillSeen, { timeout: 30_000 });
  const isUnhealthy = async () =>
    expect(await docker("inspect", "--format={{.State.Health.Status}}", "vault")).toBe("unhealthy");
  await waitUntilReady("vault", isUnhealthy, { log: () => "" });
});

/** A socket in front of the engine's that notes each request. */
async function recordRequests() {
  const requests = [];
  const server = createServer(({ method, url: path }, response) => {
    requests.push(`${method} ${path.split("?")[0]}`);
    request({ socketPath: DOCKER_SOCKET, method, path }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ).end();
  });
  const socket = `${scratchDir()}/docker.sock`;
  await once(server.listen(socket), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `unix://${socket}`, requests };
}

test("find lists containers, projects and the host, with one request for each kind", async () => {
  const { url, requests } = await recordRequests();
  const { call } = open({ url });
  const list = async (args) => rowsOf((await call("find", args)).data);

  const all = await list({});
  expect(requests.toSorted()).toEqual(["GET /containers/json", "GET /containers/json", "GET /info"]);
  expect(Object.fromEntries(all.map(({ ref, status }) => [ref, status]))).toMatchObject({
    "box/container/backup": "created",
    "box/container/crashed": "exited",
    "box/container/vault": "running:unhealthy",
    "box/compose_project/shop": "running:partly",
    "box/docker_host/lab": "running",
  });
  expect(all.filter(({ ref }) => /volume|image|network/.test(ref))).toEqual([]);
  expect(await list({ labels: "com.docker.compose.service=web" })).toEqual([
    { ref: "box/container/shop-web-1", status: "running", image: IMAGE, ports: "127.0.0.1:8098->3000/tcp" },
  ]);
  expect(await list({ kind: "docker_volume", query: "sh" })).toMatchObject([
    { ref: "box/docker_volume/share", status: "unused" },
    { ref: "box/docker_volume/shop_files", status: "in_use" },
  ]);
  expect(await list({ kind: "docker_network", query: "shop" })).toMatchObject([{ containers: 2 }]);
  expect(await list({ kind: "docker_image", query: "vault" })).toMatchObject([{ status: "in_use" }]);
});

test("get says why a container is not up", async () => {
  const { call } = open();
  const get = (target, view) => call("get", { target, view });

  expect(await get("crashed")).toMatchObject({
    message: "crashed exited with code 3.",
    data: { status: "exited", exit_code: 3, oom_killed: false, restarts: 0 },
  });
  expect((await get("greedy")).data).toMatchObject({
    exit_code: 137,
    oom_killed: true,
    memory_limit_mib: 16,
  });
  expect((await get("vault")).data).toMatchObject({
    status: "running:unhealthy",
    health_output: "refused ***",
  });

  const history = async (target) => rowsOf((await get(target, "history")).data);
  expect(await history("crashed")).toMatchObject([
    { action: "die", exit_code: 3 },
    { action: "start" },
    { action: "create" },
  ]);
  expect(await history("greedy")).toContainEqual(expect.objectContaining({ action: "oom" }));
  expect(JSON.stringify(await history("vault"))).not.toContain("exec");
});

test("a name that is the start of another container's id is not that container", async () => {
  const id = await docker("inspect", "--format={{.Id}}", "crashed");
  const get = (text) => open().call("get", { target: `box/container/${text}` });

  expect(await get(id.slice(0, 4))).toMatchObject({ reason: "not_found" });
  expect((await get(id.slice(0, 12))).data.ref).toBe("box/container/crashed");
});

test("metrics show CPU and memory against their limits", async () => {
  await runScript("busy", "while :; do :; done", "--cpus=0.2", "--memory=128m");
  onTestFinished(() => docker("rm", "--force", "busy"));

  const { call } = open();
  const { data } = await call("get", { target: "busy", view: "metrics" });
  expect(data).toMatchObject({ memory_limit_mib: 128, processes: 1 });
  expect(data.cpu_percent).toSatisfy((percent) => percent > 0 && percent < 40);
  expect(data.memory_mib).toSatisfy((mib) => mib > 0 && mib < 16);
  expect(await call("get", { target: "crashed", view: "metrics" })).toMatchObject({ reason: "conflict" });
});

test("the host has its memory, its disk and the space that Docker could free", async () => {
  const { data, message } = await open().call("get", { target: "box/docker_host/lab" });
  expect(message).toBeUndefined();
  expect(data.memory_available_mib).toSatisfy((mib) => mib > 0 && mib < data.memory_mib);
  expect(data.disk_free_mb).toSatisfy((mb) => mb > 0 && mb < data.disk_mb);
  expect(rowsOf(data.disk_usage)).toMatchObject([
    { type: "images" },
    { type: "containers", count: 10, unused: 7 },
    // The engine does not measure the volumes that are network shares.
    { type: "volumes", count: 1, unused: 0 },
    { type: "build_cache" },
  ]);
});

test("logs of stopped containers and of a project", async () => {
  const { call } = open();
  const lines = async (target, more) => (await call("logs", { target, ...more })).data.lines;

  expect(await lines("crashed")).toEqual(["one", "two", "three"]);
  expect(await lines("crashed-too")).toEqual(["<html>", "two"]);
  expect(await lines("shop", { lines: 2 })).toEqual([
    "shop-migrate-1 | migrated",
    "shop-web-1 | site 2.0 listening on port 3000",
  ]);
  expect(await lines("shop", { container: "web" })).toEqual(["site 2.0 listening on port 3000"]);
  expect((await call("logs", { target: "shop", container: "wep" })).message).toContain(
    "It has: migrate, web.",
  );
  expect(await call("logs", { target: "mute" })).toMatchObject({
    reason: "unsupported",
    message: expect.stringContaining('log driver is "none"'),
  });
  expect(await call("logs", { target: "wordy", match: "end" })).toMatchObject({
    message: expect.stringContaining("so only its last 157 were read"),
    data: { lines: ["end"] },
  });
});

test("at read, every call sends only GET, and no result holds a secret", async () => {
  const { url, requests } = await recordRequests();
  const { call, read } = open({ url }, { capability: "read" });
  const results = [];
  const targets = {};
  for (const { kind } of provider.kinds) {
    const found = await call("find", { kind, fields: ["name", "labels"] });
    results.push(found);
    targets[kind] = rowsOf(found.data).map(({ ref }) => ref);
  }
  const asking = Object.values(targets)
    .flat()
    .flatMap((target) => [
      ...["summary", "full", "env", "history"].map((view) => call("get", { target, view })),
      call("logs", { target }),
    ]);
  results.push(...(await Promise.all(asking)));
  const argumentsFor = (id) => {
    const [, name] = /^docker\.get_(container|volume|image|network)/.exec(id) ?? [];
    return name ? (targets[name] ?? targets[`docker_${name}`]).map((ref) => ({ [name]: ref })) : [{}];
  };
  for (const { id } of provider.operations.filter(({ effect }) => effect === "read")) {
    const answers = await Promise.all(argumentsFor(id).map((args) => read(id, args)));
    expect(
      answers.map(({ outcome }) => outcome),
      id,
    ).toContain("ok");
    results.push(...answers);
  }
  expect(await call("control", { targets: ["vault"], action: "stop" })).toMatchObject({ outcome: "refused" });

  expect(requests.filter((each) => !/^(GET|HEAD) /.test(each))).toEqual([]);
  expect(results.filter(({ reason }) => ["internal_error", "unexpected_response"].includes(reason))).toEqual(
    [],
  );
  const text = JSON.stringify(results);
  expect(Object.keys(SECRETS).filter((name) => text.includes(SECRETS[name]))).toEqual([]);
  for (const shown of [
    "Host(`auth.lab.test`)",
    '["PORT","3000"',
    "--requirepass ***",
    "//nas.lab.test/share",
  ])
    expect(text).toContain(shown);
});

test("reveal shows a variable where the connection allows it", async () => {
  const { call } = open({ allowReveal: true });
  const { data } = await call("get", { target: "vault", reveal: "DB_PASSWORD" });
  expect(data.value).toBe(SECRETS.variable);
});
