import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { readHostUsage } from "../../src/providers/docker/host/usage.ts";
import { scratchHome } from "../support/home.ts";
import { cliJson } from "../support/program.ts";
import { configure, scratchDir } from "../support/stack.ts";
import { openBox } from "./docker-context.ts";
import { docker, run, startServer } from "./programs.ts";
import { DOCKER_TCP } from "./servers/engine.ts";
import { PROXY } from "./servers/proxy.ts";
import { startSshd } from "./servers/sshd.ts";
import { startTlsEngine } from "./servers/tls-engine.ts";

const SOCKET = "unix:///var/run/docker.sock";
const AUTHORIZED_KEYS = "/root/.ssh/authorized_keys";
const createVolume = (Name) => ({ method: "POST", path: "/volumes/create", json: { Name } });
const listedBy = async (box) => JSON.stringify(await box.read("docker.list_containers", {}));
const sshProcesses = () => run("pgrep", ["-x", "ssh"]).catch(() => "");

async function failureOf(settings) {
  const { context } = await openBox(settings);
  const error = await context()
    .http.send(createVolume("never"))
    .catch((thrown) => thrown);
  expect(error.impact).toBe("none");
  return `${error.reason}: ${error.message}`;
}

async function usageOf(url) {
  const context = (await openBox({ url })).context();
  return readHostUsage(context, JSON.parse((await context.http.send({ method: "GET", path: "/info" })).text));
}

test("a socket and plain TCP on loopback reach the engine, and a missing socket is named", async () => {
  for (const url of [SOCKET, DOCKER_TCP]) expect(await listedBy(await openBox({ url }))).toContain(PROXY);
  expect(await failureOf({ url: `unix://${scratchDir()}/docker.sock` })).toContain(
    "The socket does not exist",
  );
});

test("an engine that demands a client certificate takes a signed one, and no other", async () => {
  const { url, certPath, unsignedCertPath } = await startTlsEngine();
  const { context } = await openBox({ url, certPath });
  expect((await context().http.send(createVolume("secure"))).status).toBe(201);

  // The engine's reset of the connection can overtake its TLS alert, which leaves the cause unknown.
  await expect
    .poll(() => failureOf({ url, certPath: unsignedCertPath }), { timeout: 10_000 })
    .toMatch(/^credential_rejected: .*client certificate/);
  expect(await failureOf({ url })).toContain("certPath");
  cpSync(`${unsignedCertPath}/cert.pem`, `${certPath}/ca.pem`);
  expect(await failureOf({ url, certPath })).toContain("be signed by ca.pem");
  cpSync(`${unsignedCertPath}/key.pem`, `${certPath}/key.pem`);
  expect((await (await openBox({ url, certPath })).read("docker.list_containers", {})).message).toContain(
    "cannot be used",
  );
});

test("reads and writes over ssh share one login, with the user's config, and no ssh is left", async () => {
  const sshd = await startSshd();
  writeFileSync(
    "/root/.ssh/config",
    `Host prod\nHostName ${sshd.host}\nRequestTTY force\nRemoteCommand tmux\n`,
  );
  writeFileSync("/root/.ssh/rc", "echo Welcome");
  const logins = () => sshd.log().split("Accepted publickey").length;
  const before = logins();
  const box = await openBox({ url: "ssh://prod:22/var/run/docker.sock" });
  for (const name of ["one", "two"]) {
    expect(await listedBy(box)).toContain(PROXY);
    await box.context().http.send(createVolume(name));
  }
  expect(await docker("volume", "ls", "--quiet")).toBe("one\ntwo");
  expect(logins() - before).toBe(1);

  // The idle connection breaks, and the next write goes through a new one.
  process.kill(Number(await sshProcesses()));
  expect((await box.context().http.send(createVolume("three"))).status).toBe(201);
  await box.engine.close();
  await expect.poll(sshProcesses).toBe("");

  const env = configure({ box: { provider: "docker", url: sshd.url } }, { env: { PATH: process.env.PATH } });
  expect(await run("node", ["--import", "tsx", "test/lab/docker-idle.ts"], { env, timeout: 30_000 })).toBe(
    "OK 3",
  );
  await expect.poll(sshProcesses).toBe("");
});

test("ssh uses the user's master connection, and never becomes one", async () => {
  const sshd = await startSshd();
  const master = `${scratchDir()}/master`;
  writeFileSync("/root/.ssh/config", `ControlMaster auto\nControlPath ${master}\nControlPersist 20\n`);
  expect(await listedBy(await openBox({ url: sshd.url }))).toContain(PROXY);
  expect(existsSync(master)).toBe(false);

  await run("ssh", [sshd.host, "true"]);
  writeFileSync(AUTHORIZED_KEYS, "");
  const box = await openBox({ url: sshd.url });
  expect(await listedBy(box)).toContain(PROXY);
  await box.engine.close();
  await run("ssh", ["-O", "exit", sshd.host]);
});

