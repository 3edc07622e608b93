import { describe, expect, test } from "vitest";
import { StoredData } from "../sandbox/coolify/host/dumps.ts";
import { openBackups, PASSWORD } from "./support/backups.ts";
import { openDemoStack } from "./support/demo-stack.ts";
import { applyUntilKilled, finishChange } from "./support/kill.ts";
import { rowsOf } from "./support/stack.ts";
import { openWholeDemo } from "./support/whole-demo.ts";

const RESTORE = "stack.restore_database";
const VERIFY = "stack.verify_backup";

async function open(settings, engine = "postgresql") {
  const stack = await openBackups();
  const db = await stack.addDatabase(engine);
  await db.insert("orders", 5);
  await db.insert("posts", 2, "blog");
  const backup = await db.backUp(settings);
  await db.insert("orders", 3);
  const restore = async (args) => stack.apply(await stack.write(RESTORE, { database: "db", ...args }));
  return { ...stack, ...backup, db, restore };
}

describe("a restore", () => {
  test("says what is lost, and sends nothing before its approval", async () => {
    const { write, sim, execution, db } = await open();
    sim.addApplication({
      name: "shop",
      env: { DATABASE_URL: `postgres://postgres:${PASSWORD}@${db.uuid}:5432/postgres` },
    });
    const { outcome, data } = await write(RESTORE, { database: "db" });
    const time = execution.created_at.slice(0, 16).replace("T", " ");
    expect([outcome, data.irreversible]).toEqual(["planned", undefined]);
    expect(data.dangers).toEqual([
      expect.stringContaining(`db loses everything that was written since ${time} UTC.`),
      expect.stringContaining("These depend on db: 1 application (shop)"),
      expect.stringContaining("The present data is dumped to /var/backups/stackhand/"),
    ]);
    expect(sim.docker.requests.filter(({ mutating }) => mutating)).toEqual([]);
  });

  test("names the dump that it keeps, and its undo can be undone", async () => {
    const { restore, undo, db, host } = await open();
    const restored = await restore();
    expect(host.pathType(restored.data.earlier_data)).toBe("file");

    await db.insert("orders", 1);
    const undone = await undo(restored);
    expect(await db.rows()).toEqual({ orders: 8 });
    await undo(undone);
    expect(await db.rows()).toEqual({ orders: 6 });
  });

  test("takes the newest backup, or the one of a day", async () => {
    const { db, restore, execution, sim } = await open();
    execution.created_at = "2026-03-01T03:00:00.000000Z";
    // A dump's file is named after its second.
    sim.advance(1000);
    await db.backUp();
    await db.insert("orders", 1);
    await restore();
    expect(await db.rows()).toEqual({ orders: 8 });
    await restore({ backup: "2026-03-01" });
    expect(await db.rows()).toEqual({ orders: 5 });
  });

  test.each([{ dump_all: true }, { databases_to_backup: "shop,blog" }])(
    "replaces one database of a backup with %j, and the drill reads both",
    async (settings) => {
      const { db, restore, write } = await open(settings, "mariadb");
      await db.insert("posts", 1, "blog");
      const drill = JSON.stringify(await write(VERIFY, { database: "db" }));
      expect(drill).toMatch(/2 tables with 7 rows|(?=.*1 table with 2 rows).*1 table with 5 rows/);
      await restore();
      expect([await db.rows(), await db.rows("blog")]).toEqual([{ orders: 5 }, { posts: 3 }]);
      await restore({ name: "blog" });
      expect(await db.rows("blog")).toEqual({ posts: 2 });
    },
  );

  test("goes into another database of the same engine, and leaves the first alone", async () => {
    const { db, addDatabase, write, apply, sim } = await open();
    const staging = await addDatabase("postgresql", "staging");
    const plan = await write(RESTORE, { database: "db", into: "staging" });
    expect(plan.data.dangers.join()).toContain("whoever can read it gets the data of db");
    expect((await apply(plan)).outcome).toBe("ok");
    expect([await db.rows(), await staging.rows()]).toEqual([{ orders: 8 }, { orders: 5 }]);

    sim.addDatabase({ name: "cache", engine: "redis" });
    expect((await write(RESTORE, { database: "db", into: "cache" })).message).toContain("of the same engine");
  });

  test("does not empty a database with a backup that has no tables", async () => {
    const { addDatabase, restore, write } = await open();
    const fresh = await addDatabase("postgresql", "fresh");
    await fresh.backUp();
    await fresh.insert("orders", 1);
    expect((await restore({ database: "fresh" })).message).toContain("holds no tables");
    expect(await fresh.rows()).toEqual({ orders: 1 });
    expect(await write("stack.verify_backup", { database: "fresh" })).toMatchObject({
      outcome: "failed",
      reason: "verification_failed",
    });
  });

  test("is not ok if other rows are there than the drill found", async () => {
    const { write, apply, db, file } = await open();
    const load = { container: db.uuid, engine: "postgresql", file, expected: "1 table with 6 rows" };
    expect(await apply(await write("docker.load_dump", load))).toMatchObject({
      outcome: "unverified",
      undoable: true,
    });
  });
});

