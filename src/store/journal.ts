import { createHash } from "node:crypto";
import { expressionBuilder, sql } from "kysely";
import type { Change } from "./change.ts";
import { fromRow, toRow } from "./change-row.ts";
import type { Guard } from "./guard.ts";
import { RetryQueue } from "./retry-queue.ts";
import type { Sealer } from "./sealer.ts";
import { type Charge, Spending } from "./spending.ts";
import type { Database, Tables } from "./tables.ts";

export interface ChangeFilter {
  caller?: string;
  target?: string;
  phase?: Change["phase"];
  /** Only changes older than this one. */
  before?: Change;
  /** Only changes with one of these footprints. See `footprintsWhere`. */
  footprints?: string[];
}

const MAX_INDEXED_REF_LENGTH = 500;

type FootprintEntry = [connection: string, operation: string];

/** Thrown to roll a transaction back. */
class NotInserted extends Error {}

/** The record of changes. Every update is a compare-and-swap, so processes can share it without locks. */
export class Journal {
  private readonly retryQueue = new RetryQueue();

  constructor(
    private readonly db: Database,
    readonly sealer: Sealer,
    private readonly guard: Guard,
  ) {}

  spend<Value>(work: (spending: Spending) => Promise<Value>): Promise<Value> {
    return this.guard(async () => {
      // Spend depends on how changes ended, so write any pending results first.
      await this.retryQueue.attemptAll();
      return work(new Spending(this.db));
    });
  }

  /**
   * Stores a new change with its charges, or neither. False if the caller has used its request id before,
   * or if a charge no longer fits its limit.
   */
  insert(change: Change, charges: Charge[] = []): Promise<boolean> {
    const insert = async (db: Database) => {
      const { numInsertedOrUpdatedRows } = await db
        .insertInto("changes")
        .values(toRow(change))
        .onConflict((conflict) => conflict.columns(["caller", "request_id"]).doNothing())
        .executeTakeFirstOrThrow();
      if (!numInsertedOrUpdatedRows) throw new NotInserted();
      // Reserve in a fixed order, or two transactions could deadlock.
      for (const { account, amount, limit } of charges.toSorted((a, b) => (a.account < b.account ? -1 : 1)))
        if (!(await new Spending(db).reserve(account, change.id, amount, limit))) throw new NotInserted();
    };
    return this.guard(async () => {
      try {
        await (charges.length > 0 ? this.db.transaction().execute(insert) : insert(this.db));
      } catch (error) {
        if (error instanceof NotInserted) return false;
        throw error;
      }
      await this.indexTargets(change);
      return true;
    });
  }

  /** Stores the change, unless another process has updated it since it was read. */
  update(change: Change): Promise<boolean> {
    return this.guard(async () => {
      await this.indexTargets(change);
      const { numUpdatedRows } = await this.rewrite(change, change.version + 1)
        .where("version", "=", change.version)
        .executeTakeFirstOrThrow();
      if (!numUpdatedRows) return false;
      change.version++;
      return true;
    });
  }

  /**
   * Stores the change if `runner` still holds its lease. An attempt that failed may have been committed,
   * or may yet be, so each takes a new version and none replaces a later one.
   */
  record(change: Change, runner: string): Promise<boolean> {
    const version = ++change.version;
    const update = this.rewrite(change, version).where("runner", "=", runner).where("version", "<", version);
    return this.guard(async () => {
      await this.indexTargets(change);
      return (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0;
    });
  }

  /**
   * Records a run's result once the database is available again. The provider's reply may have data that no read-back
   * can recover.
   */
  recordLater(change: Change, runner: string): void {
    this.retryQueue.add(change.id, () => this.record(change, runner));
  }

  close(): Promise<void> {
    return this.retryQueue.close();
  }

  renewLease(id: string, runner: string, until: number): Promise<unknown> {
    const update = this.db.updateTable("changes").set({ lease_until: until });
    return this.guard(() => update.where("id", "=", id).where("runner", "=", runner).execute());
  }

