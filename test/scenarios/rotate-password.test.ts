import { expect, test } from "vitest";
import { journalOf, OLD, openDatabase, ROOT } from "../support/rotation.ts";
import { inLab, POLL } from "../support/scenario.ts";

// Debian has no MySQL.
const ENGINES = ["postgresql", "mariadb", "redis", ...(inLab ? [] : ["mysql"])];

/** The command lines that Docker has run, without the test's own logins. */
async function commandsSince(sim, since) {
  if (!inLab) return sim.docker.requests.map(({ body }) => body?.Cmd).join();
  const { docker } = await import("../lab/programs.ts");
  const events = await docker("events", "--since", since, "--until", "0s", "--format", "{{.Status}}");
  return events.replace(/^(PGPASSWORD|MYSQL_PWD|REDISCLI_AUTH)='.*$/gm, "");
}

/** Root's password changes for the socket too, which backups use, and the user's stays. */
async function expectRootRotated({ sim, db, plan, finish, accepts }) {
  await finish(await plan({ user: "root" }));
  const password = db.sim.rootPassword;
  const onSocket = async (secret) => (await sim.exec(db, `mariadb -u root -p${secret} -e 'SELECT 1'`)).code;
  expect([await accepts(password, "root"), await accepts(ROOT, "root"), await accepts(OLD)]).toEqual([
    true,
    false,
    true,
  ]);
  expect([await onSocket(password), await onSocket(ROOT)]).toEqual([0, 1]);
  expect((await sim.exec(db, "healthcheck.sh --connect")).code).toBe(0);
}

test.each(ENGINES)(
  "%s gets a new password that lasts, and an undo brings the old one back",
  async (engine) => {
    const world = await openDatabase(engine);
    const { sim, db, url, addApp, plan, finish, accepts, passwordIn, recorded, call, env } = world;
    const shop = await addApp("shop", { DATABASE_URL: url(), DB_PASSWORD: OLD });
    const held = () => ["DATABASE_URL", "DB_PASSWORD"].map((name) => passwordIn(shop, name));
    /** As after a reboot, the container starts with the command and the variables that it has. */
    async function restartInDocker() {
      await sim.hostOf(db.sim.server).restart(db.uuid);
      await expect.poll(() => accepts(recorded()), POLL).toBe(true);
    }

    const startedAt = new Date().toISOString();
    const planned = await plan();
    expect(planned.outcome, planned.message).toBe("planned");
    const result = await finish(planned);
    const password = recorded();
    expect(password).toMatch(/^[0-9a-f]{48}$/);
    expect(held()).toEqual([password, password]);
    expect([await accepts(password), await accepts(OLD)]).toEqual([true, false]);
    await restartInDocker();
    expect(await accepts(OLD)).toBe(false);

    const undone = await finish(await call("undo", { change: result.change }));
    expect([recorded(), ...held()]).toEqual([OLD, OLD, OLD]);
    expect([await accepts(OLD), await accepts(password)]).toEqual([true, false]);

    const journal = journalOf(env);
    const commands = await commandsSince(sim, startedAt);
    expect(journal).toContain(planned.confirm);
    expect(commands).toContain("STACKHAND_INPUT");
    const shown = [JSON.stringify([planned, result, undone]), journal, commands].join();
    for (const secret of [password, OLD, encodeURIComponent(OLD), ROOT]) expect(shown).not.toContain(secret);

    // On the same database, since MariaDB takes long to start.
    if (engine === "mariadb") await expectRootRotated(world);
  },
);
