import type { Context } from "../../provider-api/context.ts";
import type { Operation } from "../../provider-api/operation.ts";
import type { Priority } from "../../transport/rate-limit.ts";
import type { Request } from "../../transport/types.ts";
import type { CallScope } from "./call-scope.ts";
import type { ConnectionHandle } from "./connection-handle.ts";

/**
 * A context for reads that the caller did not name, such as those of a diagnosis. Each request is checked against
 * `allow` and `deny` under the id of the read operation with the same route, so that providers need not check.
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
    const matching = handle.provider.operations.filter((operation) => hasRoute(operation, request));
    if (matching.length > 0 && !matching.some(({ id }) => rules.permits(id))) rules.require(matching[0]?.id);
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

function hasRoute({ effect, method, path }: Operation, request: Request): boolean {
  const unnamed = (template: string) => template.replace(/\{\w+\}/g, "{}");
  return effect === "read" && method === request.method && unnamed(path) === unnamed(request.path);
}
