import { didYouMean } from "../../core/nearest.ts";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { JsonObject } from "../../core/result.ts";
import type { Operation } from "../../provider-api/operation.ts";
import { ANY_KIND, memberOf, propertiesOf, variantsOf } from "../../provider-api/schema.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { normalise, validate } from "./arguments.ts";
import { resolveOn, resolveWithin } from "./targets.ts";

export interface OperationRequest {
  operation: string;
  args?: JsonObject;
  connection?: string;
}

export interface Located {
  handle: ConnectionHandle;
  operation: Operation;
  args: JsonObject;
}

/** Finds an operation and the connection that it is meant for. The only request that it may make is for an MCP server's tool list. */
export async function locateOperation(scope: CallScope, request: OperationRequest): Promise<Located> {
  const handles = await scope.connectAll(request.connection);
  const found = await Promise.all(handles.map((handle) => handle.findOperation(request.operation)));
  const fitting = handles.filter((_, index) => found[index]);
  const listed = found.find(Boolean);
  if (!listed) throw await unknownOperation(scope, request, handles);

  const args = normalise(listed.args, request.args ?? {});
  const operation = listed.effect === "read" && listed.becomes?.when(args) ? listed.becomes.write : listed;
  const named = idArguments(operation, args).flatMap(({ texts }) =>
    texts.map((text) => parseRef(text)?.connection),
  );
  const fallback = operation.effect === "read" ? scope.engine.config.defaultConnection : undefined;
  const handle =
    fitting.find(({ name }) => named.includes(name)) ??
    fitting.find(({ name }) => fitting.length === 1 || name === fallback);
  if (!handle) {
    const names = fitting.map(({ name }) => name).join(", ");
    throw new Problem(
      "ambiguous",
      `${operation.id} fits several connections. Pass "connection": one of ${names}.`,
    );
  }
  scope.rules(handle).require(operation.id);
  return { handle, operation, args };
}

/** Validates the arguments, and replaces each ref or name in them by the id that the provider expects. */
export async function resolveIds(
  scope: CallScope,
  { handle, operation, args }: Located,
): Promise<JsonObject> {
  validate(operation.id, operation.args, args);
  const resolveId = async (name: string, kind: string, text: string) => {
    if (kind === ANY_KIND) return (await resolveOn(scope, handle, text, operation.effect !== "read")).ref;
    const ref = parseRef(text);
    const isRef = ref && scope.connections.some((connection) => connection.name === ref.connection);
    if (isRef && (ref.connection !== handle.name || ref.kind !== kind)) {
      throw new Problem(
        "invalid_arguments",
        `"${name}" takes a ref that starts with ${handle.ref(kind, "")}, not ${text}.`,
      );
    }
    const source = { handle, kind: handle.kind(kind) };
    return (await resolveWithin(scope, source, isRef ? ref.id : text, operation.effect !== "read")).id;
  };

  const resolved = { ...args };
  for (const { name, kind, texts } of idArguments(operation, args)) {
    const ids = await Promise.all(texts.map((text) => resolveId(name, kind, text)));
    resolved[name] = Array.isArray(args[name]) ? ids : ids[0];
  }
  return resolved;
}

/** The arguments that hold an id, or a list of them. */
export function idArguments(operation: Operation, args: JsonObject) {
  return propertiesOf(operation.args).flatMap(([name, schema]) => {
    const kind = [schema, memberOf(schema)].flatMap(variantsOf).find((variant) => variant.kind)?.kind;
    const texts = [args[name]].flat().filter((value) => typeof value === "string");
    return kind && texts.length > 0 ? [{ name, kind, texts }] : [];
  });
}

async function unknownOperation(
  scope: CallScope,
  { operation, connection }: OperationRequest,
  handles: ConnectionHandle[],
): Promise<Problem> {
  const provider = scope.engine.providers.find(({ name }) => operation.startsWith(`${name}.`))?.name;
  if (provider && !handles.some((handle) => handle.connection.provider === provider)) {
    const cause = connection ? `"${connection}" is not one` : "none is configured";
    return new Problem("not_configured", `${operation} needs a ${provider} connection, and ${cause}.`);
  }
  const listings = await Promise.all(
    handles.map((handle) => handle.mayDiscover(operation) && handle.discovered?.read()),
  );
  const ids = [...handles.map(({ provider }) => provider), ...listings]
    .flatMap((each) => (each ? each.operations : []))
    .map(({ id }) => id);
  return new Problem("not_found", `There is no operation "${operation}".${didYouMean(operation, ids)}`, {
    next: [{ tool: "search_operations", args: { query: operation.replace(/[._]/g, " ") } }],
  });
}
