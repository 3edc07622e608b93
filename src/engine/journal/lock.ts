import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../core/problem.ts";
import type { LastLock, Lease, Locks } from "../../store/locks.ts";
import { hasLiveRunner, LEASE_MS, newLease } from "./lease.ts";

const MAX_POLL_MS = 100;

export interface LockRequest {
  /** Stored with the lock, so that the next holder knows who had it before. */
  owner?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Called once if the lock is busy. */
  onWait?(): void;
}

/** An exclusive lock among all processes that share the store. It expires if its holder dies or stalls. */
export class Lock {
  private readonly heartbeat: NodeJS.Timeout;

  private constructor(
    private readonly locks: Locks,
    private readonly key: string,
    private readonly lease: Lease,
    /** When the previous holder released the lock, by this process's clock. The estimate is never too early. */
    readonly freeSince: number,
    readonly previousOwner: string | undefined,
  ) {
    this.heartbeat = setInterval(() => this.renew().catch(() => {}), LEASE_MS / 3);
  }

  /** Waits for the lock. Returns nothing if the signal aborts the wait. */
  static async acquire(locks: Locks, key: string, { owner, timeoutMs, signal, onWait }: LockRequest) {
    const deadline = Date.now() + timeoutMs;
    for (let waited = false; !signal?.aborted; waited = true) {
      const last = await locks.last(key);
      const freeSince = last ? Date.now() - (last.endedMsAgo ?? 0) : 0;
      const lease = newLease(owner);
      if (isFree(last) && (await claim(locks, key, lease, last)))
        return new Lock(locks, key, lease, waited ? Date.now() : freeSince, last?.runner.split("@")[3]);
      if (Date.now() >= deadline) {
        throw new Problem(
          "conflict",
          `Nothing was sent: other writes to the same resource took more than ${timeoutMs / 1000} s. Wait for them, then make the call again.`,
          { next: [{ tool: "changes", args: {} }] },
        );
      }
      if (!waited) onWait?.();
      await sleep(Math.random() * MAX_POLL_MS, undefined, { signal }).catch(() => {});
    }
    return undefined;
  }

  /** Throws if the lock has expired, as it does when the process is suspended or cannot reach the store. */
  async requireHeld(): Promise<void> {
    if (this.lease.leaseUntil - Date.now() > LEASE_MS / 2 || (await this.renew())) return;
    throw new Problem(
      "conflict",
      "Nothing was sent: this process stalled, and another write to the same resource went first. Make the call again.",
    );
  }

  /** With `forget` the row is deleted, so the next holder does not learn when the lock was released. */
  release({ forget = false } = {}): Promise<void> {
    clearInterval(this.heartbeat);
    return this.locks[forget ? "forget" : "end"](this.key, this.lease.runner);
  }

  private async renew(): Promise<boolean> {
    const leaseUntil = Date.now() + LEASE_MS;
    const isHeld = await this.locks.renew(this.key, { ...this.lease, leaseUntil });
    if (isHeld) this.lease.leaseUntil = leaseUntil;
    return isHeld;
  }
}

function isFree(last: LastLock | undefined): boolean {
  return !last || last.endedMsAgo !== undefined || !hasLiveRunner(last);
}

async function claim(locks: Locks, key: string, lease: Lease, last: Lease | undefined): Promise<boolean> {
  try {
    return await locks.take(key, lease, last);
  } catch (error) {
    // The lock may have been taken, with only the database's reply lost.
    await locks.end(key, lease.runner);
    throw error;
  }
}
