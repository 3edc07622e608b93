import { chmodSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { tlsOf } from "../gateway/settings.ts";
import { providers } from "../providers/registry.ts";
import { loadConfig } from "./load.ts";

/** In a folder that every user can reach, if its own mode lets them. */
function fileWith(text) {
  const folder = mkdtempSync("/tmp/stackhand-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "config.json");
  writeFileSync(path, text);
  return { folder, path };
}

describe.each(["STACKHAND_CONFIG", "HETZNER_MCP_CONFIG"])("the file of %s", (variable) => {
  const load = ({ folder, path }) => loadConfig({ HOME: folder, [variable]: path }, providers);

  test("is refused above 1 MiB, and if it has no end", () => {
    const file = fileWith("");
    truncateSync(file.path, 200e6);
    for (const path of [file.path, "/dev/zero"])
      expect(() => load({ ...file, path })).toThrow(`${path} is larger than 1 MiB`);
  });

  test("is refused at the line where it is nested too deeply", () => {
    const file = fileWith(`{\n"connections":${"[".repeat(100_000)}`);
    expect(() => load(file)).toThrow(`${file.path}:2: the file is nested more than 64 levels deep`);
  });

  test("is refused with more than 500 connections", () => {
    const connections = Object.fromEntries(Array.from({ length: 501 }, (_, index) => [`c${index}`, {}]));
    expect(() => load(fileWith(JSON.stringify({ connections })))).toThrow("at most 500 connections");
  });

  test("is refused while any user can change it", () => {
    const file = fileWith('{"connections":{}}');
    chmodSync(file.path, 0o666);
    expect(load(file).connections).toEqual([]);
    chmodSync(file.folder, 0o755);
    expect(() => load(file)).toThrow(`chmod o-w "${file.path}"`);
    chmodSync(file.path, 0o664);
    expect(load(file).connections).toEqual([]);
  });
});

test("a TLS file is refused above 1 MiB", () => {
  expect(() => tlsOf({ CERT: "/dev/zero" }, "CERT", "KEY")).toThrow("CERT names a file larger than 1 MiB");
});
