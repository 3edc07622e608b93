import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../support/caddy.ts";
import { eventually } from "../support/eventually.ts";
import { demoEnvironment, openGateway, send } from "../support/gateway.ts";
import { hasPostgres, query, usePostgres } from "../support/postgres.ts";
import { cliJson, program, startProgram } from "../support/program.ts";
import { scratchDir } from "../support/stack.ts";
import { openTables } from "../support/stores.ts";

const becomes = (url, status) =>
  eventually(async () => expect((await send(`${url}/healthz`)).status).toBe(status));

/** Arguments of `unshare` that run a command with a small disk of its own at `folder`. */
const onSmallDisk = (folder, ...command) => [
  ...["--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"'],
  ...[folder, ...command],
];
const canMount = spawnSync("unshare", onSmallDisk("/tmp", "true")).status === 0;

test.runIf(canMount)("a full disk is 503 until there is room again", async () => {
  const [folder, port] = [scratchDir(), await freePort()];
  const { env } = await demoEnvironment({}, { env: { STACKHAND_DATA_DIR: folder } });
  const { child } = startProgram(
    onSmallDisk(folder, program, "serve", "--port", String(port)),
    env,
    "unshare",
  );
  const url = `http://127.0.0.1:${port}`;
  await becomes(url, 200);

  const filler = `/proc/${child.pid}/root${folder}/filler`;
  expect(() => writeFileSync(filler, Buffer.alloc(5 * 2 ** 20))).toThrow("ENOSPC");
  expect(await send(`${url}/healthz`)).toMatchObject({ status: 503, headers: { "retry-after": "2" } });
  expect((await cliJson(["healthcheck", "--url", url], env)).code).toBe(1);
  rmSync(filler);
  await becomes(url, 200);
});

test("asking often does not write often", async () => {
  const { env } = await demoEnvironment();
  const { url } = await openGateway(env);
  const tables = await openTables({ dataDir: env.STACKHAND_DATA_DIR });
  const written = () => tables.selectFrom("settings").select("value").where("name", "=", "health").execute();
  await becomes(url, 200);
  const first = await written();
  for (let asked = 0; asked < 50; asked++) await becomes(url, 200);
  expect(await written()).toEqual(first);

  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => vi.useRealTimers());
  await send(`${url}/healthz`);
  expect(await written()).not.toEqual(first);
});

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  const postgres = usePostgres();

  test("that answers reads and fails writes for lack of space is 503, and then recovers", async () => {
    const database = await postgres.createDatabase();
    const { env } = await demoEnvironment({}, { env: { STACKHAND_DATABASE_URL: database } });
    const { url, agent } = await openGateway(env);
    const { call } = await agent();
    await becomes(url, 200);
    await query(
      database,
      `create function full_disk() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
       create trigger full_disk before insert on changes execute function full_disk();
       create trigger full_disk before insert on settings execute function full_disk()`,
    );
    expect((await call("set_env", { targets: ["api"], set: { PORT: "1" } })).message).toContain(
      "Free some space",
    );
    await becomes(url, 503);
    await query(database, "drop function full_disk cascade");
    await becomes(url, 200);
  });
});
