import type { Context } from "../../../catalog/context.ts";
import { Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { unless } from "../../../core/tolerate.ts";
import { isSecretField } from "../secret-fields.ts";
import type { FieldRules } from "./fields.ts";
import { call, record, records } from "./request.ts";

/** A key of `routes.json`, or a function where the reply needs work. Either gets the call's arguments. */
type Source<Value> = string | ((context: Context, args: Fields) => Promise<Value>);

/** One sort of record that Coolify keeps. It has `list`, `get` or both. */
export interface Family {
  /** As titles and messages name it: `scheduled task`. */
  noun: string;
  /** The argument that says which one is meant. A family of one, such as a server's proxy, has none. */
  param?: string;
  /** The member of a row that `param` holds; `uuid` unless given. */
  key?: string;
  /** The member by which callers know a row, and may pass instead; `name` unless given. */
  label?: string;
  /** The first version that has `list` and `get`. */
  since?: string;
  list?: Source<Fields[]>;
  get?: Source<Fields>;
  /** The kind of resource that the argument `uuid` stands for, be it the row or its owner. */
  kind?: string;
  /** The argument that stands for that resource, where it is not `uuid`. */
  ownerParam?: string;
  fields?: FieldRules;
}

const MOST_CHOICES = 20;

export function idOf({ key = "uuid" }: Family, row: Fields): string {
  return String(row[key]);
}

/** `scheduled task "nightly"` */
export function nameOf(family: Family, row: Fields): string {
  const name = row[family.label ?? "name"] ?? (family.param && row[family.key ?? "uuid"]);
  return name === undefined ? family.noun : `${family.noun} "${name}"`;
}

export function targetOf(
  { ref }: Context,
  { kind, ownerParam = "uuid" }: Family,
  args: Fields,
): string | undefined {
  const uuid = args[ownerParam];
  return kind && typeof uuid === "string" ? ref(kind, uuid) : undefined;
}

export async function listRows(context: Context, { list, since }: Family, args: Fields): Promise<Fields[]> {
  if (typeof list === "string") return call(context, { route: list, since }, args, records);
  return (await list?.(context, args)) ?? [];
}

/** The row with exactly the id in `args`, or nothing if it is gone. */
export async function findRow(context: Context, family: Family, args: Fields): Promise<Fields | undefined> {
  const row = await unless(fetchRow(context, family, args), "not_found");
  // Whatever is said about the row may repeat one of its secrets.
  context.redactor.fields(row, isSecretField);
  return row;
}

async function fetchRow(context: Context, family: Family, args: Fields): Promise<Fields | undefined> {
  const { get, since, param = "" } = family;
  if (typeof get === "string") return call(context, { route: get, since }, args, record);
  if (get) return get(context, args);
  return (await listRows(context, family, args)).find((row) => idOf(family, row) === String(args[param]));
}

/** The row that a caller means by an id or a name, and the arguments with its id in them. */
export async function locate(context: Context, family: Family, given: Fields) {
  const { param, list, kind, ownerParam = "uuid" } = family;
  // The engine has already resolved the name of a resource.
  const byName = param && list && !(kind && param === ownerParam);
  const chosen = byName ? choose(family, await listRows(context, family, given), given[param]) : undefined;
  const args = param && chosen ? { ...given, [param]: idOf(family, chosen) } : given;
  context.redactor.fields(chosen, isSecretField);
  const row = chosen && !family.get ? chosen : await findRow(context, family, args);
  if (row) return { row, args };
  throw new Problem("not_found", `Coolify has no such ${family.noun}. List them to see which there are.`);
}

/** The one row with this id or name. */
export function choose(family: Family, rows: Fields[], wanted: unknown): Fields {
  const { noun, label = "name" } = family;
  const byId = rows.filter((row) => idOf(family, row) === String(wanted));
  const [match, ...others] = byId.length > 0 ? byId : rows.filter((row) => row[label] === wanted);
  if (match && others.length === 0) return match;
  const choices = (match ? [match, ...others] : rows)
    .slice(0, MOST_CHOICES)
    .map((row) => `${row[label] ?? noun} (${idOf(family, row)})`)
    .join(", ");
  if (match)
    throw new Problem("ambiguous", `"${wanted}" fits several. Pass the id of one ${noun}: ${choices}.`);
  const known = choices ? `Choose from: ${choices}.` : "There are none yet.";
  throw new Problem("not_found", `There is no ${noun} "${wanted}". ${known}`);
}
