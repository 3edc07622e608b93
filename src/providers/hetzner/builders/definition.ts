import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { type ArgumentEdits, argsOf, type Route } from "../../../provider-kit/routes.ts";
import { partParameter } from "../api/given-ids.ts";
import { type BaseRow, idOf, idParameters, type ResourceType, readRow } from "../api/resource-type.ts";

/** What each kind of write states about itself. */
export interface Definition {
  /** Upstream's operation id. */
  route: string;
  /** Ours, for a safer way to use a route that has its own operation too. */
  id?: string;
  /** Its route's path under its own arguments' names, if those differ. */
  path?: string;
  summary: string;
  keywords?: string;
  /** Why every call is destructive. */
  danger?: string;
  /** It only takes away what another call added, and `danger` says so. */
  removes?: boolean;
  billed?: boolean;
  args?: ArgumentEdits;
  /** Upstream's ids of the operations that work against it. */
  conflictsWith?: string[];
  /** How to get another password, for a write whose reply shows one once. */
  lostPassword?(args: JsonObject): string | undefined;
}

export type Assessment = Pick<
  Prepared,
  | "dangers"
  | "removal"
  | "warnings"
  | "affects"
  | "price"
  | "interrupts"
  | "losesData"
  | "irreversible"
  | "basis"
  | "obstacle"
  | "hidesWildcard"
>;

/** An operation on the same resource, by upstream's id, with the arguments beside those in its path. */
export type Inverse = [operation: string, args?: JsonObject];

export function callOn(address: JsonObject, [operation, args]: Inverse): Call {
  return { operation: `hetzner.${operation}`, args: { ...address, ...args } };
}

export function headOf(resourceType: ResourceType, route: Route, definition: Definition) {
  const { summary, keywords, billed, danger } = definition;
  return {
    id: `hetzner.${definition.id ?? definition.route}`,
    summary,
    keywords,
    billed,
    conflictsWith: definition.conflictsWith?.map((id) => `hetzner.${id}`),
    method: route.method,
    path: definition.path ?? route.path,
    effect: danger ? ("destructive" as const) : ("write" as const),
    args: argsWithIds(resourceType, route, definition.args),
  };
}

/** Each id in a path also takes a name or a ref. */
export function argsWithIds(resourceType: ResourceType, route: Route, edits: ArgumentEdits = {}) {
  const root = resourceType.parent ?? resourceType;
  const [first = ""] = idParameters(root);
  const ids: Record<string, z.ZodType> = route.params?.[first] ? { [first]: idOf(root.kind) } : {};
  if (route.params?.rr_name) ids.rr_name = z.string().min(1).describe("Relative or in full; @ is the apex");
  const part = partParameter(resourceType);
  if (part && route.params?.[part]) ids[part] = z.string().min(1).describe("Its id, name or ref");
  for (const name of edits.omit ?? []) delete ids[name];
  return argsOf(route, { ...edits, set: { ...ids, ...edits.set } });
}

/** The engine resolves names to ids as text, and bodies want them as numbers. */
export function withNumericIds(route: Route, args: JsonObject): JsonObject {
  const entries = Object.entries(args).map(([name, value]) => {
    const schema = route.body?.[name];
    const items = typeof schema?.items === "object" && "type" in schema.items ? schema.items : undefined;
    if (![schema?.type, items?.type].flat().includes("integer") || value === null || value === undefined)
      return [name, value];
    return [name, Array.isArray(value) ? value.map(Number) : Number(value)];
  });
  return Object.fromEntries(entries);
}

export function withDanger({ danger, removes }: Definition, assessment: Assessment): Assessment {
  if (removes) return { ...assessment, removal: assessment.removal ?? danger };
  return { ...assessment, dangers: [...(danger ? [danger] : []), ...(assessment.dangers ?? [])] };
}

/** As titles and messages name a resource: `server "web-1" (42)`. */
export function nameOf<Row extends BaseRow>(resourceType: ResourceType<Row>, row: Row, id: string): string {
  const name = resourceType.describe(row, id).name ?? row.name ?? id;
  return /^\d+$/.test(id) && name !== id
    ? `${resourceType.noun} "${name}" (${id})`
    : `${resourceType.noun} "${name}"`;
}

/** The same for another resource that a title names, so that nobody confirms a bare number. */
export async function readName(context: Context, resourceType: ResourceType, id: unknown): Promise<string> {
  return nameOf(resourceType, await readRow(context, resourceType, String(id)), String(id));
}
