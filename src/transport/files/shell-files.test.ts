import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { scratchDir } from "../../../test/support/stack.ts";
import { shellFiles } from "./shell-files.ts";

const SHORT = "short {\n}";
const LONG = "a.long.name {\n\trespond ok\n}";

/** Runs the scripts here. After each command that can change the file, its content is copied to `steps`. */
function setUp(content, cutInput = (input) => input) {
  const [dir, bin, steps] = [scratchDir(), scratchDir(), scratchDir()];
  const path = `${dir}/Caddyfile`;
  writeFileSync(path, content);
  const wrapper = `#!/bin/sh\nPATH='${process.env.PATH}'\n"\${0##*/}" "$@"; status=$?\ncp '${path}' '${steps}'/$$\nexit $status`;
  for (const name of ["cat", "cp", "dd", "ln", "mv", "tr"])
    writeFileSync(`${bin}/${name}`, wrapper, { mode: 0o755 });
  const shell = async ({ text, args, input }) => {
    const env = { PATH: `${bin}:${process.env.PATH}` };
    const { status, stdout, stderr } = spawnSync("sh", ["-c", text, "sh", ...args], {
      input: cutInput(input),
      env,
    });
    return { status, stdout, stderr: String(stderr) };
  };
  const seen = () => readdirSync(steps).map((name) => readFileSync(`${steps}/${name}`, "utf8").trimEnd());
  return { dir, path, seen, files: shellFiles(shell, "here") };
}

describe.runIf(process.platform === "linux")("replacing a file through a shell", () => {
  test.each([
    [SHORT, LONG, undefined],
    [LONG, SHORT, undefined],
    [SHORT, LONG, "/no/folder"],
    [LONG, SHORT, "/no/folder"],
  ])("%j to %j, staged in %s, leaves a whole text after each step", async (before, after, staging) => {
    const { dir, path, seen, files } = setUp(before);
    const { ino } = statSync(path);
    await files.replace(path, Buffer.from(after), staging);
    expect(new Set(seen())).toEqual(new Set([before, after]));
    expect(readFileSync(path, "utf8")).toBe(after);
    expect(statSync(path).ino).toBe(ino);
    expect(readdirSync(dir)).toEqual(["Caddyfile"]);
  });

  test("content that is cut off on its way changes nothing", async () => {
    const { path, files } = setUp(SHORT, (input) => input.subarray(0, 5));
    await expect(files.replace(path, Buffer.from(LONG))).rejects.toMatchObject({ impact: "none" });
    expect(readFileSync(path, "utf8")).toBe(SHORT);
  });
});
