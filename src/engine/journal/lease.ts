import { randomUUID } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import type { Lease } from "../../store/locks.ts";

export const LEASE_MS = 30_000;

/** The random part tells apart two leases of one process. */
export function newLease(owner?: string): Lease {
  const runner = [process.pid, pidNamespace(), randomUUID(), ...(owner ? [owner] : [])].join("@");
  return { runner, leaseUntil: Date.now() + LEASE_MS };
}

export function takeLease(change: Change): void {
  Object.assign(change, { phase: "open" }, newLease());
}

export function runnerOf({ id, runner }: Change): string {
  if (!runner) throw new Error(`${id} was started without a lease`);
  return runner;
}

/** A dead runner on this machine is noticed at once. One elsewhere counts as alive until its lease expires. */
export function hasLiveRunner({ runner, leaseUntil }: Pick<Change, keyof Lease>): boolean {
  if (!runner || leaseUntil < Date.now()) return false;
  const [pid, namespace] = runner.split("@");
  if (namespace !== pidNamespace()) return true;
  try {
    process.kill(Number(pid), 0);
    return true;
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

/** If the change's runner has died, marks its unsent steps as skipped. Nobody else will send them. */
export function markAbandoned(change: Change): Change {
  if (change.phase !== "open" || hasLiveRunner(change)) return change;
  change.runner = undefined;
  for (const step of change.steps) if (step.progress === "unsent") step.progress = "skipped";
  return change;
}

/** Identifies the PID namespace. The host name is not enough, since containers and cloned machines can share it. */
function pidNamespace(): string {
  try {
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return hostname();
  }
}
