import { describe, expect, test } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { faultSubjects } from "./support/fault-subjects.ts";
import { cliJson, connectMcp, startProgram } from "./support/program.ts";
import { configure, rowsOf } from "./support/stack.ts";

const writesTo = (sim) => sim.requests.filter(({ mutating }) => mutating);

describe.each(faultSubjects)("$name, killed between a write and its reply", ({ start, opaque }) => {
  test.each([
    { apply: true, outcome: opaque ? "indeterminate" : "ok" },
    { apply: false, outcome: "indeterminate" },
  ])("is $outcome on the next start if the provider acted: $apply", async ({ apply, outcome }) => {
    const { sim, connection, write, applied } = await start("not-needed-here");
    const env = configure({ up: connection });
    const [tool, args] = [write[0], { ...write[1], request_id: "once" }];
    const { hit } = sim.inject({ kind: "hang", mutating: true, apply });

    const first = await connectMcp(env);
    const call = first.call(tool, args);
    await hit;
    process.kill(first.transport.pid, "SIGKILL");
    await expect(call).rejects.toThrow();

    const second = await connectMcp(env);
    const [listed] = rowsOf((await second.call("changes")).data);
    expect(listed.outcome).toBe(outcome);
    const followed = await second.call("changes", { change: listed.change });
    expect(followed).toMatchObject({ outcome, message: expect.stringContaining("not sent again") });
    expect(await second.call(tool, args)).toMatchObject({ outcome, change: listed.change });

    expect(writesTo(sim)).toHaveLength(1);
    expect(await applied()).toBe(apply);
  });
});

describe("a change of several steps", () => {
  async function interrupt(signal, fault) {
    const sim = await startTestCoolify();
    const env = configure({ apps: { provider: "coolify", url: sim.url, token: sim.token } });
    const { hit } = sim.inject({ ...fault, mutating: true });
    const { child, done } = startProgram(
      ["set_env", "shop", "blog", "--set", "LOG_LEVEL=debug", "--json"],
      env,
    );
    await hit;
    child.kill(signal);
    return { sim, env, ...(await done) };
  }

  test("sends none of the rest after a crash, and what it did can be undone", async () => {
    const { sim, env } = await interrupt("SIGKILL", { kind: "hang", apply: true });
    const [{ change }] = rowsOf((await cliJson(["changes"], env)).data);
    const result = await cliJson(["changes", change], env);

    expect(result).toMatchObject({ outcome: "failed", reason: "interrupted", undoable: true });
    expect(rowsOf(result.data.steps).map(({ outcome }) => outcome)).toEqual(["ok", "skipped"]);
    expect(writesTo(sim)).toHaveLength(1);

    expect((await cliJson(["undo", change], env)).outcome).toBe("ok");
    expect(sim.env(sim.application("shop"), "LOG_LEVEL")).toBeUndefined();
  });

  test("lets the write on its way finish when the process is asked to end", async () => {
    const { sim, stdout } = await interrupt("SIGTERM", { kind: "delay", ms: 500 });
    const result = JSON.parse(stdout);
    expect(result).toMatchObject({ outcome: "failed", reason: "interrupted" });
    expect(rowsOf(result.data.steps).map(({ outcome }) => outcome)).toEqual(["ok", "skipped"]);
    expect(writesTo(sim)).toHaveLength(1);
  });
});

test("a deployment whose reply was lost in a crash is found in the history and followed", async () => {
  const sim = await startTestCoolify();
  const env = configure({ apps: { provider: "coolify", url: sim.url, token: sim.token } });
  const { hit } = sim.inject({ kind: "hang", mutating: true, apply: true });
  const { child, done } = startProgram(["deploy", "shop"], env);
  await hit;
  child.kill("SIGKILL");
  await done;

  const [{ change }] = rowsOf((await cliJson(["changes"], env)).data);
  expect(await cliJson(["changes", change], env)).toMatchObject({ outcome: "ok", verification: "confirmed" });
  expect(writesTo(sim)).toHaveLength(1);
});
