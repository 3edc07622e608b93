import { Problem, ProviderProblem, toProblem } from "../core/problem.ts";
import type { Unchecked } from "../core/result.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import { isOnAllowList } from "../engine/runtime/operation-rules.ts";
import type { Operation } from "../provider-api/operation.ts";
import type { Discovery } from "../provider-api/provider.ts";
import type { StackOperation } from "../workflows/operation.ts";
import { stackOperationsIn } from "./stack-operation.ts";

interface Searchable {
  operations: (Operation | StackOperation)[];
  /** The reason that no connection can run an operation, by operation id. */
  unavailable: Map<string, string>;
  unchecked: Unchecked[];
}

interface ConnectionOperations extends Discovery {
  unchecked?: Unchecked;
}

/** The operations available to the caller, optionally for one provider only. */
export async function availableOperations(
  scope: CallScope,
  query: string,
  provider: string | undefined,
): Promise<Searchable> {
  const handles = handlesSearched(await scope.connectAll(), query, provider);
  const perConnection = await Promise.all(
    handles.map((handle) => operationsOf(scope, handle, handles.length === 1)),
  );
  const unchecked = perConnection.flatMap((entry) => entry.unchecked ?? []);
  const provided = perConnection.flatMap(({ operations }) => operations);
  if (provided.length === 0 && unchecked[0] && unchecked.length === perConnection.length) {
    const { reason = "upstream_error" } = unchecked[0];
    throw new ProviderProblem(reason, unchecked.map(({ message }) => message).join(" "));
  }

  const unavailable = new Map(perConnection.flatMap((entry) => Object.entries(entry.unavailable ?? {})));
  for (const entry of perConnection) {
    for (const { id } of entry.operations) if (!entry.unavailable?.[id]) unavailable.delete(id);
  }
  const stackOperations =
    provider === undefined || provider === "stack" ? await stackOperationsIn(scope) : [];
  const operations = [
    ...provided,
    ...stackOperations.filter(({ id }) => isOnAllowList(scope.caller.permissions, id)),
  ];
  return { operations, unavailable, unchecked };
}

/**
 * For an exact operation id, searches only the connections that can have it, so that no other MCP server is started.
 */
function handlesSearched(
  all: ConnectionHandle[],
  query: string,
  provider: string | undefined,
): ConnectionHandle[] {
  const handles = all.filter(({ connection }) => provider === undefined || connection.provider === provider);
  if (handles.length === 0 && provider !== "stack") {
    const configured = new Set([...all.map(({ connection }) => connection.provider), "stack"]);
    throw new Problem(
      "not_configured",
      `No connection has the provider "${provider}". Configured: ${[...configured].join(", ")}.`,
    );
  }
  const named = handles.filter((handle) => handle.operation(query) || handle.mayDiscover(query));
  return named.length > 0 ? named : handles;
}

async function operationsOf(
  scope: CallScope,
  handle: ConnectionHandle,
  alone: boolean,
): Promise<ConnectionOperations> {
  const permitted = (operations: Operation[]) =>
    operations.filter((each) => scope.rules(handle).permits(each.id) && !("undoOnly" in each));
  const own = permitted(handle.provider.operations);
  try {
    // Wait for a slow server to start only if there are no other operations to return.
    const found = await (alone && own.length === 0
      ? handle.discovered?.read()
      : handle.discovered?.readSoon());
    return { ...found, operations: [...own, ...permitted(found?.operations ?? [])] };
  } catch (error) {
    const { reason, message } = toProblem(error);
    return { operations: own, unchecked: { source: handle.name, reason, message } };
  }
}
