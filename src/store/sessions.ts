import type { Guard } from "./guard.ts";
import type { Database } from "./tables.ts";

/** A session is only a signed id, so the one thing to store is that its client has ended it. */
export class EndedSessions {
  constructor(
    private readonly db: Database,
    private readonly guard: Guard,
  ) {}

  async add(nonce: string): Promise<void> {
    const insert = this.db.insertInto("ended_sessions").values({ nonce, at: Date.now() });
    await this.guard(() => insert.onConflict((conflict) => conflict.doNothing()).execute());
  }

  async has(nonce: string): Promise<boolean> {
    const query = this.db.selectFrom("ended_sessions").select("at").where("nonce", "=", nonce);
    return (await this.guard(() => query.executeTakeFirst())) !== undefined;
  }

  async forgetBefore(time: number): Promise<void> {
    await this.guard(() => this.db.deleteFrom("ended_sessions").where("at", "<", time).execute());
  }
}
