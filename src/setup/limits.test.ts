import { mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readClientFile } from "./client-file.ts";
import { parseClientFile, withEntry, withoutEntry } from "./edit.ts";
import { json } from "./formats/json.ts";
import { toml } from "./formats/toml.ts";
import { yaml } from "./formats/yaml.ts";

const FORMATS = { json, toml, yaml };
const syntax = (name) => ({ format: FORMATS[name], key: "servers" });
const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

function scratchFile() {
  const folder = mkdtempSync(join(tmpdir(), "stackhand-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, "settings");
}

test.each([
  ["json", "32 MiB"],
  ["toml", "1 MiB"],
  ["yaml", "1 MiB"],
])("a %s file of 200 MB, or without end, is refused as larger than %s", (name, limit) => {
  const [large, endless] = [scratchFile(), scratchFile()];
  writeFileSync(large, "");
  truncateSync(large, 200e6);
  symlinkSync("/dev/zero", endless);
  for (const path of [large, endless])
    expect(() => readClientFile(path, FORMATS[name])).toThrow(`larger than ${limit}`);
});

test.each([
  ["json", "lists", `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`],
  ["json", "objects", '{"a":'.repeat(100_000)],
  ["toml", "lists", `a = ${"[".repeat(100_000)}${"]".repeat(100_000)}`],
  ["toml", "dotted keys", `${"a.".repeat(100_000)}a = 1`],
  ["yaml", "flow lists", `a: ${"[".repeat(100_000)}${"]".repeat(100_000)}`],
  ["yaml", "block lists", `a:\n${"- ".repeat(100_000)}1`],
  ["yaml", "an alias of itself", "a: &a [*a, *a]"],
])("%s nested without measure by %s is refused", (name, _, text) => {
  expect(() => parseClientFile(syntax(name), text)).toThrow("nested more than 64 levels deep");
});

test.each([
  ["json", `{"a":${"[".repeat(63)}1${"]".repeat(63)}}`],
  ["toml", `a = ${"[".repeat(63)}1${"]".repeat(63)}`],
  ["yaml", `a: ${"[".repeat(63)}1${"]".repeat(63)}`],
])("%s of 64 levels is read", (name, text) => {
  expect(parseClientFile(syntax(name), text).rest.a.flat(64)).toEqual([1]);
});

test.each([
  ["json", "500,000 values", `{"a":[${"0,".repeat(500_000)}0]}`],
  ["yaml", "50,000 YAML tokens", `a: [${"0,".repeat(30_000)}0]`],
  ["yaml", "1,000 aliases", `a: &a 1\n${lines(1001, (index) => `k${index}: *a`)}`],
])("%s with more than %s is refused", (name, limit, text) => {
  expect(() => parseClientFile(syntax(name), text)).toThrow(`more than ${limit}`);
});

test("a YAML key that appears twice is a fault at its second line", () => {
  expect(() => parseClientFile(syntax("yaml"), "a:\n  b: 1\n  c: 2\n  b: 3\n")).toThrow("line 4");
});

test.each([
  ["a string of 4,000 lines", `notes = """\n${lines(4000, () => '[servers.stackhand] \\""" # "')}"""\n`],
  ["a list of 4,000 lines", `list = [\n${lines(4000, () => `  ["]", '['], # ]`)}]\n`],
  ["strings that end in quotes", `a = """x"""""\nb = '''\n[y]\\''''\nc = ""\nd = '\\'\n`],
])("TOML with %s gets an entry, and is the same without it", (_, text) => {
  const edited = withEntry(syntax("toml"), text, "stackhand", { command: "node" });
  expect(edited).toBe(`${text}\n[servers.stackhand]\ncommand = "node"\n`);
  expect(withoutEntry(syntax("toml"), edited, "stackhand")).toBe(text);
});
