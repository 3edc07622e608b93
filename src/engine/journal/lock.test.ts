import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { onEachDatabase } from "../../../test/support/stores.ts";
import { LEASE_MS, newLease } from "./lease.ts";
import { Lock } from "./lock.ts";

async function take({ locks }, request, record = "firewall") {
  const lock = await Lock.acquire(locks, record, { timeoutMs: 0, ...request });
  onTestFinished(() => lock?.release());
  return lock;
}

onEachDatabase(({ openTwo }) => {
  test("a record has one holder, and the next learns whose turn it was", async () => {
    const [one, two] = await openTwo();
    const first = await take(one, { owner: "chg_1" });
    expect(first.freeSince).toBe(0);
    await expect(take(two)).rejects.toMatchObject({ reason: "conflict" });
    expect(await take(two, {}, "another")).toBeDefined();
    const before = Date.now();
    const second = await take(two, { timeoutMs: 60_000, onWait: () => first.release() });
    expect(second.previousOwner).toBe("chg_1");
    expect(second.freeSince).toBeGreaterThanOrEqual(before);
  });

  test("a cancelled wait takes nothing", async () => {
    const [one, two] = await openTwo();
    await take(one);
    const cancel = new AbortController();
    const request = { timeoutMs: 60_000, signal: cancel.signal, onWait: () => cancel.abort() };
    expect(await take(two, request)).toBeUndefined();
  });

  test("a killed process holds no turn, and counts as having just written", async () => {
    const [one, two] = await openTwo();
    const lease = newLease();
    const runner = lease.runner.replace(/^\d+/, spawnSync(process.execPath, ["--version"]).pid);
    await one.locks.take("firewall", { ...lease, runner }, undefined);
    const before = Date.now();
    expect((await take(two)).freeSince).toBeGreaterThanOrEqual(before);
  });

  test("a holder that stalls past its lease loses the turn, and finds out before it sends", async () => {
    const [one, two] = await openTwo();
    const stalled = await take(one);
    vi.setSystemTime(Date.now() + LEASE_MS + 1);
    onTestFinished(() => vi.useRealTimers());
    await take(two);
    await expect(stalled.requireHeld()).rejects.toMatchObject({ reason: "conflict" });
    await stalled.release();
    await expect(take(one)).rejects.toMatchObject({ reason: "conflict" });
  });
});
