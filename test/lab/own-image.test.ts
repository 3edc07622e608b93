import { once } from "node:events";
import { copyFileSync, mkdirSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import { pipeline } from "node:stream";
import { afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { connectHttp, send } from "../support/gateway.ts";
import { DOCKER_SOCKET, HOST_ADDRESS } from "./addresses.ts";
import { startSite } from "./containers.ts";
import { importFilesystem } from "./images/publish.ts";
import { docker, logsOf, run, writeConfig } from "./programs.ts";
import { PROJECT } from "./runner/requirements.ts";
import { startNpmRegistry } from "./servers/npm-registry.ts";
import { startSshd } from "./servers/sshd.ts";

const DIR = "/data/gateway";
const BASE = "lab-node";
/** The names that Compose gives to the image and the container of the service stackhand in the project gateway. */
const IMAGE = "gateway-stackhand";
const CONTAINER = "gateway-stackhand-1";
/** The proxy has 8080. */
const PORT = 8090;
const MCP_URL = `http://127.0.0.1:${PORT}/mcp`;
const BUILD_TIMEOUT_MS = 360_000;

const compose = (...args) => run("docker", ["compose", ...args], { cwd: DIR });
const inspect = async () => JSON.parse(await docker("inspect", CONTAINER))[0];
const inside = (script) => docker("exec", CONTAINER, "sh", "-c", script);

/** Stands in for the official Node image: this machine's Node and npm, with Debian's ssh and libraries. */
async function buildBase(registry) {
  // The SQLite driver links to parts of the C library that Node does not.
  const libc = (await run("dpkg", ["--listfiles", "libc6"])).match(/^\S+\/lib\w+\.so\.\d+$/gm);
  const files = await importFilesystem({
    user: { name: "node", id: 1000, home: "/home/node" },
    files: {
      ...Object.fromEntries(libc.map((path) => [path, path])),
      "/usr/local/bin/node": process.execPath,
      "/usr/local/lib/node_modules/npm": `${dirname(dirname(process.execPath))}/lib/node_modules/npm`,
      "/usr/local/bin/ssh": "/usr/bin/ssh",
      "/usr/local/bin/install": "/usr/bin/install",
      "/usr/bin/env": "/usr/bin/env",
    },
  });
  writeConfig(
    "/data/base/Dockerfile",
    `FROM ${files}
     RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm && install -d -o node -g node /home/node
     ENV npm_config_registry=${registry} npm_config_audit=false npm_config_update_notifier=false`,
  );
  await docker("build", "--tag", BASE, "/data/base");
}

/** Starts the project's compose.yaml. `additions` go into the service, through an override file. */
async function startGateway(dockerHost, additions) {
  writeConfig(`${DIR}/stackhand.env`, `STACKHAND_CAPABILITY=write\nSTACKHAND_DOCKER_HOST=${dockerHost}\n`);
  writeConfig(`${DIR}/.env`, `GATEWAY_PORT=${PORT}\n`);
  copyFileSync(`${PROJECT}/compose.yaml`, `${DIR}/compose.yaml`);
  // The image's own check, at a shorter interval.
  const stackhand = { healthcheck: { interval: "2s" }, ...additions };
  writeConfig(`${DIR}/compose.override.yaml`, { services: { stackhand } });
  await compose("up", "--no-build", "--wait").catch(async ({ stderr }) => {
    throw new Error(`${stderr}\n${await logsOf(CONTAINER)}`);
  });
  const created = await compose(
    "exec",
    "stackhand",
    "stackhand",
    "keys",
    "create",
    "--name",
    "agent",
    "--capability",
    "write",
    "--json",
  );
  return JSON.parse(created).key;
}

async function callTool(key, name, args) {
  const client = await connectHttp(MCP_URL, key);
  return client.call(name, args);
}

beforeAll(async () => {
  const registry = await startNpmRegistry();
  await buildBase(registry.url);
  await docker("build", "--memory", "2g", "--build-arg", `NODE_IMAGE=${BASE}`, "--tag", IMAGE, PROJECT).catch(
    (error) => {
      throw new Error(`${error.stdout}\n${error.stderr}`);
    },
  );
  registry.stop();
  await startSite("shop", { args: ["--init"] });
}, BUILD_TIMEOUT_MS);

afterEach(() => compose("down", "--volumes"));

test("the image serves as compose.yaml runs it, reaches the Docker socket, and keeps its journal", async () => {
  const key = await startGateway(`unix://${DOCKER_SOCKET}`, {
    volumes: [`${DOCKER_SOCKET}:${DOCKER_SOCKET}`],
    group_add: [String(statSync(DOCKER_SOCKET).gid)],
  });
  const first = await inspect();
  expect(first.State.Health.Status).toBe("healthy");
  expect(first.Config.Healthcheck.Test).toEqual(["CMD", "stackhand", "healthcheck"]);
  const status = await inside("cat /proc/$(pidof node)/status");
  expect(status).toMatch(/^Uid:\s+1000\s+1000/m);
  expect(status).toMatch(/^CapBnd:\s+0+$/m);
  expect(status).toMatch(/^NoNewPrivs:\s+1$/m);
  await expect(inside("touch /home/node/file")).rejects.toThrow("Read-only file system");

  expect((await send(MCP_URL, { method: "POST" })).status).toBe(401);
  const restart = await callTool(key, "control", { action: "restart", targets: ["shop"] });
  expect(restart).toMatchObject({ outcome: "ok", verification: "confirmed" });

  await compose("stop");
  expect((await inspect()).State).toMatchObject({ Status: "exited", ExitCode: 0 });
  await compose("up", "--no-build", "--force-recreate", "--wait");
  expect((await inspect()).Id).not.toBe(first.Id);
  expect(JSON.stringify(await callTool(key, "changes", {}))).toContain(restart.change);
  expect(await callTool(key, "changes", { change: restart.change })).toMatchObject({ outcome: "ok" });
});

test("the socket is refused without its group, and the message says so", async () => {
  const key = await startGateway(`unix://${DOCKER_SOCKET}`, {
    volumes: [`${DOCKER_SOCKET}:${DOCKER_SOCKET}`],
  });
  const result = await callTool(key, "find", { kind: "container" });
  expect(result.outcome).not.toBe("ok");
  expect(JSON.stringify(result)).toMatch(/group/);
});

test("the image reaches an engine over ssh, with a mounted key", async () => {
  const sshd = await startSshd();
  // The lab's sshd listens on loopback, which a container cannot reach.
  const forward = createServer((socket) => pipeline(socket, connect(22, "127.0.0.1"), socket, () => {}));
  await once(forward.listen(0, HOST_ADDRESS), "listening");
  onTestFinished(() => void forward.close());
  mkdirSync(`${DIR}/ssh`, { recursive: true });
  await run("cp", [sshd.identityFile, sshd.knownHostsFile, `${DIR}/ssh`]);
  writeConfig(`${DIR}/ssh/config`, `HostKeyAlias ${sshd.host}\n`);
  await run("chown", ["--recursive", "1000:1000", `${DIR}/ssh`]);

  const key = await startGateway(`ssh://root@${HOST_ADDRESS}:${forward.address().port}`, {
    volumes: ["./ssh:/home/node/.ssh:ro"],
  });
  const log = await callTool(key, "logs", { target: "shop" });
  expect(log.data.lines.at(-1)).toBe("site latest listening on port 3000");
});
