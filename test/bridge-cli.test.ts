import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  expectEnded,
  realServer,
  standInDocker,
  startNotebook,
  UNRULY_SERVER,
  unruly,
} from "./support/bridge.ts";
import { cli, cliJson, startProgram } from "./support/program.ts";
import { configure, rowsOf } from "./support/stack.ts";
import { atTerminal, hasPseudoTerminal } from "./support/terminal.ts";

const SECRET = "pl4nted-Xk29fQ7mLw03zRb8";
const CONFIG =
  '\uFEFF{\r\n  "capability": "full",\r\n  "connections": {\r\n' +
  '    "edge": { "provider": "caddy", "url": "http://127.0.0.1:1" } // mine\r\n  }\r\n}\r\n';
const LISTING = {
  id: "notes",
  mcp: { transport: "stdio", command: "docker", args: ["run", "-i", "--rm", "-e", "ACCESS", "notes:1"] },
  form_fields: [
    { type: "password", label: "Access code", env_variable: "ACCESS", required: true, min: 8 },
    { type: "text", label: "Folder", env_variable: "FOLDER", default: "inbox" },
  ],
};

function setUp(more) {
  const docker = standInDocker();
  const env = configure({}, { env: { PATH: docker.PATH, ...more } });
  writeFileSync(env.STACKHAND_CONFIG, CONFIG);
  const folder = join(dirname(env.STACKHAND_CONFIG), "secrets");
  const listing = join(env.HOME, "listing.json");
  writeFileSync(listing, JSON.stringify(LISTING));
  const bridge = async (command, ...args) => {
    const { code, stdout } = await cli(["bridge", command, "--json", ...args], env);
    return { code, ...JSON.parse(stdout) };
  };
  return {
    env,
    docker,
    listing,
    bridge,
    config: () => readFileSync(env.STACKHAND_CONFIG, "utf8"),
    secrets: () => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []),
  };
}

const effectsOf = ({ data }) => Object.fromEntries(rowsOf(data).map(({ tool, effect }) => [tool, effect]));

test("a command is added, listed, probed and removed, and the file gets its bytes back", async () => {
  const { bridge, config, secrets } = setUp({ PLAIN_NAME: "hunter2" });
  const flags = [
    "--yes",
    "--effect",
    "open_nodes=write",
    "--env",
    `API_KEY=${SECRET}`,
    "--secret",
    "PLAIN_NAME",
  ];
  expect(await bridge("add", "memory", ...flags, "--", realServer("memory"))).toMatchObject({ code: 0 });
  expect(config()).not.toMatch(new RegExp(`${SECRET}|hunter2`));
  expect(secrets().map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);

  expect(rowsOf((await bridge("list")).data)).toMatchObject([{ name: "memory", capability: "full" }]);
  expect(effectsOf(await bridge("probe", "memory"))).toMatchObject({
    read_graph: "read",
    open_nodes: "write",
    delete_entities: "destructive",
  });
  expect(await bridge("remove", "edge")).toMatchObject({ code: 1, reason: "not_found" });
  expect((await bridge("remove", "memory")).code).toBe(0);
  expect([config(), secrets()]).toEqual([CONFIG, []]);
});

test("proposals that nobody accepted do not count", async () => {
  const { bridge } = setUp();
  expect((await bridge("add", "memory", "--", realServer("memory"))).message).toContain("--yes");
  expect(new Set(Object.values(effectsOf(await bridge("probe", "memory"))))).toEqual(
    new Set(["destructive"]),
  );
});

test("a URL takes its token from standard input", async () => {
  const { env, config } = setUp();
  const { connection, token } = await startNotebook("sessions");
  const args = ["bridge", "add", "notes", connection.url, "--token-stdin", "--effect", "list_notes=read"];
  const { child, done } = startProgram(args, env);
  child.stdin.end(`${token}\n`);
  expect((await done).code).toBe(0);
  expect(config()).not.toContain(token);
  expect((await cliJson(["read_operation", "mcp.notes.list_notes"], env)).total).toBe(1);
});

