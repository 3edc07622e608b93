import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { cliWithInput, SECRET_TOOL, scratchHome } from "./support/home.ts";
import { cliJson } from "./support/program.ts";
import { startTestRobot } from "./support/robot.ts";
import { rowsOf } from "./support/stack.ts";
import { atTerminal, hasPseudoTerminal } from "./support/terminal.ts";

const CONFIG = ".config/stackhand/config.json";
const TOKEN = ".config/stackhand/secrets/coolify.token";
const DOWN = "\u001b[B";

async function setUp(files) {
  const sim = await startTestCoolify();
  const home = scratchHome(files);
  home.write("bin/secret-tool", SECRET_TOOL, 0o755);
  const locked = { ...home.env, PATH: `${home.path("bin")}:${process.env.PATH}` };
  const env = { ...locked, DBUS_SESSION_BUS_ADDRESS: `unix:path=${home.path("bus")}` };
  const init = (flags = [], input = sim.token, more = {}) =>
    cliWithInput(["init", "--provider", "coolify", "--url", sim.url, ...flags], { ...env, ...more }, input);
  const capabilities = async () =>
    rowsOf((await cliJson(["connections"], env)).data).map((row) => row.capability);
  return { ...home, sim, env, locked, init, capabilities, config: () => JSON.parse(home.read(CONFIG)) };
}

test("from flags, the token is tried with reads, and goes to a private file", async () => {
  const { sim, init, env, read, path, capabilities } = await setUp();
  const { code, stdout, stderr } = await init(["--json"], `${sim.token}\r\n`);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 0,
    outcome: "ok",
    data: { version: "4.3.11" },
  });
  expect(sim.requests.map(({ mutating }) => mutating)).toEqual([false, false]);
  expect(stdout + stderr + read(CONFIG)).not.toContain(sim.token);
  expect(statSync(path(TOKEN)).mode & 0o777).toBe(0o600);
  expect(await capabilities()).toEqual(["read"]);
  expect((await cliJson(["get", "shop"], env)).outcome).toBe("ok");
});

test.each([
  ["a wrong token", [], "1|wrong", "401"],
  ["no token", [], "\n", "Pipe it in"],
  ["a quoted token", [], '"1|quoted"', "Keep only the token"],
  ["an untried token with its variable", ["--no-check"], "COOLIFY_TOKEN=1|abc", "Keep only the token"],
  ["two untried tokens", ["--no-check"], "1|abc\n2|def\n", "several lines"],
  ["an untried CA file that is not there", ["--no-check", "--ca-file", "gone.pem"], "x", "does not exist"],
  ["an address without a scheme", ["--url", "coolify.test"], "x", "Add the scheme"],
  ["an address where nothing listens", ["--url", "http://127.0.0.1:1"], "x", "--no-check"],
  ["a name that cannot be", ["--name", "../Up"], "x", "lower-case"],
  ["an unknown client", ["--client", "emacs"], "x", "The clients are"],
  ["Robot without its user", ["--provider", "robot"], "x", "--user"],
])("%s leaves nothing behind", async (_, flags, input, fix) => {
  const { init, list } = await setUp();
  const before = list();
  expect(await init(flags, input)).toMatchObject({ code: 1, stdout: expect.stringContaining(fix) });
  expect(list()).toEqual(before);
});

