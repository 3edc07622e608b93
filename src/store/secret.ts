import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../core/problem.ts";
import { fromRow } from "./change-row.ts";
import { type Connected, journalPath, type StoreSettings, withDatabase } from "./connect.ts";
import { readOrCreateSecret, readSecret, Sealer } from "./sealer.ts";
import { readSetting, writeSetting } from "./settings.ts";
import type { Database } from "./tables.ts";

type SecretTest = (sealer: Sealer) => boolean;

/**
 * Returns the store's sealer, or throws if the configured secret is wrong. Creates a key file only for a store without
 * a secret.
 */
export async function sealerFor({ db, dialect }: Connected, settings: StoreSettings): Promise<Sealer> {
  // Check before reading the key file, since another process may be creating the key and then the first change.
  const fits = await loadSecretTest(db);
  const secret = fits
    ? (settings.secret ?? (await readSecret(keyPath(settings))))
    : await anySecret(settings);
  if (secret === undefined) throw wrongSecret(settings, "lost");
  const sealer = new Sealer(secret);
  if (fits && !fits(sealer)) throw wrongSecret(settings, "other");
  if (dialect === "sqlite") return sealer;

  // Replicas must agree before the first change, as they also sign sessions.
  await writeSetting(db, "secret_digest", digestOf(sealer), { replace: false });
  if ((await readSetting(db, "secret_digest")) === digestOf(sealer)) return sealer;
  throw wrongSecret(settings, "other");
}

/**
 * Makes the configured secret, or a new key file, the store's secret. Deletes nothing, so it can be repeated with the
 * old one.
 */
export function resetSecret(settings: StoreSettings): Promise<void> {
  return withDatabase(settings, async ({ db }) =>
    writeSetting(db, "secret_digest", digestOf(new Sealer(await anySecret(settings)))),
  );
}

export function hasCorrectSecret(settings: StoreSettings): Promise<boolean> {
  return withDatabase(settings, async ({ db }) => {
    const fits = await loadSecretTest(db);
    const secret = settings.secret ?? (await readSecret(keyPath(settings)));
    return !fits || (secret !== undefined && fits(new Sealer(secret)));
  });
}

/**
 * A test for the store's secret, or undefined if it has none yet. A SQLite journal has a digest only after a reset, so
 * its newest change is used instead.
 */
async function loadSecretTest(db: Database): Promise<SecretTest | undefined> {
  const digest = await readSetting(db, "secret_digest");
  if (digest) return (sealer) => digestOf(sealer) === digest;
  const newest = await db
    .selectFrom("changes")
    .selectAll()
    .orderBy("created_at", "desc")
    .limit(1)
    .executeTakeFirst();
  const sealed = newest && fromRow(newest).steps[0]?.sealed;
  return sealed ? (sealer) => sealer.opens(sealed) : undefined;
}

async function anySecret(settings: StoreSettings): Promise<string> {
  if (settings.secret) return settings.secret;
  await mkdir(settings.dataDir, { recursive: true, mode: 0o700 });
  return readOrCreateSecret(keyPath(settings));
}

function keyPath({ dataDir }: StoreSettings): string {
  return join(dataDir, "secret.key");
}

function digestOf(sealer: Sealer): string {
  return sealer.digest("secret");
}

function wrongSecret(settings: StoreSettings, fault: "lost" | "other"): Problem {
  const store = settings.databaseUrl ? "This database" : `The journal at ${journalPath(settings.dataDir)}`;
  const cause =
    fault === "lost"
      ? `${store} was sealed with another secret than this process has: there is no secret.key in ${settings.dataDir}, and STACKHAND_SECRET is not set.`
      : `${store} was sealed with another secret than the one in ${settings.secret ? "STACKHAND_SECRET" : keyPath(settings)}.`;
  return new Problem(
    "store_unavailable",
    `${cause} No write is sent without it. Restore the secret.key that was in use, or set STACKHAND_SECRET to its ` +
      "content or to the value that was set then. If it is lost for good, a person can go on without undoing or " +
      "applying earlier changes: stackhand store reset-secret",
  );
}
