import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { isSecretField } from "../secret-fields.ts";
import type { FieldRules } from "./fields.ts";
import { callRoute, type RouteKey, record, records } from "./request.ts";

/** A route, or a function if the reply needs processing. Both get the operation's arguments. */
type Source<Value> = RouteKey | ((context: Context, args: JsonObject) => Promise<Value>);

/** Describes one type of Coolify record to the builders. A type needs `list`, `get` or both. */
export interface ResourceType {
  /** The type's name in titles and messages, such as `scheduled task`. */
  noun: string;
  /** The argument that identifies a row. A singleton, such as a server's proxy, has none. */
  param?: string;
  /** The field of a row that `param` holds. Defaults to `uuid`. */
  key?: string;
  /** The field that holds a row's name, which callers may pass instead of its id. Defaults to `name`. */
  label?: string;
  /** The first version that has `list` and `get`. */
  since?: string;
  list?: Source<JsonObject[]>;
  get?: Source<JsonObject>;
  /** The resource kind of the row or of its owner, for refs. */
  kind?: string;
  /** The argument that holds that resource's id. Defaults to `uuid`. */
  ownerParam?: string;
  fields?: FieldRules;
}

const MAX_CHOICES = 20;

export function idOf({ key = "uuid" }: ResourceType, row: JsonObject): string {
  return String(row[key]);
}

/** Names a row for messages, as in `scheduled task "nightly"`. */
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

/** Finds the row whose id is in `args`. Returns undefined if it does not exist. */
export async function findRow(
  context: Context,
  resourceType: ResourceType,
  args: JsonObject,
): Promise<JsonObject | undefined> {
  const row = await undefinedOn(fetchRow(context, resourceType, args), "not_found");
  // Teach the redactor the row's secrets, since a later message or log may repeat them.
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

/** Finds a row by its id or name, or throws. Also returns the arguments with the name replaced by the id. */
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

/** Picks the row with this id or name. Throws unless there is exactly one. */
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
    throw new Problem(
      "ambiguous",
      `More than one ${noun} matches "${wanted}". Pass the id of one: ${choices}.`,
    );
  const known = choices ? `Choose from: ${choices}.` : "There are none yet.";
  throw new Problem("not_found", `There is no ${noun} "${wanted}". ${known}`);
}
