import { isRecord } from "../../kit/exchange.ts";
import type { Json } from "../model/app-types.ts";
import { requireApp } from "../model/apps.ts";
import { type Call, OBJECT, STRING, type Tool, takesApp, text, urnOf } from "./tool.ts";

const MAX_BODY = 100 * 1024;
const APP_ORIGIN = "http://app.hub.test";
const METHOD_OVERRIDE = /^(x-http-method(-override)?|x-method-override|_method)$/i;

function recordOf(value: unknown): Json {
  return isRecord(value) ? value : {};
}

function changesSomething({ method, path, headers, queryParams }: Json): boolean {
  const inPath = URL.parse(String(path), APP_ORIGIN)?.searchParams.keys() ?? [];
  const names = [...Object.keys(recordOf(headers)), ...Object.keys(recordOf(queryParams)), ...inPath];
  return String(method).toUpperCase() !== "GET" || names.some((name) => METHOD_OVERRIDE.test(name));
}

/** Shaped like a tool result, and then encoded as JSON text like any other value. */
function inner(body: string, failed: boolean) {
  return { content: [{ type: "text", text: body }], ...(failed && { isError: true }) };
}

function proxy(call: Call) {
  const { args } = call;
  const app = requireApp(call.world, urnOf(call));
  const url = URL.parse(text(args.path), APP_ORIGIN);
  if (url?.origin !== APP_ORIGIN) return inner("Proxy error: the path leads away from the app", true);
  if (app.status !== "running" || app.sim.unreachable) return inner("Proxy error: fetch failed", true);

  const { status = 200, body = "" } = app.agent.api?.({
    method: text(args.method).toUpperCase(),
    path: url.pathname,
    query: { ...Object.fromEntries(url.searchParams), ...recordOf(args.queryParams) },
    headers: recordOf(args.headers),
    body: args.body,
  }) ?? { status: 404, body: "Not Found" };
  const whole = typeof body === "string" ? body : JSON.stringify(body);
  const shown = whole.length > MAX_BODY ? `${whole.slice(0, MAX_BODY)}\n[truncated]` : whole;
  return status < 400 ? inner(shown, false) : inner(`HTTP ${status}: ${shown}`, true);
}

export const APP_API_TOOL: Tool = {
  name: "hub_call_app_api",
  description: "Sends an HTTP request to an installed app.",
  inputSchema: takesApp(
    { method: { ...STRING, enum: ["GET", "POST", "PUT", "DELETE", "PATCH"] }, path: STRING },
    { body: OBJECT, headers: OBJECT, queryParams: OBJECT },
  ),
  needs: "read",
  escalates: changesSomething,
  action: "view",
  run: proxy,
};
