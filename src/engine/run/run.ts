import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem, toProblem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { Change, StepRecord, Verdict } from "../../store/change.ts";
import { Lock } from "../journal/lock.ts";
import { endOfTtl } from "../journal/outcome.ts";
import { needsRollback, progressOfRollback, rollbackOf, rolledBackBy } from "../journal/rollback.ts";
import { isDone } from "../journal/successor.ts";
import { verdictOfRefusal, wentWell } from "../journal/verdict.ts";
import { type CallRequest, CallScope } from "../runtime/call-scope.ts";
import type { ActiveRun } from "../runtime/engine.ts";
import type { RunningStep } from "../steps/types.ts";
import type { JournalWriter } from "./journal-writer.ts";
import { prepareAgain } from "./prepare-again.ts";
import { rateLimitPause, readBackStep } from "./read-back.ts";
import { NO_REPLY_RECORDED, sendStep, setVerdict } from "./send.ts";

const FIRST_POLL_MS = 100;
const MAX_POLL_MS = 3000;
const MAX_RUN_MS = 60 * 60_000;
/** A process that ends with its call, as the CLI does, stays for a TTL of up to this. A longer one needs a resume. */
const MAX_TTL_WAIT_MS = 5 * 60_000;
/** A step waits this many connection timeouts for a lock: enough for a hung write, its read-back and a short queue. */
const LOCK_TIMEOUTS = 4;

/**
 * Sends the steps of one change, and polls them until each has a final verdict. A run continues in the background if
 * its call returns first. Only the process that started a change sends steps: one that takes it over only reads back.
 */
export class Run implements ActiveRun {
  finished = Promise.resolve();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;
  private pollUntil = Date.now() + MAX_RUN_MS;
  private state: "busy" | "sending slowly" | "waiting" | "done" = "busy";
  private rateLimitedUntil = 0;
  private lock: Lock | undefined;

  /** The change must be in the journal, and leased to this process. */
  constructor(
    private readonly scope: CallScope,
    readonly change: Change,
    private readonly steps: RunningStep[],
    private readonly writer: JournalWriter,
  ) {
    this.signal = AbortSignal.any([this.stopper.signal, scope.engine.signal, writer.leaseLost]);
  }

  get journalProblem(): Problem | undefined {
    return this.writer.problem;
  }

  start(): this {
    this.scope.engine.runs.set(this.change.id, this);
    this.finished = this.runToEnd();
    return this;
  }

  stop(): void {
    this.stopper.abort();
  }

  async wait(request: CallRequest, deadline: number): Promise<void> {
    while (this.state !== "done" && !request.signal?.aborted) {
      const patience = Math.max(deadline, request.lastCall ? Date.now() + MAX_TTL_WAIT_MS : 0);
      if (this.state === "waiting" && endOfTtl(this.change) > patience) return;
      const mayReturn = request.lastCall
        ? this.state === "waiting" && !this.hasUnsentSteps()
        : this.state !== "busy";
      if (mayReturn && Date.now() >= deadline) return;
      const timer = mayReturn ? setTimeout(() => this.events.emit("tick"), deadline - Date.now()) : undefined;
      const [message] = await once(this.events, "tick", { signal: request.signal }).catch(() => []);
      clearTimeout(timer);
      if (typeof message === "string") request.progress?.(message);
    }
  }

  private async runToEnd(): Promise<void> {
    await this.writer.holdLease(() => this.runSteps());
    this.scope.engine.runs.delete(this.change.id);
    this.setState("done");
  }

  private async runSteps(): Promise<void> {
    for (const [index, step] of this.steps.entries()) {
      const { record, sealed } = step;
      if (record.progress === "skipped") continue;
      if (record.progress === "unsent") {
        if (this.signal.aborted || !this.mayProceedTo(record)) break;
        const followsOthers = index > 0 && !this.change.together;
        await this.writeStep(step, followsOthers || sealed.request.foreseen !== undefined);
      } else if (!record.verdict || record.verdict.recheck) await this.readBack(step);
      if (!this.change.together) await this.poll([step]);
      this.settleRollback(record);
    }
    await this.poll(this.steps);
  }

