import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { POLL, startScenario } from "./scenario.ts";
import { PLACEMENT, SITE_IMAGE } from "./site.ts";
import { openStack } from "./stack.ts";

export const ROTATE = "stack.rotate_database_password";
export const OLD = "first+pass@word%20of-db";
export const ROOT = "first-password-of-root";

const mysqlFamily = (name) => ({
  fields: { [`${name}_password`]: OLD, [`${name}_root_password`]: ROOT },
  user: name,
  login: (host, user) => `MYSQL_PWD=$P ${name} -h ${host} -u ${user} -NBe 'SELECT 1'`,
});

const ENGINES = {
  postgresql: {
    fields: { postgres_password: OLD },
    user: "postgres",
    login: (host, user) => `PGPASSWORD=$P psql -h ${host} -U ${user} -tAc 'SELECT 1'`,
  },
  mysql: mysqlFamily("mysql"),
  mariadb: mysqlFamily("mariadb"),
  redis: {
    fields: { redis_password: OLD },
    user: "default",
    login: (host) => `REDISCLI_AUTH=$P redis-cli -h ${host} ping`,
  },
};

/** The bytes of the store's files. */
export function journalOf({ STACKHAND_DATA_DIR: store }) {
  return readdirSync(store)
    .map((name) => readFileSync(`${store}/${name}`, "latin1"))
    .join();
}

/** The database `db` of this engine, running, on a server that Stackhand reaches through Coolify and Docker. */
export async function openDatabase(engine, fields = {}, connections = {}) {
  const sim = await startScenario();
  const stack = openStack({ apps: sim.connection, box: sim.dockerConnection, ...connections });

  async function finish(first) {
    const result = first.outcome === "planned" ? await stack.apply(first, { wait: 300 }) : first;
    expect(result.outcome, result.message).toBe("ok");
    return result;
  }
  const run = async (operation, args) =>
    finish(await stack.write(`coolify.${operation}`, args, { connection: "apps", wait: 300 }));

  const { user, login } = ENGINES[engine];
  await run(`create_${engine}_database`, { ...PLACEMENT, name: "db", ...ENGINES[engine].fields, ...fields });
  await run("update_database", { uuid: "db", health_check_interval: 1 });
  await run("start_database", { uuid: "db" });
  const db = sim.database("db");

  /** Logs in over the network. Any answer but a success or a refusal is returned as it is. */
  async function accepts(password, as = user) {
    const { output } = await sim.exec(
      db,
      login(db.uuid, as).replace("$P", () => `'${password}'`),
    );
    if (/password authentication failed|Access denied|WRONGPASS/.test(output)) return false;
    return /^(1|PONG)$/.test(output.trim()) || output;
  }
  await expect.poll(() => accepts(fields[Object.keys(ENGINES[engine].fields)[0]] ?? OLD), POLL).toBe(true);

  async function addApp(name, variables, { runs = true } = {}) {
    const image = { docker_registry_image_name: `${SITE_IMAGE}:2.0`, ports_exposes: "3000" };
    await run("create_dockerimage_application", { ...PLACEMENT, ...image, name, autogenerate_domain: false });
    await run("set_application_variables", { uuid: name, variables });
    if (runs) await run("deploy_application", { uuid: name });
    return sim.application(name);
  }

  /** The password that a resource's running container has, in a URL or as it is. */
  function passwordIn(resource, name) {
    const value = sim.containersOf(resource).find(({ state }) => state === "running")?.env[name];
    return URL.canParse(value) ? decodeURIComponent(new URL(value).password) : value;
  }

  return {
    ...stack,
    sim,
    db,
    run,
    finish,
    accepts,
    addApp,
    passwordIn,
    url: (password = OLD, host = db.uuid) => `db://${user}:${encodeURIComponent(password)}@${host}/data`,
    recorded: () => (engine === "redis" ? sim.env(db, "REDIS_PASSWORD").value : db.sim.password),
    plan: (args) => stack.write(ROTATE, { database: "db", ...args }),
  };
}

/** For `expectSameEndAfterEachKill`: each call of the result plans the next rotation of a database that one application uses. */
export async function openKillableRotations(engine) {
  const world = await openDatabase(engine);
  const app = await world.addApp("shop", { DATABASE_URL: world.url() });
  async function stateAfter(previous) {
    const password = world.recorded();
    const state = {
      acceptsOld: await world.accepts(previous),
      acceptsRecorded: await world.accepts(password),
      isHeld: world.passwordIn(app, "DATABASE_URL") === password,
      holders: app.sim.envs.filter(({ value }) => value.includes(password)).length,
    };
    expect(state).toEqual({ acceptsOld: false, acceptsRecorded: true, isHeld: true, holders: 2 });
    return state;
  }
  const env = { ...world.env, KILL_ONLY_AT_COMMANDS: "ALTER USER|SETUSER|\\\\password" };
  return async () => {
    const previous = world.recorded();
    return { stack: { ...world, env }, plan: await world.plan(), stateOf: () => stateAfter(previous) };
  };
}
