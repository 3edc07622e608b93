import { describe, expect, onTestFinished, test, vi } from "vitest";
import { changeKey, findKey } from "../../src/gateway/keys.ts";
import { startTestCoolify } from "../support/coolify.ts";
import { CLIENTS, openDemoGateway, openGateway } from "../support/gateway.ts";
import { hetznerConnection, startTestHetzner } from "../support/hetzner.ts";
import { configure, openStackIn, rowsOf } from "../support/stack.ts";

const DELETE_BLOG = { operation: "coolify.delete_application", args: { uuid: "blog" } };
const setLevel = (target) => ({ targets: [target], set: { LOG_LEVEL: "debug" } });
const listed = async ({ call }, args) =>
  rowsOf((await call("changes", args)).data).map(({ change }) => change);

/** `apps` holds the demo data, and `vault` one application, `payroll`. */
async function openTwo() {
  const [apps, vault] = [await startTestCoolify(), await startTestCoolify({ seedData: "empty", seed: 2 })];
  const payroll = vault.addApplication({ name: "payroll", env: { API_KEY: "Zq81xKp42mWdTr55" } });
  const connection = ({ url, token }) => ({ provider: "coolify", url, token });
  const gateway = await openGateway(configure({ apps: connection(apps), vault: connection(vault) }));
  return { ...gateway, apps, vault, payroll: `vault/application/${payroll.uuid}` };
}

test("the question about a plan names nothing that the key has since lost", async () => {
  const [cloud, apps] = [await startTestHetzner(), await startTestCoolify({ seedData: "empty" })];
  cloud.addServer({ name: "web", ipv4: "203.0.113.77" });
  apps.addApplication({ name: "payroll", server: apps.addServer({ name: "web-host", ip: "203.0.113.77" }) });
  const { agent, engine } = await openGateway(
    configure({
      prod: hetznerConnection(cloud),
      apps: { provider: "coolify", url: apps.url, token: apps.token },
    }),
  );
  const elicit = vi.fn(() => ({ action: "decline" }));
  const { call, apply } = await agent({ name: "ci", approval: "human" }, { elicit });
  const plan = await call("write_operation", { operation: "hetzner.delete_server", args: { id: "web" } });

  await apply(plan);
  await changeKey(engine, await findKey(engine, "ci"), { connections: ["prod"] });
  await apply(plan);
  expect(elicit.mock.calls.map(([{ message }]) => message.includes("payroll"))).toEqual([true, false]);
});

describe.each(CLIENTS)("with the $sdk client on $revision", (kind) => {
  test("the tools follow the key, and a change or revocation holds from the next request", async () => {
    const { agent, engine, store, writes } = await openDemoGateway();
    const { call, toolNames } = await agent({ name: "ci", capability: "read" }, kind);
    const key = await findKey(engine, "ci");
    const offered = async () =>
      (await toolNames()).filter((name) => ["find", "set_env", "apply"].includes(name));

    expect(await offered()).toEqual(["find"]);
    expect(await call("set_env", setLevel("shop"))).toMatchObject({
      reason: "capability",
      message: expect.stringContaining("stackhand keys set"),
    });
    await changeKey(engine, key, { capability: "full" });
    expect(await offered()).toEqual(["find", "set_env", "apply"]);
    const { change, confirm } = await call("write_operation", DELETE_BLOG);
    await changeKey(engine, key, { capability: "write" });
    expect(await offered()).toEqual(["find", "set_env"]);
    expect((await call("apply", { change, confirm })).reason).toBe("capability");
    await store.keys.revoke(key.id);
    await expect(call("find")).rejects.toThrow(/Invalid API key|401|Unauthorized/);
    expect(writes()).toEqual([]);
  });
});

test.each([
  ["the server", {}, { capability: "read" }],
  ["the connection", { capability: "read" }, {}],
  ["the default", {}, { capability: null }],
])("a full key gets no more than %s allows", async (_, settings, options) => {
  const { call } = await (await openDemoGateway(settings, options)).agent({ capability: "full" });
  expect((await call("set_env", setLevel("shop"))).reason).toBe("capability");
});

