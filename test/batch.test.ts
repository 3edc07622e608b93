import { describe, expect, test } from "vitest";
import { databaseUrl } from "../sandbox/coolify/index.ts";
import { seedDemo } from "../sandbox/hetzner/seed.ts";
import { CallScope } from "../src/engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../src/engine/runtime/caller.ts";
import { revealChange } from "../src/engine/secrets/reveal.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { expectSameEndAfterEachKill } from "./support/kill.ts";
import { openStack, rowsOf } from "./support/stack.ts";
import { startTestDemo } from "./support/whole-demo.ts";

const write = (operation, args) => ({ tool: "write_operation", args: { operation, args } });
const control = (action, ...targets) => ({ tool: "control", args: { action, targets } });
const setEnv = (target, set, more) => ({ tool: "set_env", args: { targets: [target], set, ...more } });
const volume = (name) => write("hetzner.create_volume", { name, size: 100, location: "fsn1" });
const launch = (name) =>
  write("stack.launch_app", { name, image: "nginx:1.27", port: 80, project: "forum", server: "web-2" });

const HTTPS = { direction: "in", protocol: "tcp", port: "443", source_ips: ["0.0.0.0/0", "::/0"] };
const NEW_SERVER = [
  write("hetzner.create_firewall", { name: "mail", rules: [HTTPS] }),
  write("hetzner.create_server", {
    ...{ name: "mail-1", server_type: "cx23", location: "fsn1", image: "debian-12" },
    ...{ firewalls: ["mail"], ssh_keys: ["deploy"] },
  }),
  write("hetzner.create_zone_rrset", {
    ...{ id_or_name: "example.com", name: "mail-1", type: "A" },
    records: [{ value: "{{mail-1#ip}}" }],
  }),
];
const NEW_DATABASE = [
  write("coolify.create_postgresql_database", {
    name: "blog-db",
    project_uuid: "content",
    server_uuid: "web-2",
  }),
  control("start", "blog-db"),
  setEnv("blog", { DATABASE_URL: "{{blog-db#internal_db_url}}" }, { redeploy: true }),
];

async function openWorld({ spendLimit, ...options } = {}) {
  const [hetzner, coolify] = await Promise.all([startTestHetzner(), startTestCoolify({ stepMs: 5 })]);
  seedDemo(hetzner);
  const stack = openStack(
    {
      apps: { provider: "coolify", url: coolify.url, token: coolify.token, settleMs: 50, allowReveal: true },
      prod: { ...hetznerConnection(hetzner), spendLimit },
    },
    { env: { STACKHAND_PROBES: "off" }, ...options },
  );
  const batch = (calls, more) => stack.write("stack.batch", { calls }, more);
  const expectOk = (result) => {
    expect(result.outcome, result.message).toBe("ok");
    return result;
  };
  const settle = async (result) =>
    expectOk(result.outcome === "planned" ? await stack.apply(result) : result);
  return {
    ...stack,
    hetzner,
    coolify,
    batch,
    settle,
    run: async (calls) => settle(await batch(calls)),
    undo: async ({ change }) => settle(await stack.call("undo", { change })),
    variable: (app, key) => coolify.env(coolify.application(app), key)?.value,
    writes: () =>
      [coolify, hetzner.cloud].flatMap(({ requests }) => requests.filter((each) => each.mutating)),
    inventory: async () => rowsOf((await stack.call("find", { limit: 200 })).data).map(({ ref }) => ref),
  };
}

async function openDemo(capability) {
  const demo = await startTestDemo();
  return {
    demo,
    ...openStack(demo.connections, { capability, env: { ...demo.env, STACKHAND_PROBES: "off" } }),
  };
}

