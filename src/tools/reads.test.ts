import { describe, expect, test } from "vitest";
import { databaseUrl } from "../../sandbox/coolify/index.ts";
import { openDemoStack } from "../../test/support/demo-stack.ts";
import { rowsOf } from "../../test/support/stack.ts";
import { AIM_BYTES, MAX_BYTES, sizeOf } from "../engine/output/fit-result.ts";
import { parseSince } from "./since.ts";

const namesIn = ({ data }) => rowsOf(data).map(({ name }) => name);

describe("arguments as clients send them", () => {
  test("null, empty text and 0 stand for an omitted option", async () => {
    const { call } = await openDemoStack();
    const filled = {
      query: "blog",
      kind: null,
      labels: "",
      status: "null",
      fields: null,
      limit: 0,
      cursor: "",
      connection: null,
    };
    expect(await call("find", filled)).toEqual(await call("find", { query: "blog" }));
  });

  test("objects, lists, numbers and flags may come as text, and text as numbers", async () => {
    const { call, variable } = await openDemoStack();
    const args = {
      targets: '["blog"]',
      set: '{"PORT":81,"EMPTY_OK":"null"}',
      unset: "",
      redeploy: "false",
      wait: "30",
    };
    expect((await call("set_env", args)).outcome).toBe("ok");
    expect([variable("blog", "PORT"), variable("blog", "EMPTY_OK")]).toEqual(["81", "null"]);
    expect((await call("control", { targets: "blog", action: "start" })).outcome).toBe("ok");
    expect(
      (await call("read_operation", { operation: "coolify.get_application", args: '{"uuid":"blog"}' }))
        .outcome,
    ).toBe("ok");
  });

  test.each([
    ["find", { querry: "x" }, "invalid_arguments", 'Did you mean "query"?'],
    ["find", { kind: "applications" }, "invalid_arguments", 'Did you mean "application"?'],
    ["find", { limit: 1e6 }, "invalid_arguments", "1000"],
    ["get", {}, "invalid_arguments", '"target" is missing'],
    ["get", { target: "shop", view: "metrics" }, "unsupported", "metrics"],
    ["get", { target: "shop", fields: ["statuss"] }, "invalid_arguments", 'Did you mean "status"?'],
    ["control", { targets: ["shop"], action: "reboot" }, "invalid_arguments", "restart"],
    ["deploy", { targets: ["shop"], tag: "storefront" }, "invalid_arguments", "either"],
    ["set_env", { targets: ["shop"], set: { A: "1" }, unset: ["A"] }, "invalid_arguments", "both"],
    ["set_env", { targets: ["shop"], set: { A: "x".repeat(2 ** 20) } }, "too_large", "1 MiB"],
    ["read_operation", { operation: "coolify.get_versoin" }, "not_found", "coolify.get_version"],
    ["read_operation", { operation: "caddy.get_config" }, "not_configured", "caddy connection"],
    ["read_operation", { operation: "coolify.delete_application" }, "invalid_arguments", "write_operation"],
    [
      "read_operation",
      { operation: "coolify.get_version", args: `${'{"a":'.repeat(5000)}1${"}".repeat(5000)}` },
      "too_large",
      "nested",
    ],
    ["read_operation", { operation: "coolify.get_version", select: "[[" }, "invalid_arguments", "JMESPath"],
    ["write_operation", { operation: "coolify.get_version" }, "invalid_arguments", "read_operation"],
  ])("a bad call of %s is refused with its fix (%#)", async (tool, args, reason, fix) => {
    const { call } = await openDemoStack();
    expect(await call(tool, args)).toMatchObject({
      outcome: "refused",
      reason,
      message: expect.stringContaining(fix),
    });
  });
});

describe("find", () => {
  test("puts an exact name first, and matches addresses and statuses whole", async () => {
    const { call, sim } = await openDemoStack();
    sim.addApplication({ name: "a-blog", status: "running:unhealthy" });
    sim.addServer({ name: "web-3", ip: "203.0.113.100" });
    expect(namesIn(await call("find", { query: "blog" }))).toEqual(["blog", "a-blog"]);
    expect(namesIn(await call("find", { query: "203.0.113.10", kind: "coolify_server" }))).toEqual(["web-1"]);
    expect(namesIn(await call("find", { query: "blog", status: "healthy" }))).toEqual(["blog"]);
  });

  test("finds a Coolify tag as a label", async () => {
    const { call } = await openDemoStack();
    expect(namesIn(await call("find", { labels: "storefront" }))).toEqual(["api", "shop"]);
  });

  test("pages through 5,000 applications within the budget", async () => {
    const { call, sim } = await openDemoStack();
    for (let index = 0; index < 4994; index++)
      sim.addApplication({ name: `app-${index}`, fqdn: `https://app-${index}.example.com` });
    const first = await call("find", { kind: "application" });
    expect([first.data.rows.length, first.total, sizeOf(first) < AIM_BYTES]).toEqual([50, 5000, true]);

    const refs = new Set();
    let cursor = "";
    do {
      const page = await call("find", { kind: "application", limit: 1000, cursor });
      expect(sizeOf(page)).toBeLessThanOrEqual(MAX_BYTES);
      for (const [ref] of page.data.rows) refs.add(ref);
      cursor = page.cursor;
    } while (cursor);
    expect(refs.size).toBe(5000);
  });
});

