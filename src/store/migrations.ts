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
  /** Its connections and operations, which decide who may see it. */
  footprint: string;
  record: string;
}

export interface KeyRow {
  id: number;
  name: string;
  prefix: string;
  hash: string;
  settings: string;
  created_at: number;
  last_used_at: number | null;
}

export interface Tables {
  formats: { version: number };
  changes: ChangeRow;
  change_targets: { ref: string; change_id: string };
  spending: { account: string; sequence: number; change_id: string; created_at: number; amount: string };
  keys: KeyRow;
  audit: { at: number; name: string; entry: string };
  ended_sessions: { nonce: string; at: number };
  sign_ins: { hash: string; kind: "link" | "session"; expires_at: number };
  settings: { name: string; value: string };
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
      .addColumn("footprint", "text", (column) => column.notNull())
      .addColumn("record", "text", (column) => column.notNull())
      .addUniqueConstraint("changes_by_request", ["caller", "request_id"])
      .execute();
    await schema.createIndex("changes_by_time").on("changes").columns(["created_at", "id"]).execute();
    await schema.createIndex("changes_by_phase").on("changes").columns(["phase", "created_at"]).execute();
    await schema.createIndex("changes_by_footprint").on("changes").column("footprint").execute();
    await schema
      .createTable("change_targets")
      .addColumn("ref", "text", (column) => column.notNull())
      .addColumn("change_id", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("change_targets_key", ["ref", "change_id"])
      .execute();
    await schema
      .createTable("spending")
      .addColumn("account", "text", (column) => column.notNull())
      .addColumn("sequence", "integer", (column) => column.notNull())
      .addColumn("change_id", "text", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("amount", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("spending_key", ["account", "sequence"])
      .execute();
    await schema
      .createTable("keys")
      .addColumn("id", "bigint", (column) => column.primaryKey())
      .addColumn("name", "text", (column) => column.notNull().unique())
      .addColumn("prefix", "text", (column) => column.notNull())
      .addColumn("hash", "text", (column) => column.notNull().unique())
      .addColumn("settings", "text", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("last_used_at", "bigint")
      .execute();
    await schema
      .createTable("audit")
      .addColumn("at", "bigint", (column) => column.notNull())
      .addColumn("name", "text", (column) => column.notNull())
      .addColumn("entry", "text", (column) => column.notNull())
      .execute();
    await schema.createIndex("audit_by_time").on("audit").column("at").execute();
    await schema
      .createTable("ended_sessions")
      .addColumn("nonce", "text", (column) => column.primaryKey())
      .addColumn("at", "bigint", (column) => column.notNull())
      .execute();
    await schema
      .createTable("settings")
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("value", "text", (column) => column.notNull())
      .execute();
    // In the form that rate-limiter-flexible expects.
    await schema
      .createTable("rate_limits")
      .addColumn("key", "varchar(255)", (column) => column.primaryKey())
      .addColumn("points", "integer", (column) => column.notNull().defaultTo(0))
      .addColumn("expire", "bigint")
      .execute();
  },
  async ({ schema }) => {
    await schema
      .createTable("sign_ins")
      .addColumn("hash", "text", (column) => column.primaryKey())
      .addColumn("kind", "text", (column) => column.notNull())
      .addColumn("expires_at", "bigint", (column) => column.notNull())
      .execute();
  },
];

const TAKE_LOCK = {
  sqlite: [sql`begin immediate`],
  postgres: [sql`begin`, sql`select pg_advisory_xact_lock(hashtext('stackhand migrations'))`],
};

/** Kysely's own migrator takes no lock on SQLite, and several processes may start at once. */
export async function migrate(db: Database, dialect: keyof typeof TAKE_LOCK): Promise<void> {
  // Any fault here, such as a missing table, shows again under the lock.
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
        await migration(locked);
        await locked
          .insertInto("formats")
          .values({ version: format + offset + 1 })
          .execute();
      }
      await sql`commit`.execute(locked);
    } catch (error) {
      // A full disk or a broken connection has rolled back already, and is the fault to report.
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
