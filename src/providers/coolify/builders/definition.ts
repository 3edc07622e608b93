import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { OperationArgs, OperationId } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { type ArgumentEdits, argsOf, type Route } from "../../../provider-kit/routes.ts";
import { idArgument } from "../api/ids.ts";
import { requireVersion } from "../api/version.ts";
import { DOCUMENT_FIELD, SCRIPT_FIELD } from "../secret-fields.ts";
import { type FieldRules, requirePlainText, ruleOf } from "./fields.ts";
import { type Endpoint, routeOf } from "./request.ts";
import { locateRow, type ResourceType } from "./resource-type.ts";
import { asGivenArgument, type TimingTable } from "./timing.ts";

type WithoutPrefix<Id> = Id extends `coolify.${infer Name}` ? Name : never;
type KeyOfAny<Union> = Union extends Record<string, never> ? never : keyof Union;
type ValueInAny<Union, Key> = Union extends unknown ? Union[Key & keyof Union] : never;
/** `Pick` keeps the keys that all members have, and the mapped type adds the others as optional. */
type Merged<Union> = Pick<Union, keyof Union> & { [Key in KeyOfAny<Union>]?: ValueInAny<Union, Key> };

/** An operation's id without `coolify.`, optionally only those that match a pattern such as `delete_${string}`. */
export type OperationName<Pattern = string> = Extract<WithoutPrefix<OperationId>, Pattern>;

/** The arguments of an operation. For several operations, an argument that only some have is optional. */
export type ArgsOf<Name extends OperationName> = Merged<OperationArgs[`coolify.${Name}`]>;

/** The caller's arguments plus the keys that `resolve` adds. An index signature is dropped, as it would hide typos. */
export type Resolved<Given, Added> = Given & {
  [Key in keyof Added as string extends Key ? never : Exclude<Key, keyof Given>]: Added[Key];
};

/**
 * The description from which a builder makes an operation. Its hooks are typed by its `id`. Inside a builder they take
 * any `JsonObject`, which is safe because the engine validates the arguments first.
 */
export interface Definition<Given = JsonObject, Added = JsonObject> extends Endpoint {
  id: OperationName;
  summary: string;
  keywords?: string;
  args?: ArgumentEdits;
  /** Turns names into ids and fills in defaults. The result is merged into the arguments that the other hooks get. */
  resolve?(context: Context, args: Given): Added | Promise<Added>;
}

export interface WriteDefinition<Given = JsonObject, Added = JsonObject> extends Definition<Given, Added> {
  /** Why every call is destructive. */
  danger?: string;
  billed?: boolean;
  /** When each field takes effect. A field that never would is refused, unless the caller passes `as_given`. */
  timing?: TimingTable;
}

/** Additions to the plan that a builder makes. Dangers and warnings are appended, and other keys replace the builder's. */
export type PlanExtras = Partial<Omit<Prepared, "state" | "diff">>;

const KIND_BY_ROOT: Record<string, string> = {
  applications: "application",
  databases: "database",
  services: "service",
  servers: "coolify_server",
  projects: "project",
};

/** The kind of resource that a path's `{uuid}` identifies, if any. */
export function kindAt(path: string): string | undefined {
  return KIND_BY_ROOT[/^\/(\w+)\/\{uuid\}/.exec(path)?.[1] ?? ""];
}

export function readInfoOf(definition: Definition, resourceType?: ResourceType, clearable = false) {
  const { id, summary, keywords } = definition;
  const route = routeOf(definition.route);
  const args = z.lazy(() => argumentsOf(route, definition.args ?? {}, resourceType, clearable));
  return { id: `coolify.${id}`, summary, keywords, method: route.method, path: route.path, args };
}

export function writeInfoOf(definition: WriteDefinition, resourceType?: ResourceType, clearable = false) {
  const effect = definition.danger ? ("destructive" as const) : ("write" as const);
  const set = { ...definition.args?.set, ...(definition.timing && { as_given: asGivenArgument }) };
  const args = { ...definition.args, set };
  return {
    ...readInfoOf({ ...definition, args }, resourceType, clearable),
    effect,
    billed: definition.billed,
  };
}

function argumentsOf(
  route: Route,
  edits: ArgumentEdits,
  resourceType: ResourceType | undefined,
  clearable: boolean,
) {
  const set: Record<string, z.ZodType> = {};
  const kind = kindAt(route.path);
  if (resourceType?.param && route.params?.[resourceType.param]) {
    set[resourceType.param] = z
      .string()
      .min(1)
      .describe(`Or its ${resourceType.label ?? "name"}`);
  }
  if (kind) set.uuid = idArgument(kind);
  for (const name of edits.omit ?? []) delete set[name];
  const body = route.body && describeBody(route, resourceType?.fields, clearable);
  return argsOf({ ...route, body }, { ...edits, set: { ...set, ...edits.set } });
}

function describeBody(
  { body = {}, required = [] }: Route,
  rules: FieldRules | undefined,
  clearable: boolean,
) {
  const entries = Object.entries(body).map(([name, schema]) => {
    const { secret, base64, option, optional = !secret } = ruleOf(rules, name);
    const mayBeEmpty = ["string", "integer", "number"].includes(String(schema.type));
    const nullable = clearable && mayBeEmpty && !option && optional && ![...required, "name"].includes(name);
    return [
      name,
      {
        ...(nullable ? { anyOf: [schema, { type: "null" }] } : schema),
        ...(secret && { secret }),
        ...((DOCUMENT_FIELD.test(name) || SCRIPT_FIELD.test(name)) && { script: true }),
        ...(base64 && { description: "Plain text" }),
      },
    ];
  });
  return Object.fromEntries(entries);
}

export async function resolveArguments(context: Context, definition: Definition, args: JsonObject) {
  return { ...args, ...(await definition.resolve?.(context, args)) };
}

/** Checks the version first. Otherwise a lookup would report the version that it needs, or a plan could never run. */
export async function resolveWrite(
  context: Context,
  definition: Definition,
  resourceType: ResourceType,
  args: JsonObject,
) {
  if (definition.since) await requireVersion(context, definition.since, definition.route);
  requirePlainText(resourceType.fields, args);
  return resolveArguments(context, definition, args);
}

/** Resolves the arguments of a write to an existing row, and finds that row. */
export async function resolveRow(
  context: Context,
  definition: Definition,
  resourceType: ResourceType,
  args: JsonObject,
) {
  return locateRow(context, resourceType, await resolveWrite(context, definition, resourceType, args));
}

export function extendPlan<State>(
  { danger }: Pick<WriteDefinition, "danger">,
  own: Prepared<State>,
  added: PlanExtras = {},
): Prepared<State> {
  return {
    ...own,
    ...added,
    irreversible: added.irreversible ?? own.irreversible,
    dangers: [...new Set(dropEmpty([danger, ...(own.dangers ?? []), ...(added.dangers ?? [])]))],
    warnings: [...(own.warnings ?? []), ...(added.warnings ?? [])],
  };
}

/** Keeps only the non-empty strings, for lists such as `[isPublic && "It opens the port."]`. */
export function dropEmpty(sentences: unknown[]): string[] {
  return sentences.flatMap((sentence) => (typeof sentence === "string" && sentence ? [sentence] : []));
}
