import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind, ResourceLink } from "../../../provider-api/resource.ts";
import type { Route } from "../../../provider-kit/routes.ts";
import { fetchAll, fetchMember, routeOf } from "./requests.ts";

/** What every row has. Each shape names only what is used and lets the rest through, since Hetzner adds fields often. */
export const baseRow = z.looseObject({
  id: z.union([z.int(), z.string()]),
  name: z.string().nullish(),
  labels: z.record(z.string(), z.string()).default({}),
  protection: z.record(z.string(), z.boolean()).nullish(),
});
export type BaseRow = z.output<typeof baseRow>;

export const namedRow = z.looseObject({ name: z.string() });
export const idList = z.array(z.int()).default([]);

/** One kind of labelled resource: where it is, and how it reads in the common form. */
export interface ResourceType<Row extends BaseRow = BaseRow>
  extends Pick<ResourceKind, "kind" | "describesDomains" | "columns" | "control"> {
  noun: string;
  /** Its word in upstream's operation ids, if that is not the kind. */
  stem?: string;
  plural: string;
  /** Its member in a reply, if that is not the kind. */
  key?: string;
  shape: z.ZodType<Row>;
  /** The family that its path starts with. Its id is then the parent's, a slash and its own. */
  parent?: ResourceType;
  /** Leaves out of its list what is not the project's own. */
  filter?: JsonObject;
  /** Its own part of its id, if that is not upstream's id. */
  idOf?(row: Row): string;
  /** Puts path arguments the way upstream wants them. */
  locate?(args: JsonObject): JsonObject;
  /** Whether a parent can have any. */
  heldBy?(parent: Resource): boolean;
  describe(row: Row, id: string): Partial<Resource>;
}

export interface Held<Row> {
  id: string;
  row: Row;
}

export function stemOf(resourceType: ResourceType): string {
  return resourceType.stem ?? resourceType.kind;
}

export function itemRoute(resourceType: ResourceType): Route {
  return routeOf(`get_${stemOf(resourceType)}`);
}

/** The path parameters that make up an id, in order. */
export function idParameters(resourceType: ResourceType): string[] {
  return itemRoute(resourceType).path.match(/(?<=\{)\w+/g) ?? [];
}

export function idIn(resourceType: ResourceType, args: JsonObject): string {
  const located = resourceType.locate?.(args) ?? args;
  return idParameters(resourceType)
    .map((name) => located[name])
    .join("/");
}

/** The path arguments for an id. A name is no id, and is refused without a request. */
export function addressOf(resourceType: ResourceType, id: string): Record<string, string> {
  const names = idParameters(resourceType);
  const parts = id.split("/");
  const fits = (name: string, part = "") =>
    itemRoute(resourceType).params?.[name]?.type === "integer" ? /^[1-9]\d{0,15}$/.test(part) : part !== "";
  if (parts.length !== names.length || !names.every((name, index) => fits(name, parts[index]))) {
    throw new Problem("not_found", `There is no ${resourceType.noun} with the id "${id}".`);
  }
  return Object.fromEntries(names.map((name, index) => [name, parts[index] ?? ""]));
}

export function idOfRow<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  row: Row,
  parentId?: string,
): string {
  const own = resourceType.idOf?.(row) ?? String(row.id);
  return parentId === undefined ? own : `${parentId}/${own}`;
}

export function readRow<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  id: string,
): Promise<Row> {
  const address = addressOf(resourceType, id);
  const key = resourceType.key ?? resourceType.kind;
  return fetchMember(
    context,
    itemRoute(resourceType),
    resourceType.locate?.(address) ?? address,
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

/** The rows of a family, or of one parent's share of it, read afresh. */
export async function listRows<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  parentId?: string,
  query: JsonObject = {},
): Promise<Held<Row>[]> {
  const address =
    resourceType.parent && parentId !== undefined ? addressOf(resourceType.parent, parentId) : {};
  const args = { ...resourceType.filter, ...address, ...query };
  const rows = await fetchAll(context, routeOf(`list_${resourceType.plural}`), args, resourceType.shape);
  return rows.map((row) => ({ id: idOfRow(resourceType, row, parentId), row }));
}

export function resourceOf<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  { id, row }: Held<Row>,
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

/** Links to those of `ids` that are there. */
export function linksTo(
  kind: string,
  ids: (number | string | null | undefined)[],
  relation = kind,
): ResourceLink[] {
  return ids.flatMap((id) => (id ? [{ relation, kind, id: String(id) }] : []));
}

/** An argument for the id of another resource, which may then also be a name or a ref. */
export function idOf(kind: string) {
  return z.string().min(1).meta({ kind });
}