describe("a drill", () => {
  test("has no network, limits, a label, only the backup to read, and no password", async () => {
    const { write, sim, file } = await open();
    expect((await write(VERIFY, { database: "db" })).outcome).toBe("ok");
    const { body } = sim.docker.requests.find(({ path }) => path.endsWith("/containers/create"));
    expect(body).toMatchObject({
      Labels: { "stackhand.helper": "drill" },
      HostConfig: { NetworkMode: "none", Memory: 2 ** 30, Mounts: [{ Source: file, ReadOnly: true }] },
    });
    expect([body.HostConfig.Binds, JSON.stringify(body).includes(PASSWORD)]).toEqual([undefined, false]);
  });

  test("of any file but the database's own backups is planned", async () => {
    const { write, file } = await open();
    const outcomeOf = async (path) => (await write(VERIFY, { database: "db", file: path })).outcome;
    expect(await outcomeOf("/srv/old.dmp")).toBe("planned");
    expect(await outcomeOf(file.replace(/-\w+\/pg/, "-another/pg"))).toBe("planned");
    expect(await outcomeOf(file.replace(/[^/]+$/, "../../old.dmp"))).toBe("refused");
    expect(await outcomeOf("old.dmp")).toBe("refused");
  });

  test("is offered by the report until one has passed, and again after a failure", async () => {
    const { call, host, file } = await open();
    const row = async () => rowsOf((await call("report", { topic: "backups" })).data.drills)[0];
    const { state, fix } = await row();
    expect([state, (await call(fix.tool, fix.args)).outcome]).toEqual(["never", "ok"]);
    const proven = await row();
    expect([proven.state, proven.last_proven, proven.fix]).toEqual(["proven", expect.any(String), undefined]);

    host.removePath(file);
    expect((await call(fix.tool, fix.args)).message).toContain(`The server has no file ${file}`);
    expect(await row()).toMatchObject({ state: "failed", fix });
  });
});

test("both say why they cannot run", async () => {
  const { write, sim, execution } = await open();
  sim.addDatabase({ name: "cache", engine: "redis" });
  sim.addDatabase({ name: "documents", engine: "mongodb" });
  sim.addDatabase({ name: "unscheduled" });
  Object.assign(execution, { local_storage_deleted: true, s3_uploaded: true });
  const withoutDocker = await openDemoStack();
  for (const operation of [RESTORE, VERIFY]) {
    for (const [args, cause] of [
      [{ database: "db" }, "is only in S3"],
      [{ database: "db", backup: "1999-01-01" }, "No successful backup of db fits"],
      [{ database: "unscheduled" }, "lists no successful backup"],
      [{ database: "cache" }, 'Pass "file"'],
      [{ database: "documents" }, "is mongodb"],
    ])
      expect(await write(operation, args)).toMatchObject({
        outcome: "refused",
        message: expect.stringContaining(cause),
      });
    expect((await withoutDocker.write(operation, { database: "shop-db" })).message).toContain(
      "needs a Docker connection",
    );
  }
});

