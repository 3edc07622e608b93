import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { demoEnvironment, openGateway, spawnGateway } from "./support/gateway.ts";
import { hasPostgres, query, startFaultyRoute, usePostgres } from "./support/postgres.ts";
import { cli, cliJson } from "./support/program.ts";
import { rowsOf } from "./support/stack.ts";

const FORMAT_1 = fileURLToPath(new URL("contract/format-1", import.meta.url));
const move = (env) => cliJson(["store", "move"], env);
const count = async (url, table) => Number((await query(url, `select count(*) from ${table}`))[0].count);

describe.skipIf(!hasPostgres)("store move", () => {
  const postgres = usePostgres();

  async function setUp({ format1 = true } = {}) {
    const { sim, env } = await demoEnvironment();
    if (format1) cpSync(FORMAT_1, env.STACKHAND_DATA_DIR, { recursive: true });
    const url = await postgres.createDatabase();
    return { sim, url, before: env, after: { ...env, STACKHAND_DATABASE_URL: url } };
  }

  test("waits for the gateway to stop; then its keys, plans, undo and request ids work on PostgreSQL", async () => {
    const { sim, before, after } = await setUp({ format1: false });
    const { key } = await cliJson(["keys", "create", "--name", "agent", "--capability", "full"], before);
    const old = await spawnGateway(before);
    const first = await old.connect(key);
    const set = { targets: ["api"], set: { PORT: "1" }, request_id: "once" };
    const { change } = await first.call("set_env", set);
    const plan = await first.call("write_operation", {
      operation: "coolify.delete_application",
      args: { uuid: "blog" },
    });
    expect(await move(after)).toMatchObject({
      reason: "conflict",
      message: expect.stringContaining("Stop every"),
    });
    old.child.kill("SIGTERM");
    await old.exited;

    expect((await move(after)).outcome).toBe("ok");
    const { connect, store } = await openGateway(after);
    expect(await store.audit.list({ name: "agent", limit: 10 })).toHaveLength(2);
    const { call, apply } = await connect(key);
    expect([(await call("changes")).total, (await call("changes", { target: "api" })).total]).toEqual([2, 1]);
    expect((await call("set_env", set)).change).toBe(change);
    expect((await call("undo", { change })).outcome).toBe("ok");
    expect(sim.env(sim.application("api"), "PORT").value).toBe("8080");
    expect((await apply(plan)).outcome).toBe("ok");
  });

  test("takes a store of format 1 whole, retires the file, and brings nothing back when repeated", async () => {
    const { url, before, after } = await setUp();
    const moved = Object.fromEntries(
      rowsOf((await move(after)).data).map(({ table, rows }) => [table, rows]),
    );
    expect(moved).toMatchObject({ keys: 1, changes: 5, spending: 1, audit: 5 });
    expect(await query(url, "select amount from spending")).toEqual([{ amount: "4.5" }]);
    expect((await cliJson(["keys", "list"], before)).message).toContain("was moved to PostgreSQL");

    await cli(["keys", "revoke", "releases"], after);
    expect(await move(after)).toMatchObject({
      outcome: "ok",
      message: expect.stringContaining("already moved"),
    });
    expect([await count(url, "keys"), await count(url, "audit")]).toEqual([0, 5]);
  });

  test("refuses a database with data of its own, and leaves both as they are", async () => {
    const { url, before, after } = await setUp();
    await cli(["keys", "create", "--name", "other"], after);
    expect(await move(after)).toMatchObject({
      reason: "conflict",
      message: expect.stringContaining("cannot be merged"),
    });
    expect([await count(url, "keys"), await count(url, "changes")]).toEqual([1, 0]);
    expect((await cliJson(["changes"], before)).total).toBe(5);
  });

  test.each([
    ['insert into "audit"', 0],
    ["commit", 5],
  ])("that breaks off at %s is finished by a repeat", async (statement, copied) => {
    const { url, after } = await setUp();
    await cli(["keys", "list"], after);
    const route = await startFaultyRoute(url);
    route.loseReplyTo(statement === "commit" ? "commit\0" : statement);
    expect((await move({ ...after, STACKHAND_DATABASE_URL: route.url })).reason).toBe("store_unavailable");
    expect(await count(url, "changes")).toBe(copied);
    expect((await move(after)).outcome).toBe("ok");
    expect([await count(url, "changes"), await count(url, "audit")]).toEqual([5, 5]);
  });
});