test("a key ends at its expiry", async () => {
  const { makeKey, rpc } = await openDemoGateway();
  const key = await makeKey({ expires: "1h" });
  const made = Date.now();
  const now = vi.spyOn(Date, "now").mockReturnValue(made + 59 * 60_000);
  onTestFinished(() => now.mockRestore());
  expect((await rpc(key, "ping")).status).toBe(200);
  now.mockReturnValue(made + 60 * 60_000);
  expect((await rpc(key, "ping")).json).toMatchObject({ statusCode: 401, message: "Invalid API key" });
});

test("a connection outside the key's list does not exist for it", async () => {
  const { agent, vault, payroll } = await openTwo();
  expect((await (await agent()).call("get", { target: "payroll" })).outcome).toBe("ok");
  const requests = vault.requests.length;
  const { call, client } = await agent({ connections: ["apps"] });

  const shown = [
    client.getInstructions(),
    await client.listTools(),
    await call("find"),
    await call("get", { target: "payrol" }),
  ];
  expect(JSON.stringify(shown)).not.toMatch(/vault|payroll/);
  for (const [tool, args] of [
    ["get", { target: payroll }],
    ["logs", { target: "payroll" }],
    ["find", { connection: "vault" }],
    ["read_operation", { operation: "coolify.list_applications", connection: "vault" }],
    ["control", { targets: [payroll], action: "stop" }],
    ["write_operation", { operation: "coolify.delete_application", args: { uuid: payroll } }],
    ["set_env", { targets: ["shop"], set: { API_KEY: `{{${payroll}#env.API_KEY}}` } }],
  ])
    expect(await call(tool, args), tool).toMatchObject({ isError: true });
  await expect(client.readResource({ uri: "stackhand://resource/payroll" })).rejects.toThrow();
  expect(vault.requests).toHaveLength(requests);
});

test("an allow list binds every tool", async () => {
  const { agent, writes } = await openDemoGateway();
  const { call } = await agent({ allow: ["coolify.{list,get,restart}_application{,s}"] });

  expect((await call("find", { kind: "application" })).outcome).toBe("ok");
  const { data } = await call("search_operations", { query: "application", limit: 50 });
  expect(
    rowsOf(data)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["coolify.get_application", "coolify.list_applications", "coolify.restart_application"]);
  for (const [tool, args] of [
    ["find", { kind: "database" }],
    ["get", { target: "shop", view: "env" }],
    ["logs", { target: "shop" }],
    ["read_operation", { operation: "coolify.list_servers" }],
    ["control", { targets: ["shop"], action: "stop" }],
    ["deploy", { targets: ["shop"] }],
    ["set_env", setLevel("shop")],
    ["write_operation", DELETE_BLOG],
  ])
    expect(await call(tool, args), tool).toMatchObject({
      reason: "capability",
      message: expect.stringContaining("this key's allow list"),
    });
  expect(writes()).toEqual([]);
  expect((await call("control", { targets: ["shop"], action: "restart" })).outcome).toBe("ok");
});

describe("a spend limit", () => {
  /** Each server is 5.3431 a month. */
  async function open(spendLimit) {
    const sim = await startTestHetzner();
    const ssh_keys = [sim.addSshKey({ name: "deploy" }).name];
    const gateway = await openGateway(configure({ prod: { ...hetznerConnection(sim), spendLimit } }));
    let servers = 0;
    const order = ({ call }) =>
      call("write_operation", {
        operation: "hetzner.create_server",
        args: {
          name: `web-${++servers}`,
          server_type: "cx23",
          image: "debian-13",
          location: "fsn1",
          ssh_keys,
        },
      });
    return { ...gateway, order };
  }

  test("is each key's own, also for calls at once", async () => {
    const { agent, order } = await open(100);
    const [first, second] = [await agent({ spendLimit: 11 }), await agent({ spendLimit: 6 })];
    const results = await Promise.all([first, first, first, first].map(order));
    expect(results.map(({ outcome }) => outcome).sort()).toEqual(["ok", "ok", "planned", "planned"]);
    expect((await order(first)).data.over_limit).toContain("this key (11, of which 10.6862 is used)");
    expect((await order(second)).outcome).toBe("ok");
  });

  test("does not raise the connection's, and a refused bill uses none of it", async () => {
    const { agent, order, store } = await open(5);
    const { outcome, data } = await order(await agent({ spendLimit: 100 }));
    expect([outcome, data.over_limit]).toEqual(["planned", expect.stringContaining('"prod" (5)')]);
    const [{ id }] = await store.keys.list();
    expect(String(await store.journal.spend((spending) => spending.spent(`key:${id}`)))).toBe("0");
  });

  test("of 0 makes every bill a plan", async () => {
    const { agent, order } = await open(100);
    expect((await order(await agent({ spendLimit: 0 }))).outcome).toBe("planned");
    expect((await order(await agent())).outcome).toBe("ok");
  });
});

