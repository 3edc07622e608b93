import { existsSync, realpathSync, symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { startTestCoolify } from "./support/coolify.ts";
import { cliWithInput, SECRET_TOOL, scratchHome } from "./support/home.ts";
import { cli, cliJson, connectMcp, guarded, program, startProgram } from "./support/program.ts";
import { configure, rowsOf } from "./support/stack.ts";
import { atTerminal, hasPseudoTerminal } from "./support/terminal.ts";

const CURSOR = ".cursor/mcp.json";
const SECRET = "another-servers-secret";
const ONE_LINE = `{"mcpServers":{"other":{"command":"x","env":{"ANY":"${SECRET}"}}}}`;
const entryIn = (home, name = "stackhand") => JSON.parse(home.read(CURSOR)).mcpServers[name];

/** As a client that passes on nothing at all, but for the guard that keeps tests on loopback. */
async function findThrough({ command, args, env }) {
  const variables = Object.entries({ NODE_OPTIONS: guarded({}).NODE_OPTIONS, ...env }).map((pair) =>
    pair.join("="),
  );
  const client = new Client({ name: "test", version: "0" });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ command: "env", args: ["-i", ...variables, command, ...args] }),
  );
  const { content } = await client.callTool({ name: "find", arguments: { query: "shop" } });
  return JSON.parse(content[0].text);
}

