import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectEnded, standInDocker, stillRunning, unruly } from "../../../test/support/bridge.ts";
import { startTestCoolify } from "../../../test/support/coolify.ts";
import { openStack, rowsOf, scratchDir } from "../../../test/support/stack.ts";
import { Attachments } from "../../core/media.ts";

const SECRET = "pl4nted-Xk29fQ7mLw03zRb8";

function open(mood, settings, { env, others } = {}) {
  const server = unruly(mood, settings);
  const stack = openStack({ up: server.connection, ...others }, { env: { PATH: process.env.PATH, ...env } });
  const read = (tool, args, request) =>
    stack.call("read_operation", { operation: `mcp.up.${tool}`, args }, request);
  return { ...server, ...stack, read };
}

describe("a server's life", () => {
  test("it starts on first use, and once for many callers", async () => {
    const { read, call, noted } = open();
    await call("find");
    expect(noted("started")).toEqual([]);
    const results = await Promise.all(Array.from({ length: 20 }, () => read("pid")));
    expect(noted("started")).toHaveLength(1);
    expect(results.map(({ data }) => data.pid)).toEqual(Array(20).fill(noted("started")[0]));
  });

  test("it stops when idle, with its group, and starts again", async () => {
    const { read, processes } = open("stubborn", { idleMs: 100 });
    const first = (await read("pid")).data.pid;
    await expectEnded(processes());
    expect((await read("pid")).data.pid).not.toBe(first);
  });

  test("a running call keeps it from being idle", async () => {
    const { read } = open("plain", { idleMs: 100, timeoutMs: 1500 });
    const [{ data }, waited] = await Promise.all([read("pid"), read("wait")]);
    expect(waited.reason).toBe("timeout");
    // Only that call was slow, so the server stays.
    expect((await read("pid")).data).toEqual(data);
  });

  test("a crash is reported with the end of stderr, and a second one in a row is backed off from", async () => {
    const { read, noted } = open();
    const crashed = await read("crash");
    expect(crashed).toMatchObject({ outcome: "failed", reason: "upstream_error" });
    expect(crashed.message).toMatch(/status 7.*out of cheese/);
    await read("crash");
    expect((await read("pid")).message).toMatch(/not started again for 1 s.*out of cheese/);
    expect(noted("started")).toHaveLength(2);
    await expect.poll(async () => (await read("pid")).outcome, { interval: 300 }).toBe("ok");
    expect(noted("started")).toHaveLength(3);
  });

  test("a write during which it dies is indeterminate, and is not repeated", async () => {
    const { write, noted } = open("plain", { tools: { crash: "write" } });
    expect((await write("mcp.up.crash")).outcome).toBe("indeterminate");
    expect(noted("tool")).toEqual(["crash"]);
  });

  test("one that has frozen is replaced", async () => {
    const { read, processes } = open("stubborn", { timeoutMs: 1500 });
    expect((await read("freeze")).reason).toBe("timeout");
    await expectEnded(processes());
    expect((await read("pid")).outcome).toBe("ok");
  });

  test("closing the engine ends one that is still starting", async () => {
    const { read, engine, noted } = open("mute");
    const pending = read("pid");
    await expect.poll(() => noted("method")).toEqual(["initialize"]);
    await engine.close();
    expect(stillRunning(noted("started"))).toEqual([]);
    expect((await pending).outcome).toBe("failed");
  });
});

