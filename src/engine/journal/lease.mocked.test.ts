import { spawnSync } from "node:child_process";
import { readlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { hasLiveRunner, takeLease } from "./lease.ts";

vi.mock("node:fs", { spy: true });

function leasedTo(pid) {
  const change = {};
  takeLease(change);
  return { ...change, runner: change.runner.replace(/^\d+/, pid) };
}
const endedPid = () => spawnSync(process.execPath, ["--version"]).pid;

test("a runner here counts while its process and its lease last", () => {
  expect(hasLiveRunner(leasedTo(process.pid))).toBe(true);
  expect(hasLiveRunner({ ...leasedTo(process.pid), leaseUntil: Date.now() - 1 })).toBe(false);
  expect(hasLiveRunner(leasedTo(endedPid()))).toBe(false);
});

test.runIf(process.platform === "linux")(
  "one in a container of the same host name is judged by its lease alone",
  () => {
    const pid = endedPid();
    readlinkSync.mockReturnValueOnce("pid:[1]");
    const change = leasedTo(pid);
    expect(hasLiveRunner(change)).toBe(true);
    expect(hasLiveRunner({ ...change, leaseUntil: Date.now() - 1 })).toBe(false);
  },
);

test("two leases of one process differ", () => {
  expect(leasedTo(process.pid).runner).not.toBe(leasedTo(process.pid).runner);
});
