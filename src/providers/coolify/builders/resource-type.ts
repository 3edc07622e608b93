import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { isSecretField } from "../secret-fields.ts";
import type { FieldRules } from "./fields.ts";
import { callRoute, record, records } from "./request.ts";

/** A key of `routes.json`, or a function where the reply needs work. Either gets the call's arguments. */
type Source<Value> = string | ((context: Context, args: JsonObject) => Promise<Value>);

/** One sort of record that Coolify keeps. It has `list`, `get` or both. */
export interface ResourceType {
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
  list?: Source<JsonObject[]>;
  get?: Source<JsonObject>;
  /** The kind of resource that the argument `uuid` stands for, be it the row or its owner. */
  kind?: string;
  /** The argument that stands for that resource, where it is not `uuid`. */
  ownerParam?: string;
  fields?: FieldRules;
}

const MAX_CHOICES = 20;

export function idOf({ key = "uuid" }: ResourceType, row: JsonObject): string {
  return String(row[key]);
}

/** `scheduled task "nightly"` */
export function nameOf(resourceType: ResourceType, row: JsonObject): string {
  const name = row[resourceType.label ?? "name"] ?? (resourceType.param && row[resourceType.key ?? "uuid"]);
  return name === undefined ? resourceType.noun : `${resourceType.noun} "${name}"`;
}

export function targetOf(
  { ref }: Context,
  { kind, ownerParam = "uuid" }: ResourceType,
  args: JsonObject,
): string | undefined {
  const uuid = args[ownerParam];
  return kind && typeof uuid === "string" ? ref(kind, uuid) : undefined;
}

export async function listRows(
  context: Context,
  { list, since }: ResourceType,
  args: JsonObject,
): Promise<JsonObject[]> {
  if (typeof list === "string") return callRoute(context, { route: list, since }, args, records);
  return (await list?.(context, args)) ?? [];
}

/** The row with exactly the id in `args`, or nothing if it is gone. */
export async function findRow(
  context: Context,
  resourceType: ResourceType,
  args: JsonObject,
): Promise<JsonObject | undefined> {
  const row = await undefinedOn(fetchRow(context, resourceType, args), "not_found");
  // Whatever is said about the row may repeat one of its secrets.
  context.redactor.fields(row, isSecretField);
  return row;
}

async function fetchRow(
  context: Context,
  resourceType: ResourceType,
  args: JsonObject,
): Promise<JsonObject | undefined> {
  const { get, since, param = "" } = resourceType;
  if (typeof get === "string") return callRoute(context, { route: get, since }, args, record);
  if (get) return get(context, args);
  return (await listRows(context, resourceType, args)).find(
    (row) => idOf(resourceType, row) === String(args[param]),
  );
}

/** The row that a caller means by an id or a name, and the arguments with its id in them. */
export async function locateRow(context: Context, resourceType: ResourceType, given: JsonObject) {
  const { param, list, kind, ownerParam = "uuid" } = resourceType;
  // The engine has already resolved the name of a resource.
  const byName = param && list && !(kind && param === ownerParam);
  const chosen = byName
    ? chooseRow(resourceType, await listRows(context, resourceType, given), given[param])
    : undefined;
  const args = param && chosen ? { ...given, [param]: idOf(resourceType, chosen) } : given;
  context.redactor.fields(chosen, isSecretField);
  const row = chosen && !resourceType.get ? chosen : await findRow(context, resourceType, args);
  if (row) return { row, args };
  throw new Problem(
    "not_found",
    `Coolify has no such ${resourceType.noun}. List them to see which there are.`,
  );
}

/** The one row with this id or name. */
export function chooseRow(resourceType: ResourceType, rows: JsonObject[], wanted: unknown): JsonObject {
  const { noun, label = "name" } = resourceType;
  const byId = rows.filter((row) => idOf(resourceType, row) === String(wanted));
  const [match, ...others] = byId.length > 0 ? byId : rows.filter((row) => row[label] === wanted);
  if (match && others.length === 0) return match;
  const choices = (match ? [match, ...others] : rows)
    .slice(0, MAX_CHOICES)
    .map((row) => `${row[label] ?? noun} (${idOf(resourceType, row)})`)
    .join(", ");
  if (match)
    throw new Problem("ambiguous", `"${wanted}" fits several. Pass the id of one ${noun}: ${choices}.`);
  const known = choices ? `Choose from: ${choices}.` : "There are none yet.";
  throw new Problem("not_found", `There is no ${noun} "${wanted}". ${known}`);
}
