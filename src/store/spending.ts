import Big from "big.js";
import { isBilled, spendOf } from "../core/price.ts";
import type { Change } from "./change.ts";
import { fromRow } from "./change-row.ts";
import type { Database } from "./tables.ts";

const WINDOW_MS = 30 * 24 * 60 * 60_000;
const CONNECTION = "connection:";

/** The amount that a change would count against one spend limit. */
export interface Charge {
  account: string;
  limit: number;
  amount: Big;
}

export function accountOf(connection: string): string {
  return CONNECTION + connection;
}

/**
 * The spend that ran without a plan in the last 30 days, by account (a connection or a key). A reservation is never
 * released, since that write could be lost. Instead it counts only for what its change has bought or may still buy.
 */
export class Spending {
  constructor(private readonly db: Database) {}

  async spent(account: string): Promise<Big> {
    const rows = await this.recent(account).select(["amount", "record"]).execute();
    return rows.reduce(
      (total, { amount, record }) => total.plus(record === null ? amount : usedOf(account, amount, record)),
      Big(0),
    );
  }

  /** The changes that hold a part of the account's limit and are leased to a runner. */
  async running(account: string): Promise<Change[]> {
    const rows = await this.db
      .selectFrom("changes")
      .selectAll()
      .where("id", "in", this.recent(account).select("change_id"))
      .where("runner", "is not", null)
      .execute();
    return rows.map(fromRow);
  }

  /**
   * False if the amount would exceed the limit. Concurrent reservations conflict on the sequence number, and the loser
   * retries.
   */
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

  /** Stores the final amounts of these changes, in the transaction that deletes them. */
  async settle(changes: string[]): Promise<void> {
    const rows = await this.db
      .selectFrom("spending")
      .innerJoin("changes", "id", "change_id")
      .select(["account", "sequence", "amount", "record"])
      .where("change_id", "in", changes)
      .execute();
    for (const { account, sequence, amount, record } of rows) {
      await this.db
        .updateTable("spending")
        .set({ amount: usedOf(account, amount, record).toFixed() })
        .where("account", "=", account)
        .where("sequence", "=", sequence)
        .execute();
    }
  }

  private recent(account: string) {
    return this.db
      .selectFrom("spending")
      .leftJoin("changes", "id", "change_id")
      .where("account", "=", account)
      .where("spending.created_at", ">", Date.now() - WINDOW_MS);
  }
}

function usedOf(account: string, reserved: string, record: string): Big {
  const { steps }: Pick<Change, "steps"> = JSON.parse(record);
  const used = steps
    .filter((step) => !account.startsWith(CONNECTION) || accountOf(step.connection) === account)
    .filter(({ progress, verdict }) => progress === "skipped" || verdict?.untouched)
    .reduce((left, { price }) => (isBilled(price) ? left.minus(spendOf(price)) : left), Big(reserved));
  // Format 1 set a released reservation to 0.
  return used.gt(0) ? used : Big(0);
}
