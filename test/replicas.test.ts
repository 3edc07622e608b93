import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { eventually } from "./support/eventually.ts";
import { send, spawnGateway } from "./support/gateway.ts";
import { hasPostgres, query, usePostgres } from "./support/postgres.ts";
import { cli, cliJson, REVISIONS } from "./support/program.ts";
import { connectInTurn, elsewhere, SECRET, startReplicas } from "./support/replicas.ts";
import { configure, rowsOf } from "./support/stack.ts";

const DELETE_BLOG = { operation: "coolify.delete_application", args: { uuid: "blog" } };
const SET_LEVEL = { targets: ["shop", "blog"], set: { LOG_LEVEL: "debug" } };
/** 5.3431 a month, with tax. */
const order = (name) => ({
  operation: "hetzner.create_server",
  args: { name, server_type: "cx23", image: "debian-13", location: "fsn1", ssh_keys: ["deploy"] },
});
const ping = async (replica, key, options) => (await replica.rpc(key, "ping", {}, options)).status;
const healthOf = async ({ url }) => (await send(`${url}/healthz`)).status;
const inSessionOf = ({ transport }) => ({ headers: { "mcp-session-id": transport.sessionId } });
const outcomesOf = (results) => results.map(({ outcome, reason }) => reason ?? outcome).sort();

