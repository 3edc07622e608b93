import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { callerWithKey } from "../runtime/caller.ts";

const SECRET = "Zt3Wm7Kp2Xv9Rb4Qq81";
const READER = { caller: callerWithKey({ id: 2, name: "reader", capability: "read" }) };

async function open(env = {}, settings = {}) {
  const stack = await openDemoStack(settings);
  const app = stack.sim.addApplication({ name: "vault", env, sim: { logs: ["letmein was refused"] } });
  const settle = async (result) => (result.confirm ? stack.apply(result) : result);
  return { ...stack, app, settle };
}

test.each([
  ["create_application_task", { name: "sync", command: `./sync ${SECRET}`, frequency: "daily" }],
  ["update_application", { description: `./sync ${SECRET}` }],
  ["update_application", { start_command: `./sync ${SECRET}` }],
])("a variable's secret in an ordinary argument of %s is sent, and kept only sealed", async (id, args) => {
  const { write, call, settle, env, sim } = await open({ API_KEY: SECRET });
  const result = await write(`coolify.${id}`, { uuid: "vault", ...args });
  expect(JSON.stringify(await call("changes", { change: result.change }, READER))).not.toContain(SECRET);
  expect((await settle(result)).outcome).toBe("ok");
  expect(JSON.stringify(await call("changes", { change: result.change }, READER))).toContain("./sync ***");
  expect(JSON.stringify(sim.requests.filter(({ mutating }) => mutating))).toContain(SECRET);
  for (const file of readdirSync(env.STACKHAND_DATA_DIR))
    expect(readFileSync(join(env.STACKHAND_DATA_DIR, file)).includes(SECRET), file).toBe(false);
});

test("a credential that is passed as a target stays out of the audit log", async () => {
  const { call, engine } = await open();
  engine.redactor.learn(SECRET);
  const subjects = [];
  await call("get", { target: SECRET }, { observe: ({ subject }) => subjects.push(subject) });
  expect(subjects).toEqual(["***"]);
});

test("a copied secret is masked in a log, whatever its variable is called", async () => {
  const { call, settle, sim } = await open();
  const { uuid } = sim.addDatabase({ name: "vault-db", password: "letmein" });
  const set = { DB_LOGIN: `{{apps/database/${uuid}#postgres_password}}` };
  expect((await settle(await call("set_env", { targets: ["vault"], set }))).outcome).toBe("ok");
  expect((await call("logs", { target: "vault" }, READER)).data.lines).toEqual(["*** was refused"]);
});

test("a log is withheld while the budget has no request for the passwords of its databases", async () => {
  const { call, sim, app, ref } = await open({}, { requestsPerMinute: 5 });
  sim.addEnv(app, { key: "DB_HOST", value: sim.addDatabase({ name: "vault-db", password: "letmein" }).uuid });
  expect(await call("logs", { target: ref("vault") })).toMatchObject({ reason: "rate_limited" });
});

test("a password that is the name of a kind leaves refs whole", async () => {
  const { call, ref } = await open();
  const { data } = await call("set_env", { targets: ["vault"], set: { DB_PASSWORD: "application" } });
  expect(data.ref).toBe(ref("vault"));
});
