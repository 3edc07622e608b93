import { randomBytes } from "node:crypto";
import type { Guard } from "./guard.ts";
import { hashOf } from "./keys.ts";
import type { Database, Tables } from "./tables.ts";

export const LINK_LIFETIME_MS = 10 * 60_000;
export const SIGN_IN_LIFETIME_MS = 7 * 24 * 60 * 60_000;

type Kind = Tables["sign_ins"]["kind"];

/** The dashboard's one-time links, and the sessions that they open. Only a hash of each is kept. */
export class SignIns {
  constructor(
    private readonly db: Database,
    private readonly guard: Guard,
  ) {}

  newLink(): Promise<string> {
    return this.issue("link", LINK_LIFETIME_MS);
  }

  /** Exchanges a link for a session. Each link works only once, even for concurrent requests. */
  async redeem(link: string): Promise<string | undefined> {
    return (await this.take("link", link)) ? this.issue("session", SIGN_IN_LIFETIME_MS) : undefined;
  }

  async isOpen(session: string): Promise<boolean> {
    const query = this.db
      .selectFrom("sign_ins")
      .select("kind")
      .where("hash", "=", hashOf(session))
      .where("kind", "=", "session")
      .where("expires_at", ">", Date.now());
    return (await this.guard(() => query.executeTakeFirst())) !== undefined;
  }

  async end(session: string): Promise<void> {
    await this.take("session", session);
  }

  /** Ends all sessions and invalidates unused links. */
  async endAll(): Promise<void> {
    await this.guard(() => this.db.deleteFrom("sign_ins").execute());
  }

  async forgetExpired(): Promise<void> {
    await this.guard(() => this.db.deleteFrom("sign_ins").where("expires_at", "<=", Date.now()).execute());
  }

  private async issue(kind: Kind, lifetimeMs: number): Promise<string> {
    const token = randomBytes(32).toString("base64url");
    const row = { hash: hashOf(token), kind, expires_at: Date.now() + lifetimeMs };
    await this.guard(() => this.db.insertInto("sign_ins").values(row).execute());
    return token;
  }

  private async take(kind: Kind, token: string): Promise<boolean> {
    const deletion = this.db
      .deleteFrom("sign_ins")
      .where("hash", "=", hashOf(token))
      .where("kind", "=", kind)
      .where("expires_at", ">", Date.now());
    return (await this.guard(() => deletion.executeTakeFirstOrThrow())).numDeletedRows > 0;
  }
}
