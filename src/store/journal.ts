import type { Change, ChangeRecord } from "./change.ts";
import type { Guard } from "./guard.ts";
import type { ChangeRow, Database } from "./migrations.ts";
import type { Sealer } from "./sealer.ts";
import { Spending } from "./spending.ts";

export interface ChangeFilter {
  caller?: string;
  target?: string;
  phase?: Change["phase"];
  /** Only changes older than this one. */
  before?: Change;
  /** Only changes with one of these, from `footprintsWhere`. */
  footprints?: string[];
}

type Touch = [connection: string, operation: string];

/** The record of changes. Every update states what it expects to find, so processes can share it without locks. */
export class Journal {
  constructor(
    private readonly db: Database,
    readonly sealer: Sealer,
    private readonly guard: Guard,
  ) {}

  spend<Value>(work: (spending: Spending) => Promise<Value>): Promise<Value> {
    return this.guard(() => work(new Spending(this.db)));
  }

  /** False if the caller has used this request id before. */
  insert(change: Change): Promise<boolean> {
    return this.guard(async () => {
      const { numInsertedOrUpdatedRows } = await this.db
        .insertInto("changes")
        .values(toRow(change))
        .onConflict((conflict) => conflict.columns(["caller", "request_id"]).doNothing())
        .executeTakeFirstOrThrow();
      if (!numInsertedOrUpdatedRows) return false;
      await this.indexTargets(change);
      return true;
    });
  }

  /** Stores the change if nobody else has since it was read. */
  update(change: Change): Promise<boolean> {
    return this.guard(async () => {
      const { phase, runner, lease_until, record } = toRow(change);
      const { numUpdatedRows } = await this.db
        .updateTable("changes")
        .set({ phase, runner, lease_until, record, version: change.version + 1 })
        .where("id", "=", change.id)
        .where("version", "=", change.version)
        .executeTakeFirstOrThrow();
      if (!numUpdatedRows) return false;
      change.version++;
      await this.indexTargets(change);
      return true;
    });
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
      const row = await this.db.selectFrom("changes").selectAll().where("id", "=", id).executeTakeFirst();
      return row && fromRow(row);
    });
  }

  getByRequest(caller: string, requestId: string): Promise<Change | undefined> {
    return this.guard(async () => {
      const row = await this.matching({ caller })
        .selectAll()
        .where("request_id", "=", requestId)
        .executeTakeFirst();
      return row && fromRow(row);
    });
  }

  /** Newest first. */
  list(filter: ChangeFilter, limit: number): Promise<Change[]> {
    return this.guard(async () => {
      const query = this.matching(filter).selectAll().orderBy("created_at", "desc").orderBy("id", "desc");
      return (await query.limit(limit).execute()).map(fromRow);
    });
  }

  count(filter: ChangeFilter): Promise<number> {
    return this.guard(async () => {
      const query = this.matching(filter).select(({ fn }) => fn.countAll().as("count"));
      return Number((await query.executeTakeFirstOrThrow()).count);
    });
  }

  /** The footprints of those changes whose every step passes a test. There are few, however long the journal is. */
  footprintsWhere(test: (...touch: Touch) => boolean): Promise<string[]> {
    return this.guard(async () => {
      const rows = await this.db.selectFrom("changes").select("footprint").distinct().execute();
      const passes = (touches: Touch[]) => touches.every((touch) => test(...touch));
      return rows.map(({ footprint }) => footprint).filter((footprint) => passes(JSON.parse(footprint)));
    });
  }

  private matching({ caller, target, phase, before, footprints }: ChangeFilter) {
    let query = this.db.selectFrom("changes");
    // PostgreSQL refuses an empty list.
    if (footprints) query = query.where("footprint", "in", ["", ...footprints]);
    if (caller) query = query.where("caller", "=", caller);
    if (phase) query = query.where("phase", "=", phase);
    if (target) {
      query = query.where(
        "id",
        "in",
        this.db.selectFrom("change_targets").select("change_id").where("ref", "=", target),
      );
    }
    if (before) {
      query = query.where((is) =>
        is(is.refTuple("created_at", "id"), "<", is.tuple(before.createdAt, before.id)),
      );
    }
    return query;
  }

  private async indexTargets({ id, steps }: Change): Promise<void> {
    const refs = new Set(steps.flatMap(({ target, affects }) => (target ? [target] : affects)));
    if (refs.size === 0) return;
    await this.db
      .insertInto("change_targets")
      .values([...refs].map((ref) => ({ ref, change_id: id })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

function toRow(change: Change): ChangeRow {
  const {
    id,
    caller,
    createdAt,
    requestId,
    requestHash,
    phase,
    runner,
    leaseUntil,
    version,
    undoneBy,
    ...record
  } = change;
  return {
    id,
    caller,
    created_at: createdAt,
    request_id: requestId ?? null,
    request_hash: requestHash ?? null,
    phase,
    runner: runner ?? null,
    lease_until: leaseUntil,
    version,
    undone_by: undoneBy ?? null,
    footprint: footprintOf(change),
    record: JSON.stringify(record),
  };
}

function footprintOf({ steps }: Change): string {
  const touches = new Set(steps.map(({ connection, operation }) => JSON.stringify([connection, operation])));
  return `[${[...touches].sort().join()}]`;
}

function fromRow(row: ChangeRow): Change {
  const record: ChangeRecord = JSON.parse(row.record);
  return {
    ...record,
    id: row.id,
    caller: row.caller,
    createdAt: row.created_at,
    requestId: row.request_id ?? undefined,
    requestHash: row.request_hash ?? undefined,
    phase: row.phase,
    runner: row.runner ?? undefined,
    leaseUntil: row.lease_until,
    version: row.version,
    undoneBy: row.undone_by ?? undefined,
  };
}
