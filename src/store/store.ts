import type pg from "pg";
import { Audit } from "./audit.ts";
import { type Connected, connect, type StoreSettings } from "./connect.ts";
import type { Guard } from "./guard.ts";
import { Health } from "./health.ts";
import { Journal } from "./journal.ts";
import { Keys } from "./keys.ts";
import { Locks } from "./locks.ts";
import { RejectedLogins } from "./logins.ts";
import { requireNotMoved } from "./move.ts";
import { RequestUsage } from "./request-usage.ts";
import type { Sealer } from "./sealer.ts";
import { sealerFor } from "./secret.ts";
import { EndedSessions } from "./sessions.ts";
import { SignIns } from "./sign-ins.ts";
import type { Database } from "./tables.ts";

/** All persistent state, shared between processes. */
export class Store {
  readonly journal: Journal;
  readonly locks: Locks;
  readonly keys: Keys;
  readonly audit: Audit;
  readonly endedSessions: EndedSessions;
  readonly signIns: SignIns;
  readonly requestUsage: RequestUsage;
  readonly rejectedLogins: RejectedLogins;
  readonly health: Health;
  readonly guard: Guard;
  /** Present for PostgreSQL, where rate limits are shared too. */
  readonly pool: pg.Pool | undefined;
  private readonly db: Database;

  private constructor(
    connected: Connected,
    readonly sealer: Sealer,
    { dataDir }: StoreSettings,
  ) {
    const { db, dialect, guard, pool } = connected;
    this.db = db;
    this.guard = guard;
    this.pool = pool;
    this.health = new Health(connected, dataDir);
    this.rejectedLogins = new RejectedLogins(db, sealer, guard);
    this.journal = new Journal(db, sealer, guard);
    this.locks = new Locks(db, dialect, guard);
    this.keys = new Keys(db, guard);
    this.audit = new Audit(db, guard);
    this.endedSessions = new EndedSessions(db, guard);
    this.signIns = new SignIns(db, guard);
    this.requestUsage = new RequestUsage(db, dialect);
  }

  static async open(settings: StoreSettings): Promise<Store> {
    const connected = await connect(settings);
    try {
      return await connected.guard(async () => {
        await requireNotMoved(connected, settings);
        return new Store(connected, await sealerFor(connected, settings), settings);
      });
    } catch (error) {
      await connected.db.destroy();
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.journal.close(), this.locks.close(), this.audit.close()]);
    await this.db.destroy();
  }
}