  /** A step is only sent if all steps before it went well. A clean-up step or a rollback also follows one that failed. */
  private mayProceedTo(step: StepRecord): boolean {
    const { steps } = this.change;
    const failed = rolledBackBy(steps, step);
    if (failed && !needsRollback(failed)) return false;
    const earlier = steps.slice(0, steps.indexOf(step)).filter((each) => each !== failed);
    const verdicts = earlier.map(({ verdict }) => verdict);
    if (step.cleansUp && verdicts.at(-1)?.recheck !== "soon") verdicts.pop();
    const isGood = (verdict: Verdict) => wentWell(verdict) && (this.change.together || !verdict.recheck);
    return verdicts.every((verdict) => verdict && isGood(verdict));
  }

  /** A step that succeeded needs no rollback, and one that was rolled back needs no undo. */
  private settleRollback(step: StepRecord): void {
    const { steps } = this.change;
    const failed = rolledBackBy(steps, step);
    if (failed && progressOfRollback(steps, failed)?.state === "done") failed.reversible = false;
    if (!isDone(step)) return;
    const unneeded = [steps.indexOf(step) + 1, rollbackOf(steps, step).length] as const;
    for (const list of [steps, this.steps]) list.splice(...unneeded);
  }

  /** One step: lock its resource, journal that it is being sent, send it, read it back, and unlock. */
  private async writeStep(step: RunningStep, isOutdated: boolean): Promise<void> {
    const { record, sealed, operation } = step;
    try {
      await this.beginSending(step, isOutdated).catch((error: unknown) => {
        record.progress = "skipped";
        setVerdict(this.scope, record, verdictOfRefusal(toProblem(error)));
      });
      if (record.progress === "sending") {
        await this.send(step);
        await this.writer.trySave();
      }
      if (record.progress !== "unsent" && !record.verdict) await this.readBack(step);
      if (operation.eventuallyConsistent) await this.poll([step], () => sealed.confirmed !== undefined);
    } finally {
      await this.lock?.release();
      this.lock = undefined;
    }
  }

  private async send(step: RunningStep): Promise<void> {
    const { handle, operation, record } = step;
    this.setState("busy", `Sending: ${record.title}`);
    const timer = operation.outlastsCall
      ? setTimeout(() => this.setState("sending slowly"), handle.connection.timeoutMs)
      : undefined;
    await sendStep(this.scope, step);
    clearTimeout(timer);
    this.setState("busy");
  }

  /** Leaves the step as `sending` in the journal, unless it has nothing to send or the run was stopped. */
  private async beginSending(step: RunningStep, isOutdated: boolean): Promise<void> {
    const { record, sealed } = step;
    await this.lockAndRefresh(step, isOutdated).catch((error: unknown) =>
      this.retryAfterRateLimit(step, error),
    );
    if (this.signal.aborted) return;
    await requireStillAllowed(this.scope, this.change, step);
    const earlier = this.steps.slice(0, this.steps.indexOf(step));
    if (earlier.at(-1)?.sealed.waitsUntil)
      await (await import("./after-ttl.ts")).requireStillMoved(this.scope, this.change, earlier);
    sealed.sentAt = Date.now();
    if (sealed.unchanged) {
      sealed.delivery = "unneeded";
      record.progress = "sent";
      return;
    }
    Object.assign(sealed, { delivery: "unknown", fault: NO_REPLY_RECORDED });
    record.progress = "sending";
    await this.writer.save();
    await this.lock?.requireHeld();
  }

  /** A change that is under way waits once for a rate limit to lift, so that it is not left half done. */
  private async retryAfterRateLimit(step: RunningStep, error: unknown): Promise<void> {
    const pauseMs = rateLimitPause(toProblem(error), 0);
    if (pauseMs === undefined || step === this.steps[0]) throw error;
    await this.lock?.release();
    this.lock = undefined;
    this.setState("waiting", `Waiting for the provider's rate limit: ${step.record.title}`);
    await sleep(pauseMs, undefined, { signal: this.signal }).catch(() => {});
    this.setState("busy");
    if (!this.signal.aborted) await this.lockAndRefresh(step, true);
  }

