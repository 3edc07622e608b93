import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchDir } from "../../test/support/stack.ts";
import { readOrCreateSecret, Sealer } from "./sealer.ts";

test("a sealed value opens only unaltered and with its own secret", () => {
  const sealer = new Sealer("one secret");
  const sealed = sealer.seal({ password: "hunter22" });
  expect(new Sealer("one secret").open(sealed)).toEqual({ password: "hunter22" });
  expect(Buffer.from(sealed, "base64").toString("latin1")).not.toContain("hunter22");
  expect(() => new Sealer("another").open(sealed)).toThrow(/another secret/);
  expect(() => sealer.open(sealed.slice(0, -8))).toThrow(/another secret/);
});

test("a digest depends on the secret, and not on the order of keys", () => {
  const digest = new Sealer("one secret").digest({ a: 1, b: 2 });
  expect(new Sealer("one secret").digest({ b: 2, a: 1 })).toBe(digest);
  expect(new Sealer("another").digest({ a: 1, b: 2 })).not.toBe(digest);
});

test("all who create the key file at once get one secret, and an empty file is none", async () => {
  const dir = scratchDir();
  const path = join(dir, "secret.key");
  const secrets = await Promise.all(Array.from({ length: 8 }, () => readOrCreateSecret(path)));
  expect([new Set(secrets).size, readdirSync(dir)]).toEqual([1, ["secret.key"]]);
  writeFileSync(path, "\n");
  await expect(readOrCreateSecret(path)).rejects.toThrow(/is empty/);
});
