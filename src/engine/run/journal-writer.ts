import { Problem, toProblem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { LEASE_MS, runnerOf } from "../journal/lease.ts";
import type { RunningStep } from "../steps/types.ts";

/** Keeps a running change's row in the journal up to date, under this process's lease. */
export class JournalWriter {
  /** Set if the last save failed, so that the journal does not show the change's real outcome. */
  problem: Problem | undefined;
  private readonly lease = new AbortController();
  private readonly runner: string;
  private lastSaved = "";

  constructor(
    private readonly journal: Journal,
    private readonly change: Change,
    private readonly steps: RunningStep[],
  ) {
    this.runner = runnerOf(change);
  }

  /** Aborted when a save finds that another process has taken the change over. */
  get leaseLost(): AbortSignal {
    return this.lease.signal;
  }

  /** Renews the lease while `run` works. Then marks unsent steps as skipped, saves, and gives the lease up. */
  async holdLease(run: () => Promise<void>): Promise<void> {
    const heartbeat = setInterval(() => this.renewLease(), LEASE_MS / 3);
    try {
      await run();
    } catch (error) {
      this.problem = toProblem(error);
    }
    for (const { record } of this.steps) if (record.progress === "unsent") record.progress = "skipped";
    this.change.phase = this.hasUndecidedSteps() ? "open" : "closed";
    this.change.runner = undefined;
    await this.trySave();
    if (this.problem?.reason === "store_unavailable") this.journal.recordLater(this.change, this.runner);
    clearInterval(heartbeat);
  }

  /** For the save before a request: if it throws, the request must not be sent. */
  async save(): Promise<void> {
    const { phase, runner } = this.change;
    const steps = this.steps.map(({ record, sealed }) => [{ ...record, sealed: "" }, sealed]);
    const current = JSON.stringify([phase, runner, steps]);
    if (current === this.lastSaved) return;
    for (const { record, sealed } of this.steps) record.sealed = this.journal.sealer.seal(sealed);
    this.change.leaseUntil = Date.now() + LEASE_MS;
    if (!(await this.journal.record(this.change, this.runner))) {
      this.lease.abort();
      throw new Problem("conflict", "Another process has taken this change over. Follow it with changes.");
    }
    this.lastSaved = current;
    this.problem = undefined;
  }

  /** For saves after a request: the caller must learn what the provider did, even if it cannot be journalled. */
  async trySave(): Promise<void> {
    try {
      await this.save();
    } catch (error) {
      this.problem = toProblem(error);
    }
  }

  /** Whether any step still has to be sent or read back. */
  hasUndecidedSteps(): boolean {
    return this.steps.some(
      ({ record }) => record.progress !== "skipped" && (record.verdict?.recheck || !record.verdict),
    );
  }

  private renewLease(): void {
    // An expired lease is safe: the process that takes over only reads, and the next save here fails.
    this.journal.renewLease(this.change.id, this.runner, Date.now() + LEASE_MS).catch(() => {});
  }
}
