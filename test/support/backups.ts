import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { StoredData } from "../../sandbox/coolify/host/dumps.ts";
import { clientFor } from "../../sandbox/coolify/test-client.ts";
import { inLab, POLL, startScenario } from "./scenario.ts";
import { openStack } from "./stack.ts";

export const PASSWORD = "wrong-horse-4711-battery";
/** In every row, and so in no result. */
export const CONTENT = "private-row-text";

const CLIENTS = {
  postgresql: (database) => `psql -h 127.0.0.1 -U postgres -d ${database} -v ON_ERROR_STOP=1 -qtAc`,
  mariadb: (database) => `MYSQL_PWD=${PASSWORD} mariadb -h 127.0.0.1 -u root -D ${database} -BNe`,
};
const LIST_TABLES = {
  postgresql: "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
  mariadb:
    "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'VIEW'",
};
const SETTINGS = {
  postgresql: { postgres_password: PASSWORD },
  mysql: { mysql_root_password: PASSWORD, mysql_database: "shop" },
  mariadb: { mariadb_root_password: PASSWORD, mariadb_database: "shop" },
  redis: { redis_password: PASSWORD },
};

/** A server with Coolify and a Docker connection, on the model or in the lab. */
export async function openBackups(options) {
  const sim = await startScenario();
  const stack = openStack({ apps: sim.connection, box: sim.dockerConnection }, options);
  const host = sim.hostOf(sim.state.servers[0]);
  const docker = (...args) => execFileSync("docker", args, { encoding: "utf8" }).split("\n").filter(Boolean);
  return {
    ...stack,
    sim,
    host,
    addDatabase: (engine, name = "db") => addDatabase(sim, host, engine, name),
    /** The names of all containers and volumes. */
    holdings() {
      if (inLab) return [...docker("ps", "--all", "--format", "{{.Names}}"), ...host.volumes()].sort();
      const { containers, volumes } = sim.docker.state;
      return [...containers, ...volumes].map(({ name }) => name).sort();
    },
    /** Keeps a file up to the offset that `endOf` finds in its bytes. The last 40 of a piped RDB file are only a marker. */
    truncate(path, endOf = (bytes) => Math.floor(bytes.length * 0.6)) {
      const bytes = inLab ? readFileSync(path) : Buffer.from(host.readFile(path));
      const cut = bytes.subarray(0, endOf(bytes));
      if (inLab) writeFileSync(path, cut);
      else host.writeFile(path, cut.toString());
    },
  };
}

async function addDatabase(sim, host, engine, name) {
  const { succeed: send, placement } = clientFor(sim);
  const { uuid } = await send(`POST /databases/${engine}`, { ...placement(), name, ...SETTINGS[engine] });
  await send(`PATCH /databases/${uuid}`, { health_check_interval: 1 });
  await send(`POST /databases/${uuid}/start`);
  const record = sim.database(name);
  const run = async (command) => {
    const { code, output } = await sim.exec(record, command);
    expect(code, output).toBe(0);
    return output.trim();
  };
  const main = engine === "postgresql" ? "postgres" : "shop";
  const stored = !inLab && new StoredData(host.engine.files, record.sim.storages[0].name);
  const tables = inLab ? sqlData(engine, run, main) : modelData(stored, main);
  const data = engine === "redis" ? redisData(run) : tables;
  await expect.poll(() => sim.database(name).status, POLL).toMatch(/^running/);
  await expect.poll(() => data.rows(), POLL).toEqual({});

  let files = 0;
  return {
    ...data,
    uuid,
    run,
    /** Has Coolify dump the database, or saves an RDB file of Redis. Returns the path, and the arguments that choose it. */
    async backUp(settings = {}) {
      if (engine === "redis") {
        const file = `/data/dumps/${uuid}-${++files}.rdb`;
        // Redis otherwise waits five seconds for more replicas before each dump.
        if (inLab) await data.cli("config set repl-diskless-sync-delay 0");
        const { code, output } = await host.saveDump(uuid, ["redis-cli", "-a", PASSWORD, "--rdb", "-"], file);
        expect(code, output).toBe(0);
        return { file, args: { database: name, file } };
      }
      await send(`POST /databases/${uuid}/backups`, { frequency: "daily", backup_now: true, ...settings });
      const schedule = record.sim.backups.at(-1);
      const hasEnded = () => sim.state && schedule.executions.length > 0 && !schedule.sim.isRunning;
      await expect.poll(hasEnded, POLL).toBe(true);
      const [execution] = schedule.executions;
      expect(execution.status, execution.message).toBe("success");
      return { file: execution.filename, execution, args: { database: name } };
    },
  };
}

// Each of these has `insert(table, count)`, and `rows()` with the count of each table.

function sqlData(engine, run, main) {
  const sql = (text, database = main) => run(`${CLIENTS[engine](database)} "${text}"`);
  return {
    sql,
    async insert(table, count, database) {
      const values = Array(count).fill(`('${CONTENT}')`).join();
      await sql(
        `CREATE TABLE IF NOT EXISTS ${table} (note text); INSERT INTO ${table} VALUES ${values}`,
        database,
      );
    },
    async rows(database) {
      const tables = (await sql(LIST_TABLES[engine], database)).split("\n").filter(Boolean);
      const counts = tables.map(async (table) => [
        table,
        Number(await sql(`SELECT count(*) FROM ${table}`, database)),
      ]);
      return Object.fromEntries(await Promise.all(counts));
    },
  };
}

function modelData(stored, main) {
  const rows = async (database = main) => stored.tables[database] ?? {};
  return {
    rows,
    async insert(table, count, database = main) {
      const before = await rows(database);
      stored.setTables(database, { ...before, [table]: (before[table] ?? 0) + count });
    },
  };
}

/** A table is the keys with one prefix. */
function redisData(run) {
  const client = `REDISCLI_AUTH=${PASSWORD} redis-cli`;
  const cli = (command) => run(`${client} ${command}`);
  let next = 0;
  return {
    cli,
    insert: (table, count) =>
      run(Array.from({ length: count }, () => `${client} set ${table}:${next++} ${CONTENT}`).join(";")),
    async rows() {
      const counts = {};
      for (const key of (await cli("keys '*'")).split("\n").filter(Boolean)) {
        const [table] = key.split(":");
        counts[table] = (counts[table] ?? 0) + 1;
      }
      return counts;
    },
  };
}
