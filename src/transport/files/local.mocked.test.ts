import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratchDir } from "../../../test/support/stack.ts";
import { localFiles } from "./local.ts";

const watcher = vi.hoisted(() => ({ afterCall: () => {} }));
const fs = await vi.importActual<typeof import("node:fs")>("node:fs");

vi.mock("node:fs", async (importOriginal) => {
  const real = await importOriginal<typeof import("node:fs")>();
  const watched = Object.entries(real)
    .filter(([name]) => name.endsWith("Sync"))
    .map(([name, call]) => [
      name,
      (...args) => {
        const result = call(...args);
        watcher.afterCall();
        return result;
      },
    ]);
  return { ...real, ...Object.fromEntries(watched) };
});

// The state after each system call is what a reader can find, and what a kill would leave.
test.each([
  ["old", "new and longer"],
  ["old and longer", "new"],
])("while %j becomes %j, the path and a mount of the file always hold one of them", async (before, after) => {
  const file = join(scratchDir(), "Caddyfile");
  fs.writeFileSync(file, before);
  const mount = fs.openSync(file, "r");
  const [atPath, inMount] = [new Set(), new Set()];
  watcher.afterCall = () => {
    atPath.add(fs.readFileSync(file, "utf8"));
    const buffer = Buffer.alloc(100);
    inMount.add(buffer.toString("utf8", 0, fs.readSync(mount, buffer, 0, 100, 0)).trimEnd());
  };
  await localFiles.replace(file, Buffer.from(after));
  watcher.afterCall = () => {};
  fs.closeSync(mount);
  expect([...atPath]).toEqual([before, after]);
  expect([...inMount]).toEqual([before, after]);
});
