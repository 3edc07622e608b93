import type { Guard } from "./guard.ts";
import type { Sealer } from "./sealer.ts";
import type { Database } from "./tables.ts";

/** The logins that a provider has rejected, as keyed digests, which reveal nothing without the store's secret. */
export class RejectedLogins {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly guard: Guard,
  ) {}

  async has(login: string): Promise<boolean> {
    const query = this.db.selectFrom("logins").select("digest").where("digest", "=", this.digestOf(login));
    return (await this.guard(() => query.executeTakeFirst())) !== undefined;
  }

  async add(login: string): Promise<void> {
    const insert = this.db
      .insertInto("logins")
      .values({ digest: this.digestOf(login), rejected_at: Date.now() });
    await this.guard(() => insert.onConflict((conflict) => conflict.doNothing()).execute());
  }

  /** Deletes all entries, and returns their number. */
  async forget(): Promise<number> {
    const deletion = this.db.deleteFrom("logins");
    return Number((await this.guard(() => deletion.executeTakeFirstOrThrow())).numDeletedRows);
  }

  private digestOf(login: string): string {
    return this.sealer.digest(["login", login]);
  }
}
