import { sql } from "kysely";
import type { Database, SqlDialect } from "./tables.ts";

/** The table is shared with the gateway's limits. */
const PREFIX = "upstream:";
/** `points` is a whole number, so a share is kept in billionths. */
const WHOLE = 1e9;
/** SQLite waits for a lock without yielding, and a read is not worth stalling the process for. */
const BUSY_TIMEOUT_MS = 250;
const SWEEP_EVERY_MS = 60 * 60_000;

interface Usage {
  share: number;
  until: number;
}

/** The usage of each provider's rate limit. Losing the latest counts is harmless, so they are not synced to disk. */
export class RequestUsage {
  private sweptAt = 0;

  constructor(
    private readonly db: Database,
    private readonly dialect: SqlDialect,
  ) {}

  async read(name: string): Promise<Usage | undefined> {
    const row = await this.row(PREFIX + name);
    return row && usageOf(row);
  }

  /** A compare-and-swap without locks: `change` runs again if another process updated the row first. */
  async update(name: string, change: (stored: Usage | undefined) => Usage): Promise<Usage> {
    const key = PREFIX + name;
    await this.sweep();
    for (;;) {
      const old = await this.row(key);
      const usage = change(old && usageOf(old));
      const row = { points: Math.round(usage.share * WHOLE), expire: Math.round(usage.until) };
      if (row.points === old?.points && row.expire === old.expire) return usage;
      const written = await this.withoutSync((db) =>
        db
          .insertInto("rate_limits")
          .values({ key, ...row })
          .onConflict((conflict) =>
            conflict
              .column("key")
              .doUpdateSet(row)
              .where("rate_limits.points", "=", old?.points ?? -1)
              .where("rate_limits.expire", "=", old?.expire ?? -1),
          )
          .returning("key")
          .execute(),
      );
      if (written.length > 0) return usage;
    }
  }

  private row(key: string) {
    return this.db
      .selectFrom("rate_limits")
      .select(["points", "expire"])
      .where("key", "=", key)
      .executeTakeFirst();
  }

  /** Callers that bring their own tokens leave a row each. */
  private async sweep(): Promise<void> {
    const now = Date.now();
    if (now - this.sweptAt < SWEEP_EVERY_MS) return;
    this.sweptAt = now;
    await this.withoutSync((db) =>
      db
        .deleteFrom("rate_limits")
        .where("key", "like", `${PREFIX}%`)
        .where("expire", "<", now - SWEEP_EVERY_MS)
        .execute(),
    );
  }

  private withoutSync<Value>(work: (db: Database) => Promise<Value>): Promise<Value> {
    if (this.dialect === "postgres") {
      return this.db.transaction().execute(async (db) => {
        await sql`set local synchronous_commit = off`.execute(db);
        return work(db);
      });
    }
    // The one connection is held throughout, so no write of the journal runs under these settings.
    return this.db.connection().execute((db) =>
      // With a write-ahead log, 1 ("normal") syncs only at checkpoints, and cannot corrupt the file.
      withPragma(db, "synchronous", 1, () => withPragma(db, "busy_timeout", BUSY_TIMEOUT_MS, () => work(db))),
    );
  }
}

function usageOf({ points, expire }: { points: number; expire: number }): Usage {
  return { share: points / WHOLE, until: expire };
}

async function withPragma<Value>(db: Database, name: string, value: number, work: () => Promise<Value>) {
  const { rows } = await sql.raw<Record<string, number>>(`pragma ${name}`).execute(db);
  const [usual] = Object.values(rows[0] ?? {});
  await sql.raw(`pragma ${name} = ${value}`).execute(db);
  try {
    return await work();
  } finally {
    await sql.raw(`pragma ${name} = ${usual}`).execute(db);
  }
}
