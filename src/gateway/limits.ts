import {
  type RateLimiterAbstract,
  RateLimiterMemory,
  RateLimiterPostgres,
  RateLimiterRes,
} from "rate-limiter-flexible";
import type { Store } from "../store/store.ts";
import { Refusal } from "./refusal.ts";

/** Limits each subject's events per minute. With PostgreSQL, all replicas share the count. */
export class Limit {
  private readonly limiter: RateLimiterAbstract;

  constructor(
    private readonly store: Store,
    private readonly what: string,
    private readonly points: number,
  ) {
    const options = { keyPrefix: what, points, duration: 60 };
    const { pool } = store;
    this.limiter = pool
      ? new RateLimiterPostgres({
          ...options,
          storeClient: pool,
          storeType: "pool",
          tableName: "rate_limits",
          tableCreated: true,
        })
      : new RateLimiterMemory(options);
  }

  /** Counts events, and throws a 429 refusal if that exceeds the limit. */
  async take(subject: string, count = 1): Promise<void> {
    const over = await this.store.guard(() =>
      this.limiter.consume(subject, count).then(
        () => undefined,
        (outcome: unknown) => (outcome instanceof RateLimiterRes ? outcome : Promise.reject(outcome)),
      ),
    );
    if (over) throw this.refusal(over);
  }

  /** Whether the subject has been counted in its current window. */
  async knows(subject: string): Promise<boolean> {
    return (await this.store.guard(() => this.limiter.get(subject))) !== null;
  }

  private refusal({ msBeforeNext }: RateLimiterRes): Refusal {
    const seconds = Math.max(1, Math.ceil(msBeforeNext / 1000));
    const message = `Too Many Requests: the limit is ${this.points} ${this.what} a minute. Try again in ${seconds} s.`;
    return new Refusal(429, message, { headers: { "retry-after": String(seconds) } });
  }
}
