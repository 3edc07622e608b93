import type { Connection } from "../../config/types.ts";
import type { Store } from "../../store/store.ts";
import type { SharedLogins } from "../../transport/login-guard.ts";
import { Lock } from "../journal/lock.ts";
import type { Engine } from "./engine.ts";
import { OptionalStore } from "./optional-store.ts";

const PAUSE_AFTER_FAILURE_MS = 30_000;

/** Shares rejected logins between processes, so that they do not get an account locked. Without the store each tracks its own. */
export class StoredLogins implements SharedLogins {
  private readonly store: OptionalStore;

  constructor(
    private readonly engine: Engine,
    private readonly connection: Connection,
  ) {
    this.store = new OptionalStore(engine, () => PAUSE_AFTER_FAILURE_MS);
  }

  async alone<Value>(credential: string, trial: () => Promise<Value>): Promise<Value> {
    const { timeoutMs } = this.connection;
    const request = { timeoutMs: timeoutMs, signal: this.engine.signal };
    const store = await this.store.attempt(async (store) => store);
    const key = `login ${store?.sealer.digest(this.loginOf(credential))}`;
    // Not through `attempt`: a lock that arrived after its timeout would never be released.
    const lock = store && (await Lock.acquire(store.locks, key, request).catch(() => undefined));
    try {
      return await trial();
    } finally {
      await lock?.release();
    }
  }

  isRejected(credential: string): Promise<boolean | undefined> {
    return this.store.attempt(({ rejectedLogins }) => rejectedLogins.has(this.loginOf(credential)));
  }

  async reject(credential: string): Promise<boolean> {
    const add = ({ rejectedLogins }: Store) => rejectedLogins.add(this.loginOf(credential)).then(() => true);
    return (await this.store.attempt(add)) ?? false;
  }

  private loginOf(credential: string): string {
    return JSON.stringify([new URL(this.connection.url).origin, credential]);
  }
}
