import { randomUUID } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import type { Lease } from "../../store/locks.ts";

export const LEASE_MS = 30_000;

/** Each lease has a name of its own, since one process may try for the same thing twice. */
export function newLease(owner?: string): Lease {
  const runner = [process.pid, processSpace(), randomUUID(), ...(owner ? [owner] : [])].join("@");
  return { runner, leaseUntil: Date.now() + LEASE_MS };
}

export function takeLease(change: Change): void {
  Object.assign(change, { phase: "open" }, newLease());
}

export function runnerOf({ id, runner }: Change): string {
  if (!runner) throw new Error(`${id} was started without a lease`);
  return runner;
}

/** Among the processes that this one can see, a dead runner is noticed at once; any other, when its lease runs out. */
export function hasLiveRunner({ runner, leaseUntil }: Pick<Change, keyof Lease>): boolean {
  if (!runner || leaseUntil < Date.now()) return false;
  const [pid, space] = runner.split("@");
  if (space !== processSpace()) return true;
  try {
    process.kill(Number(pid), 0);
    return true;
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

/** What a runner that died had not sent will never be sent. */
export function markAbandoned(change: Change): Change {
  if (change.phase !== "open" || hasLiveRunner(change)) return change;
  change.runner = undefined;
  for (const step of change.steps) if (step.progress === "unsent") step.progress = "skipped";
  return change;
}

/** Where a process id means one process. Containers and cloned machines can share a host name, but not their ids. */
function processSpace(): string {
  try {
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return hostname();
  }
}