describe("get", () => {
  test("shows only the variables with harmless names", async () => {
    const { call } = await openDemoStack({ plainEnv: ["DATABASE_URL"] });
    const variables = rowsOf((await call("get", { target: "api", view: "env" })).data).filter(
      ({ preview }) => !preview,
    );
    expect(Object.fromEntries(variables.map(({ name, value }) => [name, value]))).toMatchObject({
      PORT: "8080",
      JWT_SECRET: "***",
      REDIS_URL: "***",
      DATABASE_URL: expect.stringMatching(/^postgres:\/\/\w+:\*\*\*@/),
    });
  });

  test("narrows to fields, and history to a time", async () => {
    const { call, ref } = await openDemoStack();
    expect((await call("get", { target: "shop", fields: "name, git_branch" })).data).toEqual({
      ref: ref("shop"),
      name: "shop",
      git_branch: "main",
    });
    expect((await call("get", { target: "shop", view: "history", since: "3d" })).total).toBe(2);
  });

  test.each([
    ["90m", "2026-08-22T10:30:00.000Z"],
    ["2026-08-01", "2026-08-01T00:00:00.000Z"],
    ["2026-08-01 10:00", "2026-08-01T10:00:00.000Z"],
    ["2026-08-01T10:00:00+02:00", "2026-08-01T08:00:00.000Z"],
  ])("reads since %s", (text, expected) => {
    expect(parseSince(text, Date.parse("2026-08-22T12:00:00Z")).toISOString()).toBe(expected);
  });

  test.each(["01/02/2026", "yesterday", "5"])("does not guess at since %s", (text) => {
    expect(() => parseSince(text)).toThrow(/2h/);
  });
});

describe("logs", () => {
  test("gives the tail, and its cursor finds the older lines though the log has grown", async () => {
    const { call, sim } = await openDemoStack();
    const { sim: blog } = sim.application("blog");
    blog.logs = Array.from({ length: 7 }, (_, index) => `line ${index}`);
    const tail = await call("logs", { target: "blog", lines: 4 });
    expect(tail.data).toMatchObject({ untrusted: true, lines: ["line 3", "line 4", "line 5", "line 6"] });

    blog.logs.push("line 7", "line 8");
    const older = await call("logs", { target: "blog", lines: 4, cursor: tail.cursor });
    expect([older.data.lines, older.cursor]).toEqual([["line 0", "line 1", "line 2"], undefined]);
  });

  test("matches after redacting, so a search cannot spell a secret out", async () => {
    const { call, sim, variable } = await openDemoStack();
    const secret = variable("api", "JWT_SECRET");
    sim.application("api").sim.logs = [`signing with ${secret}`, "ERROR (a+)+", "fine"];
    expect((await call("logs", { target: "api", match: secret.slice(0, 6) })).data.lines).toEqual([]);
    expect((await call("logs", { target: "api", match: "signing|error (a+)+" })).data.lines).toEqual([
      "signing with ***",
      "ERROR (a+)+",
    ]);
  });

  test("keeps the newest lines when they are too long for the budget", async () => {
    const { call, sim } = await openDemoStack();
    sim.application("blog").sim.logs = [...Array(300).fill("€".repeat(5000)), "the end"];
    const result = await call("logs", { target: "blog", lines: 300 });
    expect([result.data.lines.at(-1), sizeOf(result) <= MAX_BYTES, typeof result.cursor]).toEqual([
      "the end",
      true,
      "string",
    ]);
  });
});

describe("operations", () => {
  test("a search gives enough to make the call, and an exact id the schema", async () => {
    const { call } = await openDemoStack();
    const [best] = rowsOf((await call("search_operations", { query: "cancel a deployment" })).data);
    expect(best).toMatchObject({ id: "coolify.cancel_deployment", effect: "write", args: "uuid" });
    expect((await call("search_operations", { query: best.id })).data).toMatchObject({
      tool: "write_operation",
      args: { required: ["uuid"] },
    });
    const reads = rowsOf((await call("search_operations", { query: "deployment", effect: "read" })).data);
    expect(new Set(reads.map(({ effect }) => effect))).toEqual(new Set(["read"]));
  });

  test("select says that a field which is null in every row may not exist", async () => {
    const { read } = await openDemoStack();
    const select = (expression) => read("coolify.list_applications", {}, { select: expression });
    expect((await select("[].{name: name, auto: auto_deploy}")).message).toMatch(/null in every row.*uuid/);
    expect((await select("[].{name: name}")).message).toBeUndefined();
  });

  test("select works on redacted data", async () => {
    const { read, sim } = await openDemoStack();
    const { password } = new URL(databaseUrl(sim.database("shop-db")));
    const select = `{name: name, guess: starts_with(postgres_password, '${password.slice(0, 3)}')}`;
    expect((await read("coolify.get_database", { uuid: "shop-db" }, { select })).data).toEqual({
      name: "shop-db",
      guess: false,
    });
  });
});

test.each(["app", "apps"])("the kind %s is taken for a short form of application", async (kind) => {
  const { call } = await openDemoStack();
  expect((await call("find", { kind })).message).toContain('Did you mean "application"?');
});
