import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { SHELL_ENV } from "../../sandbox/coolify/host/compose-file.ts";
import { PROXY_ADDRESS } from "./addresses.ts";
import { containers, images, logs, volumes, withMergedOutput } from "./docker-host-queries.ts";
import { writeConfig } from "./programs.ts";
import { resetLab } from "./reset.ts";
import { PROXY, PROXY_NETWORK } from "./servers/proxy.ts";

// Compose expands references from its own environment too. The lab has only the classic builder.
const ENV = { ...SHELL_ENV, PATH: process.env.PATH, DOCKER_BUILDKIT: "0" };

async function runDocker(args, { input, env } = {}) {
  const stdio = [input === undefined ? "ignore" : "pipe", "pipe", "ignore"];
  const child = spawn("sh", withMergedOutput(["docker", ...args]), { env: { ...ENV, ...env }, stdio });
  child.stdin?.end(input);
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  return { code: code ?? 1, output };
}

function composeOn(directory, project) {
  return ["compose", `--project-name=${project}`, `--file=${directory}/docker-compose.yaml`];
}

function pathType(path) {
  if (!existsSync(path)) return undefined;
  return statSync(path).isDirectory() ? "directory" : "file";
}

async function visit(address, headers = {}) {
  const url = new URL(address);
  const request = (url.protocol === "https:" ? https : http).get({
    host: PROXY_ADDRESS,
    path: url.pathname + url.search,
    headers: { host: url.host, ...headers },
    servername: url.hostname,
    rejectUnauthorized: false,
    agent: false,
  });
  const [response] = await once(request, "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

/** The lab's Docker engine, Compose and Traefik as a `Host`, for the length of one test. `reset` cleans up after it. */
export function openDockerHost(reset = resetLab) {
  const running = new Set();
  const scratch = [];
  let isOpen = true;
  onTestFinished(async () => {
    isOpen = false;
    await Promise.all(running);
    for (const directory of scratch) rmSync(directory, { recursive: true });
    await reset();
  });

  /** Never resolves after the test, so that a deployment that it left behind cannot reach the next one. */
  const docker = (args, options) =>
    new Promise((resolve, reject) => {
      if (isOpen) running.add(runDocker(args, options).then((result) => isOpen && resolve(result), reject));
    });

  return {
    writeFile: (path, content) => void writeConfig(path, content),
    makeDirectory: (path) => void mkdirSync(path, { recursive: true }),
    pathType,
    readFile: (path) => (pathType(path) === "file" ? readFileSync(path, "utf8") : undefined),
    removePath: (path) => rmSync(path, { recursive: true, force: true }),

    async createNetwork(name) {
      if (name === PROXY_NETWORK) return;
      const { code, output } = await docker(["network", "create", "--attachable", name]);
      if (code !== 0 && !output.includes("already exists")) throw new Error(output);
      await docker(["network", "connect", name, PROXY]);
    },
    async removeNetwork(name) {
      await docker(["network", "disconnect", name, PROXY]);
      await docker(["network", "rm", name]);
    },
    connectNetwork: (network, container, alias) =>
      docker(["network", "connect", ...(alias ? [`--alias=${alias}`] : []), network, container]),
    volumes,
    removeVolume: async (name) => void (await docker(["volume", "rm", name])),

    images,
    pull: (image) => docker(["pull", image]),
    build(image, dockerfile, args) {
      const flags = Object.entries(args).map(([name, value]) => `--build-arg=${name}=${value}`);
      return docker(["build", "--force-rm", `--tag=${image}`, ...flags, "-"], { input: dockerfile });
    },
    removeImage: async (image) => void (await docker(["rmi", image])),

    composeCheck({ project, file, envFile, env }) {
      const directory = mkdtempSync(`${tmpdir()}/compose-`);
      scratch.push(directory);
      writeFileSync(`${directory}/docker-compose.yaml`, file);
      writeFileSync(`${directory}/.env`, envFile);
      const check = ["config", "--quiet", "--no-env-resolution"];
      return docker([...composeOn(directory, project), ...check], { env });
    },
    composeUp({ directory, project, services = [], noDeps, forceRecreate, removeOrphans, env }) {
      const flags = [
        ...(noDeps ? ["--no-deps"] : []),
        ...(forceRecreate ? ["--force-recreate"] : []),
        ...(removeOrphans ? ["--remove-orphans"] : []),
      ];
      return docker([...composeOn(directory, project), "up", "--detach", ...flags, ...services], { env });
    },
    containers,
    logs,
    start: (container) => docker(["start", container]),
    stop: (container) => docker(["stop", container]),
    restart: (container) => docker(["restart", container]),
    remove: (container) => docker(["rm", "--force", container]),
    exec: (container, command) => docker(["exec", container, "sh", "-c", `exec 2>&1\n${command}`]),
    async saveDump(container, command, path) {
      mkdirSync(dirname(path), { recursive: true });
      const pipe = `docker exec "$@" ${path.endsWith(".gz") ? "| gzip" : ""} >"$0"`;
      const child = spawn("sh", ["-c", pipe, path, container, ...command], {
        env: ENV,
        stdio: ["ignore", "ignore", "pipe"],
      });
      const [output, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
      return { code: code ?? 1, output };
    },

    visit,
  };
}
