import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliJson } from "./support/program.ts";
import { robotConnection, startTestRobot } from "./support/robot.ts";
import { configure, openStackIn, scratchDir } from "./support/stack.ts";
import { onEachDatabase, openTables } from "./support/stores.ts";

const list = (stack) => stack.read("robot.list_keys");
const WRONG = "not-the-password";

onEachDatabase(({ emptyPlace }) => {
  async function setUp(token) {
    const [sim, place] = [await startTestRobot(), await emptyPlace()];
    const { dataDir, databaseUrl } = place;
    const env = configure(
      { metal: { ...robotConnection(sim), ...(token && { token }) } },
      { env: { STACKHAND_DATA_DIR: dataDir, ...(databaseUrl && { STACKHAND_DATABASE_URL: databaseUrl }) } },
    );
    const stacks = Array.from({ length: 4 }, () => openStackIn(env));
    for (const { engine } of stacks) await engine.store();
    return { sim, place, env, stacks };
  }

  test("a wrong password is tried once by all processes together, and is not stored", async () => {
    const { sim, place, env, stacks } = await setUp(WRONG);
    sim.inject({ kind: "delay", ms: 200 });
    const results = [
      ...(await Promise.all(stacks.map(list))),
      await cliJson(["read_operation", "robot.list_keys"], env),
    ];
    expect(results.map(({ reason }) => reason)).toEqual(Array(5).fill("credential_rejected"));
    expect([sim.state.failedLogins, results[4].message]).toEqual([
      1,
      expect.stringContaining("store forget-logins"),
    ]);
    const rows = await (await openTables(place)).selectFrom("logins").selectAll().execute();
    expect(rows).toEqual([{ digest: expect.stringMatching(/^[\w-]{43}$/), rejected_at: expect.any(Number) }]);
  });

  test("a password that stops working is held back everywhere, until a person lets it be tried", async () => {
    const { sim, env, stacks } = await setUp();
    await Promise.all(stacks.map(list));
    sim.inject({
      kind: "reply",
      status: 401,
      body: { error: { status: 401, code: "UNAUTHORIZED", message: "No" } },
    });
    for (const stack of stacks) expect((await list(stack)).reason).toBe("credential_rejected");
    expect(sim.requests).toHaveLength(5);
    expect((await cliJson(["store", "forget-logins"], env)).outcome).toBe("ok");
    for (const stack of stacks) expect((await list(stack)).outcome).toBe("ok");
  });
});

test("without a store, reads work and each process guards itself", async () => {
  const sim = await startTestRobot();
  const file = join(scratchDir(), "file");
  writeFileSync(file, "");
  const open = (more) =>
    openStackIn(
      configure({ metal: { ...robotConnection(sim), ...more } }, { env: { STACKHAND_DATA_DIR: file } }),
    );
  expect((await list(open())).outcome).toBe("ok");
  const wrong = open({ token: WRONG });
  await Promise.all([list(wrong), list(wrong)]);
  expect([(await list(wrong)).reason, sim.state.failedLogins]).toEqual(["credential_rejected", 1]);
});