test("a key cannot lift a connection's need for a person", async () => {
  const { call, apply } = await (await openDemoGateway({ approval: "human" })).agent({ approval: "confirm" });
  expect((await apply(await call("write_operation", DELETE_BLOG))).outcome).toBe("planned");
});

describe("changes", () => {
  test("are seen and undone only within a key's connections, whoever made them", async () => {
    const { agent, payroll, env } = await openTwo();
    const [wide, narrow] = [await agent(), await agent({ connections: ["apps"] })];
    const inside = await wide.call("set_env", setLevel("shop"));
    const outside = await wide.call("set_env", setLevel(payroll));
    const across = await wide.call("set_env", { targets: ["blog", payroll], set: { PORT: "81" } });

    expect(await listed(narrow)).toEqual([inside.change]);
    expect((await narrow.call("changes")).total).toBe(1);
    expect(await listed(narrow, { target: "blog" })).toEqual([]);
    expect((await narrow.call("changes", { target: payroll })).reason).toBe("not_found");
    for (const { change } of [outside, across])
      for (const tool of ["changes", "undo"])
        expect((await narrow.call(tool, { change })).reason).toBe("not_found");
    expect(await listed(openStackIn(env))).toEqual([across.change, outside.change, inside.change]);

    const undoing = await narrow.call("undo", { change: inside.change });
    expect((undoing.confirm ? await narrow.apply(undoing) : undoing).outcome).toBe("ok");
  });

  test("leave a key's sight when its allow list is narrowed", async () => {
    const { agent, engine } = await openDemoGateway();
    const client = await agent({ name: "ci" });
    const edit = await client.call("set_env", { ...setLevel("shop"), request_id: "edit" });
    const restart = await client.call("control", { targets: ["blog"], action: "restart" });
    await changeKey(engine, await findKey(engine, "ci"), { allow: ["coolify.restart_*"] });

    expect(await listed(client)).toEqual([restart.change]);
    expect((await client.call("undo", { change: edit.change })).reason).toBe("not_found");
    expect((await client.call("set_env", { ...setLevel("shop"), request_id: "edit" })).reason).toBe(
      "not_found",
    );
  });

  test("of two keys do not share a request_id", async () => {
    const { agent } = await openDemoGateway();
    const first = await (await agent()).call("set_env", { ...setLevel("shop"), request_id: "1" });
    const second = await (await agent()).call("set_env", { ...setLevel("blog"), request_id: "1" });
    expect([first.outcome, second.outcome]).toEqual(["ok", "ok"]);
    expect(second.change).not.toBe(first.change);
  });

  test("a plan is applied by its own key or a person, not by another or a later key of the same name", async () => {
    const { agent, store, env, writes } = await openDemoGateway();
    const plan = await (await agent({ name: "ci" })).call("write_operation", DELETE_BLOG);
    await store.keys.revoke((await store.keys.list())[0].id);
    expect(await (await agent({ name: "ci" })).apply(plan)).toMatchObject({
      reason: "capability",
      message: expect.stringContaining("another caller's plan"),
    });
    expect(writes()).toEqual([]);

    const args = { change: plan.change, confirm: plan.confirm };
    const approved = await openStackIn(env).call("apply", args, { caller: { id: "local", person: true } });
    expect(approved.outcome).toBe("ok");
  });
});
