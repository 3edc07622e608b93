import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem, toProblem } from "../../core/problem.ts";
import type { Change, Verdict } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { LEASE_MS, runnerOf } from "../journal/lease.ts";
import { Lock } from "../journal/lock.ts";
import { verdictOfRefusal, wentWell } from "../journal/verdict.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/prepare.ts";
import { lockKeyOf, prepareAgain, requireStillAllowed } from "../steps/prepare-again.ts";
import { checkStep, NO_REPLY_RECORDED, recordVerdict, sendStep } from "../steps/send.ts";

const FIRST_POLL_MS = 100;
const MAX_POLL_MS = 3000;
/** Enough for a hung write and its reading back, with others in line. */
const TIMEOUTS_TO_WAIT_FOR_TURN = 4;
const MAX_WATCH_MS = 60 * 60_000;

/**
 * Sends a change's steps and watches them settle, outliving the call that started it if need be.
 * Only the run that started a change sends; one that takes a change over finds the rest skipped.
 */
export class Run {
  readonly finished: Promise<void>;
  /** Set when the journal could not keep up, so that it no longer tells this change's outcome. */
  journalProblem: Problem | undefined;
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;
  private readonly runner: string;
  private readonly watchUntil = Date.now() + MAX_WATCH_MS;
  private state: "busy" | "waiting" | "done" = "busy";
  private saved = "";
  private throttledUntil = 0;
  private lock: Lock | undefined;

  /** The change is in the journal, leased to this process. */
  constructor(
    private readonly scope: CallScope,
    private readonly journal: Journal,
    readonly change: Change,
    private readonly works: RunningStep[],
  ) {
    this.signal = AbortSignal.any([this.stopper.signal, scope.engine.signal]);
    this.runner = runnerOf(change);
    scope.engine.runs.set(change.id, this);
    this.finished = this.run();
  }

  /** Sends no further step and stops watching. A request that is on its way still reaches the journal. */
  stop(): void {
    this.stopper.abort();
  }

  /** Returns when the run ends, or at the first moment after `deadline` when it has nothing to do but wait. */
  async wait({ request }: CallScope, deadline: number): Promise<void> {
    while (this.state !== "done" && !request.signal?.aborted) {
      const mayLeave = this.state === "waiting" && !(request.lastCall && this.hasUnsentSteps());
      if (mayLeave && Date.now() >= deadline) return;
      const timer = mayLeave ? setTimeout(() => this.events.emit("tick"), deadline - Date.now()) : undefined;
      const [news] = await once(this.events, "tick", { signal: request.signal }).catch(() => []);
      clearTimeout(timer);
      if (typeof news === "string") request.progress?.(news);
    }
  }

  private async run(): Promise<void> {
    const heartbeat = setInterval(() => this.renewLease(), LEASE_MS / 3);
    try {
      await this.advance();
    } catch (error) {
      this.journalProblem = toProblem(error);
    }
    for (const { step } of this.works) if (step.progress === "unsent") step.progress = "skipped";
    this.change.phase = this.hasUndecidedSteps() ? "open" : "closed";
    this.change.runner = undefined;
    await this.trySave();
    if (this.journalProblem?.reason === "store_unavailable")
      this.journal.recordLater(this.change, this.runner);
    clearInterval(heartbeat);
    this.scope.engine.runs.delete(this.change.id);
    this.announce("done");
  }

  private async advance(): Promise<void> {
    for (const [index, work] of this.works.entries()) {
      const { step } = work;
      if (step.progress === "skipped") continue;
      if (step.progress === "unsent") {
        const earlier = this.works.slice(0, index).map((each) => each.step.verdict);
        if (step.cleansUp && earlier.at(-1)?.recheck !== "soon") earlier.pop();
        if (this.signal.aborted || !earlier.every((verdict) => verdict && this.clears(verdict))) break;
        const isOutdated = index > 0 && !this.change.together;
        await this.write(work, isOutdated || work.secrets.request.foreseen !== undefined);
      } else if (!step.verdict || step.verdict.recheck) await this.check(work);
      if (!this.change.together) await this.settle([work]);
    }
    await this.settle(this.works);
  }

  private clears(verdict: Verdict): boolean {
    return wentWell(verdict) && (this.change.together || !verdict.recheck);
  }

  /** Keeps the record's turn from the last reading before the write until the record shows it. */
  private async write(work: RunningStep, isOutdated: boolean): Promise<void> {
    const { step, secrets, operation } = work;
    try {
      await this.dispatch(work, isOutdated);
      if (step.progress !== "unsent" && !step.verdict) await this.check(work);
      if (operation.eventuallyConsistent) await this.settle([work], () => secrets.confirmed !== undefined);
    } finally {
      await this.lock?.end();
      this.lock = undefined;
    }
  }