describe.skipIf(!hasPostgres)("two replicas on one PostgreSQL", () => {
  const postgres = usePostgres();
  const setUp = (options) => startReplicas(postgres, options);

  describe("either serves any request", () => {
    test.each(REVISIONS)("of a %s client that is sent to each in turn", async (revision) => {
      const { sim, database, key, a, b } = await setUp();
      const { call, apply } = await connectInTurn([a, b], key, { revision });
      const token = () => sim.env(sim.application("api"), "JWT_SECRET").value;
      const before = token();

      const first = await call("find", { kind: "application", limit: 1 });
      const second = await call("find", { kind: "application", limit: 1, cursor: first.cursor });
      expect(second.data.rows).toHaveLength(1);
      expect(second.data.rows).not.toEqual(first.data.rows);

      const { change } = await call("set_env", { targets: ["api"], set: { JWT_SECRET: "{{generate}}" } });
      const generated = token();
      expect(generated).not.toBe(before);
      expect((await call("undo", { change })).outcome).toBe("ok");
      expect(token()).toBe(before);
      expect((await apply(await call("write_operation", DELETE_BLOG))).outcome).toBe("ok");

      for (const { lines } of [a, b])
        await eventually(() => expect(lines.filter((line) => line.includes('"call"'))).toHaveLength(3));
      await eventually(async () => expect(await query(database, "select * from audit")).toHaveLength(6));
      const stored = JSON.stringify(await query(database, "select database_to_xml(true, false, '')"));
      expect(stored).toContain(change);
      for (const secret of [before, generated, key, SECRET, sim.token]) expect(stored).not.toContain(secret);
    });

    test("an ended session and a revoked key hold on both", async () => {
      const { env, key, a, b, onA } = await setUp();
      const session = inSessionOf(onA);
      expect(await ping(b, key, session)).toBe(200);
      await onA.transport.terminateSession();
      expect(await ping(b, key, session)).toBe(404);

      expect((await cli(["keys", "revoke", "agent"], env)).code).toBe(0);
      for (const replica of [a, b]) expect(await ping(replica, key)).toBe(401);
    });

    test("a person's answer needs the replica that asked on 2025-11-25, and either on 2026-07-28", async () => {
      const { key, a, b, onA, writes } = await setUp({ keySettings: { approval: "human" } });
      const elicit = vi.fn(() => ({ action: "accept", content: { approve: true } }));
      const plan = await onA.call("write_operation", DELETE_BLOG);

      const older = await connectInTurn([a, b], key, { elicit });
      await expect(older.apply(plan, { timeout: 3000 })).rejects.toThrow(/timed out/);
      expect([elicit.mock.calls.length, writes()]).toEqual([1, 0]);

      const newer = await connectInTurn([a, b], key, { elicit, revision: REVISIONS[1] });
      expect(await newer.apply(plan)).toMatchObject({ outcome: "ok" });
      expect([elicit.mock.calls.length, writes()]).toEqual([2, 1]);
    });

    test.each([
      { where: "its own", sent: 1 },
      { where: "the other", sent: 2 },
    ])(
      "a 2025-11-25 cancellation that reaches $where replica lets $sent of 2 steps run",
      async ({ where, sent }) => {
        const { sim, key, a, b, onA, onB, writes } = await setUp();
        const { hit } = sim.inject({ kind: "delay", ms: 1500, mutating: true });
        const args = { ...SET_LEVEL, request_id: "once" };
        const call = a.rpc(key, "tools/call", { name: "set_env", arguments: args }, inSessionOf(onA));
        await hit;
        const body = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
        await (where === "its own" ? a : b).rpc(key, body.method, {}, { ...inSessionOf(onA), body });
        await Promise.all([call, onB.call("set_env", args)]);
        expect(writes()).toBe(sent);
      },
    );

    test("one without the first one's secret does not start, and starts with that key file's content", async () => {
      const env = configure({}, { env: { STACKHAND_DATABASE_URL: await postgres.createDatabase() } });
      const { key } = await cliJson(["keys", "create", "--name", "agent", "--capability", "read"], env);
      expect(await cli(["serve", "--port", "0"], elsewhere(env))).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/another secret.*STACKHAND_SECRET/s),
      });

      const secret = readFileSync(join(env.STACKHAND_DATA_DIR, "secret.key"), "utf8").trim();
      expect(await ping(await spawnGateway({ ...elsewhere(env), STACKHAND_SECRET: secret }), key)).toBe(200);
    });
  });

  describe("at once", () => {
    test("a plan made on one and applied on both runs once, as does a request id and an undo", async () => {
      const { onA, onB, writes } = await setUp();
      const onBoth = (act) => Promise.all([onA, onB, onA, onB, onA, onB].map(act));

      const sets = await onBoth(({ call }) =>
        call("set_env", { ...SET_LEVEL, targets: ["api"], request_id: "once" }),
      );
      expect(outcomesOf(sets)).toEqual(Array(6).fill("ok"));
      expect([new Set(sets.map(({ change }) => change)).size, writes()]).toEqual([1, 1]);

      const undos = await onBoth(({ call }) => call("undo", { change: sets[0].change }));
      expect([undos.filter(({ outcome }) => outcome === "ok").length, writes()]).toEqual([1, 2]);

      const plan = await onA.call("write_operation", DELETE_BLOG);
      expect(outcomesOf(await onBoth(({ apply }) => apply(plan)))).toEqual([
        ...Array(5).fill("conflict"),
        "ok",
      ]);
      expect(writes()).toBe(3);
    });

    test.each([
      ["a connection's", { spendLimit: 17 }],
      ["a key's", { keySettings: { spendLimit: 17 } }],
    ])("%s spend limit is shared", async (_, limit) => {
      const { cloud, onA, onB } = await setUp(limit);
      const results = await Promise.all(
        Array.from({ length: 10 }, (_, index) =>
          [onA, onB][index % 2].call("write_operation", order(`node-${index}`)),
        ),
      );
      expect(outcomesOf(results)).toEqual([...Array(3).fill("ok"), ...Array(7).fill("planned")]);
      expect(cloud.project.servers).toHaveLength(3);
    });

    test("the limits on requests and on failed attempts are shared", async () => {
      const { a, b } = await setUp({ variables: { STACKHAND_RATE_LIMIT: "10" } });
      const key = await a.makeKey();
      const statuses = async (token) =>
        (await Promise.all(Array.from({ length: 30 }, (_, index) => ping([a, b][index % 2], token)))).sort();
      expect(await statuses(key)).toEqual([...Array(10).fill(200), ...Array(20).fill(429)]);
      expect(await statuses("shk_mistyped")).toEqual([...Array(20).fill(401), ...Array(10).fill(429)]);
    });
  });

  describe("when one fails in mid-write", () => {
    test.each([
      { apply: true, steps: ["ok", "skipped"], level: "debug" },
      { apply: false, steps: ["indeterminate", "skipped"], level: undefined },
    ])(
      "by being killed, the other reports $steps and sends nothing again",
      async ({ apply, steps, level }) => {
        const { sim, a, onA, onB, writes } = await setUp();
        const { hit } = sim.inject({ kind: "hang", mutating: true, apply });
        const args = { ...SET_LEVEL, request_id: "once" };
        onA.call("set_env", args).catch(() => {});
        await hit;
        a.child.kill("SIGKILL");
        await a.exited;

        const retried = await onB.call("set_env", args);
        expect(rowsOf(retried.data.steps).map(({ outcome }) => outcome)).toEqual(steps);
        expect(rowsOf((await onB.call("changes")).data)).toMatchObject([
          { change: retried.change, undoable: apply },
        ]);
        expect([writes(), sim.env(sim.application("shop"), "LOG_LEVEL")?.value]).toEqual([1, level]);
      },
    );

    test("by freezing, the other waits for its lease to end, and it sends nothing more on waking", async () => {
      const { sim, database, a, onA, onB, writes } = await setUp();
      const { hit } = sim.inject({ kind: "delay", ms: 300, mutating: true });
      const call = onA.call("set_env", SET_LEVEL);
      await hit;
      a.child.kill("SIGSTOP");
      await eventually(() => expect(sim.env(sim.application("shop"), "LOG_LEVEL")).toBeDefined());
      const [{ change, outcome }] = rowsOf((await onB.call("changes")).data);
      expect(outcome).toBe("accepted");

      await query(database, "update changes set lease_until = lease_until - 30000");
      const takenOver = await onB.call("changes", { change });
      expect(takenOver).toMatchObject({ outcome: "failed", reason: "interrupted", undoable: true });
      a.child.kill("SIGCONT");
      expect((await call).unchecked).toMatchObject([{ reason: "conflict" }]);
      expect(await onA.call("changes", { change })).toEqual(takenOver);
      expect(writes()).toBe(1);
    });
  });

  describe("when the database fails", () => {
    const recovery = (...replicas) =>
      eventually(async () => {
        for (const replica of replicas) expect(await healthOf(replica)).toBe(200);
      });

    test.each(["fast", "immediate"])(
      "in stop mode %s, both answer 503, send nothing and recover",
      async (mode) => {
        const { sim, database, key, a, b, onA, onB, writes } = await setUp();
        const plan = await onA.call("write_operation", DELETE_BLOG);
        await postgres.stop(mode);
        const requestsBefore = sim.requests.length;
        for (const replica of [a, b]) {
          const { status, headers } = await replica.rpc(key, "tools/call", {
            name: "set_env",
            arguments: SET_LEVEL,
          });
          expect([status, "retry-after" in headers, await healthOf(replica)]).toEqual([503, true, 503]);
        }
        expect(sim.requests).toHaveLength(requestsBefore);

        await postgres.start();
        await recovery(a, b);
        expect([(await onB.apply(plan)).outcome, writes()]).toEqual(["ok", 1]);
        await eventually(async () => expect(await query(database, "select * from audit")).toHaveLength(2));
        expect([...a.lines, ...b.lines].join()).not.toContain(new URL(database).password);
      },
    );

    test("after a call was let in, its write is refused", async () => {
      const { sim, onA, writes } = await setUp();
      const { hit } = sim.inject({ kind: "delay", ms: 2000 });
      const call = onA.call("set_env", SET_LEVEL);
      await hit;
      await postgres.stop("immediate");
      expect(await call).toMatchObject({ outcome: "refused", reason: "store_unavailable" });
      expect(writes()).toBe(0);
    });

    test("between two steps, the second is not sent, and the first can be undone afterwards", async () => {
      const { sim, a, b, onA, onB, writes } = await setUp();
      const { hit } = sim.inject({ kind: "delay", ms: 2000, mutating: true });
      const call = onA.call("set_env", SET_LEVEL);
      await hit;
      await postgres.stop("immediate");
      const { change, ...result } = await call;
      expect([result.outcome, result.reason, writes()]).toEqual(["failed", "store_unavailable", 1]);

      await postgres.start();
      await recovery(a, b);
      expect(await onB.call("changes", { change, wait: 5 })).toMatchObject({ reason: "store_unavailable" });
      expect((await onB.call("undo", { change })).outcome).toBe("ok");
      expect(sim.env(sim.application("shop"), "LOG_LEVEL")).toBeUndefined();
    });

    test("while a server is ordered, its one-time password reaches the journal afterwards", async () => {
      const { cloud, env, a, b, onA, onB } = await setUp();
      const { operation, args } = order("db");
      const plan = await onA.call("write_operation", { operation, args: { ...args, ssh_keys: [] } });
      const { hit } = cloud.cloud.inject({ kind: "delay", ms: 2000, mutating: true });
      const call = onA.apply(plan);
      await hit;
      await postgres.stop("immediate");
      const { change, ...result } = await call;
      expect(result).toMatchObject({ outcome: "ok", unchecked: [{ reason: "store_unavailable" }] });

      await postgres.start();
      await recovery(a, b);
      expect((await onB.call("changes", { change, wait: 5 })).outcome).toBe("ok");
      expect((await cli(["reveal", change], env)).stdout).toContain("root_password");
    });

    test("to acknowledge a commit, the change carries on", async () => {
      const { sim, route, onA, onB, writes } = await setUp();
      const { hit } = sim.inject({ kind: "delay", ms: 200, mutating: true });
      const call = onA.call("set_env", SET_LEVEL);
      await hit;
      route.loseReplyTo('update "changes"');
      const { change, outcome } = await call;
      expect([outcome, writes()]).toEqual(["ok", 2]);
      expect((await onB.call("changes", { change, wait: 0 })).outcome).toBe("ok");
    });
  });
});
