import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchHome } from "../../test/support/home.ts";
import { memoryDir } from "../../test/support/stack.ts";
import { clients } from "./clients.ts";
import { parseClientFile } from "./edit.ts";
import { planInstall, planUninstall } from "./file-change.ts";
import { InstallRecords } from "./install-records.ts";

const SECRET = "s3cr3t-of-another-server";
const LAUNCH = {
  name: "stackhand",
  command: "C:\\Program Files\\node.exe",
  args: ['/opt/é "x" #1/stackhand.js', "mcp"],
  env: { STACKHAND_CONFIG: "/etc/no: yes.json" },
};
const SECOND = { ...LAUNCH, name: "stackhand-no", args: [...LAUNCH.args, "--connection", "no"] };
const entryOf = ({ name, ...entry }) => entry;

function setUp(id, text) {
  const home = scratchHome(text === undefined ? {} : { "a/b/file": text }, memoryDir());
  const client = clients.find((each) => each.id === id);
  const path = home.path("a/b/file");
  const records = new InstallRecords(home.path("data"));
  return {
    ...home,
    file: path,
    text: () => readFileSync(path, "utf8"),
    servers: () => structuredClone(parseClientFile(client, readFileSync(path, "utf8")).servers),
    install: (launch = LAUNCH) => planInstall(client, path, launch, records),
    uninstall: (only) => planUninstall(client, path, only, records),
  };
}

const lines = (...choices) => fc.subarray(choices);
const oneOf = (...choices) => fc.constantFrom(...choices);

const jsonFiles = fc
  .record({
    unit: oneOf("  ", "    ", "\t"),
    gap: oneOf("\n", " ", "", " // why, }\n", ' /* "mcpServers": { */\n', "\n\n"),
    comma: oneOf("", ","),
    before: lines('"theme": "dark"', '"list": [1, {"mcpServers": 2}]'),
    after: lines('"z": {}', '"url": "https://x/*y*/"'),
    servers: fc.oneof(
      oneOf(undefined, "{}", "{ }", "null", "{\n}", "{ /* none */ }", "{ // none\n}"),
      lines(`"other": {"env": {"TOKEN": "${SECRET}"}}`, '"stackhand-notes": {"command": "notes"}'),
    ),
  })
  .map(({ unit, gap, comma, before, after, servers }) => {
    const object = (members, indent) =>
      `{${members.map((member) => gap + indent + member).join(",")}${members.length > 0 ? comma : ""}${gap}}`;
    const value = Array.isArray(servers) ? object(servers, unit + unit) : servers;
    return `${object([...before, ...(value ? [`"mcpServers": ${value}`] : []), ...after], unit)}\n`;
  });

const tomlFiles = fc
  .tuple(
    lines("# top", 'model = "o3" # why', 'note = """\n[mcp_servers.stackhand]\n"""', "grid = [\n[1],\n]", ""),
    oneOf(
      "",
      "mcp_servers = {}",
      "mcp_servers = { } # none",
      "[mcp_servers]",
      `mcp_servers.other.command = "${SECRET}"`,
      `[mcp_servers]\nother = { command = "${SECRET}" }`,
      `[mcp_servers."other"] # x\n\tcommand = 'x'\n\n[mcp_servers.other.env]\nTOKEN = "${SECRET}"`,
    ),
    lines("", "# next", "[[profiles]]\nat = 2020-01-01\nbig = 9007199254740993", "[tui]", "\n", "# end"),
  )
  .map((parts) => `${parts.flat().join("\n")}\n`);

const yamlFiles = fc
  .tuple(
    lines("# top", "---", "model: &m 'x' # why", "note: |\n  mcp_servers:\n    stackhand: 1", ""),
    oneOf(
      "",
      "mcp_servers:",
      "mcp_servers: # none",
      "mcp_servers: {}",
      "mcp_servers:   ~ # none",
      '"mcp_servers": null',
      "mcp_servers:\n  # none",
      `mcp_servers: {other: {command: ${SECRET}}}`,
      `mcp_servers:\n    # about it\n    other:\n        args:\n        - ${SECRET} # x\n`,
      `mcp_servers: &all # x\n  other:\n    note: |+\n      ${SECRET}\n\n  more: {}`,
    ),
    lines("", "# next", "list:\n- a\n- {b: c}", "last: yes", "# end"),
  )
  .map((parts) => `${parts.flat().join("\n")}\n`);

const asSaved = (files) =>
  fc.tuple(files, fc.boolean(), fc.boolean(), fc.boolean()).map(([text, crlf, bom, cut]) => {
    const ended = cut ? text.trimEnd() : text;
    return (bom ? "\uFEFF" : "") + (crlf ? ended.replaceAll("\n", "\r\n") : ended);
  });

const RUNS = {
  numRuns: Number(process.env.STACKHAND_TEST_RUNS ?? 150),
  seed: Number(process.env.STACKHAND_TEST_SEED ?? 1),
};