describe("the effect of a batch", () => {
  test("ordinary calls on two connections run at once, and undo as one", async () => {
    const world = await openWorld();
    const volumes = () => world.hetzner.project.volumes.map(({ name }) => name);
    const result = await world.batch([
      setEnv("blog", { LOG_LEVEL: "trace" }),
      write("hetzner.update_volume", { id: "old-uploads", name: "archive" }),
      control("backup", "shop-db"),
    ]);
    expect(result, result.message).toMatchObject({ outcome: "ok", undoable: true });
    expect(world.variable("blog", "LOG_LEVEL")).toBe("trace");
    expect(volumes()).toContain("archive");

    await world.undo(result);
    expect(world.variable("blog", "LOG_LEVEL")).not.toBe("trace");
    expect(volumes()).toContain("old-uploads");
  });

  test("one destructive call makes all of it a plan, with each step's diff", async () => {
    const world = await openWorld();
    const plan = await world.batch([
      setEnv("blog", { LOG_LEVEL: "trace" }),
      write("hetzner.delete_volume", { id: "old-uploads" }),
    ]);
    expect(plan).toMatchObject({ outcome: "planned", undoable: false, data: { effect: "destructive" } });
    expect(rowsOf(plan.data.diff).map(({ after }) => after)).toEqual(
      expect.arrayContaining(["trace", false]),
    );
    expect(world.writes()).toEqual([]);
  });

  test("interruptions add up", async () => {
    const world = await openWorld();
    expect((await world.batch([control("stop", "blog")])).outcome).toBe("ok");
    const plan = await world.batch([control("stop", "docs"), control("stop", "admin")]);
    expect(plan).toMatchObject({ outcome: "planned", data: { dangers: ["Interrupts 2 resources."] } });
  });

  test("prices add up", async () => {
    const world = await openWorld({ spendLimit: 10 });
    const plan = await world.batch([volume("one"), volume("two")]);
    expect(plan).toMatchObject({ outcome: "planned", data: { over_limit: expect.stringContaining("13.6") } });
    expect((await world.batch([volume("one")])).outcome).toBe("ok");
  });

  test("a copy of a secret is planned even if its target holds the placeholder for it", async () => {
    const world = await openWorld();
    await world.run([
      setEnv("blog", { API_KEY: "only-blog-has-this" }),
      setEnv("docs", { API_KEY: "(from an earlier call)" }),
    ]);
    const plan = await world.batch([
      setEnv("blog", { LOG_LEVEL: "trace" }),
      setEnv("docs", { API_KEY: "{{apps/application/blog#env.API_KEY}}" }),
    ]);
    expect(plan).toMatchObject({ outcome: "planned", data: { dangers: [expect.stringMatching(/^Copies/)] } });
    await world.settle(plan);
    expect(world.variable("docs", "API_KEY")).toBe("only-blog-has-this");
  });

  test("a price that depends on a new resource is planned as unknown, and takes no second approval", async () => {
    const world = await openWorld({ spendLimit: 100 });
    const plan = await world.batch([
      ...NEW_SERVER.slice(0, 2),
      write("hetzner.create_volume", { name: "mail", size: 100, server: "mail-1" }),
    ]);
    expect(plan).toMatchObject({
      outcome: "planned",
      data: { over_limit: expect.stringContaining("not known") },
    });
    const { data } = await world.settle(plan);
    expect(rowsOf(data.price.items)).toContainEqual(
      expect.objectContaining({ item: "volume of 100 GB", monthly_net: "5.72" }),
    );
  });

  test("each call needs the caller's permission", async () => {
    const world = await openWorld();
    const permissions = { capability: "full", allow: ["stack.batch", "coolify.*"] };
    const call = (calls) =>
      world.call(
        "write_operation",
        { operation: "stack.batch", args: { calls } },
        { caller: { ...LOCAL_AGENT, permissions } },
      );
    for (const forbidden of [volume("one"), write("stack.launch_app", { name: "forum", image: "forum" })]) {
      const result = await call([setEnv("blog", { LOG_LEVEL: "trace" }), forbidden]);
      expect(result).toMatchObject({ reason: "capability", message: expect.stringMatching(/^Call 2: /) });
    }
    expect(world.writes()).toEqual([]);
  });
});

