import type { Connection } from "../../config/types.ts";
import { withTimeout } from "../../core/timeout.ts";
import type { Store } from "../../store/store.ts";
import type { SharedLogins } from "../../transport/login-guard.ts";
import { Lock } from "../journal/lock.ts";
import type { Engine } from "./engine.ts";

const TIMEOUT_MS = 2000;
const REST_AFTER_FAULT_MS = 30_000;

/** What the processes that share a store know of a connection's logins. While the store fails, each guards itself. */
export class StoredLogins implements SharedLogins {
  private restsUntil = 0;

  constructor(
    private readonly engine: Engine,
    private readonly connection: Connection,
  ) {}

  async alone<Value>(credential: string, trial: () => Promise<Value>): Promise<Value> {
    const { timeoutMs } = this.connection;
    const request = { timeoutMs: timeoutMs, signal: this.engine.signal };
    const store = await this.attempt(async (store) => store);
    const record = `login ${store?.sealer.digest(this.loginOf(credential))}`;
    // Without a time limit, since a turn that came after it would never be ended.
    const lock = store && (await Lock.take(store.locks, record, request).catch(() => undefined));
    try {
      return await trial();
    } finally {
      await lock?.end();
    }
  }

  isRejected(credential: string): Promise<boolean | undefined> {
    return this.attempt(({ rejectedLogins }) => rejectedLogins.has(this.loginOf(credential)));
  }

  async reject(credential: string): Promise<boolean> {
    const add = ({ rejectedLogins }: Store) => rejectedLogins.add(this.loginOf(credential)).then(() => true);
    return (await this.attempt(add)) ?? false;
  }

  private loginOf(credential: string): string {
    return JSON.stringify([new URL(this.connection.url).origin, credential]);
  }

  private async attempt<Value>(work: (store: Store) => Promise<Value>): Promise<Value | undefined> {
    // An engine that is closing must not open its store again.
    if (Date.now() < this.restsUntil || this.engine.signal.aborted) return undefined;
    try {
      return await withTimeout(
        this.engine.store().then(work),
        TIMEOUT_MS,
        () => new Error("The store is slow."),
      );
    } catch {
      this.restsUntil = Date.now() + REST_AFTER_FAULT_MS;
      return undefined;
    }
  }
}
