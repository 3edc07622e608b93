import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { sql } from "kysely";
import type pg from "pg";
import { Problem } from "../core/problem.ts";
import { Audit } from "./audit.ts";
import { type Guard, guardFor } from "./guard.ts";
import { Journal } from "./journal.ts";
import { Keys } from "./keys.ts";
import { migrate } from "./migrations.ts";
import { RequestUsage } from "./request-usage.ts";
import { readOrCreateSecret, Sealer } from "./sealer.ts";
import { EndedSessions } from "./sessions.ts";
import { SignIns } from "./sign-ins.ts";
import type { Database } from "./tables.ts";
import { Turns } from "./turns.ts";

export interface StoreSettings {
  dataDir: string;
  secret?: string;
  /** PostgreSQL's address. Without it the store is a SQLite file in `dataDir`. */
  databaseUrl?: string;
}

/** Everything that outlives a process, and that processes share. */
export class Store {
  readonly journal: Journal;
  readonly turns: Turns;
  readonly keys: Keys;
  readonly audit: Audit;
  readonly endedSessions: EndedSessions;
  readonly signIns: SignIns;
  readonly requestUsage: RequestUsage;

  private constructor(
    private readonly db: Database,
    readonly sealer: Sealer,
    readonly guard: Guard,
    /** Present for PostgreSQL, where rate limits are shared too. */
    readonly pool: pg.Pool | undefined,
  ) {
    this.journal = new Journal(db, sealer, guard);
    this.turns = new Turns(db, pool ? "postgres" : "sqlite", guard);
    this.keys = new Keys(db, guard);
    this.audit = new Audit(db, guard);
    this.endedSessions = new EndedSessions(db, guard);
    this.signIns = new SignIns(db, guard);
    this.requestUsage = new RequestUsage(db, pool ? "postgres" : "sqlite");
  }

  static open({ dataDir, secret, databaseUrl }: StoreSettings): Promise<Store> {
    const path = join(dataDir, "journal.db");
    const guard = databaseUrl
      ? guardFor("The PostgreSQL database", "Check that it runs, and STACKHAND_DATABASE_URL.")
      : guardFor(
          `The journal at ${path}`,
          "Check the folder's permissions and free space, or set STACKHAND_DATA_DIR.",
        );

    return guard(async () => {
      if (!secret || !databaseUrl) await mkdir(dataDir, { recursive: true, mode: 0o700 });
      const sealer = new Sealer(secret ?? (await readOrCreateSecret(join(dataDir, "secret.key"))));
      const { db, pool } = databaseUrl
        ? (await import("./postgres.ts")).openPostgres(databaseUrl)
        : { db: await (await import("./sqlite.ts")).openSqlite(path), pool: undefined };
      try {
        if (pool) await requireUnicode(db);
        await migrate(db, pool ? "postgres" : "sqlite");
        if (pool) await requireSameSecret(db, sealer);
      } catch (error) {
        await db.destroy();
        throw error;
      }
      return new Store(db, sealer, guard, pool);
    });
  }

  async ping(): Promise<void> {
    await this.guard(() => this.db.selectFrom("formats").select("version").execute());
  }

  async close(): Promise<void> {
    await Promise.all([this.journal.close(), this.turns.close(), this.audit.close()]);
    await this.db.destroy();
  }
}

/** Otherwise one character in a reply would keep its change, or the whole audit log, from being stored. */
async function requireUnicode(db: Database): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding;
  // SQL_ASCII stores any bytes as they come.
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
  throw new Problem(
    "store_unavailable",
    `The PostgreSQL database has the encoding ${encoding}. Point STACKHAND_DATABASE_URL at one made with: createdb --encoding UTF8 --template template0`,
  );
}

/** Replicas that sealed with different secrets could not open each other's plans. */
async function requireSameSecret(db: Database, sealer: Sealer): Promise<void> {
  const setting = { name: "secret_digest", value: sealer.digest("secret") };
  await db
    .insertInto("settings")
    .values(setting)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const { value } = await db
    .selectFrom("settings")
    .select("value")
    .where("name", "=", setting.name)
    .executeTakeFirstOrThrow();
  if (value === setting.value) return;
  throw new Problem(
    "store_unavailable",
    "This database was first used with another secret. Give every Stackhand that shares it the same STACKHAND_SECRET: " +
      "the one set then, or else the content of secret.key in the first one's data folder. If it is lost, earlier " +
      "changes can no longer be applied or undone. To go on without them, stop every Stackhand and run in the database: " +
      `delete from settings where name = '${setting.name}';`,
  );
}
