import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { startBackend } from "../../../test/support/caddy.ts";
import { scratchDir } from "../../../test/support/stack.ts";
import { Redactor } from "../../redact/redactor.ts";
import { ProviderClient } from "../client.ts";
import { SshAgent } from "./agent.ts";

const STAND_IN = fileURLToPath(new URL("../../../test/support/ssh-stand-in.mjs", import.meta.url));
const GET = { method: "GET", path: "/thing" };
const POST = { method: "POST", path: "/thing", json: {} };
const ssh = { user: "deploy", host: "box", port: "2222", command: ["relay", "a b"], pingPath: "/_ping" };

async function open(behaviour = {}, listener = (request, response) => response.end(request.url)) {
  const home = scratchDir();
  const seen = [];
  const { address } = await startBackend((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    return request.method === "HEAD" && !behaviour.hangs ? response.end() : listener(request, response);
  });
  writeFileSync(`${home}/ssh`, `#!/bin/sh\nexec '${process.execPath}' '${STAND_IN}' "$@"`, { mode: 0o755 });
  writeFileSync(`${home}/ssh.json`, JSON.stringify({ port: Number(address.split(":")[1]), ...behaviour }));
  const env = { HOME: home, PATH: behaviour.path ?? home, SSH_AUTH_SOCK: "/agent", HCLOUD_TOKEN: "secret" };
  const client = new ProviderClient(
    { name: "box", url: "ssh://deploy@box:2222", timeoutMs: 30_000, ssh },
    "",
    { explain: () => ({}) },
    async () => ({ headers: {} }),
    undefined,
    undefined,
    new SshAgent(ssh, env),
  );
  onTestFinished(() => client.close());
  const send = (request, signal) =>
    client
      .within({ deadline: Date.now() + 30_000, mayMutate: true, redactor: new Redactor(), signal })
      .send(request);
  const starts = () => readFileSync(`${home}/ssh.log`, "utf8").trim().split("\n").map(JSON.parse);
  return { client, send, seen, starts };
}

const hasEnded = (pid) =>
  expect
    .poll(() =>
      Promise.resolve()
        .then(() => process.kill(pid, 0))
        .catch(() => false),
    )
    .toBe(false);

test("reads and writes share one ssh, which gets no token and ends on close", async () => {
  const { client, send, seen, starts } = await open({ stdout: "Welcome!\r\n\r\n" });
  for (const request of [GET, GET, POST]) expect((await send(request)).text).toBe("/thing");
  expect(seen).toEqual(["HEAD /_ping", "GET /thing", "GET /thing", "HEAD /_ping", "POST /thing"]);

  const [{ pid, args, env }, ...others] = starts();
  expect(others).toEqual([]);
  expect(args.slice(-7)).toEqual(["-l", "deploy", "-p", "2222", "--", "box", "relay 'a b'"]);
  expect(env.SSH_AUTH_SOCK).toBe("/agent");
  expect(env.HCLOUD_TOKEN).toBeUndefined();
  client.close();
  await hasEnded(pid);
});

test("a HEAD request leaves its ssh open", async () => {
  const { send, starts } = await open();
  for (const method of ["HEAD", "HEAD", "GET"]) await send({ ...GET, method });
  expect(starts()).toHaveLength(1);
});

test("many reads at once take three ssh processes", async () => {
  const { send, starts } = await open({}, (_, response) => response.end("x".repeat(300_000)));
  const replies = await Promise.all(Array.from({ length: 40 }, () => send(GET)));
  expect(new Set(replies.map(({ text }) => text.length))).toEqual(new Set([300_000]));
  expect(starts()).toHaveLength(3);
});

test("a refused key is tried once for a whole call, and the write was not sent", async () => {
  const { send, starts } = await open({
    status: 255,
    stderr: "deploy@box: Permission denied (publickey).\r\n",
  });
  for (const { reason } of await Promise.allSettled([POST, GET, GET, GET, GET].map((each) => send(each)))) {
    expect(reason).toMatchObject({ reason: "credential_rejected", impact: "none" });
    expect(reason.message).toContain("(deploy@box: Permission denied (publickey).)");
  }
  expect(starts()).toHaveLength(1);
});

test("a missing ssh is named", async () => {
  const { send } = await open({ path: "/nowhere" });
  await expect(send(POST)).rejects.toMatchObject({
    impact: "none",
    message: expect.stringContaining("Install OpenSSH"),
  });
});

test("a write that is cancelled before the API answers the ping was not sent, and its ssh ends", async () => {
  const cancel = new AbortController();
  const { send, seen, starts } = await open({ hangs: true }, () => cancel.abort());
  await expect(send(POST, cancel.signal)).rejects.toMatchObject({ reason: "interrupted", impact: "none" });
  expect(seen).toEqual(["HEAD /_ping"]);
  await hasEnded(starts()[0].pid);
});

test("a write whose ssh dies after sending has an unknown outcome, and is not repeated", async () => {
  const { send, seen, starts } = await open({}, () => process.kill(starts()[0].pid));
  await expect(send(POST)).rejects.toMatchObject({ reason: "network_error", impact: "unknown" });
  expect(seen).toEqual(["HEAD /_ping", "POST /thing"]);
});

test("a reply without a length is complete only if ssh ends cleanly", async () => {
  const start = "HTTP/1.1 200 OK\r\n\r\npart";
  const clean = await open({}, ({ socket }) => socket.end(start));
  expect((await clean.send(POST)).text).toBe("part");

  const cut = await open({}, ({ socket }) => socket.write(start));
  const listen = () => () => process.kill(cut.starts()[0].pid);
  await expect(cut.send({ ...POST, listen })).rejects.toMatchObject({ impact: "unknown" });
});