describe("a broken server", () => {
  test.each([
    ["broken", /status 3 as it started.*cannot sign in with \*\*\*$/s],
    ["mute", /did not answer the handshake/],
    ["toolless", /offers no tools/],
  ])("that is %s is an error, never an empty list", async (mood, message) => {
    const settings = { timeoutMs: 1500, env: { SECRET: { tokenEnv: "OUTER" } } };
    const { call } = open(mood, settings, { env: { OUTER: SECRET } });
    const result = await call("search_operations", { query: "echo" });
    expect(result).toMatchObject({ outcome: "failed", message: expect.stringMatching(message) });
    expect(result.message.length).toBeLessThan(1200);
  });

  test.each([
    [{ command: "no-such-program" }, "no-such-program was not found"],
    [{ command: "npx -y @scope/server" }, 'each argument in "args"'],
    [{ cwd: "absent" }, "absent, is not a folder"],
  ])("with %j says how to fix that", async (settings, fix) => {
    expect((await open("plain", settings).read("pid")).message).toContain(fix);
  });

  test("does not give away a secret that is written in its arguments", async () => {
    const { read } = open("broken", { args: ["broken", "--token", SECRET] });
    expect((await read("pid")).message).toMatch(/sign in with \*\*\*$/);
  });

  test("that hangs holds up no other connection", async () => {
    const sim = await startTestCoolify();
    const others = {
      apps: { provider: "coolify", url: sim.url, token: sim.token },
      well: unruly().connection,
    };
    const { read, call, noted } = open("mute", { timeoutMs: 50_000 }, { others });
    let settled = false;
    read("pid").then(() => {
      settled = true;
    });
    await expect.poll(() => noted("method")).toEqual(["initialize"]);

    expect((await call("read_operation", { operation: "mcp.well.pid" })).outcome).toBe("ok");
    expect((await call("set_env", { targets: ["shop"], set: { LOG_LEVEL: "debug" } })).outcome).toBe("ok");
    expect(
      (await call("search_operations", { query: "restart", provider: "coolify" })).unchecked,
    ).toBeUndefined();
    const search = await call("search_operations", { query: "echo" });
    expect(rowsOf(search.data)[0].id).toBe("mcp.well.echo");
    expect(search.unchecked).toMatchObject([{ source: "up", reason: "timeout" }]);
    expect(settled).toBe(false);
  });
});

describe("calls", () => {
  test("every page of tools is read, and a tool that appears later is found", async () => {
    const { read } = open();
    expect((await read("newcomer")).reason).toBe("not_found");
    expect((await read("grow")).outcome).toBe("ok");
    expect((await read("newcomer")).outcome).toBe("ok");
  });

  test("a schema with errors, or with Stackhand's own keywords, does no harm", async () => {
    const { read } = open();
    expect((await read("echo", { note: "a/b/c" })).data).toEqual({ note: "a/b/c" });
    expect((await read("echo", { note: [1] })).message).toContain('"note"');
  });

  test.each(["apiKey", "api-keys", "noet"])(
    "the slip %s is refused, since a server would ignore it",
    async (name) => {
      expect(await open().read("echo", { [name]: "a" })).toMatchObject({
        outcome: "refused",
        message: expect.stringContaining(`no argument "${name}"; write`),
      });
    },
  );

  test.each([
    ['{"id":   12345678901234567890}', undefined, '{"id":   12345678901234567890}'],
    ['{"at": 1700000000000000}', undefined, { at: 1700000000000000 }],
    ["Found 1 note.", { notes: ["first"] }, ["Found 1 note.", { notes: ["first"] }]],
    ["first", { content: "first" }, "first"],
  ])("nothing is lost of the text %s with %j", async (text, structuredContent, data) => {
    const result = { content: [{ type: "text", text }], structuredContent };
    expect((await open().read("answer", { result })).data).toEqual(data);
  });

  test.each([
    ["read", "read_operation", "failed"],
    ["write", "write_operation", "indeterminate"],
  ])("cancelling a %s reaches the server", async (effect, tool, outcome) => {
    const { call, noted } = open("plain", { tools: { wait: effect } });
    const cancel = new AbortController();
    const pending = call(tool, { operation: "mcp.up.wait" }, { signal: cancel.signal });
    await expect.poll(() => noted("tool")).toEqual(["wait"]);
    cancel.abort();
    const { change, ...result } = await pending;
    await expect.poll(() => noted("method")).toContain("notifications/cancelled");
    expect(change ? await call("changes", { change }) : result).toMatchObject({
      outcome,
      reason: "interrupted",
    });
  });

  test("a tool's own error is a failure, for a read and for a write", async () => {
    const failure = { outcome: "failed", message: expect.stringContaining("the disk is full") };
    expect(await open().read("fail")).toMatchObject(failure);
    expect(await open("plain", { tools: { fail: "write" } }).write("mcp.up.fail")).toMatchObject(failure);
  });

  test("a secret argument is masked, and can be generated", async () => {
    const { write, apply, call, noted } = open("plain", { tools: { echo: "destructive" } });
    const results = [];
    for (const api_key of [SECRET, "{{generate}}"]) {
      const plan = await write("mcp.up.echo", { api_key });
      results.push(plan, await apply(plan), await call("changes", { change: plan.change }));
    }
    const sent = noted("args").map(({ api_key }) => api_key);
    expect(sent).toEqual([SECRET, expect.stringMatching(/^[\da-f]{48}$/)]);
    for (const value of sent) expect(JSON.stringify(results)).not.toContain(value);
  });

  test.each([
    [{ count: 5 }, 4, "at most 4"],
    [{ count: 2, bytes: 1_500_000 }, 1, "2 MiB"],
    [{ holding: `PASSWORD=${SECRET}` }, 0, "secret"],
  ])("of the images %j, %i are passed on", async (args, count, why) => {
    const { attach, items } = new Attachments();
    const { data } = await open().read("images", args, { attach });
    expect(items).toHaveLength(count);
    expect(JSON.stringify(data)).toContain(why);
  });
});

