import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { providers } from "../../src/providers/registry.ts";
import { listWriteOperations } from "./harness.ts";

// A provider's own file checks that each of its write operations has a case.
test("every provider with write operations has a file in the suite", async () => {
  const absent = providers.filter(({ name }) => !existsSync(new URL(`${name}.test.ts`, import.meta.url)));
  const untested = (await Promise.all(absent.map(listWriteOperations))).flat();
  expect(untested.map(({ id }) => id)).toEqual([]);
});
