import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { demoEnvironment } from "./support/gateway.ts";
import { cli, cliJson } from "./support/program.ts";
import { openStackIn } from "./support/stack.ts";
import { onEachDatabase } from "./support/stores.ts";

const SET = { targets: ["api"], set: { PORT: "1" }, request_id: "once" };
const refusal = (cause) => ({
  outcome: "refused",
  reason: "store_unavailable",
  message: expect.stringMatching(new RegExp(`${cause}.*Restore.*stackhand store reset-secret`)),
});

onEachDatabase(({ emptyPlace }) => {
  async function setUp() {
    const { dataDir, databaseUrl } = await emptyPlace();
    const place = {
      STACKHAND_DATA_DIR: dataDir,
      ...(databaseUrl && { STACKHAND_DATABASE_URL: databaseUrl }),
    };
    const { sim, env } = await demoEnvironment({}, { env: place });
    /** Each call is a new process's. */
    const call = (tool, args, more) => openStackIn({ ...env, ...more }).call(tool, args);
    const { change } = await call("set_env", SET);
    const writes = () => sim.requests.filter(({ mutating }) => mutating).length;
    return { env, call, change, writes, key: join(dataDir, "secret.key") };
  }

  test("a lost key is refused and not replaced, and all works once it is back", async () => {
    const { env, call, change, writes, key } = await setUp();
    const content = readFileSync(key, "utf8");
    rmSync(key);
    expect(await call("set_env", SET)).toMatchObject(refusal("no secret.key"));
    expect((await call("get", { target: "api" })).outcome).toBe("ok");
    expect(await cli(["doctor"], env)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/no secret\.key.*store reset-secret/),
    });
    expect([existsSync(key), writes()]).toEqual([false, 1]);
    expect((await call("set_env", SET, { STACKHAND_SECRET: content.trim() })).change).toBe(change);
  });

  test("another secret is refused, and named by where it comes from", async () => {
    const { call, key } = await setUp();
    const other = "another secret altogether";
    expect(await call("set_env", SET, { STACKHAND_SECRET: other })).toMatchObject(
      refusal("in STACKHAND_SECRET"),
    );
    writeFileSync(key, other);
    expect(await call("set_env", SET)).toMatchObject(refusal("secret.key"));
  });

  test("reset-secret goes on without the key, keeps keys and history, and can be reversed", async () => {
    const { env, call, change, writes, key } = await setUp();
    await cli(["keys", "create", "--name", "agent"], env);
    const STACKHAND_SECRET = readFileSync(key, "utf8").trim();
    rmSync(key);
    expect([(await cliJson(["store", "reset-secret"], env)).outcome, existsSync(key)]).toEqual([
      "planned",
      false,
    ]);
    expect((await cliJson(["store", "reset-secret", "--yes"], env)).outcome).toBe("ok");

    expect((await call("changes")).total).toBe(1);
    expect((await cliJson(["keys", "list"], env)).data.rows).toHaveLength(1);
    expect((await call("undo", { change })).message).toContain("another secret");
    expect([(await call("set_env", SET)).message, writes()]).toEqual([
      expect.stringContaining("earlier secret"),
      1,
    ]);
    expect((await call("set_env", { targets: ["blog"], set: { PORT: "2" } })).outcome).toBe("ok");

    await cli(["store", "reset-secret", "--yes"], { ...env, STACKHAND_SECRET });
    expect((await call("undo", { change }, { STACKHAND_SECRET })).outcome).toBe("ok");
  });
});

test("a SQLite journal of format 1 knows its key too", async () => {
  const { env } = await demoEnvironment();
  cpSync(fileURLToPath(new URL("contract/format-1", import.meta.url)), env.STACKHAND_DATA_DIR, {
    recursive: true,
  });
  const key = join(env.STACKHAND_DATA_DIR, "secret.key");
  writeFileSync(key, "a key that was made in its place");
  expect(await openStackIn(env).call("set_env", SET)).toMatchObject(refusal("another secret"));
  rmSync(key);
  expect(await openStackIn(env).call("set_env", SET)).toMatchObject(refusal("no secret.key"));
});
