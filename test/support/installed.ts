import { spawnSync } from "node:child_process";

/** `npm run test:unit` uses neither the build, Caddy nor PostgreSQL, even where they are at hand. */
export const isUnitRun = process.env.STACKHAND_TEST_UNIT === "1";

/** What a program prints for `args`, if it is installed. A missing one is said, and fails the run in CI. */
export function outputIfInstalled(program, args) {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8" });
  if (status === 0) return stdout;
  if (process.env.CI) throw new Error(`${program} is not installed, and CI may not skip its tests.`);
  process.stderr.write(`${program} is not installed: skipping the tests that need it.\n`);
  return undefined;
}
