import { sql } from "kysely";
import type { Database, SqlDialect } from "./tables.ts";

export async function createFormat2(db: Database, dialect: SqlDialect): Promise<void> {
  await createTables(db);
  await countDeletions(db, dialect);
}

async function createTables({ schema }: Database): Promise<void> {
  await schema
    .createTable("turns")
    .addColumn("record", "text", (column) => column.primaryKey())
    .addColumn("runner", "text", (column) => column.notNull())
    .addColumn("lease_until", "bigint", (column) => column.notNull())
    .addColumn("ended_at", "bigint")
    .execute();
  await schema
    .createTable("logins")
    .addColumn("digest", "text", (column) => column.primaryKey())
    .addColumn("rejected_at", "bigint", (column) => column.notNull())
    .execute();
}

/** Tallies go down as changes are pruned, in the transaction that deletes them. */
async function countDeletions(db: Database, dialect: SqlDialect): Promise<void> {
  const counted = {
    changes: "ref = '' and caller = old.caller and footprint = old.footprint",
    change_targets:
      "ref = old.ref and (caller, footprint) = (select caller, footprint from changes where id = old.change_id)",
  };
  for (const [table, row] of Object.entries(counted)) {
    const name = `untally_${table}`;
    const count = `update tallies set changes = changes - 1 where ${row}`;
    const trigger = `create trigger ${name} after delete on ${table} for each row`;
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
