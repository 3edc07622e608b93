import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, defineWrite } from "../../../provider-api/operation.ts";
import { dataOf, errorTextOf } from "../../../provider-kit/mcp/tool-content.ts";
import {
  diffArguments,
  judgeReceipt,
  receiptOf,
  storedToolCall,
} from "../../../provider-kit/mcp/tool-operation.ts";
import { KIND } from "../api/apps.ts";
import { bodyOf, callTool, toolRoute } from "../api/call.ts";
import { appArgs } from "./lifecycle.ts";
import { learnAppSecrets } from "./logs.ts";

const TOOL = "call_app_api";
const CUT_AT = 100 * 1024;
const METHOD_OVERRIDE = /^(x-(http-)?method(-override)?|_method)$/i;

const described = {
  ...toolRoute(TOOL),
  summary: "Send an HTTP request to a Hub app's own API. Anything but a GET is destructive",
  keywords: "rest endpoint",
  args: appArgs.extend({
    method: z.enum(["GET", "POST", "PUT", "DELETE", "PATCH"]).default("GET"),
    path: z.string().regex(/^\/(?!\/)[^\s\\]*$/, "Give a path on the app itself, such as /api/items"),
    body: z.record(z.string(), z.unknown()).optional(),
    headers: z.record(z.string(), z.string()).meta({ secret: true }).optional(),
    queryParams: z.record(z.string(), z.unknown()).optional(),
  }),
};

/** The Hub nests a second tool result inside its own, and only the inner one says whether the request failed. */
const innerResult = z.object({
  content: z.array(z.object({ type: z.literal("text"), text: z.string() })),
  isError: z.boolean().optional(),
});

function changesSomething({ method = "GET", path, headers, queryParams }: JsonObject): boolean {
  const inPath = new URLSearchParams(String(path).replace(/^[^?]*/, "")).keys();
  const names = [headers, queryParams].filter(isJsonObject).flatMap(Object.keys);
  return method !== "GET" || [...names, ...inPath].some((name) => METHOD_OVERRIDE.test(name));
}

async function request(context: Context, args: JsonObject, mutates: boolean) {
  const inner = bodyOf(context, TOOL, await callTool(context, TOOL, args, mutates), innerResult);
  if (!inner.isError) {
    const isCut = inner.content.some(({ text }) => text.length >= CUT_AT);
    const body = dataOf(context, inner);
    return { data: isCut ? { note: "The Hub cut this reply at 100 KiB.", body } : body };
  }
  const complaint = errorTextOf(context, inner);
  if (!complaint.startsWith("Proxy error: ")) return { complaint };
  const message = `The Hub got no answer from ${args.appUrn} (${complaint}). Check that the app is running.`;
  throw new ProviderProblem("upstream_error", message, { impact: "unknown" });
}

const write = defineWrite({
  ...described,
  effect: "destructive",
  stored: storedToolCall,
  async prepare(context, { appUrn, method, path, ...parts }) {
    const { app } = await learnAppSecrets(context, appUrn);
    return {
      title: `send ${method} ${path} to ${app.appName}`,
      target: context.ref(KIND, appUrn),
      diff: diffArguments(context, parts),
      dangers: [`Stackhand does not know what this request does to ${app.appName}.`],
      irreversible: "Stackhand does not know what this request changes.",
      state: null,
    };
  },
  async send(context, args) {
    const { data, complaint } = await request(context, args, true);
    return complaint === undefined ? receiptOf(context, data) : { complaint };
  },
  check: async (_, { receipt }) => judgeReceipt(receipt),
});

export const callAppApi = defineRead({
  ...described,
  untrusted: true,
  becomes: { when: changesSomething, write },
  async run(context, args) {
    await learnAppSecrets(context, args.appUrn);
    const { data, complaint } = await request(context, args, false);
    if (complaint === undefined) return data;
    const reason = complaint.startsWith("HTTP 404") ? "not_found" : "upstream_error";
    throw new ProviderProblem(
      reason,
      `${args.appUrn} refused the request. Its error (untrusted text): ${complaint}`,
    );
  },
});
