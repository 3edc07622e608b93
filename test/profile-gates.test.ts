import { chmodSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { tokenIn } from "../src/profiles/vbcdx-coolify/credential-format.ts";
import { readSettings } from "../src/profiles/vbcdx-coolify/settings.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { bearer, send } from "./support/gateway.ts";
import {
  credentialText,
  envelopesOf,
  newApplication,
  openProfile,
  PROFILE,
  privateFile,
  profileEnv,
} from "./support/profile.ts";
import { cli, cliJson, connectMcp } from "./support/program.ts";
import { rowsOf, scratchDir } from "./support/stack.ts";

const unexpanded = (name) => `\${${name}}`;

async function bareCalls(env) {
  const { client } = await connectMcp(env, { args: ["mcp", ...PROFILE] });
  expect([client.getServerVersion().name, (await client.listTools()).tools.length]).toEqual(["coolify", 27]);
  return envelopesOf(client);
}

test("the gates come in order: arguments, writes, confirmation, settings, credential, HTTP", async () => {
  const sim = await startTestCoolify();
  const { uuid } = sim.application("shop");
  const confirm = `stop application ${uuid} docker_cleanup=true`;
  const args = { uuid, docker_cleanup: true, credential_file: "relative" };
  const expectRefusal = async (call, more, reason, name = "stop_application") => {
    const envelope = await call(name, { ...args, ...more });
    expect(envelope).toMatchObject({
      outcome: "refused",
      reason,
      request: { method: "POST", attempted: false },
    });
    return envelope;
  };

  const off = await bareCalls(
    profileEnv(undefined, { VBCDX_COOLIFY_WRITES: undefined, STACKHAND_CAPABILITY: "full" }),
  );
  await expectRefusal(off, {}, "validation_failed");
  await expectRefusal(off, { confirm: "" }, "validation_failed");
  await expectRefusal(off, { confirm: "wrong" }, "write_gate_disabled");
  await expectRefusal(off, { docker_cleanup: undefined }, "write_gate_disabled", "deploy");

  const write = await bareCalls(profileEnv(undefined, { VBCDX_COOLIFY_WRITES: "write" }));
  await expectRefusal(write, { confirm }, "write_gate_disabled");
  await expectRefusal(write, { docker_cleanup: undefined }, "server_not_configured", "deploy");

  const full = await bareCalls(profileEnv(undefined));
  await expectRefusal(full, { confirm: " " }, "confirmation_required");
  const mismatch = await expectRefusal(
    full,
    { confirm: confirm.replace("true", "false") },
    "confirmation_mismatch",
  );
  expect(mismatch.message).toContain(confirm);
  await expectRefusal(full, { confirm }, "server_not_configured");

  const configured = await bareCalls(
    profileEnv(sim, { COOLIFY_TOKEN: sim.token, VBCDX_AGENTS_TOKEN: sim.token }),
  );
  await expectRefusal(configured, { confirm }, "credential_not_absolute");
  expect(sim.requests).toEqual([]);
  const credential_file = privateFile(credentialText("1|wrong"));
  expect(await configured("stop_application", { ...args, confirm, credential_file })).toMatchObject({
    ...{ outcome: "failed", reason: "credential_rejected", http_status: 401 },
  });
});

test("arguments outside the limits are refused before anything is sent", async () => {
  const { sim, call, shop } = await openProfile();
  const { uuid } = shop;
  const variable = { uuid, key: "A", value: "", is_preview: false };
  const creations = [
    { environment_uuid: "both" },
    { environment_name: undefined },
    { git_repository: "git@github.com:example/site.git" },
    { git_repository: "https://user:word@example.com/site" },
    { name: "x".repeat(256) },
    { description: "x".repeat(8193) },
    { ports_exposes: "80,0" },
    { domains: "a.example.com,," },
  ];
  const cases = [
    ...["", ".", "..", "a/b", "a\\b", "a\nb", "%2E", "a%2fb", "x".repeat(256), 7].map((id) => [
      "get_server",
      { uuid: id },
    ]),
    ...[{ limit: 0 }, { limit: 101 }, { offset: -1 }, { limit: "5" }, { page: 1 }].map((page) => [
      "list_servers",
      page,
    ]),
    ...[{}, { uuid, tag: "a" }, { uuid: `${uuid},other` }].map((target) => ["deploy", target]),
    ...creations.map((more) => ["create_application", newApplication(sim, more)]),
    ["get_application_logs", { uuid, include_sensitive: false }],
    ["get_application_logs", { uuid, include_sensitive: true, lines: 1001 }],
    ["create_application_env", { ...variable, value: `${"é".repeat(32_768)}x` }],
    ["create_application_env", { ...variable, is_buildtime: true }],
    ["health", { credential_file: "/a" }],
    ["version", { credential_file: undefined }],
  ];
  for (const [name, args] of cases)
    expect([name, args, (await call(name, args)).reason]).toEqual([name, args, "validation_failed"]);
  expect(await call("find")).toMatchObject({ outcome: "refused", reason: "unsupported_operation" });
  expect(sim.requests).toEqual([]);
});

test("no write is sent without the journal, and reads need none", async () => {
  const { call, shop, writes } = await openProfile({
    env: { STACKHAND_DATA_DIR: join(privateFile(""), "data") },
  });
  expect((await call("version")).outcome).toBe("ok");
  expect(await call("deploy", { uuid: shop.uuid })).toMatchObject({
    outcome: "refused",
    reason: "server_not_configured",
  });
  expect(writes()).toEqual([]);
});

describe("settings", () => {
  const read = (env) => readSettings({ VBCDX_COOLIFY_URL: "https://example.com", ...env }, "silent");

  test.each(["yes", "FULL", "read", "", unexpanded("WRITES")])("writes of %j are off", (value) => {
    expect(read({ VBCDX_COOLIFY_WRITES: value }).capability).toBe("read");
  });

  test.each([
    ...[
      "example.com",
      "https://u:hunter2@example.com",
      "https://example.com?hunter2",
      "https://example.com#a",
    ].map((url) => ["VBCDX_COOLIFY_URL", url]),
    ["VBCDX_COOLIFY_URL", "https://example.com/a/../b"],
    ["VBCDX_COOLIFY_URL", unexpanded("URL")],
    ...["999", "120001", "30s"].map((ms) => ["VBCDX_COOLIFY_TIMEOUT_MS", ms]),
  ])("%s of %j is named, and not quoted", (name, value) => {
    const { connection } = read({ [name]: value });
    expect(connection).toMatch(new RegExp(`^${name}(?!.*hunter2)`));
  });

  test("an unexpanded timeout is the default", () => {
    expect(read({ VBCDX_COOLIFY_TIMEOUT_MS: unexpanded("MS") }).connection.timeoutMs).toBe(30_000);
  });

  test("the address may have a prefix and end in /api/v1", async () => {
    const sim = await startTestCoolify({ pathPrefix: "/coolify" });
    const call = await bareCalls(profileEnv(sim, { VBCDX_COOLIFY_URL: `${sim.url}/api/v1/` }));
    expect(await call("health")).toMatchObject({
      outcome: "ok",
      request: { path: "/coolify/api/v1/health" },
    });
    // The check against upstream's spec knows no prefix.
    sim.requests.length = 0;
  });
});

describe("the credential file", () => {
  test("is checked and read anew for each call", async () => {
    const { sim, call } = await openProfile();
    const reasonFor = async (credential_file) => (await call("version", { credential_file })).reason;
    const file = privateFile(credentialText(sim.token));
    const folder = dirname(file);
    expect(await reasonFor(file)).toBeUndefined();

    const pasted = await call("version", { credential_file: "7|pastedtoken" });
    expect([pasted.reason, pasted.message.includes("pastedtoken")]).toEqual([
      "credential_not_absolute",
      false,
    ]);
    expect(await reasonFor(join(folder, "none"))).toBe("credential_missing");
    expect(await reasonFor(join(folder, "x".repeat(300)))).toBe("credential_unreadable");
    const [link, linkedFolder] = [join(folder, "link"), join(scratchDir(), "linked")];
    symlinkSync(file, link);
    symlinkSync(folder, linkedFolder);
    for (const path of [link, folder, join(linkedFolder, "agent.env")])
      expect(await reasonFor(path)).toBe("credential_unsafe");
    for (const [path, mode, usual] of [
      [file, 0o640, 0o600],
      [file, 0o400, 0o600],
      [folder, 0o750, 0o700],
    ]) {
      chmodSync(path, mode);
      expect(await reasonFor(file)).toBe("credential_unsafe");
      chmodSync(path, usual);
    }
    for (const [content, reason] of [
      [credentialText("1|rotated"), "credential_rejected"],
      [credentialText("shk_ours"), "credential_malformed"],
      [credentialText(" "), "credential_key_missing"],
      [`VBCDX_AGENTS_TOKEN=${sim.token}`, "credential_key_missing"],
    ]) {
      writeFileSync(file, content);
      expect(await reasonFor(file)).toBe(reason);
    }
    expect(sim.requests).toHaveLength(2);
  });

  const ROLE = "VBCDX_AGENTS_ROLE=dev ops\n";
  const parse = (text) => tokenIn(Buffer.from(text), "The file");

  test.each([
    [`\uFEFF# note\r\n\r\n ${ROLE.trim()}\r\n\tVBCDX_AGENTS_TOKEN = 1|a=b#c$HOME \r\n`, "1|a=b#c$HOME"],
    [`${ROLE}VBCDX_AGENTS_TOKEN='1|a\\n"'`, '1|a\\n"'],
    [`${ROLE}VBCDX_AGENTS_TOKEN="1\\u007ca\\""`, '1|a"'],
    [`${credentialText("1|a")}VBCDX_AGENTS_USER=zoë\nVBCDX_AGENTS_PASSWORD=\nOTHER=x y`, "1|a"],
  ])("%j gives its token", (text, token) => {
    expect(parse(text)).toBe(token);
  });

  test.each([
    "hunter2",
    "export A=hunter2",
    "1A=hunter2",
    "vbcdx_agents_role=hunter2",
    "vbcdx_agents_token=hunter2",
    "VBCDX_AGENTS_URL=hunter2",
    "a=1\nA=hunter2",
    "A='hunter2",
    "A='hunter2' # note",
    'A="hunter2" x',
    'A="hunter2\\q"',
    'A="hunter2\\n"',
    'A="hunter2\\u0000"',
    "A=hunter2\0",
    "# note\rVBCDX_AGENTS_TOKEN=hunter2",
    "VBCDX_AGENTS_TOKEN=hunter2 # note",
  ])("%j is malformed, and not quoted", (line) => {
    const answer = { reason: "credential_malformed", message: expect.not.stringContaining("hunter2") };
    expect(() => parse(ROLE + line)).toThrow(
      expect.objectContaining({ answer: expect.objectContaining(answer) }),
    );
  });
});

describe("over HTTP", () => {
  const LIST = { jsonrpc: "2.0", id: 1, method: "tools/list" };

  test("the token comes with each request, and tools are listed without one", async () => {
    const { sim, server, call, as } = await openProfile({ transport: "http" });
    const listed = await send(`${server.url}/mcp`, { body: LIST });
    expect([listed.status, listed.headers["mcp-session-id"]]).toEqual([200, undefined]);
    expect(listed.text).toMatch(/^(?!.*credential_file).*update_application_env/s);
    expect((await call("version", { credential_file: "/a" })).reason).toBe("validation_failed");

    const anonymous = await as(undefined);
    expect((await anonymous("health")).outcome).toBe("ok");
    expect(await anonymous("version")).toMatchObject({ outcome: "refused", reason: "credential_missing" });
    const body = { ...LIST, method: "tools/call", params: { name: "version" } };
    const withHeader = async (authorization) =>
      (await send(`${server.url}/mcp`, { body, headers: { authorization } })).text;
    expect(await withHeader(`token ${sim.token}`)).toContain('"outcome":"ok"');
    expect(await withHeader("Basic dTpw")).toContain('"reason":"credential_malformed"');

    const deployOnly = await as(sim.createToken(["deploy"]));
    const turns = Array.from({ length: 20 }, (_, turn) => (turn % 2 ? deployOnly : call)("list_projects"));
    expect((await Promise.all(turns)).map(({ http_status }) => http_status)).toEqual(
      turns.map((_, turn) => (turn % 2 ? 403 : 200)),
    );
    server.child.kill("SIGTERM");
    await server.exited;
    expect(server.lines.join("\n")).toMatch(/list_projects/);
    expect(server.lines.join("\n")).not.toContain(sim.token);
  });

  test("the door", async () => {
    const env = {
      VBCDX_COOLIFY_HTTP_ALLOWED_ORIGINS: "https://Chat.example.com:443/, http://localhost:3000",
    };
    const { server } = await openProfile({ transport: "http", env });
    const statusOf = async (options) => (await send(`${server.url}/mcp`, options)).status;
    for (const [origin, status] of [
      ["https://chat.example.com", 200],
      ["http://chat.example.com", 403],
      [server.url, 403],
      ["null", 403],
    ])
      expect(await statusOf({ body: LIST, headers: { origin } })).toBe(status);
    expect(await statusOf({})).toBe(405);
    expect(await statusOf({ body: "{" })).toBe(400);
    expect(await statusOf({ body: "{}", headers: { "content-length": 2 ** 20 + 1 } })).toBe(413);
    expect((await send(`${server.url}/healthz`)).json).toEqual({
      status: "ok",
      service: "coolify",
      contract: "vbcdx.coolify/1",
      tools: 27,
    });
    expect(
      (await cli(["healthcheck", ...PROFILE], { VBCDX_COOLIFY_HTTP_PORT: String(server.port) })).code,
    ).toBe(0);
  });

  test.each([
    ...["HTTP_HOST", "TLS_CERT", "TLS_KEY"].map((name) => [name, unexpanded("A")]),
    ["HTTP_PORT", "eighty"],
    ["HTTP_ALLOWED_ORIGINS", "https://*.example.com"],
  ])("%s of %j stops start-up", async (name, value) => {
    const env = profileEnv(undefined, { VBCDX_COOLIFY_HTTP_PORT: "0", [`VBCDX_COOLIFY_${name}`]: value });
    expect(await cli(["serve", ...PROFILE], env)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(name),
    });
  });

  test("SIGTERM lets a write that has left reach its caller and the journal", async () => {
    const { sim, env, server, shop } = await openProfile({ transport: "http" });
    const { hit } = sim.inject({ mutating: true, kind: "delay", ms: 500 });
    const params = {
      name: "create_application_env",
      arguments: { uuid: shop.uuid, key: "A", value: "b", is_preview: true },
    };
    const answer = send(`${server.url}/mcp`, {
      body: { ...LIST, method: "tools/call", params },
      headers: bearer(sim.token),
    });
    await hit;
    server.child.kill("SIGTERM");
    expect((await answer).text).toContain('"verified":true');
    expect(await server.exited).toBe(0);
    const { data } = await cliJson(["changes"], { ...env, COOLIFY_URL: sim.url, COOLIFY_TOKEN: sim.token });
    expect(rowsOf(data)).toMatchObject([{ outcome: "ok" }]);
  });
});
