import { type Kysely, sql } from "kysely";
import { Problem } from "../core/problem.ts";

export interface ChangeRow {
  id: string;
  caller: string;
  created_at: number;
  request_id: string | null;
  request_hash: string | null;
  phase: "planned" | "open" | "closed";
  runner: string | null;
  lease_until: number;
  version: number;
  undone_by: string | null;
  record: string;
}

export interface Tables {
  formats: { version: number };
  changes: ChangeRow;
  change_targets: { ref: string; change_id: string };
  spending: { account: string; sequence: number; change_id: string; created_at: number; amount: string };
}

export type Database = Kysely<Tables>;

/** Format n is what the first n migrations leave. Add to the end; never edit one that was released. */
const MIGRATIONS: ((db: Database) => Promise<void>)[] = [
  async ({ schema }) => {
    await schema
      .createTable("changes")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("caller", "text", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("request_id", "text")
      .addColumn("request_hash", "text")
      .addColumn("phase", "text", (column) => column.notNull())
      .addColumn("runner", "text")
      .addColumn("lease_until", "bigint", (column) => column.notNull())
      .addColumn("version", "integer", (column) => column.notNull())
      .addColumn("undone_by", "text")
      .addColumn("record", "text", (column) => column.notNull())
      .addUniqueConstraint("changes_by_request", ["caller", "request_id"])
      .execute();
    await schema.createIndex("changes_by_time").on("changes").columns(["created_at", "id"]).execute();
    await schema.createIndex("changes_by_phase").on("changes").columns(["phase", "created_at"]).execute();
    await schema
      .createTable("change_targets")
      .addColumn("ref", "text", (column) => column.notNull())
      .addColumn("change_id", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("change_targets_key", ["ref", "change_id"])
      .execute();
  },
  async ({ schema }) => {
    await schema
      .createTable("spending")
      .addColumn("account", "text", (column) => column.notNull())
      .addColumn("sequence", "integer", (column) => column.notNull())
      .addColumn("change_id", "text", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("amount", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("spending_key", ["account", "sequence"])
      .execute();
  },
];

/** Kysely's own migrator takes no lock on SQLite, and several processes may start at once. */
export async function migrate(db: Database): Promise<void> {
  await db.schema
    .createTable("formats")
    .ifNotExists()
    .addColumn("version", "integer", (column) => column.primaryKey())
    .execute();
  if ((await formatOf(db)) === MIGRATIONS.length) return;

  await db.connection().execute(async (locked) => {
    await sql`begin immediate`.execute(locked);
    try {
      const format = await formatOf(locked);
      for (const [offset, migration] of MIGRATIONS.slice(format).entries()) {
        await migration(locked);
        await locked
          .insertInto("formats")
          .values({ version: format + offset + 1 })
          .execute();
      }
      await sql`commit`.execute(locked);
    } catch (error) {
      await sql`rollback`.execute(locked);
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
