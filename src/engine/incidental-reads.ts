import type { Context } from "../catalog/context.ts";
import type { Operation } from "../catalog/operation.ts";
import type { Priority } from "../upstream/allowance.ts";
import type { Request } from "../upstream/types.ts";
import type { Link } from "./link.ts";
import type { Scope } from "./scope.ts";

/**
 * A context for reads that the caller did not ask for by name, such as a diagnosis makes. Each request is held
 * to `allow` and `deny` as the operation that makes the same request, so no provider has to remember to.
 */
export function incidentalContext(scope: Scope, link: Link, priority?: Priority): Context {
  const context = scope.context(link, priority);
  const rules = scope.rules(link);
  if (rules.permitsAll) return context;

  const permitted = (request: Request) => {
    const alike = link.provider.operations.filter((operation) => makes(operation, request));
    if (alike.length > 0 && !alike.some(({ id }) => rules.permits(id))) rules.require(alike[0]?.id);
    return request;
  };
  return {
    ...context,
    http: {
      send: async (request) => context.http.send(permitted(request)),
      json: async (request, shape) => context.http.json(permitted(request), shape),
    },
    list: (kind) => scope.list(link, link.kind(kind), false, { priority }),
  };
}

function makes({ effect, method, path }: Operation, request: Request): boolean {
  const unnamed = (template: string) => template.replace(/\{\w+\}/g, "{}");
  return effect === "read" && method === request.method && unnamed(path) === unnamed(request.path);
}
