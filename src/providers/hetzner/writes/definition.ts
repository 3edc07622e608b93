import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import type { Call, Prepared } from "../../../catalog/operation.ts";
import { type ArgumentEdits, argsOf, type Route } from "../../../catalog/routes.ts";
import type { Fields } from "../../../core/result.ts";
import { type BaseRow, type Family, idOf, idParameters, readRow } from "../api/family.ts";
import { partParameter } from "../api/given-ids.ts";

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
  opposes?: string[];
  /** How to get another password, for a write whose reply shows one once. */
  lostPassword?(args: Fields): string | undefined;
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
export type Inverse = [operation: string, args?: Fields];

export function callOn(address: Fields, [operation, args]: Inverse): Call {
  return { operation: `hetzner.${operation}`, args: { ...address, ...args } };
}

export function headOf(family: Family, route: Route, definition: Definition) {
  const { summary, keywords, billed, danger } = definition;
  return {
    id: `hetzner.${definition.id ?? definition.route}`,
    summary,
    keywords,
    billed,
    opposes: definition.opposes?.map((id) => `hetzner.${id}`),
    method: route.method,
    path: definition.path ?? route.path,
    effect: danger ? ("destructive" as const) : ("write" as const),
    args: argsWithIds(family, route, definition.args),
  };
}

/** Each id in a path also takes a name or a ref. */
export function argsWithIds(family: Family, route: Route, edits: ArgumentEdits = {}) {
  const root = family.parent ?? family;
  const [first = ""] = idParameters(root);
  const ids: Record<string, z.ZodType> = route.params?.[first] ? { [first]: idOf(root.kind) } : {};
  if (route.params?.rr_name) ids.rr_name = z.string().min(1).describe("Relative or in full; @ is the apex");
  const part = partParameter(family);
  if (part && route.params?.[part]) ids[part] = z.string().min(1).describe("Its id, name or ref");
  for (const name of edits.omit ?? []) delete ids[name];
  return argsOf(route, { ...edits, set: { ...ids, ...edits.set } });
}

/** The engine resolves names to ids as text, and bodies want them as numbers. */
export function withNumericIds(route: Route, args: Fields): Fields {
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
export function nameOf<Row extends BaseRow>(family: Family<Row>, row: Row, id: string): string {
  const name = family.describe(row, id).name ?? row.name ?? id;
  return /^\d+$/.test(id) && name !== id ? `${family.noun} "${name}" (${id})` : `${family.noun} "${name}"`;
}

/** The same for another resource that a title names, so that nobody confirms a bare number. */
export async function readName(context: Context, family: Family, id: unknown): Promise<string> {
  return nameOf(family, await readRow(context, family, String(id)), String(id));
}
