import { createHash, randomBytes, randomInt } from "node:crypto";
import type { Permissions } from "../core/permissions.ts";
import { Problem } from "../core/problem.ts";
import type { Guard } from "./guard.ts";
import type { Database, KeyRow } from "./tables.ts";

export const KEY_START = "shk_";
const PREFIX_LENGTH = 12;

export interface KeySettings extends Permissions {
  /** Milliseconds since the epoch. */
  expiresAt?: number;
}

export interface Key extends KeySettings {
  id: number;
  name: string;
  /** The start of the key, to identify it in lists. */
  prefix: string;
  createdAt: number;
  lastUsedAt?: number;
}

/** The gateway's keys. Only a hash of each is kept, and each request looks its key up again. */
export class Keys {
  constructor(
    private readonly db: Database,
    private readonly guard: Guard,
  ) {}

  create(name: string, settings: KeySettings): Promise<Key & { key: string }> {
    return this.guard(async () => {
      const key = KEY_START + randomBytes(32).toString("hex");
      const row: KeyRow = {
        // Random, so that a new key never inherits the changes of a revoked one.
        id: randomInt(1, 2 ** 47),
        name,
        prefix: key.slice(0, PREFIX_LENGTH),
        hash: hashOf(key),
        settings: JSON.stringify(settings),
        created_at: Date.now(),
        last_used_at: null,
      };
      const { numInsertedOrUpdatedRows } = await this.db
        .insertInto("keys")
        .values(row)
        .onConflict((conflict) => conflict.column("name").doNothing())
        .executeTakeFirstOrThrow();
      if (numInsertedOrUpdatedRows) return { ...fromRow(row), key };
      throw new Problem("conflict", `A key named "${name}" exists. Choose another name, or revoke that key.`);
    });
  }

  list(): Promise<Key[]> {
    return this.guard(async () =>
      (await this.db.selectFrom("keys").selectAll().orderBy("created_at").orderBy("name").execute()).map(
        fromRow,
      ),
    );
  }

  /** Returns undefined for a key that is unknown, revoked or expired. */
  verify(key: string): Promise<Key | undefined> {
    return this.guard(async () => {
      const row = await this.db
        .selectFrom("keys")
        .selectAll()
        .where("hash", "=", hashOf(key))
        .executeTakeFirst();
      const found = row && fromRow(row);
      return found && !isExpired(found) ? found : undefined;
    });
  }

  /** A setting given as `undefined` is removed. False if the key is gone. */
  update(id: number, changes: Partial<KeySettings>): Promise<boolean> {
    return this.guard(async () => {
      // Compare-and-swap, so that a concurrent edit cannot restore a permission that this one removes.
      for (;;) {
        const row = await this.db
          .selectFrom("keys")
          .select("settings")
          .where("id", "=", id)
          .executeTakeFirst();
        if (!row) return false;
        const { numUpdatedRows } = await this.db
          .updateTable("keys")
          .set({ settings: JSON.stringify({ ...JSON.parse(row.settings), ...changes }) })
          .where("id", "=", id)
          .where("settings", "=", row.settings)
          .executeTakeFirstOrThrow();
        if (numUpdatedRows) return true;
      }
    });
  }

  revoke(id: number): Promise<boolean> {
    const deletion = this.db.deleteFrom("keys").where("id", "=", id);
    return this.guard(async () => (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0);
  }

  async markUsed(id: number): Promise<void> {
    await this.guard(() =>
      this.db.updateTable("keys").set({ last_used_at: Date.now() }).where("id", "=", id).execute(),
    );
  }
}

export function isExpired({ expiresAt }: KeySettings): boolean {
  return expiresAt !== undefined && expiresAt <= Date.now();
}

/** A key is 256 random bits, so a fast hash without salt is enough. */
export function hashOf(key: string): string {
  return createHash("sha256").update(key).digest("hex");
}

function fromRow({ id, name, prefix, settings, created_at, last_used_at }: KeyRow): Key {
  const parsed: KeySettings = JSON.parse(settings);
  return { id, name, prefix, ...parsed, createdAt: created_at, lastUsedAt: last_used_at ?? undefined };
}
