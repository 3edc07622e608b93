import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { startCoolify } from "../sandbox/coolify/index.ts";
import { startFaultProxy } from "../sandbox/kit/fault-proxy.ts";
import { schemaOf } from "../src/provider-api/schema.ts";
import { providers } from "../src/providers/registry.ts";
import { tools } from "../src/tools/registry.ts";
import { caddyPrograms, startBackend, startCaddy } from "./support/caddy.ts";
import { connectMcp } from "./support/program.ts";
import { configure, openStack } from "./support/stack.ts";

const seed = Number(process.env.STACKHAND_TEST_SEED ?? 1);
const operations = (await Promise.all(providers.map((entry) => entry.load()))).flatMap(
  (provider) => provider.operations,
);
const VERSIONS = ["4.0.0", "4.1.2", "4.3.11"];

/** Not held against the spec: these tests send what no sensible caller would. */
async function startSimulator(version) {
  const sim = await startCoolify({ version, stepMs: 1 });
  onTestFinished(() => sim.close());
  return sim;
}

/** A real Caddy behind a proxy that records what reaches it, where Caddy is installed. */
async function startEdge(secret = "unused") {
  const program = caddyPrograms.at(-1);
  if (!program) return { connections: {}, requests: [] };
  const { address } = await startBackend("hello");
  const caddyfile = ({ port }) => `http://shop.test:${port} {
    reverse_proxy ${address} {
      header_up X-Anything "${secret}"
    }
  }`;
  const proxy = await startFaultProxy((await startCaddy(program, { caddyfile })).adminUrl);
  onTestFinished(() => proxy.close());
  return {
    connections: { edge: { provider: "caddy", persist: "resume", url: proxy.url } },
    requests: proxy.requests,
    address,
  };
}

/** Arguments that fit a schema, with text drawn from `textFor(name)`. */
function argumentsFor(shape, textFor) {
  const valueFor = (name, { type, enum: choices, anyOf, items }) => {
    if (anyOf) return valueFor(name, anyOf[0]);
    if (choices) return fc.constantFrom(...choices);
    if (type === "boolean") return fc.boolean();
    if (type === "integer" || type === "number") return fc.integer({ min: 1, max: 2 });
    if (type === "array") return fc.array(valueFor(name, items), { minLength: 1, maxLength: 1 });
    if (type === "object") return fc.record({ SOME_NAME: textFor(name) });
    return textFor(name);
  };
  const { properties = {}, required = [] } = schemaOf(shape);
  const wanted = Object.entries(properties).filter(
    ([name]) => !["cursor", "connection", "request_id"].includes(name),
  );
  const values = Object.fromEntries(wanted.map(([name, schema]) => [name, valueFor(name, schema)]));
  return fc.record(values, { requiredKeys: required });
}

