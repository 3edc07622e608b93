import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";

export interface RouteTemplate {
  method: string;
  /** Such as `/applications/{uuid}/stop`. */
  path: string;
}

export type Router<R> = (
  method: string,
  path: string,
) => { route: R; params: Record<string, string> } | undefined;

/**
 * Paths are decoded and dot segments resolved before matching. That is the least forgiving thing a real
 * server does, so a client that lets `../` or `%2F` into an id visibly lands on another route.
 */
export function createRouter<R extends RouteTemplate>(routes: readonly R[]): Router<R> {
  const table = routes
    .map((route) => ({ route, template: segments(route.path), placeholders: route.path.split("{").length }))
    .sort((a, b) => a.placeholders - b.placeholders);

  return (method, path) => {
    const actual = segments(posix.normalize(percentDecode(path)));
    for (const { route, template } of table) {
      const params = route.method === method ? bind(template, actual) : undefined;
      if (params) return { route, params };
    }
    return undefined;
  };
}

function segments(path: string): string[] {
  return path.split("/").filter(Boolean);
}

function bind(template: string[], actual: string[]): Record<string, string> | undefined {
  if (template.length !== actual.length) return undefined;
  const params: Record<string, string> = {};
  for (const [index, part] of template.entries()) {
    const value = actual[index] ?? "";
    if (part.startsWith("{")) params[part.slice(1, -1)] = value;
    else if (part !== value) return undefined;
  }
  return params;
}
