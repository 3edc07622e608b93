import { randomBytes } from "node:crypto";
import { statfs } from "node:fs/promises";
import type { Connected } from "./connect.ts";
import { writeSetting } from "./settings.ts";

const MIN_FREE_BYTES = 1024 * 1024;
const TRIAL_EVERY_MS = 60_000;
const TRIAL_AFTER_FAULT_EVERY_MS = 1000;
/** More than a change takes. A small row can still fit in a page that is there already. */
const LARGE_TRIAL_BYTES = 32 * 1024;

interface Trial {
  at: number;
  /** How many faults there had been when it began. */
  faults: number;
  done: Promise<void>;
}

/** Whether the store would take a write. Anybody may ask, so how often it is tried does not depend on how often they do. */
export class Health {
  private last: Trial | undefined;

  constructor(
    private readonly connected: Connected,
    private readonly dataDir: string,
  ) {}

  async check(): Promise<void> {
    const { db, dialect, guard } = this.connected;
    await guard(() => db.selectFrom("formats").select("version").execute());
    if (dialect === "sqlite") await guard(() => requireRoom(this.dataDir));
    await this.trial().done;
  }

  /** Finds what free space does not show: a quota, a read-only database, or the full disk of another machine. */
  private trial(): Trial {
    const { db, guard } = this.connected;
    const isSuspect = guard.faults > (this.last?.faults ?? 0);
    const pause = isSuspect ? TRIAL_AFTER_FAULT_EVERY_MS : TRIAL_EVERY_MS;
    if (this.last && Math.abs(Date.now() - this.last.at) < pause) return this.last;
    const value = randomBytes(isSuspect ? LARGE_TRIAL_BYTES : 8).toString("base64");
    this.last = {
      at: Date.now(),
      faults: guard.faults,
      done: guard(() => writeSetting(db, "health", value)),
    };
    return this.last;
  }
}

/** SQLite goes on writing into its log's old space for a while, so a trial alone would tell too late. */
async function requireRoom(folder: string): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(folder);
  // Some file systems report no size at all.
  if (blocks > 0 && bavail * bsize < MIN_FREE_BYTES)
    throw Object.assign(new Error("its disk has less than 1 MiB free"), { code: "ENOSPC" });
}
