import type { Context } from "../../provider-api/context.ts";
import type { Operation } from "../../provider-api/operation.ts";
import type { Priority } from "../../transport/rate-limit.ts";
import type { Request } from "../../transport/types.ts";
import type { CallScope } from "./call-scope.ts";
import type { ConnectionHandle } from "./connection-handle.ts";

/**
 * A context for reads that the caller did not ask for by name, such as a diagnosis makes. Each request is held
 * to `allow` and `deny` as the operation that makes the same request, so no provider has to remember to.
 */
export function indirectReadContext(
  scope: CallScope,
  handle: ConnectionHandle,
  priority?: Priority,
): Context {
  const context = scope.context(handle, priority);
  const rules = scope.rules(handle);
  if (rules.permitsAll) return context;

  const permitted = (request: Request) => {
    const alike = handle.provider.operations.filter((operation) => makes(operation, request));
    if (alike.length > 0 && !alike.some(({ id }) => rules.permits(id))) rules.require(alike[0]?.id);
    return request;
  };
  return {
    ...context,
    http: {
      send: async (request) => context.http.send(permitted(request)),
      json: async (request, shape) => context.http.json(permitted(request), shape),
    },
    list: (kind) => scope.list(handle, handle.kind(kind), false, { priority }),
  };
}

function makes({ effect, method, path }: Operation, request: Request): boolean {
  const unnamed = (template: string) => template.replace(/\{\w+\}/g, "{}");
  return effect === "read" && method === request.method && unnamed(path) === unnamed(request.path);
}
