import { hostname } from "node:os";
import { codeOf } from "../core/problem.ts";
import type { Change } from "../store/change.ts";

export const LEASE_MS = 30_000;
export const THIS_RUNNER = `${process.pid}@${hostname()}`;

export function takeLease(change: Change): void {
  change.phase = "open";
  change.runner = THIS_RUNNER;
  change.leaseUntil = Date.now() + LEASE_MS;
}

/** On this machine a dead runner is noticed at once; one elsewhere, when its lease runs out. */
export function hasLiveRunner({ runner, leaseUntil }: Change): boolean {
  if (!runner || leaseUntil < Date.now()) return false;
  const [pid, host] = runner.split("@");
  if (host !== hostname()) return true;
  try {
    process.kill(Number(pid), 0);
    return true;
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
