import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { type ArgumentEdits, argsOf, type Route } from "../../../provider-kit/routes.ts";
import { childIdParameter } from "../api/child-ids.ts";
import type { OperationName } from "../api/operation-names.ts";
import { type RouteName, routeOf } from "../api/requests.ts";
import { idArgument, idParameters, type ResourceType } from "../api/resource-type.ts";

/** The part of a write's definition that all builders share. */
export interface Definition<Args = JsonObject> {
  route: RouteName;
  /** The name of a safe edit, which shares its route with another operation. Defaults to the route's name. */
  id?: OperationName;
  /** The route's path with this operation's argument names, if those differ. */
  path?: string;
  summary: string;
  keywords?: string;
  /** Why every call is destructive. */
  danger?: string;
  /** `danger` describes a removal, so it is waived when callers undo their own change. */
  removes?: boolean;
  billed?: boolean;
  /** Sending it twice does no more than sending it once. */
  idempotent?: boolean;
  args?: ArgumentEdits;
  /** Operations with the opposite effect. */
  conflictsWith?: OperationName[];
  /** Says how to get another password if the reply, which shows it only once, was lost. */
  lostPassword?(args: Args): string | undefined;
}

/** The consequences of a write, as the engine's gate needs them. */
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

export function toOperationInfo(resourceType: ResourceType, definition: Definition) {
  const route = routeOf(definition.route);
  const { summary, keywords, billed, idempotent, danger } = definition;
  return {
    id: `hetzner.${definition.id ?? definition.route}`,
    summary,
    keywords,
    billed,
    idempotent,
    conflictsWith: definition.conflictsWith?.map((name) => `hetzner.${name}` as const),
    method: route.method,
    path: definition.path ?? route.path,
    effect: danger ? ("destructive" as const) : ("write" as const),
    args: argsWithIds(resourceType, route, definition.args),
  };
}

/** Builds a route's argument schema, in which each id in the path also takes a name or a ref. */
export function argsWithIds(resourceType: ResourceType, route: Route, edits: ArgumentEdits = {}) {
  const root = resourceType.parent ?? resourceType;
  const [first = ""] = idParameters(root);
  const ids: Record<string, z.ZodType> = route.params?.[first] ? { [first]: idArgument(root.kind) } : {};
  if (route.params?.rr_name) ids.rr_name = z.string().min(1).describe("Relative or in full; @ is the apex");
  const child = childIdParameter(resourceType);
  if (child && route.params?.[child]) ids[child] = z.string().min(1).describe("Its id, name or ref");
  for (const name of edits.omit ?? []) delete ids[name];
  return argsOf(route, { ...edits, set: { ...ids, ...edits.set } });
}

/** The engine resolves names to string ids, but request bodies need numbers. */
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

/** Adds the definition's fixed danger to the dangers of one call. */
export function withDanger({ danger, removes }: Definition, assessment: Assessment): Assessment {
  if (removes) return { ...assessment, removal: assessment.removal ?? danger };
  return { ...assessment, dangers: [...(danger ? [danger] : []), ...(assessment.dangers ?? [])] };
}
