// What the replicas share. `settings` open it, `files()` gives all that was written to it, as texts to search.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Store } from "../../src/store/store.ts";
import { query, scratchCluster } from "../support/postgres.ts";

export const STORES = { postgres, sqlite };

export async function withStore({ settings }, work) {
  const store = await Store.open(settings);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

function filesIn(folder, wanted = /./) {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && wanted.test(entry.name))
    .map(({ name }) => ({ place: `the store's ${name}`, text: readFileSync(join(folder, name), "latin1") }));
}

function sqlite({ folder }) {
  const dataDir = join(folder, "data");
  const kept = [];
  return {
    settings: { dataDir },
    envOf: () => ({ STACKHAND_DATA_DIR: dataDir }),
    // The write-ahead log holds rows that are replaced by the end.
    noteKill: () => kept.push(...filesIn(dataDir, /-wal$/)),
    files: () => [...kept, ...filesIn(dataDir)],
  };
}

async function postgres({ folder, dice, atEnd }) {
  const cluster = scratchCluster();
  atEnd(cluster.remove);
  await cluster.create();
  const settings = { dataDir: folder, databaseUrl: await cluster.createDatabase(), secret: dice.secret(32) };
  await withStore({ settings }, () => {});
  await keepEveryRowReadable(settings.databaseUrl);
  return {
    settings,
    secrets: [settings.secret, new URL(settings.databaseUrl).password],
    envOf: (replica) => ({
      STACKHAND_DATA_DIR: join(folder, `data-${replica}`),
      STACKHAND_DATABASE_URL: settings.databaseUrl,
      STACKHAND_SECRET: settings.secret,
    }),
    noteKill() {},
    files: () => filesIn(join(cluster.dataDir(), "pg_wal")),
  };
}

/** The write-ahead log then holds each version of each row, and no compression hides a secret in it. */
async function keepEveryRowReadable(url) {
  const columns = await query(
    url,
    "select table_name, column_name from information_schema.columns where table_schema = 'public' and data_type = 'text'",
  );
  const changes = columns.map(
    ({ table_name, column_name }) =>
      `alter table "${table_name}" alter "${column_name}" set storage external`,
  );
  for (const text of [changes.join(";"), "alter system set wal_keep_size = '4GB'", "select pg_reload_conf()"])
    await query(url, text);
}