describe.each([
  ["cursor", jsonFiles],
  ["codex", tomlFiles],
  ["hermes", yamlFiles],
])("%s", (id, files) => {
  test("two entries go in, change and come out in any order, and the bytes are the same", async () => {
    const property = fc.asyncProperty(asSaved(files), fc.boolean(), async (text, firstFirst) => {
      const file = setUp(id, text);
      const others = file.servers();
      const shown = [];
      for (const launch of [LAUNCH, SECOND, { ...LAUNCH, command: "/new", env: { HOME: "/h" } }]) {
        const change = file.install(launch);
        shown.push(...change.diff);
        await change.write();
      }
      const env = { ...LAUNCH.env, HOME: "/h" };
      const ours = {
        stackhand: { ...entryOf(LAUNCH), command: "/new", env },
        "stackhand-no": entryOf(SECOND),
      };
      expect(file.servers()).toEqual({ ...others, ...ours });
      if (text.includes("\r\n")) expect(file.text()).not.toMatch(/[^\r]\n/);
      const records = file.list().filter((name) => name.endsWith(".json"));
      expect([...shown, ...records.map(file.read)].join()).not.toContain(SECRET);

      await file.uninstall(firstFirst ? LAUNCH.name : SECOND.name).write();
      await file.uninstall().write();
      expect(file.text()).toBe(text);
    });
    await fc.assert(property, RUNS);
  });

  test.each(["", "\n", "\uFEFF"])("an empty file stays: %j", async (text) => {
    const file = setUp(id, text);
    await file.install().write();
    await file.uninstall().write();
    expect(file.text()).toBe(text);
  });

  test("a file and its folders that install made go again", async () => {
    const file = setUp(id);
    await file.install().write();
    expect(statSync(file.file).mode & 0o777).toBe(0o600);
    expect(file.install().diff).toEqual([]);
    await file.uninstall().write();
    expect(file.list()).toEqual(["data"]);
  });
});

test("a file that install made stays once something else is in it", async () => {
  const file = setUp("hermes");
  await file.install().write();
  file.write("a/b/file", `${file.text()}model: x\n`);
  await file.uninstall().write();
  expect(file.text()).toBe("mcp_servers: {}\nmodel: x\n");
});

test.each([
  [
    "cursor",
    `{"mcpServers": {"stackhand": {\n// note\n"command": "old", "timeout": 9, "env": {"K": "${SECRET}"}}}}`,
  ],
  [
    "codex",
    `[mcp_servers.stackhand]\n# note\ncommand = "old"\ntimeout = 9\n[mcp_servers.stackhand.env]\nK = "${SECRET}"\n`,
  ],
  [
    "hermes",
    `mcp_servers:\n  stackhand:\n    # note\n    command: old\n    timeout: 9\n    env:\n      K: ${SECRET}\n`,
  ],
])("what a person added to %s's entry stays, and is not shown", async (id, text) => {
  const file = setUp(id, text);
  const { diff, write } = file.install();
  await write();
  expect(file.servers().stackhand).toEqual({
    ...entryOf(LAUNCH),
    timeout: 9,
    env: { K: SECRET, ...LAUNCH.env },
  });
  expect(file.text()).toContain("note");
  expect(diff.join("\n")).toMatch(/^- .*old/m);
  expect([...diff, ...file.uninstall().diff].join()).not.toContain(SECRET);
});

test.each([
  ["cursor", `{\n"a": "${SECRET}" "b": 1}`, "not valid JSON at line 2"],
  ["codex", `a = 1\nb = ${SECRET}`, "not valid TOML at line 2"],
  ["hermes", `a: 1\na: ${SECRET}`, "not valid YAML at line 2"],
  ["hermes", "a: 1\nb: *gone", "not valid YAML at line 2"],
  ["hermes", "# mine\rmcp_servers:\r  other: {}\r", "line 1 ends in a carriage return"],
  ["hermes", "a: 1\n---\nb: 2\n", "second YAML document starts at line 2"],
  ["cursor", "[]", "holds a list"],
  ["cursor", '{"mcpServers": []}', "not a map from names to servers"],
  ["cursor", Buffer.from("\uFEFF{}", "utf16le"), "not UTF-8"],
  ["cursor", '{"mcpServers": {"stackhand": {"url": "https://gateway.test/mcp"}}}', "starts no program"],
  ["cursor", '{"mcpServers": {}, "mcpServers": {}}', "allows no edit"],
  ["codex", 'mcp_servers = { other = { command = "x" } }', "allows no edit"],
  ["hermes", "mcp_servers: &all\n  other: {}\ncopy: *all", "allows no edit"],
])("%s's %j is left alone", (id, text, why) => {
  const { install } = setUp(id, text);
  expect(install).toThrow(why);
  expect(install).not.toThrow(SECRET);
});

test("a file that changes while the question is open is left alone", async () => {
  const file = setUp("cursor", "{}");
  const { write } = file.install();
  file.write("a/b/file", '{"new": 1}');
  await expect(write()).rejects.toThrow("changed meanwhile");
  expect(file.text()).toBe('{"new": 1}');
});

test("a link stays a link, and the mode stays", async () => {
  const file = setUp("cursor");
  file.write("a/b/real", "{}");
  chmodSync(file.path("a/b/real"), 0o664);
  symlinkSync("real", file.file);
  await file.install().write();
  expect(lstatSync(file.file).isSymbolicLink()).toBe(true);
  expect(file.read("a/b/real")).toContain("stackhand");
  expect(statSync(file.file).mode & 0o777).toBe(0o664);
});

test("a link to nothing is not replaced", async () => {
  const file = setUp("cursor");
  file.write("a/b/other", "");
  symlinkSync("gone", file.file);
  await expect(file.install().write()).rejects.toThrow("link to a file that does not exist");
  expect(existsSync(file.file)).toBe(false);
});
