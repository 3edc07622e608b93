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

/** Authenticates callers and applies their rate limits. */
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

  /**
   * A valid key is accepted despite its address's failed attempts, or one bad client behind a proxy would lock out all.
   */
  async byKey(c: HttpContext): Promise<Caller> {
    const caller = callerWithKey(await this.countingFailure(c, () => this.keyOf(c)));
    await this.requests.take(caller.id);
    return caller;
  }

  /** The caller for a request's key, with the key's current settings. Not counted against any limit. */
  async current(c: HttpContext): Promise<Caller | undefined> {
    const key = await this.store.keys.verify(credentialOf(c) ?? "");
    return key && callerWithKey(key);
  }

  /** The provider validates the token. The gateway only uses it to identify the caller. */
  async byOwnToken(
    c: HttpContext,
    connection: Connection,
  ): Promise<{ caller: Caller; token?: string; subject: string }> {
    const address = addressOf(c, this.settings);
    const token = await this.countingFailure(c, async () => {
      const given = credentialOf(c, ["bearer", "token"]);
      if (!given?.includes(KEY_START)) return given;
      throw unauthorized(
        `This is a Stackhand key, which is never sent to a provider. This URL takes a token of "${connection.name}".`,
      );
    });
    const id = `token:${token ? this.store.sealer.digest([connection.name, token]) : "none"}`;
    // Limit new tokens per address, or each made-up token would get a fresh rate limit.
    if (token && !(await this.requests.knows(id))) await this.newTokens.take(address);
    const subject = token ? id : address;
    await this.requests.take(subject);
    return {
      subject,
      token,
      caller: { id, name: `${connection.name} ${id.slice(0, 14)}`, person: false, ownToken: true },
    };
  }

  /** Counts the additional messages of a batch. `subject` is a key's caller id, or comes from `byOwnToken`. */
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