  private async dispatch(work: RunningStep, isOutdated: boolean): Promise<void> {
    const { step } = work;
    try {
      await this.awaitTurn(work, isOutdated);
      if (this.signal.aborted) return;
      await requireStillAllowed(this.scope, this.change, work);
      work.secrets.sentAt = Date.now();
      if (work.secrets.unchanged) {
        work.secrets.delivery = "unneeded";
        step.progress = "sent";
        return;
      }
      Object.assign(work.secrets, { delivery: "unknown", fault: NO_REPLY_RECORDED });
      step.progress = "sending";
      await this.save();
      await this.lock?.confirm();
    } catch (error) {
      step.progress = "skipped";
      recordVerdict(this.scope, step, verdictOfRefusal(toProblem(error)));
      return;
    }
    this.announce("busy", `Sending: ${step.title}`);
    await sendStep(this.scope, work);
    await this.trySave();
  }

  /** Leaves the step prepared on its record as it is now. */
  private async awaitTurn(work: RunningStep, isOutdated: boolean): Promise<void> {
    const { scope, change, works, signal } = this;
    const moment = { scope, change, works, signal };
    // Only preparing it tells which record that is.
    const preparesFirst = isOutdated && !work.step.target;
    const readAt = preparesFirst ? Date.now() : scope.startedAt;
    if (preparesFirst) await prepareAgain(moment, work, false);

    const record = lockKeyOf(work);
    if (record) {
      const onWait = () => this.announce("waiting", `Waiting for another write: ${work.step.title}`);
      this.lock = await Lock.take((await scope.engine.store()).locks, record, {
        owner: change.id,
        timeoutMs: work.handle.connection.timeoutMs * TIMEOUTS_TO_WAIT_FOR_TURN,
        signal,
        onWait,
      });
      if (!this.lock) return;
      this.announce("busy");
    }
    const wasWritten = this.lock !== undefined && this.lock.freeSince > readAt;
    if (wasWritten || (isOutdated && !preparesFirst))
      await prepareAgain(moment, work, wasWritten && this.lock?.previousOwner !== change.id);
  }

  private async settle(works: RunningStep[], isEnough = () => false): Promise<void> {
    const slowest = Math.max(...works.map(({ operation }) => operation.maxPollMs ?? MAX_POLL_MS));
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 1.5, slowest)) {
      const pending = works.filter(({ step }) => step.verdict?.recheck === "soon");
      const [first] = pending;
      if (!first || isEnough() || this.signal.aborted || Date.now() > this.watchUntil) break;
      this.announce("waiting", first.step.verdict?.message);
      // Longer for each step, so that a change of many steps stays within upstream's rate limit.
      const rest = Math.max(pause * pending.length, this.throttledUntil - Date.now());
      await sleep(rest, undefined, { signal: this.signal }).catch(() => {});
      for (const work of pending) await this.check(work);
    }
    this.announce("busy");
  }

  private async check(work: RunningStep): Promise<void> {
    // A write that has just left is read back once even so, to leave the journal with an answer.
    const signal = work.step.verdict
      ? this.signal
      : AbortSignal.timeout(work.handle.connection.timeoutMs * 2);
    const pause = await checkStep(this.scope, work, signal);
    this.throttledUntil = Math.max(this.throttledUntil, Date.now() + pause);
    // The last verdict is saved with the run's end, which follows at once.
    if (this.hasUndecidedSteps()) await this.trySave();
  }

  private async save(): Promise<void> {
    const { phase, runner } = this.change;
    const now = JSON.stringify([
      phase,
      runner,
      this.works.map(({ step, secrets }) => [{ ...step, sealed: "" }, secrets]),
    ]);
    if (now === this.saved) return;
    for (const { step, secrets } of this.works) step.sealed = this.journal.sealer.seal(secrets);
    this.change.leaseUntil = Date.now() + LEASE_MS;
    if (!(await this.journal.record(this.change, this.runner))) {
      this.stop();
      throw new Problem("conflict", "Another process has taken this change over. Follow it with changes.");
    }
    this.saved = now;
    this.journalProblem = undefined;
  }

  /** What upstream has done stays true whether or not it can be written down. */
  private async trySave(): Promise<void> {
    try {
      await this.save();
    } catch (error) {
      this.journalProblem = toProblem(error);
    }
  }

  private renewLease(): void {
    // A lease that lapses is safe: whoever takes over only reads, and the next save here then fails.
    this.journal.renewLease(this.change.id, this.runner, Date.now() + LEASE_MS).catch(() => {});
  }

  private hasUnsentSteps(): boolean {
    return this.works.some(({ step }) => step.progress === "unsent");
  }

  private hasUndecidedSteps(): boolean {
    return this.works.some(
      ({ step }) => step.progress !== "skipped" && (step.verdict?.recheck || !step.verdict),
    );
  }

  private announce(state: Run["state"], news?: string): void {
    this.state = state;
    this.events.emit("tick", news);
  }
}
