import type { Database } from "./tables.ts";

export async function createFormat2({ schema }: Database): Promise<void> {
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