describe("a later call", () => {
  test("uses the id and the address of what earlier ones create", async () => {
    const world = await openWorld();
    const before = await world.inventory();
    const plan = await world.batch(NEW_SERVER);
    expect(plan, plan.message).toMatchObject({ outcome: "planned", undoable: true });
    expect(plan.confirm).toContain('create zone rrset "mail-1" with the address of the new server "mail-1"');
    expect(JSON.stringify(plan.data.price)).toContain("cx23");
    expect(JSON.stringify(plan)).not.toMatch(/0\.0\.1\.|\(new /);

    const result = await world.settle(plan);
    const { data } = await world.call("get", { target: "prod/server/mail-1", view: "full" });
    expect(data.public_net.firewalls).toHaveLength(1);
    const record = await world.call("get", { target: "prod/rrset/example.com/mail-1/A", view: "full" });
    expect(record.data.records.map(({ value }) => value)).toEqual([data.public_net.ipv4.ip]);

    await world.undo(result);
    expect(await world.inventory()).toEqual(before);
  });

  test("starts a new database, and gives an application its URL without showing it", async () => {
    const world = await openWorld();
    const before = await world.inventory();
    const plan = await world.batch(NEW_DATABASE);
    expect(plan.data.dangers, plan.message).toEqual([
      'Copies the secret internal_db_url of the new database "blog-db".',
    ]);

    const result = await world.settle(plan);
    const database = world.coolify.database("blog-db");
    expect(database.status).toMatch(/^running/);
    expect(world.variable("blog", "DATABASE_URL")).toBe(databaseUrl(database));
    expect(JSON.stringify([plan, result])).not.toContain(new URL(databaseUrl(database)).password);

    await world.undo(result);
    expect(world.variable("blog", "DATABASE_URL")).toBeUndefined();
    expect(await world.inventory()).toEqual(before);
  });

  test("fills a new project", async () => {
    const world = await openWorld();
    const before = await world.inventory();
    const result = await world.run([
      write("coolify.create_project", { name: "forum" }),
      write("coolify.create_redis_database", {
        name: "forum-cache",
        project_uuid: "forum",
        server_uuid: "web-2",
      }),
      write("coolify.update_database", { uuid: "forum-cache", description: "Sessions" }),
    ]);
    expect(world.coolify.database("forum-cache").description).toBe("Sessions");
    await world.undo(result);
    expect(await world.inventory()).toEqual(before);
  });

  test.each([
    ["a launch", launch("wiki")],
    ["create_project", write("coolify.create_project", { name: "forum" })],
  ])("launches into the project that %s creates", async (_, first) => {
    const world = await openWorld();
    const before = await world.inventory();
    const result = await world.run([first, launch("board")]);
    expect(world.coolify.application("board").status).toMatch(/^running/);
    expect(
      (await world.inventory()).filter((ref) => !before.includes(ref) && ref.includes("/project/")),
    ).toHaveLength(1);
    await world.undo(result);
    expect(await world.inventory()).toEqual(before);
  });

  test("cannot launch the same name again", async () => {
    const { batch } = await openWorld();
    expect(await batch([launch("wiki"), launch("wiki")])).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining('Call 1 already creates the application "wiki"'),
    });
  });

  test("is refused if it and a workflow would miss each other's work", async () => {
    const stack = await openDemo();
    const batch = (...calls) => stack.write("stack.batch", { calls });
    const connect = setEnv("blog", { DATABASE_URL: "{{apps/database/shop-db#internal_db_url}}" });
    const rotate = (database) => write("stack.rotate_database_password", { database });
    const restrict = (port) => write("stack.restrict_access", { port, allow: ["203.0.113.99"] });
    const move = write("stack.move_app", { app: "blog", to: "web-1" });
    for (const [first, second, message] of [
      [connect, rotate("shop-db"), /^Call 2: It would miss a resource that call 1 gives/],
      [write("coolify.clone_application", { uuid: "shop" }), rotate("shop-db"), /^Call 2: It would miss/],
      [restrict(5432), restrict(22), /^Call 2: .*would not know what call 1 has changed/],
      [move, control("restart", "blog"), /^Call 2: .*call 1 takes out of service/],
    ])
      expect(await batch(first, second)).toMatchObject({
        outcome: "refused",
        message: expect.stringMatching(message),
      });

    const plan = await batch(control("backup", "shop-db"), rotate("shop-db"), rotate("cache"), connect);
    expect(plan.outcome, plan.message).toBe("planned");
  });

  test("copies the value that an earlier call sets, not the one before", async () => {
    const world = await openWorld();
    await world.call("set_env", { targets: ["blog"], set: { SHARED_KEY: "the-value-from-before" } });
    await world.run([
      setEnv("blog", { SHARED_KEY: "{{generate}}" }),
      setEnv("docs", { SHARED_KEY: "{{apps/application/blog#env.SHARED_KEY}}" }),
    ]);
    expect(world.variable("docs", "SHARED_KEY")).toMatch(/^[0-9a-f]{48}$/);
    expect(world.variable("docs", "SHARED_KEY")).toBe(world.variable("blog", "SHARED_KEY"));
  });

  test("may need an earlier one to clear its way", async () => {
    const world = await openWorld();
    const change = write("hetzner.change_server_type", {
      id: "web-2",
      server_type: "cx33",
      upgrade_disk: false,
    });
    expect((await world.batch([control("stop", "prod/server/web-1"), change])).reason).toBe("conflict");
    await world.run([control("stop", "prod/server/web-2"), change, control("start", "prod/server/web-2")]);
    const { data } = await world.call("get", { target: "prod/server/web-2", view: "full" });
    expect(data).toMatchObject({ status: "running", server_type: { name: "cx33" } });
  });
});

