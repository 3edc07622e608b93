import { sql } from "kysely";
import type { Database, SqlDialect } from "./tables.ts";

export async function createFormat1(db: Database, dialect: SqlDialect): Promise<void> {
  await createJournal(db);
  await createTallies(db, dialect);
  await createGatewayTables(db);
}

async function createJournal({ schema }: Database): Promise<void> {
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
  await schema.createIndex("changes_by_phase").on("changes").columns(["phase", "created_at", "id"]).execute();
  for (const column of ["caller", "footprint"]) {
    await schema
      .createIndex(`changes_by_${column}`)
      .on("changes")
      .columns([column, "created_at", "id"])
      .execute();
  }
  await schema
    .createTable("change_targets")
    .addColumn("ref", "text", (column) => column.notNull())
    .addColumn("change_id", "text", (column) => column.notNull())
    .addColumn("changed_at", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("change_targets_key", ["ref", "changed_at", "change_id"])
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
}

/** `count(*)` slows down as the journal grows, so triggers keep the counts, in the transaction that adds each row. */
async function createTallies(db: Database, dialect: SqlDialect): Promise<void> {
  await db.schema
    .createTable("tallies")
    .addColumn("ref", "text", (column) => column.notNull())
    .addColumn("caller", "text", (column) => column.notNull())
    .addColumn("footprint", "text", (column) => column.notNull())
    .addColumn("changes", "bigint", (column) => column.notNull())
    .addPrimaryKeyConstraint("tallies_key", ["ref", "caller", "footprint"])
    .execute();
  const counted = {
    changes: "values ('', new.caller, new.footprint, 1)",
    change_targets: "select new.ref, caller, footprint, 1 from changes where id = new.change_id",
  };
  for (const [table, row] of Object.entries(counted)) {
    const name = `tally_${table}`;
    const count = `insert into tallies ${row} on conflict (ref, caller, footprint) do update set changes = tallies.changes + 1`;
    const trigger = `create trigger ${name} after insert on ${table} for each row`;
    const statements = {
      sqlite: [`${trigger} begin ${count}; end`],
      postgres: [
        `create function ${name}() returns trigger language plpgsql as $$ begin ${count}; return null; end $$`,
        `${trigger} execute function ${name}()`,
      ],
    };
    for (const statement of statements[dialect]) await sql.raw(statement).execute(db);
  }
}

async function createGatewayTables({ schema }: Database): Promise<void> {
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
  await schema
    .createTable("sign_ins")
    .addColumn("hash", "text", (column) => column.primaryKey())
    .addColumn("kind", "text", (column) => column.notNull())
    .addColumn("expires_at", "bigint", (column) => column.notNull())
    .execute();
}