test.each([
  [["edge", "--", UNRULY_SERVER], "conflict", "already"],
  [["Not Good", "--", UNRULY_SERVER], "invalid_arguments", "lower-case"],
  [["up", "--env", `SECRET=${SECRET}`, "--", UNRULY_SERVER, "broken"], "upstream_error", "sign in with ***"],
  [["up", "--effect", "ehco=read", "--", UNRULY_SERVER], "invalid_arguments", 'Did you mean "echo"'],
  [["up", "--", UNRULY_SERVER, "--api-key", SECRET], "invalid_arguments", "--secret NAME"],
  [["up", "--secret", "UNSET", "--", UNRULY_SERVER], "invalid_arguments", "UNSET"],
  [["up", "--", "serve", `db://me:${SECRET}@127.0.0.1/\${NAME}`], "invalid_arguments", "--secret NAME"],
  [
    ["up", "--", UNRULY_SERVER, "broken", "--token", `\${KEY}`],
    "upstream_error",
    "uses KEY, but no value was given",
  ],
  [["up", "--", "docker", "run", "-e", "KEY", "image", "broken"], "upstream_error", "--secret KEY"],
  [["up", "--", "docker", "run", "-it", "image"], "invalid_arguments", "Nothing was added: MCP needs"],
  [["up", "http://127.0.0.1:1/mcp?a=b"], "invalid_arguments", 'Nothing was added: "url" has a query'],
  [["up", "npx -y @scope/server"], "invalid_arguments", "no quotes"],
  [["up", "MODE=fast", "serve"], "invalid_arguments", "--env"],
  [["up", "localhost:1/mcp"], "invalid_arguments", "http://"],
  [["up", dirname(UNRULY_SERVER)], "invalid_arguments", "is a folder"],
  [["up", "absent.json"], "not_found", "absent.json"],
])("adding %j leaves nothing behind", async (args, reason, message) => {
  const { bridge, config, secrets } = setUp();
  expect(await bridge("add", ...args)).toMatchObject({
    code: 1,
    reason,
    message: expect.stringContaining(message),
  });
  expect([config(), secrets()]).toEqual([CONFIG, []]);
});

test.each(["SIGINT", "SIGTERM"])("%s while a server is tried leaves nothing behind", async (signal) => {
  const { env, config, secrets } = setUp({ KEY: SECRET });
  const { connection, noted, processes } = unruly();
  const flags = ["--secret", "KEY", "--env", `DIARY=${connection.env.DIARY}`];
  const { child, done } = startProgram(["bridge", "add", "up", ...flags, "--", UNRULY_SERVER, "mute"], env);
  await expect.poll(() => noted("method")).toEqual(["initialize"]);
  child.kill(signal);
  expect([(await done).code, config(), secrets()]).toEqual([1, CONFIG, []]);
  await expectEnded(processes());
});

test("a relative path in a flag or a variable keeps its meaning", async () => {
  const { bridge, config } = setUp();
  await bridge("add", "one", "--no-probe", "--", "serve", "--file=./new.json");
  await bridge("add", "two", "--no-probe", "--env", "FILE=./new.json", "serve");
  expect(config().split(`"cwd": ${JSON.stringify(process.cwd())}`)).toHaveLength(3);
});

test("a probe names an effect that is given to no tool", async () => {
  const { bridge } = setUp();
  await bridge("add", "up", "--no-probe", "--effect", "ehco=destructive", UNRULY_SERVER);
  expect((await bridge("probe", "up")).message).toContain('no tool "ehco". Did you mean "echo"?');
});

test("a listing takes its fields from flags, and names those that are missing", async () => {
  const { bridge, listing, env, docker } = setUp({ ACCESS: SECRET });
  expect((await bridge("add", "notes", listing)).message).toContain("ACCESS (Access code) is required");
  expect(docker.calls()).toEqual([]);
  expect((await bridge("add", "notes", listing, "--secret", "ACCESS", "--effect", "launch=read")).code).toBe(
    0,
  );
  const { data } = await cliJson(["read_operation", "mcp.notes.launch"], { ...env, ACCESS: undefined });
  expect(data.env).toEqual({ ACCESS: "***", FOLDER: "inbox" });
  expect(JSON.stringify(docker.calls())).not.toContain(SECRET);
});

describe.skipIf(!hasPseudoTerminal)("at a terminal", () => {
  const FIELDS = [
    ["Access code", "short\r"],
    ["at least 8", `\u0015${SECRET}\r`],
    ["Folder", "\r"],
  ];

  test("a listing's fields are asked for, and its command and effects are shown first", async () => {
    const { env, listing, config, secrets } = setUp();
    const answers = [...FIELDS, ["docker run -i --rm -e ACCESS notes:1?", "y"], ["Accept them", "\r"]];
    const { code, stdout } = await atTerminal(["bridge", "add", "notes", listing], env, ...answers);
    expect([code, stdout.includes(SECRET)]).toEqual([0, false]);
    expect(config()).toMatch(/"FOLDER": "inbox".*"crash": "destructive"/s);
    expect(readFileSync(secrets()[0], "utf8")).toBe(`${SECRET}\n`);
  });

  test("a no starts nothing and keeps nothing", async () => {
    const { env, listing, config, secrets, docker } = setUp();
    expect(
      (await atTerminal(["bridge", "add", "notes", listing], env, ...FIELDS, ["notes:1?", "n"])).code,
    ).toBe(1);
    expect([config(), secrets(), docker.calls()]).toEqual([CONFIG, [], []]);
  });
});