describe("the undo of a batch", () => {
  const twoEdits = [
    setEnv("blog", { LOG_LEVEL: "debug", PORT: "81" }),
    setEnv("blog", { LOG_LEVEL: "trace" }),
  ];

  test("reverses two calls that changed the same value", async () => {
    const world = await openWorld();
    const read = () => ["LOG_LEVEL", "PORT"].map((key) => world.variable("blog", key));
    const before = read();
    const { change } = await world.run(twoEdits);
    expect(read()).toEqual(["trace", "81"]);
    const undone = await world.call("undo", { change });
    expect(undone.outcome, undone.message).toBe("ok");
    expect(read()).toEqual(before);
  });

  test("reverses calls that go back and forth", async () => {
    const world = await openWorld();
    const rename = (name) => write("hetzner.update_volume", { id: "old-uploads", name });
    await world.undo(await world.run(["a", "b", "a", "c"].map(rename)));
    expect(world.hetzner.project.volumes.map(({ name }) => name)).toContain("old-uploads");
  });

  test("keeps newer work on a value that only the first of them changed", async () => {
    const world = await openWorld();
    const { change } = await world.run(twoEdits);
    await world.call("set_env", { targets: ["blog"], set: { PORT: "82" } });
    expect(await world.call("undo", { change })).toMatchObject({ outcome: "failed", reason: "stale" });
    expect(world.variable("blog", "PORT")).toBe("82");
  });

  test("puts restored variables into effect if a later call deployed them", async () => {
    const world = await openWorld();
    const result = await world.run([
      setEnv("blog", { LOG_LEVEL: "trace" }),
      { tool: "deploy", args: { targets: ["blog"] } },
    ]);
    const undone = await world.undo(result);
    expect(rowsOf(undone.data.steps).at(-1).title).toMatch(/deploy|restart|roll/);
    expect(world.variable("blog", "LOG_LEVEL")).not.toBe("trace");
  });
});

