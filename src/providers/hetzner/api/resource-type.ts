import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind, ResourceLink } from "../../../provider-api/resource.ts";
import type { Route } from "../../../provider-kit/routes.ts";
import { dynamicRoute, fetchAll, fetchMember, type RouteName, routeOf } from "./requests.ts";

/** A row is a resource as the API returns it. Its schema lets unknown fields through, since Hetzner adds some often. */
export const baseRow = z.looseObject({
  id: z.union([z.int(), z.string()]),
  name: z.string().nullish(),
  labels: z.record(z.string(), z.string()).default({}),
  protection: z.record(z.string(), z.boolean()).nullish(),
});
export type BaseRow = z.output<typeof baseRow>;

export const namedRow = z.looseObject({ name: z.string() });
export const idList = z.array(z.int()).default([]);

type PluralIn<Name> = Name extends `list_${infer Rest}` ? Rest : never;
type Plural = PluralIn<RouteName>;

/** A type of Hetzner resource: its routes, its row's schema, and how a row maps to a `Resource`. */
export interface ResourceType<Row extends BaseRow = BaseRow>
  extends Pick<ResourceKind, "kind" | "describesDomains" | "columns" | "control"> {
  noun: string;
  /** The type's name in route names such as `get_zone_rrset`, if it differs from `kind`. */
  stem?: string;
  /** The plural in route names such as `list_zone_rrsets`. */
  plural: Plural;
  /** The member of a reply that holds the row, if it differs from `kind`. */
  key?: string;
  shape: z.ZodType<Row>;
  /** The type that this one is nested in. A child's id is `<parent id>/<own id>`. */
  parent?: ResourceType;
  /** Query parameters that limit a list to the project's own resources. */
  filter?: JsonObject;
  /** The id to use in refs, if not the row's `id`. */
  ownId?(row: Row): string;
  /** Converts path arguments to the form that Hetzner requires. */
  normalizeArgs?(args: JsonObject): JsonObject;
  /** Whether this parent can have such children, so that listing them is worth a request. */
  mayExistIn?(parent: Resource): boolean;
  describe(row: Row, id: string): Partial<Resource>;
}

export interface RowWithId<Row> {
  id: string;
  row: Row;
}

export function stemOf(resourceType: ResourceType): string {
  return resourceType.stem ?? resourceType.kind;
}

export function itemRoute(resourceType: ResourceType): Route {
  return dynamicRoute(`get_${stemOf(resourceType)}`);
}

/** The path parameters that make up an id, in order. */
export function idParameters(resourceType: ResourceType): string[] {
  return itemRoute(resourceType).path.match(/(?<=\{)\w+/g) ?? [];
}

export function idFromArgs(resourceType: ResourceType, args: JsonObject): string {
  const normalized = resourceType.normalizeArgs?.(args) ?? args;
  return idParameters(resourceType)
    .map((name) => normalized[name])
    .join("/");
}

/** Splits an id into path arguments. A name is refused without a request. */
export function pathArgsOf(resourceType: ResourceType, id: string): Record<string, string> {
  const names = idParameters(resourceType);
  const parts = id.split("/");
  const fits = (name: string, part = "") =>
    itemRoute(resourceType).params?.[name]?.type === "integer" ? /^[1-9]\d{0,15}$/.test(part) : part !== "";
  if (parts.length !== names.length || !names.every((name, index) => fits(name, parts[index]))) {
    throw new Problem("not_found", `There is no ${resourceType.noun} with the id "${id}".`);
  }
  return Object.fromEntries(names.map((name, index) => [name, parts[index] ?? ""]));
}

export function parentIdOf(childId: string): string {
  return childId.slice(0, childId.indexOf("/"));
}

export function idFromRow<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  row: Row,
  parentId?: string,
): string {
  const own = resourceType.ownId?.(row) ?? String(row.id);
  return parentId === undefined ? own : `${parentId}/${own}`;
}

export function readRow<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  id: string,
): Promise<Row> {
  const pathArgs = pathArgsOf(resourceType, id);
  const key = resourceType.key ?? resourceType.kind;
  return fetchMember(
    context,
    itemRoute(resourceType),
    resourceType.normalizeArgs?.(pathArgs) ?? pathArgs,
    key,
    resourceType.shape,
  );
}

export async function findRow<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  id: string,
): Promise<Row | undefined> {
  return undefinedOn(readRow(context, resourceType, id), "not_found");
}

/** Lists the rows of a type, or the children of one parent, bypassing the cache. */
export async function listRows<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  parentId?: string,
  query: JsonObject = {},
): Promise<RowWithId<Row>[]> {
  const pathArgs =
    resourceType.parent && parentId !== undefined ? pathArgsOf(resourceType.parent, parentId) : {};
  const args = { ...resourceType.filter, ...pathArgs, ...query };
  const rows = await fetchAll(context, routeOf(`list_${resourceType.plural}`), args, resourceType.shape);
  return rows.map((row) => ({ id: idFromRow(resourceType, row, parentId), row }));
}

export function toResource<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  { id, row }: RowWithId<Row>,
): Resource {
  const described = resourceType.describe(row, id);
  const protections = Object.keys(row.protection ?? {}).filter((name) => row.protection?.[name]);
  return {
    kind: resourceType.kind,
    id,
    name: row.name ?? id,
    domains: [],
    addresses: [],
    labels: row.labels,
    links: [],
    ...described,
    details: { ...described.details, protected: protections.join(",") || undefined, created: row.created },
  };
}

/** Builds a link for each id that is not null or undefined. */
export function linksTo(
  kind: string,
  ids: (number | string | null | undefined)[],
  relation = kind,
): ResourceLink[] {
  return ids.flatMap((id) => (id ? [{ relation, kind, id: String(id) }] : []));
}

/** The schema of an id argument. The engine also accepts a name or a ref for it, and resolves those. */
export function idArgument(kind: string) {
  return z.string().min(1).meta({ kind });
}
