import { sql } from "kysely";
import { Problem } from "../core/problem.ts";
import { createFormat1 } from "./format-1.ts";
import { createFormat2 } from "./format-2.ts";
import type { Database, SqlDialect } from "./tables.ts";

/** Format n is what the first n migrations leave. Add to the end; never edit one that was released. */
const MIGRATIONS = [createFormat1, createFormat2];

const TAKE_LOCK = {
  sqlite: [sql`begin immediate`],
  postgres: [sql`begin`, sql`select pg_advisory_xact_lock(hashtext('stackhand migrations'))`],
};

/** Kysely's own migrator takes no lock on SQLite, and several processes may start at once. */
export async function migrate(db: Database, dialect: SqlDialect): Promise<void> {
  // Any error here, such as a missing table, is handled under the lock.
  if ((await formatOf(db).catch(() => 0)) === MIGRATIONS.length) return;

  await db.connection().execute(async (locked) => {
    for (const statement of TAKE_LOCK[dialect]) await statement.execute(locked);
    try {
      await locked.schema
        .createTable("formats")
        .ifNotExists()
        .addColumn("version", "integer", (column) => column.primaryKey())
        .execute();
      const format = await formatOf(locked);
      for (const [offset, migration] of MIGRATIONS.slice(format).entries()) {
        await migration(locked, dialect);
        await locked
          .insertInto("formats")
          .values({ version: format + offset + 1 })
          .execute();
      }
      await sql`commit`.execute(locked);
    } catch (error) {
      // After a full disk or a broken connection the rollback fails too. Report the original error.
      await sql`rollback`.execute(locked).catch(() => {});
      throw error;
    }
  });
}

async function formatOf(db: Database): Promise<number> {
  const newest = await db
    .selectFrom("formats")
    .select("version")
    .orderBy("version", "desc")
    .executeTakeFirst();
  const format = newest?.version ?? 0;
  if (format > MIGRATIONS.length) {
    throw new Problem(
      "store_unavailable",
      `The journal has format ${format}, and this Stackhand knows formats up to ${MIGRATIONS.length}. Upgrade Stackhand.`,
    );
  }
  return format;
}