describe("what a child is given", () => {
  test("only its own variables, and those that find programs", async () => {
    const tokenFile = join(scratchDir(), "key");
    writeFileSync(tokenFile, `${SECRET}\n`);
    const settings = {
      env: { MODE: "fast", KEY: { tokenFile } },
      args: ["plain", `\${MODE}`, `\${HOME}`, "$(id)"],
    };
    const { data } = await open("plain", settings, { env: { HCLOUD_THING: "x", DOCKER_HOST: "y" } }).read(
      "launch",
    );
    expect(Object.keys(data.env).sort()).toEqual(["DIARY", "HOME", "KEY", "MODE", "PATH"]);
    expect(data).toMatchObject({
      env: { MODE: "fast", KEY: "***" },
      argv: ["plain", "fast", `\${HOME}`, "$(id)"],
    });
  });

  test("without its secret it is not started", async () => {
    const { read, noted } = open("plain", { env: { KEY: { tokenEnv: "UNSET" } } });
    expect(await read("pid")).toMatchObject({
      reason: "credential_missing",
      message: expect.stringContaining("UNSET"),
    });
    expect(noted("started")).toEqual([]);
  });

  function openDocker(args) {
    const { PATH, calls } = standInDocker();
    const settings = { command: "docker", args, env: { KEY: { tokenEnv: "OUTER" } } };
    return {
      ...open("plain", settings, { env: { PATH, OUTER: SECRET, DOCKER_HOST: "unix:///stand-in" } }),
      calls,
    };
  }

  test("docker run gets secrets by name, and its container is removed after a crash and at the end", async () => {
    const { read, calls, engine } = openDocker([
      "run",
      "--rm",
      "-e",
      "KEY",
      "image:1",
      "plain",
      "--name",
      "its-own",
    ]);
    const { data } = await read("launch");
    expect(data).toEqual({
      argv: ["plain", "--name", "its-own"],
      env: { KEY: "***", DIARY: expect.any(String) },
    });
    await read("crash");
    await read("pid");
    await engine.close();

    const [first, second] = calls().flatMap(({ args }) => (args[0] === "run" ? args[2] : []));
    const rest = ["-e", "DIARY", "-i", "--rm", "-e", "KEY", "image:1", "plain", "--name", "its-own"];
    const expected = [first, second].flatMap((name) => [
      ["run", "--name", name, ...rest],
      ["rm", "-f", name],
    ]);
    expect(calls()).toEqual(expected.map((args) => ({ args, host: "unix:///stand-in" })));
    expect(first).not.toBe(second);
  });

  test("docker exec removes nothing, since the container is somebody else's", async () => {
    const { read, calls, engine } = openDocker(["exec", "-i", "notes-1", "serve"]);
    expect((await read("launch")).data.env.KEY).toBe("***");
    await engine.close();
    expect(calls().map(({ args }) => args)).toEqual([
      ["exec", "-e", "DIARY", "-e", "KEY", "-i", "notes-1", "serve"],
    ]);
  });
});
