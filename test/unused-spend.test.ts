import { describe, expect, onTestFinished, test } from "vitest";
import { Lock } from "../src/engine/journal/lock.ts";
import { eventually } from "./support/eventually.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { hasPostgres, startFaultyRoute, usePostgres } from "./support/postgres.ts";
import { startProgram } from "./support/program.ts";
import { openStack } from "./support/stack.ts";

const PRICE = 5.3431;
const order = (name) => ({
  name,
  server_type: "cx23",
  image: "debian-13",
  location: "fsn1",
  ssh_keys: ["deploy"],
});

async function setUp(spendLimit, env) {
  const sim = await startTestHetzner();
  sim.addSshKey({ name: "deploy" });
  const stack = openStack({ prod: { ...hetznerConnection(sim), spendLimit } }, { env });
  const store = await stack.engine.store();
  return {
    ...stack,
    sim,
    store,
    buy: (name) => stack.write("hetzner.create_server", order(name), { request_id: name }),
    /** In servers. */
    spent: async () =>
      (await store.journal.spend((spending) => spending.spent("connection:prod"))).div(PRICE).toNumber(),
  };
}

test("a purchase whose process is killed before it sends uses no spend, and its retry runs", async () => {
  const { sim, env, engine, store, buy, spent } = await setUp(6);
  const { address } = await engine.connect(engine.config.connections[0]);
  const lock = await Lock.acquire(store.locks, JSON.stringify(["hetzner", address]), { timeoutMs: 0 });
  onTestFinished(() => lock.release());
  const args = ["hetzner.create_server", "--args", JSON.stringify(order("db")), "--request_id", "db"];
  const { child, done } = startProgram(["write_operation", ...args], env);
  await eventually(async () => expect(await spent()).toBe(1));
  child.kill("SIGKILL");
  await done;
  await lock.release();

  const other = { operation: "hetzner.create_server", args: order("web"), dry_run: true };
  const { call } = openStack({ prod: { ...hetznerConnection(sim), spendLimit: 6 } }, { env });
  expect((await call("write_operation", other)).message).toContain("Dry run");
  expect(await spent()).toBe(0);

  const retried = await buy("db");
  expect([retried.outcome, (await buy("db")).change]).toEqual(["ok", retried.change]);
  expect([sim.project.servers.length, await spent()]).toEqual([1, 1]);
});

test("a request that upstream refused is answered the same again", async () => {
  const { sim, buy, spent } = await setUp(6);
  sim.cloud.inject({ kind: "reply", status: 412, mutating: true });
  const refused = await buy("db");
  expect(await buy("db")).toMatchObject({ outcome: "failed", change: refused.change });
  expect([sim.project.servers.length, await spent()]).toEqual([0, 0]);
});

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  const postgres = usePostgres();

  test.each(['insert into "changes"', 'insert into "spending"', 'insert into "turns"', 'update "changes"'])(
    "after a lost reply to %s, the retry buys once within a limit for one",
    async (statement) => {
      const route = await startFaultyRoute(await postgres.createDatabase());
      const { sim, buy, spent } = await setUp(6, { STACKHAND_DATABASE_URL: route.url });
      route.loseReplyTo(statement);
      const first = await buy("db");
      expect([first.reason, sim.project.servers.length, await spent()]).toEqual(["store_unavailable", 0, 0]);
      expect((await buy("db")).outcome).toBe("ok");
      expect([sim.project.servers.length, await spent()]).toEqual([1, 1]);
    },
  );

  test("a restart among purchases leaves as much spend as servers, and every retry runs", async () => {
    const { sim, buy, spent } = await setUp(6.5 * PRICE, {
      STACKHAND_DATABASE_URL: await postgres.createDatabase(),
    });
    const names = ["a", "b", "c", "d", "e", "f"];
    const { hit } = sim.cloud.inject({ kind: "delay", ms: 1000, mutating: true, skip: 1 });
    const calls = Promise.all(names.map(buy));
    await hit;
    await postgres.stop("immediate");
    expect((await calls).map(({ reason }) => reason)).toContain("store_unavailable");
    await postgres.start();
    expect(await spent()).toBe(sim.project.servers.length);

    const retries = await Promise.all(names.map(buy));
    expect(retries.map(({ outcome }) => outcome)).toEqual(Array(6).fill("ok"));
    expect([sim.project.servers.length, await spent()]).toEqual([6, 6]);
  });
});
