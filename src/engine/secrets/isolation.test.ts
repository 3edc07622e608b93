import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { unruly } from "../../../test/support/bridge.ts";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { openHub } from "../../../test/support/hub.ts";
import { openStack, openStackIn } from "../../../test/support/stack.ts";
import { CallScope } from "../runtime/call-scope.ts";
import { callerWithKey, LOCAL_AGENT } from "../runtime/caller.ts";

const KEY = "sk_live_51Hq8Zt3Wm7Kp2Xv9Rb4";
const keyOf = (id, more) => ({
  caller: callerWithKey({ id, name: `key-${id}`, capability: "write", ...more }),
});

async function openWith(env, logs = []) {
  const stack = await openDemoStack();
  const app = stack.sim.addApplication({ name: "vault", env, sim: { logs } });
  const lines = async (through = stack, request = {}) =>
    (await through.call("logs", { target: "vault" }, request)).data.lines;
  return { ...stack, app, lines };
}

async function change({ call, apply }, edit) {
  const result = await call("set_env", { targets: ["vault"], ...edit });
  expect((result.confirm ? await apply(result) : result).outcome).toBe("ok");
}

describe("a guess", () => {
  test("comes back from select as it was given, right or wrong", async () => {
    const { read } = await openWith({ STRIPE_KEY: KEY });
    const select = "['k_live_51H','k_live_51J']";
    const { data } = await read("coolify.list_application_variables", { uuid: "vault" }, { select });
    expect(data).toEqual(["k_live_51H", "k_live_51J"]);
  });

  test("of a whole secret uncovers it in no log and no record", async () => {
    const { call, read, app } = await openWith({ STRIPE_KEY: "Zt3Wm7Kp2Xv9" }, ["using Zt3Wm7Kp2Xv9"]);
    app.description = "uses Zt3Wm7Kp2Xv9";
    expect((await call("logs", { target: "vault", match: "using|Zt3Wm7Kp2Xv9" })).data.lines).toEqual([
      "using ***",
    ]);
    const fields = ["description", "name.Zt3Wm7Kp2Xv9"];
    expect((await call("get", { target: "vault", fields })).data).toMatchObject({
      description: "uses ***",
      "name.Zt3Wm7Kp2Xv9": null,
    });
    const selected = await read(
      "coolify.get_application",
      { uuid: "vault" },
      { select: "[description, 'Zt3Wm7Kp2Xv9']" },
    );
    expect(selected.data).toEqual(["uses ***", "Zt3Wm7Kp2Xv9"]);
  });

  test("is readable where upstream quotes it, and a secret beside it is not", async () => {
    const { read, sim } = await openDemoStack();
    await read("coolify.list_applications");
    const guess = sim.token.slice(-14, -2);
    const body = { message: `No tag "${guess}" for ${sim.token.slice(-30)}` };
    sim.inject({ kind: "reply", status: 400, body });
    const { message } = await read("coolify.list_applications", { tag: guess });
    expect(message).toContain(`No tag "${guess}" for ***`);
  });

  test("that upstream was not sent uncovers nothing in its complaint", async () => {
    const { read, sim } = await openDemoStack();
    const half = sim.token.slice(-30);
    sim.inject({ kind: "reply", status: 400, body: { message: `Not for ${half}` } });
    expect((await read("coolify.list_applications", {}, { select: `'${half}'` })).message).toContain(
      "Not for ***",
    );
  });

  test("reads the same in a stored plan", async () => {
    const { write, call, sim } = await openDemoStack();
    const guess = sim.token.slice(-14, -2);
    const task = { uuid: "shop", name: guess, command: "true", frequency: "daily" };
    const plan = await write("coolify.create_application_task", task);
    expect(plan.confirm).toContain(guess);
    expect((await call("changes", { change: plan.change })).data).toEqual(plan.data);
    expect(JSON.stringify(await call("changes"))).toContain(guess);
  });
});

