import { createHash } from "node:crypto";

export const ENGINES = ["postgresql", "mysql", "mariadb", "redis"] as const;
export type Engine = (typeof ENGINES)[number];

/** One user's account for one pattern of hosts, in MySQL or MariaDB. */
export interface Account {
  host: string;
  plugin: string;
}

export interface PasswordChange {
  user: string;
  password: string;
  previous: string;
  keepsPrevious: boolean;
  /** Whether `password` works already. If not, `previous` does. */
  hasPassword: boolean;
  accounts: Account[];
}

/** How an engine's own client logs in and changes a password. Scripts are fixed text, and take all values from variables. */
export interface Client {
  /** Runs the statements on its input, logged in as `$STACKHAND_USER` at `$STACKHAND_HOST`. */
  script: string;
  /** The variable from which the client reads the password. */
  passwordVariable: string;
  /** A statement that any user may run, and its output. */
  test: { input: string; output: RegExp };
  refusal: RegExp;
  /** For an engine in which root changes the password: the statement that lists a user's accounts. */
  listAccounts?(user: string): string;
  /** The input that makes the change, with further arguments for `script`. */
  change(change: PasswordChange): { input: string; options?: string };
}

const SELECT_ONE = { input: "SELECT 1;", output: /^1$/m };
/** The server's own mode may turn off the backslash as an escape character. */
const WITH_ESCAPES = "SET SESSION sql_mode = '';";

export const NATIVE_PLUGIN = "mysql_native_password";

function quote(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}

/** One statement for all of a user's accounts, so that they change together. */
function alterUser({ user, accounts }: PasswordChange, clause: string): string {
  return `ALTER USER ${accounts.map(({ host }) => `${quote(user)}@${quote(host)} ${clause}`).join(", ")};`;
}

function nativeHash(password: string): string {
  const once = createHash("sha1").update(password).digest();
  return `*${createHash("sha1").update(once).digest("hex").toUpperCase()}`;
}

/** An option file in the image could name another user or password. */
function mysqlFamily(program: string, statementsOf: (change: PasswordChange) => string[]): Client {
  return {
    script: `${program} --batch --skip-column-names --connect-timeout=10 -h "$STACKHAND_HOST" -u "$STACKHAND_USER"`,
    passwordVariable: "MYSQL_PWD",
    test: SELECT_ONE,
    refusal: /^ERROR 1045 /m,
    listAccounts: (user) =>
      `${WITH_ESCAPES} SELECT host, plugin FROM mysql.user WHERE user = ${quote(user)};`,
    change: (change) => ({ input: [WITH_ESCAPES, ...statementsOf(change)].join("\n") }),
  };
}

export const CLIENTS: Record<Engine, Client> = {
  postgresql: {
    script: 'PGCONNECT_TIMEOUT=10 psql -X -w -t -A -d postgres -h "$STACKHAND_HOST" -U "$STACKHAND_USER"',
    passwordVariable: "PGPASSWORD",
    test: SELECT_ONE,
    refusal: /password authentication failed/,
    // psql hashes the password by the server's method, so a log of statements does not show it.
    change: ({ password }) => ({ input: `${password}\n${password}`, options: "-c '\\password'" }),
  },

  // MySQL takes passwords out of the statements that it logs.
  mysql: mysqlFamily("mysql --no-defaults", (change) => {
    const { password, previous, keepsPrevious, hasPassword } = change;
    const setTo = (primary: string) => `IDENTIFIED BY ${quote(primary)}`;
    const [working, added] = hasPassword ? [password, previous] : [previous, password];
    const clauses = keepsPrevious
      ? [setTo(working), `${setTo(added)} RETAIN CURRENT PASSWORD`]
      : [setTo(password), "DISCARD OLD PASSWORD"];
    return clauses.map((clause) => alterUser(change, clause));
  }),

  // MariaDB logs statements as they are, so it gets hashes. It tries an account's methods in turn.
  mariadb: mysqlFamily("mariadb --no-defaults --skip-ssl-verify-server-cert", (change) => {
    const passwords = change.keepsPrevious ? [change.password, change.previous] : [change.password];
    const methods = passwords.map((password) => `${NATIVE_PLUGIN} USING '${nativeHash(password)}'`);
    return [alterUser(change, `IDENTIFIED VIA ${methods.join(" OR ")}`)];
  }),

  redis: {
    script: 'redis-cli -h "$STACKHAND_HOST" --user "$STACKHAND_USER"',
    passwordVariable: "REDISCLI_AUTH",
    test: { input: "ACL WHOAMI", output: /^[^\s]+\n*$/ },
    refusal: /WRONGPASS/,
    change({ user, password, previous, keepsPrevious }) {
      const [wanted, other] = [password, previous].map((each) =>
        createHash("sha256").update(each).digest("hex"),
      );
      // Removing a password that the user does not have is an error, so it is added first.
      return { input: `ACL SETUSER ${user} #${wanted} #${other}${keepsPrevious ? "" : ` !${other}`}` };
    },
  },
};
