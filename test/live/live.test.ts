import { expect, onTestFinished, test } from "vitest";
import { startDemo } from "../../sandbox/demo.ts";
import { startProgram } from "../support/program.ts";
import { configure } from "../support/stack.ts";

async function setUp() {
  const demo = await startDemo();
  onTestFinished(() => demo.close());
  const env = configure(demo.connections, { env: demo.env });
  const run = (...names) =>
    startProgram(["--import=tsx", "test/live/main.ts", ...names], env, process.execPath).done;
  return { ...demo, run };
}

test("the live checks pass on every simulator, and change nothing even at full", async () => {
  const { simulators, connections, env, run } = await setUp();
  const { code, stdout } = await run();
  expect([code, stdout.match(/^fault.*/gm)]).toEqual([0, null]);
  for (const name of Object.keys(connections)) expect(stdout).toMatch(new RegExp(`^ok +${name} +get `, "m"));
  for (const token of Object.values(env)) expect(stdout).not.toContain(token);
  const { hetzner, ...others } = simulators;
  const requests = [hetzner.cloud, hetzner.account, ...Object.values(others)].flatMap(
    (each) => each.requests,
  );
  expect(requests.filter(({ mutating }) => mutating)).toEqual([]);
});

test("a reply of another shape is a fault, and a misspelt connection is no pass", async () => {
  const { simulators, run } = await setUp();
  const body = { servers: [{ id: "no number" }] };
  simulators.hetzner.cloud.inject({ kind: "reply", status: 200, body, path: "/servers", times: Infinity });
  const { code, stdout } = await run("prod");
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^fault +prod +list server: .*unexpected shape/m),
  ]);
  expect((await run("prd")).code).toBe(2);
});