test("every client gets its own shape, and uninstall leaves nothing", async () => {
  const home = scratchHome();
  const env = { ...home.env, STACKHAND_DATA_DIR: home.path("data") };
  const files = {
    "claude-code": [".claude.json", /"mcpServers": \{\s+"stackhand": \{\s+"type": "stdio"/],
    "claude-desktop": [
      ".config/Claude/claude_desktop_config.json",
      /"mcpServers": \{\s+"stackhand": \{\s+"command"/,
    ],
    codex: [".codex/config.toml", /^\[mcp_servers.stackhand\]\ncommand = "\//],
    cursor: [CURSOR, /"mcpServers"/],
    vscode: [".config/Code/User/mcp.json", /"servers": \{\s+"stackhand": \{\s+"type": "stdio"/],
    zed: [".config/zed/settings.json", /"context_servers"/],
    opencode: [".config/opencode/opencode.json", /"mcp".*"type": "local",\s+"command": \[.*"environment"/s],
    gemini: [".gemini/settings.json", /"mcpServers"/],
    kimi: [".kimi-code/mcp.json", /"mcpServers"/],
    "kimi-cli": [".kimi/mcp.json", /"mcpServers"/],
    minimax: [".minimax/mcp.json", /"mcpServers".*"type": "stdio"/s],
    hermes: [".hermes/config.yaml", /^mcp_servers:\n {2}stackhand:\n {4}command: \//],
  };
  expect((await cli(["install", "--client", Object.keys(files).join(), "--yes"], env)).code).toBe(0);
  for (const [file, shape] of Object.values(files)) expect(home.read(file)).toMatch(shape);
  expect((await cli(["uninstall", "--yes"], env)).code).toBe(0);
  expect(home.list()).toEqual(["data"]);
});

test.each(["file", "keychain"])(
  "the entry works without any environment, with the token in a %s",
  async (store) => {
    const sim = await startTestCoolify();
    const home = scratchHome({ [CURSOR]: "{}" });
    home.write("bin/secret-tool", SECRET_TOOL, 0o755);
    const env = {
      ...home.env,
      XDG_CONFIG_HOME: home.path("elsewhere"),
      PATH: `${home.path("bin")}:${process.env.PATH}`,
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${home.path("bus")}`,
    };
    const args = [
      "init",
      "--provider",
      "coolify",
      "--url",
      sim.url,
      "--store",
      store,
      "--client",
      "cursor",
      "--yes",
    ];
    expect((await cliWithInput(args, env, sim.token)).code).toBe(0);
    expect(home.read(CURSOR)).not.toContain(sim.token);
    expect(await findThrough(entryIn(home))).toMatchObject({ outcome: "ok", total: expect.any(Number) });
  },
);

test("nothing is written without a yes, and no other entry is shown", async () => {
  const home = scratchHome({ [CURSOR]: ONE_LINE });
  for (const [flags, code] of [
    [[], 1],
    [["--dry-run"], 0],
    [["--dry-run", "--yes"], 0],
    [["--print", "--yes"], 0],
    [["--json"], 1],
  ]) {
    const { stdout, stderr, ...ended } = await cli(["install", ...flags], home.env);
    expect(ended).toEqual({ code });
    expect(stdout).toContain(program);
    expect(stdout + stderr).not.toContain(SECRET);
    expect(home.list()).toEqual([".cursor", CURSOR]);
    expect(home.read(CURSOR)).toBe(ONE_LINE);
  }
});

test.skipIf(!hasPseudoTerminal)("at a terminal, only what is approved is written", async () => {
  const home = scratchHome({ [CURSOR]: ONE_LINE, ".codex/config.toml": "# mine\r\n" });
  const asked = await atTerminal(["install"], home.env, ["Codex's file?", "n"], ["Cursor's file?", "y"]);
  expect(asked).toMatchObject({ code: 0, stdout: expect.stringContaining("+ [mcp_servers.stackhand]") });
  expect(home.read(".codex/config.toml")).toBe("# mine\r\n");
  expect(entryIn(home).args).toEqual([program, "mcp"]);
  expect((await atTerminal(["uninstall"], home.env, ["Cursor's file?", "\u0003"])).code).toBe(1);
  await atTerminal(["uninstall"], home.env, ["Cursor's file?", "y"]);
  expect(home.read(CURSOR)).toBe(ONE_LINE);
});

test("a file that does not parse is left alone, and stops no other", async () => {
  const home = scratchHome({ [CURSOR]: "{}", ".codex/config.toml": "[broken" });
  const { code, data } = await cliJson(["install", "--yes"], home.env);
  expect(code).toBe(1);
  expect(rowsOf(data.clients)).toMatchObject([
    { client: "codex", result: "left alone", message: expect.stringContaining("line 1") },
    { client: "cursor", result: "written" },
  ]);
  expect(home.read(".codex/config.toml")).toBe("[broken");
});

test("DSH and LiteLLM get a snippet", async () => {
  const home = scratchHome();
  const snippet = async (id) => parseYaml((await cli(["install", "--client", id, "--yes"], home.env)).stdout);
  const server = { transport: "stdio", args: [program, "mcp"] };
  expect(await snippet("litellm")).toMatchObject({ mcp_servers: { stackhand: server } });
  expect(await snippet("dsh")).toMatchObject([
    { insert: [{ name: "@deepseek-ai/dsh-mcp-client", config: { serverName: "stackhand", ...server } }] },
  ]);
  expect(home.list()).toEqual([]);
});

test("the project scope writes in the working folder, where the client has such a file", async () => {
  const home = scratchHome({ "project/x": "" });
  const inProject = (args) =>
    startProgram(
      ["-c", `cd "$HOME/project" && "$PROGRAM" ${args} --scope project --yes`],
      { ...home.env, PROGRAM: program },
      "sh",
    ).done;
  expect((await inProject("install --client claude-code,hermes")).stdout).toContain("no project file");
  expect(existsSync(home.path("project/.mcp.json"))).toBe(false);
  await inProject("install --client claude-code");
  expect(home.read("project/.mcp.json")).toContain(program);
  await inProject("uninstall");
  expect(existsSync(home.path("project/.mcp.json"))).toBe(false);
});

test("the entry follows the link on the PATH, unless it is pinned", async () => {
  const home = scratchHome({ [CURSOR]: "{}", "bin/x": "" });
  symlinkSync(program, home.path("bin/stackhand"));
  symlinkSync(process.execPath, home.path("bin/node"));
  const env = { ...home.env, PATH: home.path("bin") };
  await startProgram(["install", "--yes"], env, "stackhand").done;
  expect(entryIn(home)).toMatchObject({
    command: home.path("bin/node"),
    args: [home.path("bin/stackhand"), "mcp"],
  });
  await startProgram(["install", "--yes", "--pin"], env, "stackhand").done;
  expect(entryIn(home)).toMatchObject({ command: process.execPath, args: [realpathSync(program), "mcp"] });
});

test("an entry for one connection serves neither another's resources nor its changes", async () => {
  const [one, two] = [await startTestCoolify(), await startTestCoolify()];
  const connection = ({ url, token }) => ({ provider: "coolify", url, token });
  const home = scratchHome({ [CURSOR]: "{}" });
  const env = { ...configure({ one: connection(one), two: connection(two) }), ...home.env };
  const elsewhere = `two/application/${two.application("shop").uuid}`;
  const { change } = await cliJson(["control", "restart", elsewhere], env);
  two.requests.length = 0;

  expect(await cli(["install", "--yes", "--connection", "on"], env)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("one"),
  });
  await cli(["install", "--yes", "--connection", "one"], env);
  const { call } = await connectMcp(env, { args: entryIn(home, "stackhand-one").args.slice(1) });
  expect((await call("get", { target: "shop" })).outcome).toBe("ok");
  expect((await call("get", { target: elsewhere })).outcome).toBe("refused");
  expect((await call("changes")).total).toBe(0);
  expect((await call("changes", { change })).reason).toBe("not_found");
  expect(two.requests).toEqual([]);
});

test("what a client would strip is warned of, and never copied", async () => {
  const home = scratchHome();
  const edge = { provider: "caddy", url: "http://127.0.0.1:1" };
  const variables = { HCLOUD_TOKEN: SECRET, STACKHAND_CAPABILITY: "read", STACKHAND_SECRET: SECRET };
  const env = { ...configure({ edge, locked: { ...edge, token: SECRET } }), ...home.env, ...variables };
  const findings = async (id) =>
    rowsOf((await cliJson(["install", "--client", id, "--yes"], env)).data.findings);
  expect(await findings("cursor")).toMatchObject([
    { message: expect.stringContaining('"locked" needs TEST_TOKEN_0') },
    {
      message: expect.stringContaining('"hetzner" exists only'),
      fix: expect.stringContaining("stackhand init"),
    },
    { message: expect.stringContaining("STACKHAND_SECRET") },
  ]);
  expect(home.read(CURSOR)).not.toContain(SECRET);
  expect(entryIn(home).env.STACKHAND_CAPABILITY).toBe("read");
  expect(await findings("opencode")).toEqual([]);
});

test.each([
  [["install"], "--client"],
  [["install", "--client", "codx"], '"codex"'],
  [["demo", "install", "--client", "dsh"], 'without "demo"'],
])("%j is refused with the fix", async (args, fix) => {
  expect(await cli(args, scratchHome().env)).toMatchObject({ code: 1, stdout: expect.stringContaining(fix) });
});
