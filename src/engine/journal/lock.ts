import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../core/problem.ts";
import type { LastLock, Lease, Locks } from "../../store/locks.ts";
import { hasLiveRunner, LEASE_MS, newLease } from "./lease.ts";

const MAX_POLL_MS = 100;

export interface LockRequest {
  /** Part of the name of the lease, so that the next in line can tell whose turn came before. */
  owner?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Told once, if there is a wait. */
  onWait?(): void;
}

/** The sole right to one thing upstream, among all processes that share the store. */
export class Lock {
  private readonly heartbeat: NodeJS.Timeout;

  private constructor(
    private readonly locks: Locks,
    private readonly record: string,
    private readonly lease: Lease,
    /** When the turn before this one ended, by this process's clock, and never too early. */
    readonly freeSince: number,
    readonly previousOwner: string | undefined,
  ) {
    this.heartbeat = setInterval(() => this.renew().catch(() => {}), LEASE_MS / 3);
  }

  /** Returns nothing if the signal ends the wait. */
  static async take(locks: Locks, record: string, { owner, timeoutMs, signal, onWait }: LockRequest) {
    const deadline = Date.now() + timeoutMs;
    for (let waited = false; !signal?.aborted; waited = true) {
      const last = await locks.last(record);
      const freeSince = last ? Date.now() - (last.endedMsAgo ?? 0) : 0;
      const lease = newLease(owner);
      if (isOver(last) && (await claim(locks, record, lease, last)))
        return new Lock(locks, record, lease, waited ? Date.now() : freeSince, last?.runner.split("@")[3]);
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

  /** A process that was suspended, or cut off from the store, may have lost its turn without noticing. */
  async confirm(): Promise<void> {
    if (this.lease.leaseUntil - Date.now() > LEASE_MS / 2 || (await this.renew())) return;
    throw new Problem(
      "conflict",
      "Nothing was sent: this process stalled, and another write to the same resource went first. Make the call again.",
    );
  }

  /** With `forget` the store keeps nothing of it, so the next in line does not learn when it ended. */
  end({ forget = false } = {}): Promise<void> {
    clearInterval(this.heartbeat);
    return this.locks[forget ? "forget" : "end"](this.record, this.lease.runner);
  }

  private async renew(): Promise<boolean> {
    const leaseUntil = Date.now() + LEASE_MS;
    const isHeld = await this.locks.renew(this.record, { ...this.lease, leaseUntil });
    if (isHeld) this.lease.leaseUntil = leaseUntil;
    return isHeld;
  }
}

function isOver(last: LastLock | undefined): boolean {
  return !last || last.endedMsAgo !== undefined || !hasLiveRunner(last);
}

async function claim(locks: Locks, record: string, lease: Lease, last: Lease | undefined): Promise<boolean> {
  try {
    return await locks.take(record, lease, last);
  } catch (error) {
    // Only the database's reply may have been lost.
    await locks.end(record, lease.runner);
    throw error;
  }
}
