import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { cli, cliJson, program, startProgram } from "./support/program.ts";
import { configure, rowsOf } from "./support/stack.ts";
import { atTerminal, hasPseudoTerminal } from "./support/terminal.ts";

const DELETE_BLOG = ["write_operation", "coolify.delete_application", "--args", "uuid=blog"];

async function setUp(settings = {}, options = {}) {
  const sim = await startTestCoolify();
  return {
    sim,
    env: configure({ apps: { provider: "coolify", url: sim.url, token: sim.token, ...settings } }, options),
  };
}

test("people get a table, and programs the same result as JSON", async () => {
  const { env } = await setUp();
  const { code, stdout } = await cli(["find", "shop.example.com"], env);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^REF +NAME +STATUS +DOMAINS\napps\/application\/\w+ +shop +running:healthy +shop\.example\.com\n$/,
  );
  expect(await cliJson(["find", "shop.example.com"], env)).toMatchObject({
    code: 0,
    outcome: "ok",
    total: 1,
  });
});

test.each([
  [1, ["get", "nothing-like-it"]],
  [1, ["deploy", "admin"]],
  [2, ["get"]],
  [2, ["find", "--limit", "many"]],
  [2, ["find", "--colour"]],
  [2, ["set_env", "shop", "--set", "NO_VALUE"]],
  [2, ["launch"]],
  [0, DELETE_BLOG],
  [0, ["--help"]],
])("exits with %i for %j", async (code, args) => {
  expect((await cli(args, (await setUp()).env)).code).toBe(code);
});

test("arguments may come by position, by flag, as pairs or as JSON", async () => {
  const { sim, env } = await setUp();
  const args = [
    "set-env",
    "shop",
    "--targets",
    "blog",
    "--set",
    "A=b=c",
    "--set",
    '{"PORT":80}',
    "--request_id",
    "r1",
  ];
  expect(await cliJson(args, env)).toMatchObject({ outcome: "ok" });
  for (const name of ["shop", "blog"]) {
    expect(["A", "PORT"].map((key) => sim.env(sim.application(name), key).value)).toEqual(["b=c", "80"]);
  }
});

test("a pair needs no flag, and a query no quotes", async () => {
  const { sim, env } = await setUp();
  expect((await cliJson(["set_env", "shop", "log.level=a=b", "blog"], env)).outcome).toBe("ok");
  for (const name of ["shop", "blog"]) expect(sim.env(sim.application(name), "log.level").value).toBe("a=b");

  for (const args of ["uuid=blog", '{"uuid":"blog"}']) {
    const plan = await cliJson(["write_operation", "coolify.delete_application", args], env);
    expect(plan.confirm).toMatch(/^delete application blog/);
  }
  const { data } = await cliJson(["search_operations", "cancel", "a", "deployment"], env);
  expect(rowsOf(data)[0].id).toBe("coolify.cancel_deployment");
});

test("a pair with a name that upstream refuses is no target, so its value is not repeated", async () => {
  const { env } = await setUp();
  const { stdout } = await cli(["set_env", "shop", "A=1", "2FA_KEY=SECRET"], env);
  expect(stdout).toContain('Coolify accepts no variable named "2FA_KEY"');
  expect(stdout).not.toContain("SECRET");
});

test.each([
  [["find", "--token=SECRET"], "error: unknown option '--token=…'\n"],
  [["keys", "list", "--token=it's\nSECRET"], "error: unknown option '--token=…'\n"],
  [["find", "-tSECRET"], "error: unknown option '-t…'\n"],
  [["find", "--limt"], "error: unknown option '--limt'\n(Did you mean --limit?)\n"],
  [["restart", "shop"], "error: unknown command 'restart'\n(Did you mean control restart?)\n"],
])("the mistake in %j is named, and no value repeated", async (args, stderr) => {
  expect(await cli(args, {})).toEqual({ code: 2, stdout: "", stderr });
});

test("the differences of several resources stand under their refs", async () => {
  const { sim, env } = await setUp();
  const { stdout } = await cli(["set_env", "shop", "api", "NODE_ENV=test", "--dry-run"], env);
  const { uuid } = sim.application("shop");
  expect(stdout).toContain(
    `diff:\n  apps/application/${uuid}\n    - NODE_ENV: production\n    + NODE_ENV: test\n  apps/`,
  );
});

test("a suggested command can be pasted into a shell", async () => {
  const { sim, env } = await setUp();
  const { stdout } = await cli(["set_env", "shop", "--set", "GREETING=it's $HOME; ok", "--dry-run"], env);
  const suggested = stdout.match(/^next: stackhand (.*)$/m)[1];
  expect((await startProgram(["-c", `"$0" ${suggested}`, program], env, "sh").done).code).toBe(0);
  await cli(["deploy", "shop"], env);
  expect(sim.containersOf(sim.application("shop"))[0].env.GREETING).toBe("it's $HOME; ok");
});

