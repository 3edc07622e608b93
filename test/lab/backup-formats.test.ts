import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { CONTENT, openBackups, PASSWORD } from "../support/backups.ts";
import { POLL } from "../support/scenario.ts";
import { rowsOf } from "../support/stack.ts";
import { docker } from "./programs.ts";

async function open(engine) {
  const stack = await openBackups();
  const run = async (operation, args) => {
    const first = await stack.write(operation, { database: "db", ...args });
    return first.outcome === "planned" ? stack.apply(first) : first;
  };
  const succeed = async (operation, args) => {
    const result = await run(operation, args);
    expect(result.outcome, JSON.stringify(result)).toBe("ok");
    return result;
  };
  return { ...stack, db: await stack.addDatabase(engine), run, succeed };
}

const OTHER_USER = {
  postgresql: {
    create: "CREATE ROLE app LOGIN PASSWORD 'old'; GRANT SELECT ON orders TO app",
    alter: "ALTER ROLE app PASSWORD 'new'; ALTER DATABASE postgres SET work_mem = '7MB'",
    read: "PGPASSWORD=new psql -h $(hostname) -U app -d postgres -tAc \"SELECT count(*) || current_setting('work_mem') FROM orders\"",
    reads: "57MB",
  },
  mariadb: {
    create:
      "CREATE USER app IDENTIFIED BY 'old'; GRANT ALL ON shop.* TO app; CREATE FUNCTION seven() RETURNS INT RETURN 7",
    alter: "ALTER USER app IDENTIFIED BY 'new'",
    read: "MYSQL_PWD=new mariadb -h 127.0.0.1 -u app -D shop -BNe 'SELECT CONCAT(count(*), seven()) FROM orders'",
    reads: "57",
  },
};

test.each(["postgresql", "mariadb"])(
  "of a dump of all of %s, one database is restored, and logins stay",
  async (engine) => {
    const { db, run, succeed } = await open(engine);
    const user = OTHER_USER[engine];
    await db.insert("orders", 5);
    await db.sql("CREATE DATABASE blog");
    await db.insert("posts", 2, "blog");
    await db.sql(`CREATE VIEW recent AS SELECT * FROM orders; ${user.create}`);
    const { file } = await db.backUp({ dump_all: true });
    await db.insert("orders", 3);
    await db.insert("posts", 1, "blog");
    await db.sql(user.alter);

    const { data } = await succeed("stack.verify_backup");
    expect(rowsOf(data.tables)).toEqual([
      { name: expect.stringMatching(/^(postgres|shop)\/orders$/), rows: 5 },
      { name: "blog/posts", rows: 2 },
    ]);

    const restore = await succeed("stack.restore_database");
    expect([await db.rows(), await db.rows("blog")]).toEqual([{ orders: 5 }, { posts: 3 }]);
    expect([await db.run(user.read), await db.sql("SELECT count(*) FROM recent")]).toEqual([user.reads, "5"]);
    expect(statSync(restore.data.earlier_data).mode & 0o777).toBe(0o600);

    // Coolify reports success if the dump ends early and gzip does not.
    const text = gunzipSync(readFileSync(file)).toString();
    writeFileSync(file, gzipSync(text.slice(0, text.lastIndexOf(";\n", text.indexOf(CONTENT)) + 2)));
    expect((await run("stack.verify_backup")).message).toContain("truncated");
  },
);

test("a restore of PostgreSQL keeps the grants that Coolify's dump leaves out, while a client is connected", async () => {
  const { db, succeed } = await open("postgresql");
  const user = OTHER_USER.postgresql;
  await db.insert("orders", 5);
  await db.sql(`${user.create}; ${user.alter}`);
  await db.backUp();
  await db.insert("orders", 3);
  await docker(
    "exec",
    "--detach",
    db.uuid,
    "psql",
    "-c",
    "BEGIN; SELECT * FROM orders; SELECT pg_sleep(300)",
  );
  await expect
    .poll(() => db.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), POLL)
    .toBe("1");

  await succeed("stack.restore_database");
  expect(await db.run(user.read)).toBe(user.reads);
  expect(await db.sql("SELECT count(*) FROM pg_database WHERE datname LIKE 'stackhand%'")).toBe("0");
});

test("Redis is restored from an archive of its volume, and keeps that data through a restart", async () => {
  const { db, succeed } = await open("redis");
  await db.insert("carts", 3);
  await db.cli("set session:1 x ex 3600");
  const file = "/data/volume-redis-data.tar.gz";
  const folder = `/var/lib/docker/volumes/redis-data-${db.uuid}/_data`;
  execFileSync("tar", ["-czf", file, "-C", folder, "."]);
  await db.cli("config set repl-diskless-sync-delay 0");
  await db.cli("flushall");
  await db.insert("later", 1);

  const { data } = await succeed("stack.restore_database", { file });
  expect(data).toMatchObject({ contents: "3 keys without an expiry", expiring_keys: 1 });
  await db.insert("carts", 1);
  await docker("restart", db.uuid);
  await expect.poll(() => db.rows(), POLL).toEqual({ carts: 4, session: 1 });
});

test("a dump that does not load, or a file that is none, fails without showing what it holds", async () => {
  const { db, run, holdings } = await open("mariadb");
  await db.insert("orders", 1);
  const { file } = await db.backUp();
  const before = holdings();
  writeFileSync(file, readFileSync(file, "utf8").replace(`('${CONTENT}')`, `(( '${CONTENT}'`));
  writeFileSync("/data/notes.txt", `root:${PASSWORD}\n`);

  const results = [
    await run("stack.restore_database"),
    await run("stack.verify_backup", { file: "/data/notes.txt" }),
    await run("stack.verify_backup", { file: "/data/missing.dmp" }),
  ];
  expect(results).toMatchObject([
    { outcome: "failed", data: { untrusted_log: expect.stringContaining("ERROR 1064") } },
    { outcome: "failed", message: expect.stringContaining("not a dump") },
    { outcome: "failed", message: expect.stringContaining("has no file /data/missing.dmp") },
  ]);
  expect(JSON.stringify(results)).not.toMatch(new RegExp(`${CONTENT}|${PASSWORD}`));
  expect([await db.rows(), holdings()]).toEqual([{ orders: 1 }, before]);
});

test("a load that fails halfway says so, and its undo brings the rows back", async () => {
  const { db, write, apply, undo } = await open("mariadb");
  await db.insert("orders", 2);
  const { file } = await db.backUp();
  writeFileSync(file, readFileSync(file, "utf8").replace(`('${CONTENT}')`, `(( '${CONTENT}'`));

  // The drill would stop such a file, so this runs the step after it.
  const failed = await apply(
    await write("docker.load_dump", { container: db.uuid, engine: "mariadb", file }),
  );
  expect([failed.message, await db.rows()]).toEqual([
    expect.stringContaining("Undo this change"),
    { orders: 0 },
  ]);
  expect([(await undo(failed)).outcome, await db.rows()]).toEqual(["ok", { orders: 2 }]);
});
