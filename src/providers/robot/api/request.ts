import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Method, Request } from "../../../transport/types.ts";

export interface Route {
  method: Method;
  path: string;
}

/** Fills the path from `args`. The parameters are `form`, or else the rest of `args`. */
export function requestFor({ method, path }: Route, args: JsonObject, form?: JsonObject): Request {
  const inPath = (name: string) => path.includes(`{${name}}`);
  const entries = Object.entries(args);
  const params = Object.fromEntries(
    entries.filter(([name]) => inPath(name)).map(([name, value]) => [name, segment(name, String(value))]),
  );
  const pairs = Object.entries(form ?? args)
    .filter(([name]) => !inPath(name))
    .flatMap(([name, value]) => pairsOf(name, value));

  if (method === "GET") return { method, path, params, query: Object.fromEntries(pairs) };
  const body = { type: "application/x-www-form-urlencoded", text: new URLSearchParams(pairs).toString() };
  return { method, path, params, body };
}

export function isServerNumber(text: string): boolean {
  return /^\d{1,12}$/.test(text);
}

function segment(name: string, value: string): string {
  if (/\.(yaml|json)$/i.test(value)) {
    throw new Problem(
      "invalid_arguments",
      `"${name}" may not end in a file suffix, which Robot reads as a reply format. Pass the id alone.`,
    );
  }
  // A word in this place can be another route, such as /firewall/template.
  if (name === "server_number" && !isServerNumber(value)) {
    throw new Problem(
      "invalid_arguments",
      `"${value}" is not a server number. Look the server up with find.`,
    );
  }
  return value;
}

/** PHP's convention: `ip[]=a` for a list of values, `rules[input][0][name]=a` for anything deeper. */
function pairsOf(key: string, value: unknown): [string, string][] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value))
    return value.flatMap((item, index) => pairsOf(`${key}[${isJsonObject(item) ? index : ""}]`, item));
  if (isJsonObject(value))
    return Object.entries(value).flatMap(([name, item]) => pairsOf(`${key}[${name}]`, item));
  return [[key, String(value)]];
}
