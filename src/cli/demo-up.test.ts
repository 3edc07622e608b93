import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startBackend } from "../../test/support/caddy.ts";
import { scratchDir } from "../../test/support/stack.ts";
import { findRunningDemo } from "./demo-up.ts";

test.skipIf(!process.getuid)("a demo is joined only if its folder is this user's", async () => {
  const folder = scratchDir();
  const env = { STACKHAND_CONFIG: join(folder, "config.json"), STACKHAND_DATA_DIR: join(folder, "data") };
  const userEnv = { STACKHAND_DATA_DIR: scratchDir() };
  const { port } = await startBackend((_, response) => response.end());
  writeFileSync(env.STACKHAND_CONFIG, "{}");
  writeFileSync(join(userEnv.STACKHAND_DATA_DIR, "demo.json"), JSON.stringify({ env, port }));
  expect(await findRunningDemo(userEnv)).toEqual(env);

  const getuid = vi.spyOn(process, "getuid").mockReturnValue(statSync(folder).uid + 1);
  onTestFinished(() => getuid.mockRestore());
  expect(await findRunningDemo(userEnv)).toBeUndefined();
});
