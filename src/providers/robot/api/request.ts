import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Method, Request } from "../../../transport/types.ts";

export interface Route {
  method: Method;
  path: string;
}

/** Fills the path from `args`. The query or body is `form` if given, and otherwise the rest of `args`. */
export function requestFor({ method, path }: Route, args: JsonObject, form?: JsonObject): Request {
  const inPath = (name: string) => path.includes(`{${name}}`);
  const entries = Object.entries(args);
  const params = Object.fromEntries(
    entries
      .filter(([name]) => inPath(name))
      .map(([name, value]) => [name, toPathSegment(name, String(value))]),
  );
  const pairs = Object.entries(form ?? args)
    .filter(([name]) => !inPath(name))
    .flatMap(([name, value]) => toFormPairs(name, value));

  if (method === "GET") return { method, path, params, query: Object.fromEntries(pairs) };
  const body = { type: "application/x-www-form-urlencoded", text: new URLSearchParams(pairs).toString() };
  return { method, path, params, body };
}

export function isServerNumber(text: string): boolean {
  return /^\d{1,12}$/.test(text);
}

function toPathSegment(name: string, value: string): string {
  if (/\.(yaml|json)$/i.test(value)) {
    throw new Problem(
      "invalid_arguments",
      `"${name}" may not end in a file suffix, which Robot reads as a reply format. Pass the id alone.`,
    );
  }
  // A word in this position could reach another route, such as /firewall/template.
  if (name === "server_number" && !isServerNumber(value)) {
    throw new Problem(
      "invalid_arguments",
      `"${value}" is not a server number. Look the server up with find.`,
    );
  }
  return value;
}

/** PHP's convention: `ip[]=a` for a list of values, `rules[input][0][name]=a` for anything deeper. */
function toFormPairs(key: string, value: unknown): [string, string][] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value))
    return value.flatMap((item, index) => toFormPairs(`${key}[${isJsonObject(item) ? index : ""}]`, item));
  if (isJsonObject(value))
    return Object.entries(value).flatMap(([name, item]) => toFormPairs(`${key}[${name}]`, item));
  return [[key, String(value)]];
}
