import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { scratchDir } from "../../../test/support/stack.ts";
import { localFiles } from "./local.ts";
import { MAX_FILE_BYTES } from "./types.ts";

function createFile(content) {
  const dir = scratchDir();
  const file = join(dir, "Caddyfile");
  fs.writeFileSync(file, content, { mode: 0o640 });
  return { dir, file };
}

test.each(["short", "a good deal longer than before", ""])(
  "replacing with %j keeps the inode, the mode and a symbolic link, and leaves no other file",
  async (content) => {
    const { dir, file } = createFile("the old content");
    fs.symlinkSync(file, join(dir, "link"));
    const { ino, mode } = fs.statSync(file);
    await localFiles.replace(join(dir, "link"), Buffer.from(content));
    expect(fs.readFileSync(file, "utf8")).toBe(content);
    expect(fs.statSync(file)).toMatchObject({ ino, mode, nlink: 1 });
    expect(fs.readdirSync(dir)).toEqual(["Caddyfile", "link"]);
    expect(fs.lstatSync(join(dir, "link")).isSymbolicLink()).toBe(true);
  },
);

test("a file is replaced in place if no copy can be staged", async () => {
  const { dir, file } = createFile("the old content");
  await localFiles.replace(file, Buffer.from("new"), join(dir, "missing"));
  expect(fs.readFileSync(file, "utf8")).toBe("new");
});

test("a process that opens the file again and again only finds whole contents", async () => {
  const contents = ["a".repeat(3000), "b".repeat(9000)];
  const { file } = createFile(contents[0]);
  // A read that a replacement overtakes is left out: a reader that has opened the file cannot be protected.
  const script = `const fs = require("fs"), seen = new Set(), path = process.argv[1];
    console.error("ready");
    for (const end = Date.now() + 500; Date.now() < end; ) {
      const before = fs.statSync(path, { bigint: true }), text = fs.readFileSync(path, "latin1");
      const after = fs.statSync(path, { bigint: true });
      if (before.ino === after.ino && before.ctimeNs === after.ctimeNs) seen.add(text[0] + text.at(-1) + text.length);
    }
    console.log([...seen].sort().join());`;
  const reader = spawn(process.execPath, ["-e", script, file]);
  const seen = text(reader.stdout);
  await once(reader.stderr, "data");
  for (let round = 0; reader.exitCode === null; round++) {
    await localFiles.replace(file, Buffer.from(contents[round % 2]));
    await setImmediate();
  }
  expect(["aa3000", "bb9000"]).toEqual(expect.arrayContaining((await seen).trim().split(",")));
});

test("a missing file, a folder and a file that is too large are told apart", async () => {
  const { dir, file } = createFile(Buffer.alloc(MAX_FILE_BYTES + 1));
  fs.mkdirSync(join(dir, "sites"));
  expect(await localFiles.read(join(dir, "missing"))).toBeUndefined();
  await expect(localFiles.read(dir)).rejects.toThrow("is not a file");
  await expect(localFiles.read(file)).rejects.toThrow("larger than 1 MiB");
  expect(await localFiles.list(dir)).toEqual(["Caddyfile", "sites/"]);
  expect(await localFiles.list(join(dir, "missing"))).toEqual([]);
});