  /** Locks the step's resource, and prepares the step again if the resource may have changed since it was read. */
  private async lockAndRefresh(step: RunningStep, isOutdated: boolean): Promise<void> {
    const { scope, change, steps, signal } = this;
    const run = { scope, change, steps, signal };
    // Without a target, only preparing the step shows which resource to lock.
    const preparesFirst = isOutdated && !step.record.target;
    const readAt = preparesFirst ? Date.now() : scope.startedAt;
    if (preparesFirst) await prepareAgain(run, step, "earlier steps");

    const key = lockKeyOf(step);
    if (key) {
      this.lock = await Lock.acquire((await scope.engine.store()).locks, key, {
        owner: change.id,
        timeoutMs: step.handle.connection.timeoutMs * LOCK_TIMEOUTS,
        signal,
        onWait: () => this.setState("waiting", `Waiting for another write: ${step.record.title}`),
      });
      if (!this.lock) return;
      this.setState("busy");
    }
    const wasWritten = this.lock !== undefined && this.lock.freeSince > readAt;
    const byAnother = wasWritten && this.lock?.previousOwner !== change.id;
    if (byAnother || (!preparesFirst && (wasWritten || isOutdated)))
      await prepareAgain(run, step, byAnother ? "another change" : "earlier steps");
  }

  /** Reads the pending steps back, with growing pauses, until none is pending. */
  private async poll(steps: RunningStep[], isEnough = () => false): Promise<void> {
    const maxPauseMs = Math.max(...steps.map(({ operation }) => operation.maxPollMs ?? MAX_POLL_MS));
    for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 1.5, maxPauseMs)) {
      const pending = steps.filter(({ record }) => record.verdict?.recheck === "soon");
      const [first] = pending;
      if (!first || isEnough() || this.signal.aborted || Date.now() > this.pollUntil) break;
      this.setState("waiting", first.record.verdict?.message);
      // The pause grows with the number of steps, so that a large change stays within the provider's rate limit.
      const notBefore = Math.max(this.rateLimitedUntil, endOfTtl(this.change));
      const sleepMs = Math.min(Math.max(pauseMs * pending.length, notBefore - Date.now()), MAX_RUN_MS);
      this.pollUntil = Math.max(this.pollUntil, endOfTtl(this.change) + MAX_RUN_MS);
      await sleep(sleepMs, undefined, { signal: this.signal }).catch(() => {});
      for (const step of pending) await this.readBack(step);
    }
    this.setState("busy");
  }

  private async readBack(step: RunningStep): Promise<void> {
    // A step that was just sent is read back once even if the run is stopped, so that the journal gets a verdict.
    const signal = step.record.verdict
      ? this.signal
      : AbortSignal.timeout(step.handle.connection.timeoutMs * 2);
    const pauseMs = await readBackStep(this.scope, step, signal);
    this.rateLimitedUntil = Math.max(this.rateLimitedUntil, Date.now() + pauseMs);
    // The last verdict is saved when the run ends, which is right after this.
    if (this.writer.hasUndecidedSteps()) await this.writer.trySave();
  }

  private hasUnsentSteps(): boolean {
    return this.steps.some(({ record }) => record.progress === "unsent");
  }

  private setState(state: Run["state"], progressMessage?: string): void {
    this.state = state;
    this.events.emit("tick", progressMessage);
  }
}

/**
 * The key of a step's lock. It leaves out the connection's name, since two connections can lead to the same resource.
 * Steps without a target, such as creates, share one lock for each provider address.
 */
function lockKeyOf({ handle, operation, record }: RunningStep): string | undefined {
  // A bridged tool can run for a long time, and nothing is known of the resources that it changes.
  if (operation.cancellable) return undefined;
  const target = handle.provider.serializesWrites ? undefined : parseRef(record.target ?? "");
  return JSON.stringify([handle.connection.provider, target ? [target.kind, target.id] : handle.address]);
}

/** Minutes can pass between steps. A key that was revoked or restricted meanwhile must not send the next one. */
async function requireStillAllowed(
  { engine, request }: CallScope,
  change: Change,
  step: RunningStep,
): Promise<void> {
  const { handle, operation, record } = step;
  if (!request.currentCaller || record.cleansUp) return;
  const caller = await request.currentCaller();
  if (!caller)
    throw new Problem("capability", "The key that began this change has been revoked, or has expired.");
  const current = new CallScope(engine, { caller });
  await current.connect(handle.name);
  current.requireWrite(handle, operation.id, change.confirm ? "full" : "write");
}
