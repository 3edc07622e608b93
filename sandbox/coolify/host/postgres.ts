import { parseArgs } from "node:util";
import type { CommandResult } from "./host.ts";
import { type Command, type Context, failed, type Program, succeeded } from "./program.ts";

interface Cluster {
  passwords: Record<string, string>;
  databases: string[];
  trustsAll: boolean;
}

const STATEMENT = /(?:'[^']*'|"[^"]*"|[^;'"])+/g;
const SET_PASSWORD =
  /^(alter|create) (?:user|role) ("(?:[^"]|"")+"|\w+) (?:\w+ )*password '((?:[^']|'')*)'$/i;

/** The official image: its variables count only when the data directory is empty. */
export const postgres: Program = {
  start(context) {
    const { env } = context;
    const file = `${env.PGDATA || "/var/lib/postgresql/data"}/cluster.json`;
    const stored = context.readFile(file);
    const owner = env.POSTGRES_USER || "postgres";
    const cluster: Cluster = stored
      ? JSON.parse(stored)
      : {
          passwords: { [owner]: env.POSTGRES_PASSWORD ?? "" },
          databases: ["postgres", "template1", env.POSTGRES_DB || owner],
          trustsAll: env.POSTGRES_HOST_AUTH_METHOD === "trust",
        };
    if (!stored && !env.POSTGRES_PASSWORD && !cluster.trustsAll)
      return {
        exitCode: 1,
        log: ["Error: the database is uninitialized, and POSTGRES_PASSWORD is not set."],
      };
    const save = () => context.writeFile(file, JSON.stringify(cluster));
    save();

    return {
      port: 5432,
      log: ["LOG:  database system is ready to accept connections"],
      sql({ user, password, database, isLocal }, statements) {
        const refused = (reason: string) => failed(`psql: error: connection to server failed: ${reason}`, 2);
        if (!isLocal && !cluster.trustsAll) {
          if (!password) return refused("fe_sendauth: no password supplied");
          if (cluster.passwords[user] !== password)
            return refused(`FATAL:  password authentication failed for user "${user}"`);
        }
        if (!Object.hasOwn(cluster.passwords, user)) return refused(`FATAL:  role "${user}" does not exist`);
        if (!cluster.databases.includes(database))
          return refused(`FATAL:  database "${database}" does not exist`);
        let output = "";
        for (const statement of statements.trim().match(STATEMENT) ?? []) {
          const result = execute(cluster, user, statement.trim());
          if (result.code !== 0) return result;
          output += result.output;
        }
        save();
        return succeeded(output);
      },
    };
  },
  commands: { psql: (...call) => psql(...call), pg_isready: (...call) => isReady(...call) },
};

function execute(cluster: Cluster, user: string, statement: string): CommandResult {
  const selected = /^select (\d+|current_user)$/i.exec(statement)?.[1];
  if (selected) return succeeded(`${/\d/.test(selected) ? selected : user}\n`);
  const [, verb, name, password] = SET_PASSWORD.exec(statement) ?? [];
  if (!verb || !name || password === undefined)
    return failed(`ERROR:  the model of PostgreSQL does not know this statement: ${statement}`);
  const unquoted = name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name.toLowerCase();
  const role = /^current_user$/i.test(name) ? user : unquoted;
  const exists = Object.hasOwn(cluster.passwords, role);
  if (exists !== (verb.toLowerCase() === "alter"))
    return failed(`ERROR:  role "${role}" ${exists ? "already exists" : "does not exist"}`);
  cluster.passwords[role] = password.replaceAll("''", "'");
  return succeeded(`${verb.toUpperCase()} ROLE\n`);
}

function readArguments(args: string[], { env, connect }: Context) {
  const option = (short: string) => ({ type: "string", short }) as const;
  const { values, positionals } = parseArgs({
    args,
    strict: false,
    options: {
      host: option("h"),
      port: option("p"),
      username: option("U"),
      dbname: option("d"),
      command: option("c"),
      set: option("v"),
    },
  });
  const given = (name: string) => values[name]?.toString();
  const target = given("dbname") ?? positionals[0];
  const url = target && /^postgres(ql)?:/.test(target) && URL.canParse(target) ? new URL(target) : undefined;
  const host = url?.hostname || given("host") || env.PGHOST || "localhost";
  const user = decodeURIComponent(url?.username ?? "") || given("username") || env.PGUSER || "root";
  return {
    host,
    server: connect(host, Number(url?.port || given("port") || 5432)),
    statements: given("command"),
    login: {
      user,
      password: decodeURIComponent(url?.password ?? "") || env.PGPASSWORD,
      database: (url ? decodeURIComponent(url.pathname.slice(1)) : target) || env.PGDATABASE || user,
      // `initdb` trusts the loopback address as well as the socket.
      isLocal: host === "localhost" || host === "127.0.0.1",
    },
  };
}

/** Without a terminal, `\password` reads the new password from the input. */
function passwordStatement(input: string): string {
  const [password = ""] = input.split("\n");
  return `ALTER USER current_user PASSWORD '${password.replaceAll("'", "''")}'`;
}

/** Prints rows as `psql -tA` does. */
const psql: Command = (args, context, input) => {
  const { host, server, login, statements = input } = readArguments(args, context);
  const sql = statements === "\\password" ? passwordStatement(input) : statements;
  return server?.sql?.(login, sql) ?? failed(`psql: error: could not connect to "${host}"`, 2);
};

const isReady: Command = (args, context) =>
  readArguments(args, context).server?.sql ? succeeded("accepting connections\n") : failed("no response", 2);
