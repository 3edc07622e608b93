import { randomBytes } from "node:crypto";
import { statfs } from "node:fs/promises";
import type { Connected } from "./connect.ts";
import { writeSetting } from "./settings.ts";

const MIN_FREE_BYTES = 1024 * 1024;
const TEST_EVERY_MS = 60_000;
const TEST_AFTER_ERROR_EVERY_MS = 1000;
/** Larger than a change, because a small row can fit in an existing page even on a full disk. */
const LARGE_TEST_BYTES = 32 * 1024;

interface TestWrite {
  at: number;
  /** The guard's error count when the test write began. */
  errorCount: number;
  done: Promise<void>;
}

/** Checks that the store is writable. /healthz needs no key, so test writes are throttled. */
export class Health {
  private last: TestWrite | undefined;

  constructor(
    private readonly connected: Connected,
    private readonly dataDir: string,
  ) {}

  async check(): Promise<void> {
    const { db, dialect, guard } = this.connected;
    await guard(() => db.selectFrom("formats").select("version").execute());
    if (dialect === "sqlite") await guard(() => requireFreeSpace(this.dataDir));
    await this.testWrite().done;
  }

  /** A test write detects what free space does not show: a quota, a read-only database, or a remote full disk. */
  private testWrite(): TestWrite {
    const { db, guard } = this.connected;
    const isSuspect = guard.errorCount > (this.last?.errorCount ?? 0);
    const pause = isSuspect ? TEST_AFTER_ERROR_EVERY_MS : TEST_EVERY_MS;
    if (this.last && Math.abs(Date.now() - this.last.at) < pause) return this.last;
    const value = randomBytes(isSuspect ? LARGE_TEST_BYTES : 8).toString("base64");
    this.last = {
      at: Date.now(),
      errorCount: guard.errorCount,
      done: guard(() => writeSetting(db, "health", value)),
    };
    return this.last;
  }
}

/** SQLite reuses its log's space for a while, so a test write alone would detect a full disk too late. */
async function requireFreeSpace(folder: string): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(folder);
  // Some file systems report no size at all.
  if (blocks > 0 && bavail * bsize < MIN_FREE_BYTES)
    throw Object.assign(new Error("its disk has less than 1 MiB free"), { code: "ENOSPC" });
}