  /** False if another undo has taken the change since it was read. */
  markUndone({ id, undoneBy }: Change, undo: string): Promise<boolean> {
    return this.guard(async () => {
      const { numUpdatedRows } = await this.db
        .updateTable("changes")
        .set({ undone_by: undo })
        .where("id", "=", id)
        .where("undone_by", undoneBy ? "=" : "is", undoneBy ?? null)
        .executeTakeFirstOrThrow();
      return numUpdatedRows > 0;
    });
  }

  get(id: string): Promise<Change | undefined> {
    return this.guard(async () => {
      await this.retryQueue.attempt(id);
      const row = await this.db.selectFrom("changes").selectAll().where("id", "=", id).executeTakeFirst();
      return row && fromRow(row);
    });
  }

  getByRequest(caller: string, requestId: string): Promise<Change | undefined> {
    return this.guard(async () => {
      const row = await this.db
        .selectFrom("changes")
        .selectAll()
        .where("caller", "=", caller)
        .where("request_id", "=", requestId)
        .executeTakeFirst();
      return row && fromRow(row);
    });
  }

  /** Newest first. */
  list({ target, phase, before, ...visible }: ChangeFilter, limit: number): Promise<Change[]> {
    // Ordered by the columns of one index, so that a page costs the same however long the journal is.
    const time = sql.ref(target ? "changed_at" : "created_at");
    const id = sql.ref(target ? "change_id" : "id");
    let query = this.db
      .selectFrom("changes")
      .selectAll("changes")
      .where(visibleBy(visible))
      .$if(Boolean(target), (all) =>
        all.innerJoin("change_targets", "change_id", "id").where("ref", "=", indexKeyOf(target ?? "")),
      );
    if (phase) query = query.where("phase", "=", phase);
    if (before) query = query.where(sql<boolean>`(${time}, ${id}) < (${before.createdAt}, ${before.id})`);
    const page = query.orderBy(time, "desc").orderBy(id, "desc").limit(limit);
    return this.guard(async () => (await page.execute()).map(fromRow));
  }

  count({ target, ...visible }: Omit<ChangeFilter, "phase" | "before">): Promise<number> {
    const query = this.db
      .selectFrom("tallies")
      .select(({ fn }) => fn.sum("changes").as("count"))
      .where("ref", "=", target ? indexKeyOf(target) : "")
      .where(visibleBy(visible));
    return this.guard(async () => Number((await query.executeTakeFirstOrThrow()).count));
  }

  /**
   * The footprints (sets of connection and operation) in which every pair passes a test. There are few, however long
   * the journal is.
   */
  footprintsWhere(test: (...touch: FootprintEntry) => boolean): Promise<string[]> {
    return this.guard(async () => {
      const rows = await this.db
        .selectFrom("tallies")
        .select("footprint")
        .distinct()
        .where("ref", "=", "")
        .execute();
      const passes = (touches: FootprintEntry[]) => touches.every((touch) => test(...touch));
      return rows.map(({ footprint }) => footprint).filter((footprint) => passes(JSON.parse(footprint)));
    });
  }

  private rewrite(change: Change, version: number) {
    const { id, phase, runner, lease_until, request_id, record } = toRow(change);
    return this.db
      .updateTable("changes")
      .set({ phase, runner, lease_until, request_id, record, version })
      .where("id", "=", id);
  }

  private async indexTargets({ id, createdAt, steps }: Change): Promise<void> {
    const refs = new Set(steps.flatMap(({ target, affects }) => (target ? [target] : affects)));
    if (refs.size === 0) return;
    await this.db
      .insertInto("change_targets")
      .values([...refs].map((ref) => ({ ref: indexKeyOf(ref), change_id: id, changed_at: createdAt })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

function visibleBy({ caller, footprints }: Pick<ChangeFilter, "caller" | "footprints">) {
  const is = expressionBuilder<Tables, "changes" | "tallies">();
  return is.and([
    ...(caller ? [is("caller", "=", caller)] : []),
    // PostgreSQL refuses an empty list.
    ...(footprints ? [is("footprint", "in", ["", ...footprints])] : []),
  ]);
}

/** PostgreSQL rejects null characters and long index keys, so such refs are hashed. */
function indexKeyOf(ref: string): string {
  const fits = ref.length <= MAX_INDEXED_REF_LENGTH && !ref.includes("\0");
  return fits ? ref : createHash("sha256").update(ref).digest("hex");
}
