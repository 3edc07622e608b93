import * as fs from "node:fs";
import { join } from "node:path";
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

test("a missing file, a folder and a file that is too large are told apart", async () => {
  const { dir, file } = createFile(Buffer.alloc(MAX_FILE_BYTES + 1));
  fs.mkdirSync(join(dir, "sites"));
  expect(await localFiles.read(join(dir, "missing"))).toBeUndefined();
  await expect(localFiles.read(dir)).rejects.toThrow("is not a file");
  await expect(localFiles.read(file)).rejects.toThrow("larger than 1 MiB");
  expect(await localFiles.list(dir)).toEqual(["Caddyfile", "sites/"]);
  expect(await localFiles.list(join(dir, "missing"))).toEqual([]);
});