describe("what one caller sends", () => {
  test("masks no name or domain for another", async () => {
    const { call, sim } = await openDemoStack();
    sim.addApplication({ name: "customer-portal", fqdn: "https://portal.example.com" });
    const set = {
      JWT_AUDIENCE: "api.example.com",
      AUTH_CLIENT_ID: "customer-portal",
      API_KEY: "portal.example.com",
    };
    expect((await call("set_env", { targets: ["blog"], set, dry_run: true }, keyOf(1))).outcome).toBe(
      "planned",
    );
    expect((await call("get", { target: "api" }, keyOf(2))).data.domains).toContain("api.example.com");
    expect((await call("get", { target: "customer-portal" }, keyOf(2))).data).toMatchObject({
      name: "customer-portal",
      domains: ["portal.example.com"],
    });
  });

  test.each([true, false])("masks nothing in another resource's log, with dry_run %s", async (dry_run) => {
    const { call, engine, lines } = await openWith({}, ["payment declined by issuer"]);
    const set = { API_KEY: "declined by issuer" };
    await call("set_env", { targets: ["blog"], set, dry_run }, keyOf(1));
    expect(await lines()).toEqual(["payment declined by issuer"]);
    expect(engine.redactor.recognises(set.API_KEY)).toBe(false);
  });

  test("masks nothing on its target while it is only planned", async () => {
    const { call, lines } = await openWith({}, ["payment declined by issuer"]);
    const person = { caller: { id: "local", person: true } };
    const plan = await call(
      "set_env",
      { targets: ["vault"], set: { API_KEY: "declined by issuer" } },
      person,
    );
    expect(plan.change).toBeDefined();
    expect(await lines()).toEqual(["payment declined by issuer"]);
  });

  test("is masked where upstream's complaint repeats a secret of it", async () => {
    const { call, sim } = await openDemoStack();
    sim.inject({ kind: "reply", status: 422, body: { message: "Too weak: letmein" }, mutating: true });
    const { message } = await call("set_env", { targets: ["blog"], set: { DB_PASSWORD: "letmein" } });
    expect(message).toContain("Too weak: ***");
  });
});

test("a secret that was generated for one bridged tool is masked in the reply of another", async () => {
  const { connection, noted } = unruly("plain", { tools: { pid: "write" } });
  const { write, env } = openStack({ tools: connection });
  const result = await write("mcp.tools.pid", { api_key: "{{generate}}" });
  expect(result.outcome, result.message).toBe("accepted");
  const [{ api_key: generated }] = noted("args");
  // Past the tool, where the secret would count as the caller's own text.
  const content = [{ type: "text", text: `holds ${generated}` }];
  const { engine } = openStackIn(env);
  const scope = new CallScope(engine, { caller: LOCAL_AGENT });
  const handle = await scope.connect("tools");
  const reply = await (await handle.findOperation("mcp.tools.answer")).run(scope.context(handle), {
    result: { content },
  });
  expect(scope.redactor.output(reply)).toBe("holds ***");
});

test("the name of a resource that is gone is forgotten with the next list", async () => {
  const { call, engine, sim } = await openDemoStack();
  const app = sim.addApplication({ name: "short-lived" });
  engine.redactor.learnValue("short-lived");
  await call("find", { kind: "application" });
  expect(engine.redactor.recognises("short-lived")).toBe(false);
  app.name = "renamed";
  await call("get", { target: "renamed" });
  expect(engine.redactor.recognises("short-lived")).toBe(true);
});

