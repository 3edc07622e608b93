import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { sql } from "kysely";
import { codeOf, Problem } from "../core/problem.ts";
import { type Connected, journalPath, type StoreSettings, withDatabase } from "./connect.ts";
import { sealerFor } from "./secret.ts";
import { readSetting, writeSetting } from "./settings.ts";
import type { Database, Tables } from "./tables.ts";

/**
 * Changes are copied before their targets, which the counting triggers require. Other tables hold only short-lived
 * data.
 */
const MOVED = [
  "keys",
  "changes",
  "change_targets",
  "spending",
  "audit",
  "ended_sessions",
  "sign_ins",
  "logins",
] satisfies (keyof Tables)[];
const BATCH = 500;
const BUSY_TIMEOUT_MS = 1000;

type Row = Record<string, unknown>;

/** The number of rows copied, by table. Undefined if an earlier move had copied them. */
export type Moved = Record<string, number> | undefined;

/** Copies the SQLite store into an empty PostgreSQL database, all or nothing, and retires the file. */
export async function moveToPostgres(settings: StoreSettings & { databaseUrl: string }): Promise<Moved> {
  const path = journalPath(settings.dataDir);
  if (!existsSync(path)) {
    throw new Problem(
      "not_found",
      `There is no journal at ${path}. Set STACKHAND_DATA_DIR to the folder that has it.`,
    );
  }
  const file = { ...settings, databaseUrl: undefined };
  return withDatabase(file, async (source) => {
    await lockExclusively(source.db, path);
    await sealerFor(source, file);
    const fingerprint = await fingerprintOf(source.db);
    const moved = await withDatabase(settings, (target) =>
      target.db.transaction().execute(async (db) => {
        await sql`lock table ${sql.join(MOVED.map((table) => sql.table(table)))} in exclusive mode`.execute(
          db,
        );
        // Not copied again, or keys that were revoked since would come back.
        if ((await readSetting(db, "moved_from")) === fingerprint) return undefined;
        await requireEmpty(db);
        await sealerFor({ ...target, db }, settings);
        await writeSetting(db, "moved_from", fingerprint);
        return copy(source, db);
      }),
    );
    await writeSetting(source.db, "moved_at", new Date().toISOString(), { replace: false });
    return moved;
  });
}

/** Using the old file beside its copy could run plans twice and accept revoked keys. */
export async function requireNotMoved({ db, dialect }: Connected, { dataDir }: StoreSettings): Promise<void> {
  const at = dialect === "sqlite" ? await readSetting(db, "moved_at") : undefined;
  if (!at) return;
  throw new Problem(
    "store_unavailable",
    `The journal at ${journalPath(dataDir)} was moved to PostgreSQL on ${at.slice(0, 10)}, and no write is sent without it. ` +
      "Set STACKHAND_DATABASE_URL, or delete the file to start a new journal.",
  );
}

/** Locks the file until it is closed. SQLite grants the lock only if no other process has the file open. */
async function lockExclusively(db: Database, path: string): Promise<void> {
  const statements = [
    `pragma busy_timeout = ${BUSY_TIMEOUT_MS}`,
    "pragma locking_mode = exclusive",
    "begin exclusive",
    "commit",
  ];
  try {
    for (const statement of statements) await sql.raw(statement).execute(db);
  } catch (error) {
    if (codeOf(error) !== "SQLITE_BUSY") throw error;
    throw new Problem(
      "conflict",
      `Another process has ${path} open, and its later writes would be lost. Stop every Stackhand that uses it, including those that MCP clients started, and run this again.`,
    );
  }
}

async function requireEmpty(db: Database): Promise<void> {
  for (const table of ["keys", "changes", "spending", "audit"]) {
    const { rows } = await sql`select 1 from ${sql.table(table)} limit 1`.execute(db);
    if (rows.length === 0) continue;
    throw new Problem(
      "conflict",
      `Nothing was moved: the PostgreSQL database already has data in "${table}", and two stores cannot be merged. Point STACKHAND_DATABASE_URL at an empty database.`,
    );
  }
}

/** A hash of the content, to detect a journal that was written to after it was copied. */
async function fingerprintOf(db: Database): Promise<string> {
  const changes = await db
    .selectFrom("changes")
    .select(["id", "version", "undone_by"])
    .orderBy("id")
    .execute();
  const keys = await db.selectFrom("keys").select(["hash", "settings"]).orderBy("hash").execute();
  const audit = await db
    .selectFrom("audit")
    .select(({ fn }) => fn.max("at").as("last"))
    .execute();
  return createHash("sha256")
    .update(JSON.stringify([changes, keys, audit]))
    .digest("hex");
}

async function copy(source: Connected, target: Database): Promise<Moved> {
  const counts: Record<string, number> = {};
  for (const table of MOVED) {
    let count = 0;
    for await (const rows of batchesOf(source, table)) {
      const columns = Object.keys(rows[0] ?? {});
      const values = rows.map((row) => sql`(${sql.join(columns.map((column) => row[column]))})`);
      const names = sql.join(columns.map((column) => sql.ref(column)));
      await sql`insert into ${sql.table(table)} (${names}) values ${sql.join(values)} on conflict do nothing`.execute(
        target,
      );
      count += rows.length;
    }
    counts[table] = count;
  }
  return counts;
}

async function* batchesOf({ db, guard }: Connected, table: string): AsyncGenerator<Row[]> {
  for (let after = 0; ; ) {
    const page = sql<
      Row & { place: number }
    >`select rowid as place, * from ${sql.table(table)} where rowid > ${after} order by rowid limit ${BATCH}`;
    const { rows } = await guard(() => page.execute(db));
    const last = rows.at(-1);
    if (!last) return;
    after = last.place;
    yield rows.map(({ place: _, ...row }) => row);
  }
}
