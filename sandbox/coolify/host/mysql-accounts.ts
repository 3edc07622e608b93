import { createHash } from "node:crypto";
import type { CommandResult } from "./host.ts";
import { failed, succeeded } from "./program.ts";

export type Flavour = "mysql" | "mariadb";

export interface Account {
  user: string;
  host: string;
  /** MySQL has a primary and at most one secondary password. MariaDB tries any number in turn. */
  hashes: string[];
}

const TEXT = /'(?:[^'\\]|\\.|'')*'/.source;
const ACCOUNT = new RegExp(`^(${TEXT})@(${TEXT}) (.*)$`, "s");
const CLAUSE = new RegExp(`(?:${TEXT}|[^,'])+`, "gs");
const LIST_ACCOUNTS = new RegExp(`^select host, plugin from mysql.user where user = (${TEXT})$`, "is");
const IDENTIFIED_BY = new RegExp(`^identified by (${TEXT})( retain current password)?$`, "is");
const NATIVE_HASH = /^mysql_native_password using '(\*[0-9A-F]{40})'$/i;
const PLUGINS = { mysql: "caching_sha2_password", mariadb: "mysql_native_password" };

const unquote = (text = "") => text.slice(1, -1).replace(/\\(.)|'(')/gs, "$1$2");

/** The hash of `mysql_native_password`. */
export function hashOf(password: string): string {
  const once = createHash("sha1").update(password).digest();
  return `*${createHash("sha1").update(once).digest("hex").toUpperCase()}`;
}

/** Each product has its own syntax for a second password, and refuses the other's. */
function hashesAfter(flavour: Flavour, { hashes }: Account, change: string): string[] | undefined {
  const [, password, retains] = IDENTIFIED_BY.exec(change) ?? [];
  if (flavour === "mysql") {
    if (/^discard old password$/i.test(change)) return hashes.slice(0, 1);
    return password
      ? [hashOf(unquote(password)), ...(retains ? hashes.slice(0, 1) : hashes.slice(1))]
      : undefined;
  }
  if (password) return retains ? undefined : [hashOf(unquote(password))];
  const methods = /^identified via (.*)$/i.exec(change)?.[1]?.split(/ or /i) ?? [];
  const given = methods.flatMap((method) => NATIVE_HASH.exec(method)?.[1] ?? []);
  return given.length > 0 && given.length === methods.length ? given : undefined;
}

function alterUsers(flavour: Flavour, accounts: Account[], clauses: string): CommandResult {
  const changes = new Map<Account, string[]>();
  for (const clause of clauses.match(CLAUSE) ?? []) {
    const [, user, host, change = ""] = ACCOUNT.exec(clause.trim()) ?? [];
    const account = accounts.find((each) => each.user === unquote(user) && each.host === unquote(host));
    if (!account) return failed(`ERROR 1396 (HY000): Operation ALTER USER failed for ${user}@${host}`);
    const hashes = hashesAfter(flavour, account, change);
    if (!hashes) return failed("ERROR 1064 (42000): You have an error in your SQL syntax");
    changes.set(account, hashes);
  }
  for (const [account, hashes] of changes) account.hashes = hashes;
  return succeeded();
}

/** Runs a statement that reads or changes accounts. Undefined for any other statement. */
export function executeOnAccounts(
  flavour: Flavour,
  accounts: Account[],
  caller: string,
  statement: string,
): CommandResult | undefined {
  const listed = LIST_ACCOUNTS.exec(statement)?.[1];
  const clauses = /^alter user (.*)$/is.exec(statement)?.[1];
  if (!listed && !clauses) return undefined;
  if (caller !== "root") return failed("ERROR 1227 (42000): Access denied; you need a further privilege");
  if (clauses) return alterUsers(flavour, accounts, clauses);
  const rows = accounts.filter(({ user }) => user === unquote(listed));
  return succeeded(rows.map(({ host }) => `${host}\t${PLUGINS[flavour]}\n`).join(""));
}
