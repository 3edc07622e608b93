import { parseArgs } from "node:util";
import type { CommandResult } from "./host.ts";
import { type Account, executeOnAccounts, type Flavour, hashOf } from "./mysql-accounts.ts";
import { type Command, type Context, failed, type Program, type SqlLogin, succeeded } from "./program.ts";

const ACCOUNTS_FILE = "/var/lib/mysql/accounts.json";
const STATEMENT = /(?:'(?:[^'\\]|\\.)*'|[^;'])+/gs;

/** MariaDB's image also takes MySQL's names for its variables. */
function firstAccounts(flavour: Flavour, env: Context["env"]): Account[] | undefined {
  const setting = (name: string) => env[`${flavour.toUpperCase()}_${name}`] || env[`MYSQL_${name}`];
  const [root, user, password] = ["ROOT_PASSWORD", "USER", "PASSWORD"].map(setting);
  const needsNone = Object.keys(env).some((name) => /_(ALLOW_EMPTY\w*|RANDOM_ROOT)_PASSWORD$/.test(name));
  if (!root && !needsNone) return undefined;
  return [
    ...["localhost", "%"].map((host) => ({ user: "root", host, hashes: [hashOf(root ?? "")] })),
    ...(user && password ? [{ user, host: "%", hashes: [hashOf(password)] }] : []),
  ];
}

function isAccepted(accounts: Account[], { user, password = "", isLocal }: SqlLogin): boolean {
  const at = (host: string) => accounts.find((each) => each.user === user && each.host === host);
  const account = (isLocal && at("localhost")) || at("%");
  return account?.hashes.includes(hashOf(password)) ?? false;
}

function execute(statement: string): CommandResult {
  const selected = /^select (\d+)$/i.exec(statement)?.[1];
  if (selected) return succeeded(`${selected}\n`);
  if (/^set /i.test(statement)) return succeeded();
  return failed(`ERROR 1064 (42000): the model of MySQL does not know this statement: ${statement}`);
}

function readArguments(args: string[], { env, connect }: Context) {
  const option = (short: string) => ({ type: "string", short }) as const;
  const { values, positionals } = parseArgs({
    args,
    strict: false,
    options: {
      host: option("h"),
      port: option("P"),
      user: option("u"),
      password: option("p"),
      database: option("D"),
      execute: option("e"),
    },
  });
  const given = (name: string) => values[name]?.toString();
  const host = given("host") ?? "localhost";
  return {
    host,
    server: connect(host, Number(given("port") ?? 3306)),
    statements: given("execute"),
    login: {
      user: given("user") ?? "root",
      password: given("password") ?? env.MYSQL_PWD,
      database: given("database") ?? positionals[0] ?? "",
      isLocal: host === "localhost",
    },
  };
}

const unreachable = (host: string) => failed(`ERROR 2002 (HY000): Can't connect to server on '${host}'`);

/** Prints rows as `mysql --batch --skip-column-names` does. */
const client: Command = (args, context, input) => {
  const { host, server, login, statements = input } = readArguments(args, context);
  return server?.sql?.(login, statements) ?? unreachable(host);
};

/** `mysqladmin ping` exits with 0 even if the server refuses the login. */
const ping: Command = (args, context) => {
  const { host, server } = readArguments(args, context);
  return server?.sql ? succeeded("mysqld is alive\n") : unreachable(host);
};

/** The official image: its variables count only when the data directory is empty. */
function programOf(flavour: Flavour, commands: Program["commands"]): Program {
  return {
    commands,
    start(context) {
      const stored = context.readFile(ACCOUNTS_FILE);
      const accounts: Account[] | undefined = stored
        ? JSON.parse(stored)
        : firstAccounts(flavour, context.env);
      if (!accounts)
        return { exitCode: 1, log: ["Database is uninitialized and password option is not specified"] };
      const save = () => context.writeFile(ACCOUNTS_FILE, JSON.stringify(accounts));
      save();

      return {
        port: 3306,
        log: ["ready for connections."],
        sql(login, statements) {
          if (!isAccepted(accounts, login))
            return failed(`ERROR 1045 (28000): Access denied for user '${login.user}'`);
          let output = "";
          for (const text of statements.trim().match(STATEMENT) ?? []) {
            const statement = text.trim();
            const result = executeOnAccounts(flavour, accounts, login.user, statement) ?? execute(statement);
            save();
            if (result.code !== 0) return result;
            output += result.output;
          }
          return succeeded(output);
        },
      };
    },
  };
}

export const mysql = programOf("mysql", { mysql: client, mysqladmin: ping });
export const mariadb = programOf("mariadb", {
  mariadb: client,
  "mariadb-admin": ping,
  "healthcheck.sh": ping,
});