describe("no planted secret appears in any result, log or file", () => {
  const random = (alphabet, length) =>
    fc.string({ unit: fc.constantFrom(...alphabet), minLength: length, maxLength: length });
  const ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  const secret = fc.noBias(
    fc.oneof(random(ALPHANUMERIC, 24), random("0123456789abcdef", 32), random(`${ALPHANUMERIC}+/=!%:@`, 20)),
  );
  const PLACES = ["variable", "old", "written", "database", "webhook", "sentinel", "git", "header"];
  const planted = fc.record(Object.fromEntries(PLACES.map((place) => [place, secret])));
  const formsOf = (value) => [
    value,
    encodeURIComponent(value),
    Buffer.from(value).toString("base64"),
    Buffer.from(value).toString("hex"),
  ];

  test.each(
    fc.sample(planted, { seed, numRuns: 6 }).map((secrets, run) => [run, VERSIONS[run % 3], secrets]),
  )("run %i, on Coolify %s", async (_, version, secrets) => {
    const sim = await startSimulator(version);
    const edge = await startEdge(secrets.header);
    const database = sim.addDatabase({ name: "vault-db", password: secrets.database });
    const databaseUrl = `postgres://app:${encodeURIComponent(secrets.database)}@${database.uuid}/app`;
    const leaks = [secrets.variable, secrets.old, secrets.database]
      .flatMap(formsOf)
      .map((form) => `debug ${form}`);
    const app = sim.addApplication({
      name: "vault",
      env: { API_KEY: secrets.variable, ROTATED_SECRET: secrets.old, DATABASE_URL: databaseUrl },
      manual_webhook_secret_github: secrets.webhook,
      git_repository: `https://bot:${encodeURIComponent(secrets.git)}@git.example.com/vault.git`,
      sim: { logs: leaks, buildError: `error: cannot log in with ${secrets.variable}` },
    });
    sim.state.servers[0].settings.sentinel_token = secrets.sentinel;

    const apps = { provider: "coolify", url: sim.url, token: sim.token };
    const env = configure({ apps, ...edge.connections }, { env: { STACKHAND_LOG_LEVEL: "debug" } });
    const { client, transport, call } = await connectMcp(env);
    const log = text(transport.stderr);
    const seen = [];
    const run = async (tool, args) => {
      const result = await call(tool, args, { onprogress: (progress) => seen.push(progress) });
      seen.push(result);
      return result.confirm ? run("apply", { change: result.change, confirm: result.confirm }) : result;
    };

    const ids = [app.uuid, database.uuid, "analytics", "web-1", "webshop"];
    await run("find", {});
    for (const target of [...ids, "shop.test"]) {
      for (const view of ["summary", "full", "env", "history"]) await run("get", { target, view });
    }
    await run("logs", { target: "vault" });
    for (const { id } of operations.filter(({ effect }) => effect === "read")) {
      for (const uuid of [undefined, ...ids]) await run("read_operation", { operation: id, args: { uuid } });
    }

    const rotate = { targets: ["vault"], set: { ROTATED_SECRET: secrets.written, NEW_KEY: "{{generate}}" } };
    await run("set_env", { ...rotate, dry_run: true });
    const echo = { message: `Validation failed for ${secrets.written} with ${sim.token}` };
    sim.inject({ kind: "reply", status: 422, body: echo, mutating: true });
    expect((await run("set_env", rotate)).outcome).toBe("failed");
    const rotation = await run("set_env", { ...rotate, request_id: "rotation" });
    const generated = sim.env(app, "NEW_KEY").value;
    app.sim.nextDeployments.push("build_fails");
    expect((await run("deploy", { targets: ["vault"] })).data.untrusted_log).toBeDefined();
    await run("logs", { target: "vault", source: "build", lines: 1000 });
    expect((await run("undo", { change: rotation.change })).outcome).toBe("ok");
    await run("logs", { target: "vault", source: "build", lines: 1000 });
    const copy = { targets: ["blog"], set: { COPY: `{{apps/application/${app.uuid}#env.API_KEY}}` } };
    expect((await run("set_env", copy)).outcome).toBe("ok");
    if (edge.address) {
      const removal = await run("write_operation", {
        operation: "caddy.remove_site",
        args: { site: "shop.test" },
      });
      expect((await run("undo", { change: removal.change })).outcome).toBe("ok");
    }
    for (const [change] of (await run("changes", {})).data.rows) await run("changes", { change });

    const filesNow = () =>
      readdirSync(env.STACKHAND_DATA_DIR).map((file) =>
        readFileSync(join(env.STACKHAND_DATA_DIR, file), "latin1"),
      );
    const whileOpen = filesNow();
    await client.close();
    const places = {
      results: JSON.stringify(seen),
      log: await log,
      files: [...whileOpen, ...filesNow()].join(),
    };
    expect(places.log).toContain('"tool":"set_env"');
    expect(places.files).toContain("ROTATED_SECRET");

    const found = Object.entries({ ...secrets, generated, token: sim.token }).flatMap(([name, value]) =>
      Object.entries(places)
        .filter(([, content]) => [...formsOf(value), value.slice(-14)].some((form) => content.includes(form)))
        .map(([place]) => `${name} in ${place}`),
    );
    expect(found).toEqual([]);
  });
});