describe("a log", () => {
  test("keeps the ordinary words of settings", async () => {
    const { lines } = await openWith({ AUTH_STRATEGY: "database" }, ["database connection failed"]);
    expect(await lines()).toEqual(["database connection failed"]);
  });

  test.each([
    ["MAIN", "Server=db;Uid=app;Pwd=Summer2024!;", "Summer2024!"],
    ["MAIN", "app:letmein@tcp(db)/app", "letmein"],
    ["MAIN", '{"user":"app","pass":"letmein"}', "letmein"],
    ["PGPASS", "letmein", "letmein"],
  ])("hides the password in %s=%s", async (name, value, password) => {
    const { lines } = await openWith({ [name]: value }, [`config ${value}`, `${password} was refused`]);
    const [whole, alone] = await lines();
    expect(whole).not.toContain(password);
    expect(alone).toBe("*** was refused");
  });

  test("hides a shared variable by that one's name, also after it was replaced", async () => {
    const { lines, sim, write, apply, env } = await openWith({ MAIL: "{{team.MAIL_PASSWORD}}" }, [
      "letmein was refused",
    ]);
    sim.addSharedVariable({ key: "MAIL_PASSWORD", value: "letmein" });
    expect(await lines()).toEqual(["*** was refused"]);
    const result = await write("coolify.update_shared_team_variable", {
      env_id: "MAIL_PASSWORD",
      value: "another",
    });
    expect((result.confirm ? await apply(result) : result).outcome).toBe("ok");
    expect(await lines(openStackIn(env))).toEqual(["*** was refused"]);
  });

  test("hides the password of the database that it dials, for one request that allow must permit", async () => {
    const { sim, app, lines, call } = await openWith({}, ["letmein was refused"]);
    const lists = () => sim.requests.filter(({ route }) => route === "/databases").length;
    const { uuid } = sim.addDatabase({ name: "vault-db", password: "letmein" });
    await call("find");
    sim.requests.length = 0;
    expect([await lines(), lists()]).toEqual([["letmein was refused"], 0]);
    sim.addEnv(app, { key: "DB_HOST", value: uuid });
    expect([await lines(), lists()]).toEqual([["*** was refused"], 1]);
    await lines(undefined, keyOf(1, { allow: ["coolify.*application*"] }));
    expect(lists()).toBe(1);
  });

  describe.each([
    ["replaced", { set: { DB_PASSWORD: "another" } }],
    ["unset", { unset: ["DB_PASSWORD"] }],
  ])("hides a secret that another process %s", (_, edit) => {
    test.each(["letmein", "it's $ecret"])("such as %s", async (password) => {
      const { env, lines, sim, app } = await openWith({}, [`${password} was refused`]);
      await change(openStackIn(env), { set: { DB_PASSWORD: password } });
      Object.assign(sim.env(app, "DB_PASSWORD", true) ?? {}, { value: "for-previews" });
      const other = { ...env, STACKHAND_DATA_DIR: `${env.STACKHAND_DATA_DIR}-other` };
      await change(openStackIn(other), edit);
      expect(await lines(openStackIn(other))).toEqual(["*** was refused"]);
    });
  });

  test("of a Hub app hides a password that another process replaced, whatever its field is called", async () => {
    const { hub, run, env } = await openHub();
    const form_fields = [{ type: "password", label: "Phrase", env_variable: "PHRASE" }];
    const app = hub.addApp({ name: "vault", form_fields, config: { PHRASE: "letmein" } });
    const form = { PHRASE: "another" };
    expect((await run("hub.update_app_config", { appUrn: "vault", form })).outcome).toBe("ok");
    app.logs = ["letmein was refused"];
    expect((await openStackIn(env).call("logs", { target: "vault" })).data.lines).toEqual([
      "*** was refused",
    ]);
  });

  test("is read without making a store", async () => {
    const { lines, env } = await openWith({ DB_PASSWORD: "letmein" }, ["letmein was refused"]);
    expect(await lines()).toEqual(["*** was refused"]);
    expect(existsSync(env.STACKHAND_DATA_DIR)).toBe(false);
  });

  test("is read when the store cannot be opened, and says so", async () => {
    const { env } = await openWith({ DB_PASSWORD: "letmein" }, ["letmein was refused"]);
    writeFileSync(join(env.HOME, "journal.db"), "no database, and long enough to be read as a header");
    const { call } = openStackIn({ ...env, STACKHAND_DATA_DIR: env.HOME });
    const { data, message } = await call("logs", { target: "vault" });
    expect(data.lines).toEqual(["*** was refused"]);
    expect(message).toContain("The journal could not be read");
  });
});
