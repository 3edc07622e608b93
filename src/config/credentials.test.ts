import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { describeCredential, resolveAccess } from "./credentials.ts";
import { keychainLookupCommand } from "./keychain.ts";

const TOKEN = "7|Zq3vK8mW1xT5bN9c";
const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

let dir = "";
beforeEach(() => {
  dir = realpathSync(mkdtempSync(join(tmpdir(), "stackhand-")));
});
afterEach(() => rmSync(dir, { recursive: true }));

function saved(content, name = "token") {
  writeFileSync(join(dir, name), content, { mode: 0o700 });
  return join(dir, name);
}

const file = (content) => ({ from: "file", path: saved(content) });
const node = (script, ...args) => ({
  from: "command",
  argv: [process.execPath, "-e", script, ...args],
  cwd: dir,
});

function resolve(credential, env = {}, settings = {}) {
  const connection = { name: "apps", credential, timeoutMs: 30_000, headersEnv: {}, ...settings };
  return resolveAccess(connection, { HOME: dir, PATH: dir, ...env });
}

/** The problem's message, having checked that it holds no credential. */
async function problem(...args) {
  const error = await resolve(...args).catch((thrown) => thrown);
  expect(error.reason).toBe("credential_missing");
  expect(error.message).not.toContain("Zq3vK8");
  return error.message;
}

describe("variables", () => {
  test("give the token and the headers", async () => {
    const settings = { headersEnv: { "X-Access": "ACCESS" }, caFile: saved(PEM, "ca.pem") };
    const access = await resolve(
      { from: "env", name: "T" },
      { T: `${TOKEN}\n`, ACCESS: "Basic YQ==" },
      settings,
    );
    expect(access).toEqual({ token: TOKEN, headers: { "X-Access": "Basic YQ==" }, ca: PEM });
  });

  test("a connection may need none", async () => {
    expect(await resolve(undefined)).toEqual({ headers: {} });
  });

  test.each([undefined, "", `\${T}`])("%j is missing", async (T) => {
    expect(await problem({ from: "env", name: "T" }, { T })).toMatch(/apps.*variable T is not set.*"env"/);
    expect(await problem(undefined, { T }, { headersEnv: { A: "T" } })).toMatch(/variable T is not set/);
    expect(await problem({ from: "inline", variable: "LIST", token: T })).toMatch(/LIST has no token/);
  });
});

describe("files", () => {
  test.each([TOKEN, `${TOKEN}\n`, `\uFEFF${TOKEN}\r\n`, `\n ${TOKEN} \n\n`])(
    "%j is the token",
    async (text) => {
      expect((await resolve(file(text))).token).toBe(TOKEN);
    },
  );

  test.each([
    ["\r\n", /is empty/],
    [`${TOKEN}\nuser: me`, /several lines/],
    [`${TOKEN}\u200B`, /cannot be in a header/],
    [Buffer.from(`\uFEFF${TOKEN}\r\n`, "utf16le"), /UTF-16/],
    [`COOLIFY_TOKEN=${TOKEN}`, /only the token itself/],
    [`"${TOKEN}"`, /only the token itself/],
    [`Bearer ${TOKEN}`, /only the token itself/],
    [TOKEN.repeat(10_000), /too large/],
  ])("case %# is refused", async (content, message) => {
    expect(await problem(file(content))).toMatch(message);
  });

  test("must exist, and be files", async () => {
    expect(await problem({ from: "file", path: join(dir, "absent") })).toMatch(/does not exist/);
    expect(await problem({ from: "file", path: dir })).toMatch(/is a folder/);
    expect(await problem(undefined, {}, { caFile: saved(TOKEN) })).toMatch(/no PEM certificate/);
  });

  test("are read again each time", async () => {
    const source = file("old");
    await resolve(source);
    saved("new");
    expect((await resolve(source)).token).toBe("new");
  });
});

describe("commands", () => {
  test.each([
    ["get arguments as written", "console.log(process.argv[1])", "a b; $HOME"],
    ["get no input", "console.log(fs.readFileSync(0).length)", "0"],
    ["do not get the sealing secret", "console.log(process.env.STACKHAND_SECRET)", "undefined"],
  ])("%s", async (_, script, expected) => {
    expect((await resolve(node(script, "a b; $HOME"), { STACKHAND_SECRET: TOKEN })).token).toBe(expected);
  });

  test("run in the folder given", async () => {
    expect((await resolve(node("console.log(process.cwd())"))).token).toBe(dir);
  });

  test.each([
    [`console.log("${TOKEN}"); console.error("${TOKEN}"); process.exit(3)`, /ended with status 3/],
    [`console.log("${TOKEN}".repeat(10000))`, /more than 64 KiB/],
    ["0", /is empty/],
  ])("case %# fails without showing output", async (script, message) => {
    expect(await problem(node(script))).toMatch(message);
  });

  test("have a time limit", async () => {
    const message = await problem(node("setTimeout(() => {}, 60000)"), {}, { timeoutMs: 100 });
    expect(message).toMatch(/did not finish within 100 ms/);
  });

  test("may be absent", async () => {
    expect(await problem({ from: "command", argv: [`op ${TOKEN}`], cwd: dir })).toMatch(/op was not found/);
  });
});

describe("the keychain", () => {
  const entry = { from: "keychain", service: "it's $mine", account: "a b" };
  const standIn = (script) => saved(`#!/bin/sh\n${script}\n`, keychainLookupCommand(entry).argv[0]);

  test("is asked with the names as arguments", async () => {
    standIn(`printf '<%s>' "$@"`);
    expect((await resolve(entry)).token).toMatch(/<it's \$mine>.*<a b>/);
  });

  test("may lack the entry", async () => {
    standIn("exit 1");
    expect(await problem(entry)).toMatch(/Unlock the keychain.*account "a b"/);
  });

  test("on macOS, is asked through security", () => {
    const { argv } = keychainLookupCommand(entry, "darwin");
    expect(argv).toEqual([
      "security",
      "find-generic-password",
      "-s",
      entry.service,
      "-a",
      entry.account,
      "-w",
    ]);
  });

  test("on Windows, gets the names outside the script", () => {
    const { argv, env } = keychainLookupCommand(entry, "win32");
    expect(argv.join(" ")).not.toContain("mine");
    expect(Object.values(env)).toEqual([entry.service, entry.account]);
  });
});

test.each([
  [undefined, "none"],
  [{ from: "env", name: "COOLIFY_TOKEN" }, "env COOLIFY_TOKEN"],
  [{ from: "inline", variable: "COOLIFY_INSTANCES", token: TOKEN }, "env COOLIFY_INSTANCES"],
  [{ from: "file", path: "/etc/token" }, "file /etc/token"],
  [{ from: "command", argv: ["/bin/echo", TOKEN] }, "command echo"],
  [{ from: "keychain", service: "s", account: "a" }, "keychain s/a"],
])("source %# is described without its value", (source, expected) => {
  expect(describeCredential(source)).toBe(expected);
});