describe("a batch that stops", () => {
  test("killed at each step, ends as an undisturbed run does", async () => {
    const kills = await expectSameEndAfterEachKill(async () => {
      const world = await openWorld();
      const stateOf = () => ({
        writes: world.writes().length,
        hasUrl: world.variable("blog", "DATABASE_URL") === databaseUrl(world.coolify.database("blog-db")),
      });
      return { stack: world, plan: await world.batch([NEW_SERVER[0], ...NEW_DATABASE]), stateOf };
    });
    expect(kills).toBeGreaterThanOrEqual(5);
  });

  test("is resumed with the secrets that it generated, one for each call", async () => {
    const world = await openWorld();
    world.hetzner.cloud.inject({ kind: "reply", status: 403, body: {}, mutating: true });
    const failed = await world.batch([
      setEnv("blog", { SECRET: "{{generate}}" }),
      write("hetzner.update_volume", { id: "old-uploads", name: "archive" }),
      setEnv("docs", { SECRET: "{{generate}}" }),
    ]);
    expect(failed).toMatchObject({ outcome: "failed", message: expect.stringContaining("1 not sent") });

    const { change } = await world.settle(
      await world.write("stack.resume_change", { change: failed.change }),
    );
    const [blog, docs] = ["blog", "docs"].map((app) => world.variable(app, "SECRET"));
    expect(blog).not.toBe(docs);
    const revealed = await revealChange(new CallScope(world.engine, { caller: LOCAL_AGENT }), change);
    expect(revealed).toEqual({ "SECRET (call 1)": blog, "SECRET (call 3)": docs });
  });
});

test("a batch with a bad call is refused whole, with the call's number and the fix", async () => {
  const world = await openWorld();
  const [database] = NEW_DATABASE;
  const cases = [
    [control("stop", "blgo"), /^Call 2: Nothing has the name.* Nearest: blog/],
    [{ tool: "deploy", args: { target: "blog" } }, /^Call 2: There is no argument "target"/],
    [{ tool: "deploy", args: { targets: ["blog"], dry_run: true } }, /"calls.1.args": dry_run.* whole batch/],
    [{ tool: "find", args: {} }, /"calls.1.tool".*set_env/],
    [write("stack.batch", { calls: [database] }), /^Call 2: A batch cannot contain a batch/],
    [write("hetzner.list_servers"), /^Call 2: hetzner.list_servers only reads/],
    [setEnv("blog", { PORT: "{{blog-db#postgres_password}}" }), /^Call 2: .*only into a secret field/],
    [
      write("coolify.update_application", { uuid: "blog", description: "{{blog-db#postgres_password}}" }),
      /only into a secret field/,
    ],
    [setEnv("blog", { URL: "{{blog-db#internal_db_url}}?ssl=1" }), /^Call 2: .*must be the whole value/],
    [setEnv("blog", { HOST: "{{blog-db#ip}}" }), /^Call 2: blog-db is a database, which has no IP address/],
    [
      { tool: "expose", args: { domain: "db.example.com", to: "blog-db" } },
      /call 1 only creates that when the batch runs/,
    ],
  ];
  for (const [call, message] of cases)
    expect(await world.batch([database, call])).toMatchObject({
      outcome: "refused",
      message: expect.stringMatching(message),
    });
  expect((await world.batch(Array(51).fill(database))).message).toMatch(/<=50 items/);
  expect(world.writes()).toEqual([]);
});

describe("a ready batch", () => {
  const batchIn = ({ next = [] }) => next.find(({ args }) => args.operation === "stack.batch");

  test("deletes all that the report finds unused, with one approval", async () => {
    const { call, apply } = await openDemo();
    const { tool, args } = batchIn(await call("report", { topic: "unused" }));
    const result = await apply(await call(tool, args));
    expect(result.outcome, result.message).toBe("ok");
    expect((await call("report", { topic: "unused" })).data.unused.rows).toEqual([]);
  });

  test("mends all the causes that a sweep finds", async () => {
    const world = await openWorld();
    for (const name of ["blog", "api"]) await world.run([control("stop", name)]);
    const { tool, args } = batchIn(await world.call("diagnose"));
    expect(args.args.calls).toHaveLength(2);
    await world.settle(await world.call(tool, args));
    expect(batchIn(await world.call("diagnose"))).toBeUndefined();
    expect(world.coolify.application("api").status).toMatch(/^running/);
  });

  test("is not offered to a caller who may only read", async () => {
    const { call } = await openDemo("read");
    expect(batchIn(await call("report", { topic: "unused" }))).toBeUndefined();
  });
});
