import { beforeEach, describe, expect, test } from "vitest";
import { startMariadb, startPostgres, startRedis, startSite } from "./containers.ts";
import { SITE } from "./images/recipes.ts";
import { docker, logsOf, writeConfig } from "./programs.ts";
import { resetLab } from "./reset.ts";

beforeEach(resetLab);

const runOnce = (...args) => docker("run", "--rm", "--network", "coolify", ...args);

describe("the site", () => {
  const get = (site, path, port = 3000) => site.exec("wget", "-qO-", `http://localhost:${port}${path}`);

  test.each(["1.9", "2.0", "2.1", "latest"])("%s answers with its version", async (tag) => {
    expect(await get(await startSite("web", { tag }), "/")).toBe(`site ${tag}`);
  });

  test("listens on PORT, serves its files, and ends on SIGTERM", async () => {
    const file = writeConfig("/data/a b.txt", "größe $1");
    const site = await startSite("web", { env: { PORT: 8080 }, args: ["--volume", `${file}:${file}`] });
    expect(await get(site, `/file?path=${encodeURIComponent(file)}`, 8080)).toBe("größe $1");
    await expect(get(site, "/file?path=/none", 8080)).rejects.toThrow(/404/);
    await expect(get(site, "/")).rejects.toThrow(/Connection refused/);
    expect(await logsOf("web")).toBe("site latest listening on port 8080");

    await docker("stop", "web");
    expect(await docker("wait", "web")).toBe("143");
  });

  test("crash exits, and unhealthy answers 500", async () => {
    await expect(runOnce(`${SITE}:crash`)).rejects.toMatchObject({ code: 1 });
    await expect(get(await startSite("web", { tag: "unhealthy" }), "/")).rejects.toThrow(/HTTP\/1.1 500/);
  });
});

describe("PostgreSQL", () => {
  const env = { POSTGRES_USER: "shop", POSTGRES_PASSWORD: `a'b"$c\\ #d`, POSTGRES_DB: "my-orders" };
  const LOGIN = ["-U", "shop", "-d", "my-orders"];
  const fromAnotherHost = (password, sql) =>
    runOnce(
      "--env",
      `PGPASSWORD=${password}`,
      "postgres:16-alpine",
      "psql",
      "-h",
      "db",
      ...LOGIN,
      "-Atc",
      sql,
    );

  test("the variables and init scripts apply only to an empty data folder", async () => {
    writeConfig("/data/init/1.sql", "CREATE TABLE starts (n int);");
    writeConfig(
      "/data/init/2.sh",
      'psql -U "$POSTGRES_USER" -d "$POSTGRES_DB" -c "INSERT INTO starts VALUES (1)"',
    );
    const args = ["-v", "pg:/var/lib/postgresql/data", "-v", "/data/init:/docker-entrypoint-initdb.d:ro"];
    await startPostgres("db", { env, args });
    await docker("stop", "db");
    expect(await docker("wait", "db")).toBe("0");
    await docker("rm", "db");

    const db = await startPostgres("db", { env: { ...env, POSTGRES_PASSWORD: "second" }, args });
    expect(await fromAnotherHost(env.POSTGRES_PASSWORD, "SELECT count(*) FROM starts")).toBe("1");
    await expect(fromAnotherHost("second", "SELECT 1")).rejects.toThrow(/password authentication failed/);
    // Coolify's health check and its backups give no password.
    expect(await db.exec("psql", ...LOGIN, "-Atc", "SELECT 1")).toBe("1");
    expect(await db.exec("pg_dump", ...LOGIN)).toContain("CREATE TABLE public.starts");
  });

  test("takes a configuration file as Coolify passes it", async () => {
    const file = writeConfig("/data/custom.conf", "listen_addresses = '*'\nmax_connections = 17\n");
    await startPostgres("db", {
      env,
      args: ["--volume", `${file}:/etc/postgresql/postgresql.conf:ro`],
      command: ["postgres", "-c", "config_file=/etc/postgresql/postgresql.conf"],
    });
    expect(await fromAnotherHost(env.POSTGRES_PASSWORD, "SHOW max_connections")).toBe("17");
  });

  test("does not start without a password", async () => {
    await expect(runOnce("postgres:16-alpine")).rejects.toThrow(/Set POSTGRES_PASSWORD/);
  });
});

describe("MariaDB", () => {
  const password = `a'b"$c\\ #d`;
  const env = {
    MARIADB_ROOT_PASSWORD: "first",
    MARIADB_USER: "shop",
    MARIADB_PASSWORD: password,
    MARIADB_DATABASE: "default",
  };
  const fromAnotherHost = (user, secret, sql) =>
    runOnce(
      "--env",
      `MYSQL_PWD=${secret}`,
      "mariadb:11",
      "mariadb",
      "-hdb",
      "-u",
      user,
      "-Ne",
      sql,
      "default",
    );

  test("the variables and init scripts apply only to an empty data folder", async () => {
    writeConfig("/data/init/1.sql", "CREATE TABLE starts (n int); INSERT INTO starts VALUES (1);");
    const args = ["-v", "maria:/var/lib/mysql", "-v", "/data/init:/docker-entrypoint-initdb.d:ro"];
    await startMariadb("db", { env, args });
    await docker("stop", "db");
    await docker("rm", "db");

    const db = await startMariadb("db", { env: { ...env, MARIADB_ROOT_PASSWORD: "second" }, args });
    expect(await fromAnotherHost("shop", password, "SELECT count(*) FROM starts")).toBe("1");
    expect(await fromAnotherHost("root", "first", "SELECT 1")).toBe("1");
    await expect(fromAnotherHost("root", "second", "SELECT 1")).rejects.toThrow(/Access denied/);
    await expect(db.exec("mariadb", "-e", "SELECT 1")).rejects.toThrow(/Access denied/);
    expect(await db.exec("mariadb-dump", "-uroot", "-pfirst", "default")).toContain("CREATE TABLE `starts`");
  });
});

describe("Redis", () => {
  const fromAnotherHost = (...args) => runOnce("redis:7.2", "redis-cli", "-h", "cache", ...args);
  const start = (password) =>
    startRedis("cache", {
      args: ["--volume", "redis:/data"],
      command: ["redis-server", "--requirepass", password, "--appendonly", "yes"],
    });

  test("keeps its data in the volume, and takes its password from each start", async () => {
    await start("first");
    expect(await fromAnotherHost("-a", "first", "set", "cart", "3")).toBe("OK");
    await docker("stop", "cache");
    await docker("rm", "cache");

    const cache = await start("second");
    expect(await fromAnotherHost("-a", "second", "get", "cart")).toBe("3");
    // Coolify's health check, which passes without the password.
    expect(await cache.exec("redis-cli", "ping")).toMatch(/^NOAUTH/);
  });

  test("answers other hosts when it has no password", async () => {
    await startRedis("cache");
    expect(await fromAnotherHost("ping")).toBe("PONG");
  });
});
