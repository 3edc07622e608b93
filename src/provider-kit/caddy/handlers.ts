import type { JsonObject } from "../../core/result.ts";
import { listAt, stringAt } from "./json.ts";

export const RESPONDERS = ["reverse_proxy", "static_response", "file_server", "error", "metrics"];

const MIDDLEWARE =
  `acme_server authentication copy_response copy_response_headers encode headers intercept invoke
  log_append map push request_body rewrite subroute templates tracing vars`.split(/\s+/);

export function isStandardHandler(name: string): boolean {
  return RESPONDERS.includes(name) || MIDDLEWARE.includes(name);
}

export function dialsOf(handler: JsonObject): string[] {
  if (handler.handler !== "reverse_proxy") return [];
  return listAt(handler, "upstreams").flatMap((upstream) => stringAt(upstream, "dial") ?? []);
}