test.each(VERSIONS)("on Coolify %s, no id changes the route it is put in", async (version) => {
  const sim = await startSimulator(version);
  const victim = sim.application("shop");
  const pieces = [
    "..",
    ".",
    "/",
    "\\",
    "%2e",
    "%2F",
    "%",
    "?",
    "#",
    ",",
    "&",
    "=",
    " ",
    "\n",
    "\0",
    ";",
    "x",
    "envs",
    "bulk",
    "stop",
    "é",
  ];
  const hostileId = fc
    .array(fc.constantFrom(...pieces, victim.uuid), { minLength: 1, maxLength: 5 })
    .map((parts) => parts.join(""))
    .filter((id) => id.trim() !== victim.uuid);
  // Without the ability to read, an id is not looked up first and goes straight into the write.
  const stacks = [sim.token, sim.createToken(["deploy", "write"])].map((token) =>
    openStack({ apps: { provider: "coolify", url: sim.url, token } }),
  );
  const withIds = operations.filter(
    ({ id, args }) => id.startsWith("coolify.") && schemaOf(args).properties.uuid,
  );
  const calls = fc.constantFrom(...withIds).chain((operation) =>
    fc.record({
      operation: fc.constant(operation),
      stack: fc.constantFrom(...stacks),
      id: hostileId,
      args: argumentsFor(operation.args, () => fc.constant("abc1234")),
    }),
  );

  const routes = new Set();
  await fc.assert(
    fc.asyncProperty(calls, async ({ operation, stack, id, args }) => {
      const earlier = sim.requests.length;
      const result = await (operation.effect === "read" ? stack.read : stack.write)(operation.id, {
        ...args,
        uuid: id,
      });
      if (result.confirm) await stack.apply(result);
      expect(result.reason).not.toBe("internal_error");

      for (const { path, route, query, body, mutating, status } of sim.requests.slice(earlier)) {
        routes.add(route);
        if (mutating) expect(status).toBeGreaterThanOrEqual(400);
        const sent = path.split("/").slice(3).map(decodeURIComponent);
        const inPlace =
          route
            ?.split("/")
            .slice(1)
            .map((part, index) => (part === "{uuid}" ? sent[index] : undefined)) ?? [];
        // Another argument, such as a server's id, may be looked up on a route of its own.
        const given = [undefined, id, ...Object.values(args)];
        for (const each of [...inPlace, query.uuid, body?.uuid]) expect(given).toContain(each);
        expect(sent.length).toBe(route ? inPlace.length : sent.length);
      }
    }),
    { seed, numRuns: 400 },
  );
  expect(routes.size).toBeGreaterThan(10);
});

test.each(VERSIONS)("at read, no mutating request reaches Coolify %s or Caddy", async (version) => {
  const [sim, edge, other] = [
    await startSimulator(version),
    await startEdge(),
    await startCoolify({ seedData: "empty" }),
  ];
  onTestFinished(() => other.close());
  const connections = { apps: { provider: "coolify", url: sim.url, token: sim.token }, ...edge.connections };

  // A plan and a change from a time of higher capability, for apply and undo to be tried on.
  const before = openStack(connections);
  const plan = await before.write("coolify.delete_application", { uuid: "blog" });
  const change = await before.call("set_env", { targets: ["api"], set: { PORT: "1" } });
  sim.requests.length = 0;

  // Beside a connection that may write, the write tools are listed, and only the gate stands in their way.
  const limited = Object.fromEntries(
    Object.entries(connections).map(([name, each]) => [name, { ...each, capability: "read" }]),
  );
  const env = { STACKHAND_DATA_DIR: before.env.STACKHAND_DATA_DIR };
  const stacks = [
    openStack(connections, { capability: "read", env }),
    openStack({ ...limited, other: { provider: "coolify", url: other.url, token: other.token } }, { env }),
  ];

  const names = [
    "shop",
    "shop-db",
    "analytics",
    "storefront",
    "shop.test",
    `apps/application/${sim.application("api").uuid}`,
  ];
  const TEXTS = {
    change: [plan.change, change.change],
    confirm: [plan.confirm],
    domain: ["new.test"],
    to: ["127.0.0.1:9"],
  };
  const textFor = (name) => fc.constantFrom(...(TEXTS[name] ?? names));
  const toolCalls = fc
    .constantFrom(...tools)
    .chain((tool) => fc.tuple(fc.constant(tool.name), argumentsFor(tool.args, textFor)));
  const operationCalls = fc.constantFrom(...operations).chain(({ id, args }) =>
    fc.tuple(
      fc.constantFrom("read_operation", "write_operation"),
      fc.record({
        operation: fc.constant(id),
        args: argumentsFor(args, textFor),
        connection: fc.constant(id.startsWith("caddy") ? "edge" : "apps"),
      }),
    ),
  );

  const endings = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...stacks),
      fc.oneof(toolCalls, operationCalls),
      async (stack, [tool, args]) => {
        const { outcome, reason } = await stack.call(tool, args);
        endings.add(reason ?? outcome);
        expect([...sim.requests, ...edge.requests].filter(({ mutating }) => mutating)).toEqual([]);
      },
    ),
    { seed, numRuns: 600 },
  );
  expect([...endings]).toEqual(expect.arrayContaining(["ok", "capability"]));
  expect(endings).not.toContain("internal_error");
});
