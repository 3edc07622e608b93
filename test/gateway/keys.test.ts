import { describe, expect, test } from "vitest";
import { changeKey, findKey } from "../../src/gateway/keys.ts";
import { CLIENTS, filesIn, openDemoGateway, openGateway } from "../support/gateway.ts";
import { cli, cliJson } from "../support/program.ts";
import { rowsOf } from "../support/stack.ts";

const DAY_MS = 86_400_000;

describe("stackhand keys", () => {
  test("makes, lists, changes and revokes a key of a running gateway", async () => {
    const { env, rpc, connect } = await openDemoGateway();
    const keys = (line) => cliJson(["keys", ...line.split(" ")], env);
    const { key, code } = await keys(
      "create --name ci --capability write --expires 2099-01-31 --connections apps --allow coolify.{get,list}_*,coolify.deploy* --spend-limit 25.50 --approval human",
    );
    expect([code, key]).toEqual([0, expect.stringMatching(/^shk_[0-9a-f]{64}$/)]);
    const { toolNames } = await connect(key);
    expect(await toolNames()).not.toContain("apply");

    const listed = await keys("list");
    expect(rowsOf(listed.data)).toMatchObject([
      {
        name: "ci",
        prefix: key.slice(0, 12),
        capability: "write",
        connections: ["apps"],
        allow: ["coolify.{get,list}_*", "coolify.deploy*"],
        spendLimit: 25.5,
        approval: "human",
        expiresAt: "2099-01-31T00:00:00.000Z",
        lastUsedAt: expect.any(String),
      },
    ]);
    expect(JSON.stringify(listed) + filesIn(env.STACKHAND_DATA_DIR)).not.toContain(key.slice(12));

    await keys("set ci --capability full --expires never --connections all --allow all --spend-limit none");
    const [row] = rowsOf((await keys("list")).data);
    expect(row.approval).toBe("human");
    expect([row.connections, row.allow, row.spendLimit, row.expiresAt].filter(Boolean)).toEqual([]);
    expect(await toolNames()).toContain("apply");

    expect((await keys(`revoke ${key.slice(0, 12)}`)).code).toBe(0);
    expect((await rpc(key, "ping")).status).toBe(401);
    expect(await keys("revoke ci")).toMatchObject({ code: 1, reason: "not_found" });
  });

  test("shows a person the whole key, which reads by default", async () => {
    const { env, connect } = await openDemoGateway();
    const { stdout } = await cli(["keys", "create", "--name", "ci"], env);
    expect(stdout).toContain("not shown again");
    expect(await (await connect(/shk_\w{64}/.exec(stdout)[0])).toolNames()).not.toContain("deploy");
  });

  test("warns of a key that the server would hold back, and exits 2 for usage", async () => {
    const { env } = await openDemoGateway({}, { capability: "read" });
    const { message } = await cliJson(["keys", "create", "--name", "ci", "--capability", "write"], env);
    expect(message).toContain("STACKHAND_CAPABILITY");
    expect((await cli(["keys", "set", "ci", "--capability", "root"], env)).code).toBe(2);
  });
});

test.each([
  [{ name: " " }, /1 to 100/],
  [{ name: "a\u001b[2Jb" }, /printable/],
  [{ name: "taken" }, /exists/],
  [{ expires: "soon" }, /such as 12h/],
  [{ expires: "2020-01-01" }, /future date/],
  [{ connections: ["app"] }, /Available: apps/],
  [{ connections: [] }, /connections/],
  [{ allow: ["coolify.lsit_*"] }, /No operation matches/],
  [{ spendLimit: -1 }, /spendLimit/],
  [{ spendLimit: "1,000" }, /such as 25/],
])("a key with %j is refused", async (settings, message) => {
  const { makeKey, store } = await openDemoGateway();
  await makeKey({ name: "taken" });
  await expect(makeKey(settings)).rejects.toThrow(message);
  expect(await store.keys.list()).toHaveLength(1);
});

test("a change names a key that there is, and a setting", async () => {
  const { makeKey, engine } = await openDemoGateway();
  await makeKey({ name: "hermes" });
  await expect(findKey(engine, "hermse")).rejects.toThrow("hermes");
  await expect(changeKey(engine, await findKey(engine, "hermes"), {})).rejects.toThrow("Name a setting");
});

describe("the audit log", () => {
  test.each(CLIENTS)("has who, what, outcome and time of each call by $sdk on $revision", async (kind) => {
    const { agent, store } = await openDemoGateway();
    const { call, client, key } = await agent({ name: "ci", capability: "write" }, kind);
    const began = Date.now();
    const { change } = await call("set_env", { targets: ["shop"], set: { GREETING: "a-private-value" } });
    await call("apply", { change, confirm: "yes" });
    await call("no_such_tool");
    await call("get", { target: key });
    await client.readResource({ uri: "stackhand://resource/blog" });

    const entries = (await store.audit.list({ limit: 10 })).toReversed();
    expect(entries).toMatchObject([
      { tool: "set_env", subject: "shop", outcome: "ok", change },
      { tool: "apply", outcome: "refused", reason: "capability" },
      { tool: "no_such_tool", outcome: "refused" },
      { tool: "get", subject: "***" },
      { tool: "get", subject: "blog", outcome: "ok" },
    ]);
    for (const { name, address, at } of entries)
      expect([name, address, at >= began]).toEqual(["ci", "127.0.0.1", true]);
    expect(JSON.stringify(entries)).not.toContain("a-private-value");
  });

  test("is read with stackhand audit, and outlives the key", async () => {
    const { agent, store, env, close } = await openDemoGateway();
    for (const name of ["ci", "hermes"]) await (await agent({ name })).call("get", { target: "shop" });
    store.audit.record({
      at: Date.now() - 2 * DAY_MS,
      caller: "key:1",
      name: "ci",
      tool: "find",
      outcome: "ok",
      ms: 1,
    });
    await store.keys.revoke((await store.keys.list())[0].id);
    await close();

    const audit = async (...flags) =>
      rowsOf((await cliJson(["audit", ...flags], env)).data).map(({ key, tool }) => `${key} ${tool}`);
    expect(await audit("--key", "ci")).toEqual(["ci get", "ci find"]);
    expect(await audit("--since", "1d")).toEqual(["hermes get", "ci get"]);
    expect(await audit("--limit", "1")).toEqual(["hermes get"]);
    expect(await cliJson(["audit", "--limit", "0"], env)).toMatchObject({
      code: 1,
      reason: "invalid_arguments",
    });
  });

  test.each([
    [undefined, [1, 89]],
    ["7", [1]],
  ])("with STACKHAND_AUDIT_DAYS=%s keeps the entries aged %j days", async (days, kept) => {
    const { store, env, close } = await openDemoGateway();
    for (const age of [1, 89, 91])
      store.audit.record({
        at: Date.now() - age * DAY_MS,
        caller: "key:1",
        tool: "find",
        outcome: "ok",
        ms: age,
      });
    await close();
    const next = await openGateway({ ...env, STACKHAND_AUDIT_DAYS: days });
    expect((await next.store.audit.list({ limit: 10 })).map(({ ms }) => ms)).toEqual(kept);
  });
});
