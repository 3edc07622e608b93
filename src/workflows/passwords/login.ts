import { Problem } from "../../core/problem.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import { splitEndpoint } from "../../topology/addresses.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import { type Database, findDatabase } from "../databases/container.ts";
import type { PasswordSearch } from "./replacer.ts";

/** The prefix of each engine's fields in Coolify's record. */
const PREFIXES = { postgresql: "postgres", mysql: "mysql", mariadb: "mariadb", redis: "redis" } as const;
type Engine = keyof typeof PREFIXES;

/** The login that is to change, as Coolify's record has it. */
export interface Login {
  engine: Engine;
  user: string;
  password: string;
  /** The record's field for the password, or Redis's variable. */
  field: string;
  /** For another user of MySQL or MariaDB. */
  rootPassword?: string;
}

function isSupported(engine: string): engine is Engine {
  return Object.hasOwn(PREFIXES, engine);
}

/** Redis keeps its password in a variable, so the record shows it only inside the URL. */
function passwordInUrl(url: unknown): string | undefined {
  return typeof url === "string" ? decodeURIComponent(/([^:/]*)@/.exec(url)?.[1] ?? "") : undefined;
}

export function loginOf({ name, engine, record }: Database, wanted: string | undefined): Login {
  if (!isSupported(engine)) {
    throw new Problem(
      "unsupported",
      `${name} runs ${engine}, and only the passwords of PostgreSQL, MySQL, MariaDB and Redis can be rotated.`,
    );
  }
  const prefix = PREFIXES[engine];
  const hasRoot = engine === "mysql" || engine === "mariadb";
  const users = [String(record[`${prefix}_user`] ?? "default"), ...(hasRoot ? ["root"] : [])];
  const [own = ""] = users;
  const user = wanted ?? own;
  if (!users.includes(user))
    throw new Problem(
      "invalid_arguments",
      `Coolify only has the password of ${users.join(" and ")} for ${name}, not that of "${user}".`,
    );

  const read = (field: string) => {
    const value = engine === "redis" ? passwordInUrl(record.internal_db_url) : record[field];
    if (typeof value === "string" && value !== "") return value;
    throw new Problem(
      "permission_denied",
      `Coolify does not show the password of ${name}, so its holders cannot be found. Use a token with read:sensitive.`,
    );
  };
  const rootField = `${prefix}_root_password`;
  if (hasRoot && user === "root") return { engine, user, field: rootField, password: read(rootField) };
  const field = engine === "redis" ? "REDIS_PASSWORD" : `${prefix}_password`;
  return { engine, user, field, password: read(field), rootPassword: hasRoot ? read(rootField) : undefined };
}

/** A database whose password cannot be read may have it too. */
function mayShareLogin(scope: CallScope, { ref }: Node, { user, password }: Login): Promise<boolean> {
  return findDatabase(scope, ref, "comparing its password")
    .then((other) => loginOf(other, user === "root" ? user : undefined).password === password)
    .catch(() => true);
}

export async function searchFor(
  scope: CallScope,
  topology: Topology,
  database: Database,
  login: Login,
): Promise<PasswordSearch> {
  const others = topology.nodes
    .filter(hasRole("database"))
    .filter(({ resource }) => resource.id !== database.id);
  const similarHosts: string[] = [];
  for (const other of others.filter(({ resource }) => resource.details.engine === database.engine))
    if (await mayShareLogin(scope, other, login)) similarHosts.push(other.resource.id);
  return {
    user: login.user,
    password: login.password,
    hosts: [database.id, ...database.resource.addresses.map((address) => splitEndpoint(address).host)],
    otherHosts: others.flatMap(({ resource }) => [resource.id, ...resource.addresses]),
    similarHosts,
  };
}