test("escape sequences from upstream do nothing in a terminal", async () => {
  const { sim, env } = await setUp();
  const hostile = "evil\u001b]0;title\u0007\u001b[2J\u009b2J\u202e\r";
  const { uuid } = sim.addApplication({ name: hostile, sim: { logs: [hostile] } });
  for (const args of [
    ["find", "evil"],
    ["find", "evil", "--json"],
    ["logs", uuid],
    ["control", "stop", uuid],
  ]) {
    const { stdout, stderr } = await cli(args, env);
    expect(stdout).toContain("evil");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test("a broken config file stops start-up with the line, and leaves the manifest working", async () => {
  const { env } = await setUp();
  writeFileSync(env.STACKHAND_CONFIG, '{\n  "version": 1,\n  "capabilty": "write"\n}');
  for (const command of ["mcp", "find"]) {
    expect(await cli([command], env)).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/3.*capability/s),
    });
  }
  const { tools, operations } = JSON.parse((await cli(["manifest"], env)).stdout);
  expect(tools.map(({ name }) => name)).toContain("expose");
  expect(operations.find(({ id }) => id === "coolify.delete_application")).toEqual({
    id: "coolify.delete_application",
    provider: "coolify",
    effect: "destructive",
    billed: false,
    method: "DELETE",
    path: "/applications/{uuid}",
    summary: expect.any(String),
  });
});

test("connections names the credential's source, and contacts nothing", async () => {
  const { sim, env } = await setUp({ capability: "read" });
  expect(rowsOf((await cliJson(["connections"], env)).data)).toEqual([
    {
      name: "apps",
      provider: "coolify",
      address: sim.url,
      capability: "read",
      credential: "env TEST_TOKEN_0",
      from: "file",
    },
  ]);
  expect(sim.requests).toEqual([]);
});

test("the demo tour runs, says that it is simulated, and ignores the user's settings", async () => {
  const { sim, env } = await setUp();
  const { code, stdout } = await cli(["demo"], { ...env, COOLIFY_URL: sim.url, COOLIFY_TOKEN: sim.token });
  expect(code).toBe(0);
  expect(stdout.split("\n")[0]).toContain("simulated");
  expect(stdout).toMatch(/cause +The server web-2 is off\. +stackhand control start prod\/server\//);
  expect(stdout).toMatch(/cause +The container intranet-status-1 was killed for running out of memory/);
  expect(sim.requests).toEqual([]);
  expect(await cliJson(["demo", "get", "shop"], {})).toMatchObject({ code: 0, data: { name: "shop" } });
});

describe("without a terminal, the command line is bound like an agent", () => {
  test("approve needs full capability and the sentence", async () => {
    const { sim, env } = await setUp({}, { capability: "write" });
    const plan = await cliJson(DELETE_BLOG, env);
    expect(rowsOf((await cliJson(["approve"], env)).data).map(({ change }) => change)).toEqual([plan.change]);
    for (const more of [[], ["--confirm", plan.confirm]]) {
      expect(await cliJson(["approve", plan.change, ...more], env)).toMatchObject({
        code: 1,
        reason: "capability",
      });
    }
    expect(sim.state.deletions).toEqual([]);
  });

  test("a plan can be rejected, and the agent is told why", async () => {
    const { sim, env } = await setUp({}, { capability: "full" });
    const { change, confirm } = await cliJson(DELETE_BLOG, env);
    expect((await cliJson(["approve", change, "--reject", "It has readers."], env)).code).toBe(0);
    expect(await cliJson(["changes", change], env)).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("It has readers."),
    });
    expect((await cliJson(["apply", change, "--confirm", confirm], env)).outcome).toBe("refused");
    expect(sim.state.deletions).toEqual([]);
  });

  test.each([
    [false, "refused"],
    [true, "ok"],
  ])("reveal with allowReveal %s is %s", async (allowReveal, outcome) => {
    const { sim, env } = await setUp({ allowReveal });
    const { change } = await cliJson(["set_env", "shop", "--set", "NEW_KEY={{generate}}"], env);
    const result = await cliJson(["reveal", change], env);
    expect(result.outcome).toBe(outcome);
    expect(result.data?.NEW_KEY).toBe(
      allowReveal ? sim.env(sim.application("shop"), "NEW_KEY").value : undefined,
    );
  });
});

describe.skipIf(!hasPseudoTerminal)("a person at a terminal", () => {
  test.each([
    ["y", "ok", 1],
    ["\r", "planned", 0],
  ])("answers %j to an agent's plan, which the agent then finds %s", async (key, outcome, deletions) => {
    const { sim, env } = await setUp({}, { capability: "write" });
    const plan = await cliJson(DELETE_BLOG, env);
    expect((await atTerminal(["approve", plan.change], env, ["Yes", key])).stdout).toContain(
      "blog.example.com",
    );
    expect((await cliJson(["changes", plan.change], env)).outcome).toBe(outcome);
    expect(sim.state.deletions).toHaveLength(deletions);
  });

  test("may write where agents only read, by answering the prompt", async () => {
    const { sim, env } = await setUp({}, { capability: "read" });
    expect((await atTerminal(["set_env", "api", "--set", "LOG_LEVEL=debug"], env, ["Yes", "y"])).code).toBe(
      0,
    );
    expect(sim.env(sim.application("api"), "LOG_LEVEL").value).toBe("debug");
  });

  test("is bound by a capability on the connection itself", async () => {
    const { sim, env } = await setUp({ capability: "read" });
    expect(await atTerminal(["control", "stop", "shop"], env)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("capability"),
    });
    expect(sim.requests.filter(({ mutating }) => mutating)).toEqual([]);
  });

  test("can read a generated secret", async () => {
    const { sim, env } = await setUp();
    const { change } = await cliJson(["set_env", "shop", "--set", "NEW_KEY={{generate}}"], env);
    expect((await atTerminal(["reveal", change], env)).stdout).toContain(
      sim.env(sim.application("shop"), "NEW_KEY").value,
    );
  });
});
