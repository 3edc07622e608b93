import { expect, test } from "vitest";
import { startTestDocker } from "../../../../test/support/docker.ts";
import { openStack } from "../../../../test/support/stack.ts";

const PASSWORD = "correct-horse-battery";

async function open(exec) {
  const sim = await startTestDocker();
  sim.addContainer({ name: "shop", env: { DB_PASSWORD: PASSWORD }, exec });
  const stack = openStack({ box: sim.connection }, { env: { STACKHAND_PROBES: "off" } });
  const plan = (command, more = {}) =>
    stack.write("docker.run_command", { container: "shop", command, ...more });
  return { sim, plan, run: async (command, more = {}) => stack.apply(await plan(command, more)) };
}

test("a command line in one string is refused, with the two ways to write it", async () => {
  const { plan } = await open(undefined);
  expect(await plan("ls -l /data")).toMatchObject({
    reason: "invalid_arguments",
    message: expect.stringContaining('["sh", "-c"'),
  });
});

test("after a lost reply the command is not run again, and its exit code is read back", async () => {
  let runs = 0;
  const { sim, run } = await open(() => ({ code: 6 + ++runs }));
  sim.inject({ route: "/exec/{name}/start", kind: "drop", apply: true });
  expect(await run(["migrate"])).toMatchObject({
    outcome: "failed",
    data: { exit_code: 7 },
    message: expect.stringContaining("output may be missing"),
  });
  expect(runs).toBe(1);
});

test("a command whose request was lost is not confirmed", async () => {
  const { sim, run } = await open(() => ({ code: 0 }));
  sim.inject({ route: "/exec/{name}/start", kind: "drop" });
  expect(await run(["migrate"], { timeout_seconds: 1 })).toMatchObject({ outcome: "unverified" });
});

test.each([20_000, 200_000])("a secret is masked where an output of %i characters is cut", async (length) => {
  const stdout = `${"a".repeat(1989)} ${PASSWORD} ${"b ".repeat(length / 2)}${PASSWORD} ${"c".repeat(5990)}`;
  const { run } = await open(() => ({ code: 0, stdout }));
  const output = (await run(["dump"])).data.untrusted_output;
  expect(output).not.toMatch(/correct|battery/);
  expect(output.length).toBeLessThan(8100);
});