test("a ProxyCommand that hangs ends with the call", async () => {
  const { url } = await startSshd();
  writeFileSync("/root/.ssh/config", "ProxyCommand sleep 77\n");
  const proxies = () => run("pgrep", ["-fx", "sleep 77"]).catch(() => "");
  const cancel = new AbortController();
  const { context } = await openBox({ url });
  const sending = context({ signal: cancel.signal }).http.send(createVolume("never"));
  await expect.poll(proxies).not.toBe("");
  cancel.abort();
  await expect(sending).rejects.toMatchObject({ impact: "none" });
  await expect.poll(proxies).toBe("");
});

test("the program reaches the engine with a key that is only in an agent, and passes doctor", async () => {
  const { url, identityFile } = await startSshd();
  const env = { ...scratchHome().env, PATH: process.env.PATH, SSH_AUTH_SOCK: `${scratchDir()}/agent` };
  const agent = await startServer("ssh-agent", ["ssh-agent", "-D", "-a", env.SSH_AUTH_SOCK], {
    ready: () => run("ssh-add", [identityFile], { env }),
  });
  onTestFinished(agent.stop);
  await run("ssh-keygen", ["-p", "-N", "a passphrase", "-f", identityFile]);

  const added = await cliJson(["init", "--provider", "docker", "--docker-context", "default"], {
    ...env,
    DOCKER_HOST: url,
  });
  expect(added.outcome).toBe("ok");
  expect(JSON.stringify(await cliJson(["find", PROXY], env))).toContain(`docker/container/${PROXY}`);
  expect(JSON.stringify(await cliJson(["doctor"], env))).toContain(`answers at ${url}.`);
  const withoutAgent = await cliJson(["get", `docker/container/${PROXY}`], {
    ...env,
    SSH_AUTH_SOCK: undefined,
  });
  expect(withoutAgent.message).toContain("pass SSH_AUTH_SOCK");
  await expect.poll(sshProcesses).toBe("");
});

test("a failure over ssh quotes ssh, names the fix, and has sent nothing", async () => {
  const { url, knownHostsFile } = await startSshd();
  const key = readFileSync(AUTHORIZED_KEYS, "utf8");
  expect(await failureOf({ url: `${url}:2` })).toMatch(/^network_error: .*Connection refused/);
  expect(await failureOf({ url: `${url}/run/lab/none.sock` })).toMatch(/none\.sock.*Start the engine/);

  const forced = (command) =>
    writeFileSync(AUTHORIZED_KEYS, `command="${command} $SSH_ORIGINAL_COMMAND" ${key}`);
  forced("PATH=/nowhere; eval");
  expect(await failureOf({ url })).toMatch(/^unsupported: .*not found.*Install the Docker CLI/);
  forced("HOME=/tmp setpriv --reuid 65534 --regid 65534 --clear-groups");
  expect(await failureOf({ url })).toMatch(/^permission_denied: .*permission denied.*group docker/);

  writeFileSync(AUTHORIZED_KEYS, "");
  expect(await failureOf({ url })).toMatch(
    /^credential_rejected: .*Permission denied \(publickey\).*SSH_AUTH_SOCK/,
  );
  writeFileSync(knownHostsFile, `${new URL(url).hostname} ${key}`);
  expect(await failureOf({ url })).toMatch(/Host key verification failed.*not the one in known_hosts/);
  writeFileSync(knownHostsFile, "");
  expect(await failureOf({ url })).toMatch(/Host key verification failed.*not in known_hosts/);
});

test("a host's memory and disk are those of free and df, locally and over ssh, and else unknown", async () => {
  const { url } = await startSshd();
  const [, line] = (
    await run("df", ["--block-size=1", "--output=size,avail,itotal", "/var/lib/docker"])
  ).split("\n");
  const [size, free, inodes] = line.trim().split(/ +/).map(Number);
  const [total, , , , , available] = (await run("free", ["--bytes"])).match(/\d+/g).map(Number);
  for (const { memory, disk } of [await usageOf(SOCKET), await usageOf(url)]) {
    expect(disk).toMatchObject({ path: "/var/lib/docker", totalBytes: size, inodes: { total: inodes } });
    expect(disk.freeBytes / free).toBeCloseTo(1, 1);
    expect(memory.totalBytes).toBe(total);
    expect(Math.abs(memory.availableBytes - available)).toBeLessThan(total / 5);
  }
  expect(await usageOf(DOCKER_TCP)).toBeUndefined();

  writeFileSync(
    AUTHORIZED_KEYS,
    `restrict,command="docker system dial-stdio" ${readFileSync(AUTHORIZED_KEYS)}`,
  );
  expect(await usageOf(url)).toBeUndefined();
});
