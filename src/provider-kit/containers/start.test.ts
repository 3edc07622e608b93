import { expect, test } from "vitest";
import { checkStart } from "./start.ts";

const SETTLE_MS = 60_000;

test.each([
  [0, "confirmed"],
  [1, "pending"],
])("a new container with %i restarts is %s after two settle times", async (restarts, status) => {
  const shop = {
    id: "1",
    name: "shop",
    host: { name: "box" },
    state: "running",
    startedAt: 5,
    isNew: true,
    restarts,
  };
  const since = Date.now() - 2 * SETTLE_MS;
  const check = await checkStart(
    { connection: { settleMs: SETTLE_MS } },
    { hosts: ["box"], containers: [shop] },
    { name: "shop", since, isFinished: true, replaces: "all" },
    { restarts: { 1: restarts }, up: { starts: "1 5", since } },
  );
  expect(check.status).toBe(status);
});
