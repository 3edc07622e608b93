import Big from "big.js";
import type { Database } from "./tables.ts";

const WINDOW_MS = 30 * 24 * 60 * 60_000;

/** What was opened without a plan in the last 30 days, by account: a connection or a key. */
export class Spending {
  constructor(private readonly db: Database) {}

  async spent(account: string): Promise<Big> {
    const rows = await this.db
      .selectFrom("spending")
      .select("amount")
      .where("account", "=", account)
      .where("created_at", ">", Date.now() - WINDOW_MS)
      .execute();
    return rows.reduce((total, { amount }) => total.plus(amount), Big(0));
  }

  /** False if it would pass the limit. Rivals want the same sequence number, so the loser counts again. */
  async reserve(account: string, change: string, amount: Big, limit: number): Promise<boolean> {
    for (;;) {
      const { last } = await this.db
        .selectFrom("spending")
        .select(({ fn }) => fn.max("sequence").as("last"))
        .where("account", "=", account)
        .executeTakeFirstOrThrow();
      if ((await this.spent(account)).plus(amount).gt(limit)) return false;
      const { numInsertedOrUpdatedRows } = await this.db
        .insertInto("spending")
        .values({
          account,
          sequence: (last ?? 0) + 1,
          change_id: change,
          created_at: Date.now(),
          amount: amount.toFixed(),
        })
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow();
      if (numInsertedOrUpdatedRows) return true;
    }
  }

  /** The rows stay, because their sequence numbers must not be used again. */
  async release(change: string): Promise<void> {
    await this.db.updateTable("spending").set({ amount: "0" }).where("change_id", "=", change).execute();
  }
}
