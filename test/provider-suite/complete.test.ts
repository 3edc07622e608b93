import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { providers } from "../../src/providers/registry.ts";
import { listWriteOperations } from "./harness.ts";

test.each(providers)("$name is in the suite, if it has write operations", async (entry) => {
  const hasWrites = (await listWriteOperations(entry)).length > 0;
  const file = `${entry.name}.test.ts`;
  expect(existsSync(new URL(file, import.meta.url)), `test/provider-suite/${file} exists`).toBe(hasWrites);
});
