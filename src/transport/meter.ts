import {
  asReported,
  type Priority,
  plusOne,
  reportIn,
  UNUSED,
  type Usage,
  usedOf,
  waitFor,
} from "./rate-limit.ts";
import type { RateLimit, Reply } from "./types.ts";

/** How long the provider's last usage report is trusted before the shared usage is read again. */
const REPORT_HOLDS_MS = 1000;
/** Below this share of the limit, each process relies on the provider's headers and writes nothing to the store. */
const SHARED_FROM = 0.4;
/** From this share on, polls are spread out so that together they take `POLLING_SHARE` of the allowed rate. */
const PACED_FROM = 0.25;
const POLLING_SHARE = 0.4;
/** Unused polling time accumulates up to this much, so that a single quick change is not slowed. */
const POLL_CREDIT_MS = 10_000;

/** Usage shared between processes. Neither method throws: both return undefined if the store is unavailable. */
export interface SharedUsage {
  read(key: string): Promise<Usage | undefined>;
  /** Atomic across processes. */
  update(key: string, change: (stored: Usage | undefined) => Usage): Promise<Usage | undefined>;
}

/** Counts requests against one rate limit. */
export class Meter {
  private usage = UNUSED;
  private inFlight = 0;
  private reportedAt = 0;
  private catchingUp: Promise<void> | undefined;
  private nextPollAt = 0;

  constructor(
    public rateLimit: RateLimit,
    private readonly key: string,
    private readonly shared: SharedUsage | undefined,
  ) {}

  get isNearRateLimit(): boolean {
    return this.share >= PACED_FROM;
  }

  get pollPauseMs(): number {
    return Math.max(0, this.nextPollAt - Date.now());
  }

  /** Counts a request and returns 0, or else returns how many milliseconds it would have to wait. */
  async take(priority: Priority): Promise<number> {
    if (!this.isShared) await this.catchUp();
    let waitMs = 0;
    await this.change(this.isShared, (usage, now) => {
      waitMs = waitFor(this.rateLimit, usage, priority, now);
      return waitMs > 0 ? usage : plusOne(this.rateLimit, usage, now);
    });
    if (waitMs > 0) return waitMs;
    this.inFlight++;
    if (priority === "poll" && this.isNearRateLimit) {
      const { windowMs, requests } = this.rateLimit;
      this.nextPollAt =
        Math.max(this.nextPollAt, Date.now() - POLL_CREDIT_MS) + windowMs / requests / POLLING_SHARE;
    }
    return 0;
  }

  /** Ends a request that `take` counted. */
  async settle(reply: Reply | undefined): Promise<void> {
    this.inFlight--;
    const report = reply && reportIn(reply, this.rateLimit);
    if (!report) return;
    this.reportedAt = Date.now();
    this.rateLimit = { ...this.rateLimit, requests: report.requests };
    await this.change(this.isShared || report.used >= report.requests * SHARED_FROM, (usage, now) =>
      asReported(this.rateLimit, usage, report, this.inFlight, now),
    );
  }

  private get share(): number {
    return this.shareOf(this.usage);
  }

  private shareOf(usage: Usage): number {
    return usedOf(this.rateLimit, usage, Date.now()) / this.rateLimit.requests;
  }

  private get isShared(): boolean {
    return !this.rateLimit.headerPrefix || this.share >= SHARED_FROM;
  }

  private async catchUp(): Promise<void> {
    if (Date.now() - this.reportedAt < REPORT_HOLDS_MS) return;
    this.catchingUp ??= this.shared?.read(this.key).then((stored) => {
      if (stored && this.shareOf(stored) > this.share) this.usage = stored;
      this.reportedAt = Date.now();
      this.catchingUp = undefined;
    });
    await this.catchingUp;
  }

  private async change(isShared: boolean, next: (usage: Usage, now: number) => Usage): Promise<void> {
    const fromStored = (stored: Usage | undefined) => {
      const now = Date.now();
      return next(stored && stored.until > now ? stored : this.usage, now);
    };
    const updated = isShared ? await this.shared?.update(this.key, fromStored) : undefined;
    this.usage = updated ?? next(this.usage, Date.now());
  }
}
