import { describe, expect, test } from "vitest";
import { openBackups, PASSWORD } from "./support/backups.ts";
import { openDemoStack } from "./support/demo-stack.ts";
import { rowsOf } from "./support/stack.ts";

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
    const { addDatabase, restore } = await open();
    const fresh = await addDatabase("postgresql", "fresh");
    await fresh.backUp();
    await fresh.insert("orders", 1);
    expect((await restore({ database: "fresh" })).message).toContain("holds no tables");
    expect(await fresh.rows()).toEqual({ orders: 1 });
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