test.each([{}, { dump_all: true }, { databases_to_backup: "blog,shop" }])(
  "both can take a new backup first, with %j",
  async (settings) => {
    const { write, restore, addDatabase, sim } = await open(settings, "mariadb");
    const staging = await addDatabase("mariadb", "staging");
    sim.advance(1000);
    const drill = await write(VERIFY, { database: "db", backup: "now", name: "shop" });
    expect(drill).toMatchObject({ outcome: "ok", data: { contents: "1 table with 8 rows" } });
    sim.advance(1000);
    expect((await restore({ backup: "now", into: "staging" })).outcome).toBe("ok");
    expect(await staging.rows()).toEqual({ orders: 8 });
  },
);

describe("a restore on the demo", () => {
  const DRILL = { database: "shop-db", backup: "now", into: "shop-db-drill", server: "web-2" };
  const helpersOn = ({ dockerWeb1, dockerWeb2 }) =>
    [dockerWeb1, dockerWeb2].flatMap(({ state }) =>
      state.containers.map(({ name }) => name).filter((name) => name.startsWith("stackhand-")),
    );

  test("creates a database on another server, fills it again, and is undone", async () => {
    const demo = await openWholeDemo();
    const { write, apply, call, undo, coolify } = demo;
    const plan = await write(RESTORE, DRILL);
    expect(plan.confirm, plan.message).toBe(
      "restore a new database shop-db-drill on web-2 from a new backup of shop-db",
    );
    expect(plan.data.irreversible).toBeUndefined();
    const created = await apply(plan);
    expect(created.outcome, created.message).toBe("ok");
    const { uuid, ...record } = coolify.database("shop-db-drill");
    expect(record).toMatchObject({ image: coolify.database("shop-db").image, is_public: false });
    const { sim } = coolify.database("shop-db-drill");
    const tablesOn = (server, { storages }) =>
      new StoredData(coolify.hostOf(coolify.server(server)).engine.files, storages[0].name).tables;
    expect(tablesOn("web-2", sim)).toEqual(tablesOn("web-1", coolify.database("shop-db").sim));
    expect(helpersOn(demo)).toEqual([]);

    const again = await apply(await write(RESTORE, { database: "shop-db", into: "shop-db-drill" }));
    expect(again.outcome, again.message).toBe("ok");
    expect((await undo(again)).outcome).toBe("ok");

    const undoing = await call("undo", { change: created.change });
    expect(undoing.outcome, undoing.message).toBe("planned");
    expect((await apply(undoing)).outcome).toBe("ok");
    expect((await call("get", { target: uuid })).reason).toBe("not_found");
    expect(helpersOn(demo)).toEqual([]);
  });

  test("is resumed after a kill in the middle of the copy", { timeout: 120_000 }, async () => {
    const demo = await openWholeDemo();
    const plan = await demo.write(RESTORE, DRILL);
    // The backup, the database, its start, a container on each side, and then the archive.
    await applyUntilKilled(demo, plan, 6);
    expect(helpersOn(demo).join()).toMatch(/stackhand-source-dump-.*\.part/);
    const result = await finishChange(demo, plan);
    expect(result.outcome, result.message).toBe("ok");
    expect(helpersOn(demo)).toEqual([]);
  });

  test("refuses what is probably a mistake", async () => {
    const { write } = await openWholeDemo();
    for (const [args, cause] of [
      [{ into: "shop-bd" }, 'Did you mean "shop-db"?'],
      [{ into: "apps/database/missing" }, "missing"],
      [{ into: undefined, server: undefined }, 'Pass "into"'],
      [{ into: undefined, backup: undefined }, "shop-db runs on web-1"],
      [{ backup: undefined, file: "/srv/old.dmp" }, "Only a file in /data/coolify/backups/"],
    ])
      expect(await write(RESTORE, { ...DRILL, ...args })).toMatchObject({
        outcome: "refused",
        message: expect.stringContaining(cause),
      });
  });
});