test("a client that waits for --yes does not make it seem that the connection was not added", async () => {
  const { init } = await setUp();
  const { message } = JSON.parse((await init(["--client", "zed", "--json"])).stdout);
  expect(message).toMatch(/^"coolify" was added .* No client's file was changed\. .* add --yes\.$/);
});

test("a wrong Robot password is tried once only", async () => {
  const sim = await startTestRobot();
  const args = ["init", "--provider", "robot", "--url", sim.url, "--user", sim.user];
  const { env } = scratchHome();
  expect((await cliWithInput(args, env, "wrong")).code).toBe(1);
  expect(sim.requests).toHaveLength(1);
  expect((await cliWithInput(args, env, sim.password)).code).toBe(0);
});

test("the first capability is the server's, so that a person can still approve; later ones change no other", async () => {
  const { init, config, capabilities } = await setUp();
  await init(["--capability", "write"]);
  expect(config().capability).toBe("write");
  expect(config().connections.coolify.capability).toBeUndefined();
  expect((await init()).stdout).toContain("--name");
  await init(["--name", "low", "--capability", "read"]);
  expect((await init(["--name", "high", "--capability", "full"])).stdout).toContain("is a ceiling");
  expect(await capabilities()).toEqual(["write", "read", "write"]);
});

test("comments stay, and a connection that only reads is not raised", async () => {
  const text =
    '{\r\n  // mine\r\n  "connections": { "edge": { "provider": "caddy", "url": "http://127.0.0.1:1" } }\r\n}';
  const { init, read, capabilities } = await setUp({ [CONFIG]: text });
  await init(["--capability", "full"]);
  expect(read(CONFIG)).toContain("// mine\r\n");
  expect(await capabilities()).toEqual(["read", "full"]);
});

test("a connection from the environment can be moved to the file", async () => {
  const { sim, init, config } = await setUp();
  await init([], sim.token, { COOLIFY_URL: sim.url, COOLIFY_TOKEN: sim.token });
  expect(config().connections.coolify.url).toBe(sim.url);
});

test("the keychain gets the token as input, and keeps what it holds", async () => {
  const { sim, init, read, config } = await setUp();
  await init(["--store", "keychain"]);
  expect(config().connections.coolify.tokenKeychain).toEqual({ service: "stackhand", account: "coolify" });
  const second = await init(["--store", "keychain", "--name", "two"], sim.createToken(["read"]));
  expect(second).toMatchObject({ code: 1, stdout: expect.stringContaining("another secret") });
  expect(read("keyring")).toBe(sim.token);
  expect(read("calls")).not.toContain(sim.token);
});

describe.skipIf(!hasPseudoTerminal)("at a terminal", () => {
  test("it asks, lets a wrong token be corrected, and offers install", async () => {
    const { sim, env, read, capabilities } = await setUp({ ".cursor/mcp.json": "{}" });
    const { code, stdout } = await atTerminal(
      ["init"],
      env,
      ["What do you want to connect?", "\r"],
      ["A name for the connection", "\r"],
      ["The address", `${sim.url}\r`],
      ["API token", "1|wrong\r"],
      ["What now?", "\r"],
      ["The address", "\r"],
      ["API token", `${sim.token}\r`],
      ["Where should the token be kept?", "\r"],
      ["How much may an agent do?", `${DOWN}\r`],
      ["Add Stackhand to Cursor?", "y"],
      ["Change Cursor's file?", "y"],
    );
    expect(code).toBe(0);
    expect(stdout).not.toContain(sim.token);
    expect(read("keyring")).toBe(sim.token);
    expect(read(".cursor/mcp.json")).toContain("stackhand");
    expect(await capabilities()).toEqual(["write"]);
  });

  test("a locked keychain does not cost the token", async () => {
    const { sim, locked, read } = await setUp();
    const args = ["init --provider coolify --name coolify --store keychain --capability read --url", sim.url];
    await atTerminal(args, locked, ["API token", `${sim.token}\r`], ["instead?", "y"]);
    expect(read(TOKEN).trim()).toBe(sim.token);
  });

  test("cancelling at the last question leaves nothing", async () => {
    const { sim, env, list } = await setUp();
    const before = list();
    const args = ["init --provider coolify --name coolify --store file --url", sim.url];
    const { code } = await atTerminal(args, env, ["API token", `${sim.token}\r`], ["How much", "\u0003"]);
    expect(code).toBe(1);
    expect(list()).toEqual(before);
  });
});
