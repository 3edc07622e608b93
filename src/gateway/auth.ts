import type { Connection } from "../config/types.ts";
import { type Caller, callerWithKey } from "../engine/runtime/caller.ts";
import { KEY_START, type Key } from "../store/keys.ts";
import type { Store } from "../store/store.ts";
import { addressOf, credentialOf, type HttpContext, unauthorized } from "./host-guard.ts";
import { Limit } from "./limits.ts";
import { Refusal } from "./refusal.ts";
import type { GatewaySettings } from "./settings.ts";

const FAILED_ATTEMPTS = 20;
const LAST_USE_PRECISION_MS = 60_000;

/** Decides who is calling, and whether they have called too often. */
export class Auth {
  private readonly requests: Limit;
  private readonly failures: Limit;
  private readonly newTokens: Limit;

  constructor(
    private readonly store: Store,
    private readonly settings: GatewaySettings,
  ) {
    this.requests = new Limit(store, "requests", settings.rateLimit);
    this.failures = new Limit(store, "failed attempts", FAILED_ATTEMPTS);
    this.newTokens = new Limit(store, "different tokens", settings.rateLimit);
  }

  /** A valid key gets in whatever else its address has tried, or one bad client behind a proxy would lock all out. */
  async byKey(c: HttpContext): Promise<Caller> {
    const caller = callerWithKey(await this.countingFailure(c, () => this.keyOf(c)));
    await this.requests.take(caller.id);
    return caller;
  }

  /** The caller that a request's key stands for by now. It counts against no limit. */
  async current(c: HttpContext): Promise<Caller | undefined> {
    const key = await this.store.keys.verify(credentialOf(c) ?? "");
    return key && callerWithKey(key);
  }

  /** Upstream judges the token. Here it only tells callers apart. */
  async byOwnToken(
    c: HttpContext,
    connection: Connection,
  ): Promise<{ caller: Caller; token?: string; subject: string }> {
    const address = addressOf(c, this.settings);
    const token = await this.countingFailure(c, async () => {
      const given = credentialOf(c, ["bearer", "token"]);
      if (!given?.includes(KEY_START)) return given;
      throw unauthorized(
        `This is a Stackhand key, which is never sent upstream. Here, send a token of "${connection.name}" itself.`,
      );
    });
    const id = `token:${token ? this.store.sealer.digest([connection.name, token]) : "none"}`;
    // Otherwise each made-up token would come with a limit of its own.
    if (token && !(await this.requests.knows(id))) await this.newTokens.take(address);
    const subject = token ? id : address;
    await this.requests.take(subject);
    return {
      subject,
      token,
      caller: { id, name: `${connection.name} ${id.slice(0, 14)}`, person: false, ownToken: true },
    };
  }

  /** For the further messages of a batch. `subject` is a key's caller id, or what `byOwnToken` gave. */
  count(subject: string, requests: number): Promise<void> {
    return this.requests.take(subject, requests);
  }

  async countingFailure<Value>(c: HttpContext, attempt: () => Promise<Value>): Promise<Value> {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal) await this.failures.take(addressOf(c, this.settings));
      throw error;
    }
  }

  private async keyOf(c: HttpContext): Promise<Key> {
    const given = credentialOf(c);
    if (given === undefined) throw unauthorized("Missing Authorization header");
    const key = await this.store.keys.verify(given);
    if (!key) throw unauthorized("Invalid API key");
    if (Date.now() - (key.lastUsedAt ?? 0) > LAST_USE_PRECISION_MS)
      this.store.keys.markUsed(key.id).catch(() => {});
    return key;
  }
}
