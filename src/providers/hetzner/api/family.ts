import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import type { Link, Resource, ResourceKind } from "../../../catalog/resource.ts";
import type { Route } from "../../../catalog/routes.ts";
import { Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { unless } from "../../../core/tolerate.ts";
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
export interface Family<Row extends BaseRow = BaseRow>
  extends Pick<ResourceKind, "kind" | "describesDomains" | "columns" | "control"> {
  noun: string;
  /** Its word in upstream's operation ids, if that is not the kind. */
  stem?: string;
  plural: string;
  /** Its member in a reply, if that is not the kind. */
  key?: string;
  shape: z.ZodType<Row>;
  /** The family that its path starts with. Its id is then the parent's, a slash and its own. */
  parent?: Family;
  /** Leaves out of its list what is not the project's own. */
  filter?: Fields;
  /** Its own part of its id, if that is not upstream's id. */
  idOf?(row: Row): string;
  /** Puts path arguments the way upstream wants them. */
  locate?(args: Fields): Fields;
  /** Whether a parent can have any. */
  heldBy?(parent: Resource): boolean;
  describe(row: Row, id: string): Partial<Resource>;
}

export interface Held<Row> {
  id: string;
  row: Row;
}

export function stemOf(family: Family): string {
  return family.stem ?? family.kind;
}

export function itemRoute(family: Family): Route {
  return routeOf(`get_${stemOf(family)}`);
}

/** The path parameters that make up an id, in order. */
export function idParameters(family: Family): string[] {
  return itemRoute(family).path.match(/(?<=\{)\w+/g) ?? [];
}

export function idIn(family: Family, args: Fields): string {
  const located = family.locate?.(args) ?? args;
  return idParameters(family)
    .map((name) => located[name])
    .join("/");
}

/** The path arguments for an id. A name is no id, and is refused without a request. */
export function addressOf(family: Family, id: string): Record<string, string> {
  const names = idParameters(family);
  const parts = id.split("/");
  const fits = (name: string, part = "") =>
    itemRoute(family).params?.[name]?.type === "integer" ? /^[1-9]\d{0,15}$/.test(part) : part !== "";
  if (parts.length !== names.length || !names.every((name, index) => fits(name, parts[index]))) {
    throw new Problem("not_found", `There is no ${family.noun} with the id "${id}".`);
  }
  return Object.fromEntries(names.map((name, index) => [name, parts[index] ?? ""]));
}

export function idOfRow<Row extends BaseRow>(family: Family<Row>, row: Row, parentId?: string): string {
  const own = family.idOf?.(row) ?? String(row.id);
  return parentId === undefined ? own : `${parentId}/${own}`;
}

export function readRow<Row extends BaseRow>(
  context: Context,
  family: Family<Row>,
  id: string,
): Promise<Row> {
  const address = addressOf(family, id);
  const key = family.key ?? family.kind;
  return fetchMember(context, itemRoute(family), family.locate?.(address) ?? address, key, family.shape);
}

export async function findRow<Row extends BaseRow>(
  context: Context,
  family: Family<Row>,
  id: string,
): Promise<Row | undefined> {
  return unless(readRow(context, family, id), "not_found");
}

/** The rows of a family, or of one parent's share of it, read afresh. */
export async function listRows<Row extends BaseRow>(
  context: Context,
  family: Family<Row>,
  parentId?: string,
  query: Fields = {},
): Promise<Held<Row>[]> {
  const address = family.parent && parentId !== undefined ? addressOf(family.parent, parentId) : {};
  const args = { ...family.filter, ...address, ...query };
  const rows = await fetchAll(context, routeOf(`list_${family.plural}`), args, family.shape);
  return rows.map((row) => ({ id: idOfRow(family, row, parentId), row }));
}

export function resourceOf<Row extends BaseRow>(family: Family<Row>, { id, row }: Held<Row>): Resource {
  const described = family.describe(row, id);
  const protections = Object.keys(row.protection ?? {}).filter((name) => row.protection?.[name]);
  return {
    kind: family.kind,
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
export function linksTo(kind: string, ids: (number | string | null | undefined)[], relation = kind): Link[] {
  return ids.flatMap((id) => (id ? [{ relation, kind, id: String(id) }] : []));
}

/** An argument for the id of another resource, which may then also be a name or a ref. */
export function idOf(kind: string) {
  return z.string().min(1).meta({ kind });
}
