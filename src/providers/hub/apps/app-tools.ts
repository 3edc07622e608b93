import { type CallToolResult, isCallToolResult } from "@modelcontextprotocol/client";
import * as z from "zod";
import { didYouMean } from "../../../core/nearest.ts";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import { isJsonObject, toTable } from "../../../core/result.ts";
import { callTo, readCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, defineWrite } from "../../../provider-api/operation.ts";
import { dataOf, errorTextOf } from "../../../provider-kit/mcp/tool-content.ts";
import {
  diffArguments,
  judgeReceipt,
  receiptOf,
  storedToolCall,
} from "../../../provider-kit/mcp/tool-operation.ts";
import { tryParse } from "../../../transport/reply.ts";
import { anyApp, findListed, KIND, readApp } from "../api/apps.ts";
import { callRead, callTool, defineSimpleRead, type HubTool, toolRoute } from "../api/call.ts";
import { problemOf } from "../api/errors.ts";
import { learnGenerated } from "../api/form-secrets.ts";
import type { InstalledApp } from "../api/records.ts";
import { appArgs } from "./lifecycle.ts";
import { learnAppSecrets } from "./logs.ts";

const listedTool = z.looseObject({ name: z.string(), source: z.string() });
const listing = z.object({ tools: z.array(listedTool).default([]), tool: listedTool.optional() });
const wrappedFailure = z.object({ error: z.string(), isError: z.literal(true) });

/** Refusals that can only come from the Hub. Any other text might be the app's, after it has changed something. */
const HUB_REFUSAL = /^(Tool 'hub_call_app_tool'|APP_ACTION_GRANT_DENIED)/;
const NOT_REACHED =
  /^(?:App (\S+) (?:not found|is not running|is not installed|has no MCP server)|Failed to reconnect to (\S+?):?(?:\s|$))/;

function defineDocumentRead(tool: HubTool, member: "content" | "spec", summary: string, keywords: string) {
  return defineRead({
    ...toolRoute(tool),
    summary,
    keywords,
    args: z.strictObject({ appUrn: anyApp }),
    untrusted: true,
    async run(context, { appUrn }) {
      const { app, info } = await findListed(context, appUrn);
      if (app) await learnAppSecrets(context, info.urn);
      const shape = z.looseObject({ available: z.boolean() });
      const reply = await callRead(context, tool, { appUrn: info.urn }, shape);
      if (!reply.available)
        throw new ProviderProblem(
          "not_found",
          `${info.urn} does not provide this document. See hub.list_agent_apps.`,
        );
      const text = String(reply[member]);
      learnGenerated(context, info, text);
      return tryParse(text, z.looseObject({})) ?? text;
    },
  });
}

/** For a stopped or broken MCP server the Hub reports no error. It lists no tools, or those that it last saw. */
function whyToolsMayBeMissing(
  { app, info }: InstalledApp,
  tools: z.output<typeof listedTool>[],
): string | undefined {
  const hasServer = Boolean(info.mcp ?? (isJsonObject(info.agents) && info.agents.mcp));
  if (!hasServer) return undefined;
  if (app.status !== "running")
    return `${app.appName} is ${app.status}, so its MCP tools may be missing or outdated.`;
  if (tools.some(({ source }) => source === "mcp")) return undefined;
  return `The MCP server of ${app.appName} lists no tools, so the Hub probably cannot reach it. Read the app's logs.`;
}

const listAppTools = defineRead({
  ...toolRoute("list_app_tools"),
  summary: "List the tools that a Hub app offers to agents, or get one tool's schema",
  keywords: "mcp",
  args: appArgs.extend({ tool: z.string().optional() }),
  untrusted: true,
  async run(context, args) {
    const record = await readApp(context, args.appUrn);
    const { tools, tool } = await callRead(context, "list_app_tools", args, listing);
    if (tool) return tool;
    const caveat = whyToolsMayBeMissing(record, tools);
    if (caveat && tools.length === 0) throw new ProviderProblem("upstream_error", caveat);
    const note = args.tool ? "This release of the Hub gives no schemas." : caveat;
    return { tools: toTable(tools, ["name", "description", "source"]), note };
  },
});

/** Older releases return the app's whole result as JSON text, in a result that looks like a success. */
function unwrapped(result: CallToolResult): CallToolResult {
  const [item, other] = result.content;
  if (result.isError || other || item?.type !== "text") return result;
  const failure = tryParse(item.text, wrappedFailure);
  if (failure) return { content: [{ type: "text", text: failure.error }], isError: true };
  const inner = tryParse(item.text, z.looseObject({ content: z.array(z.unknown()) }));
  return isCallToolResult(inner) ? inner : result;
}

/** Fails early, so that nobody is asked to approve a call to a tool that does not exist. */
async function requireOffered(context: Context, appUrn: string, tool: string): Promise<void> {
  const { tools } = await callRead(context, "list_app_tools", { appUrn }, listing);
  const found = tools.find(({ name }) => name === tool || name.endsWith(`__${tool}`));
  if (found?.source === "openapi") {
    throw new Problem(
      "invalid_arguments",
      `${tool} is a route of the app's API. Call it with hub.call_app_api.`,
    );
  }
  if (found || !tools.some(({ source }) => source === "mcp")) return;
  const names = tools.map(({ name }) => name.replace(/^.*?__/, ""));
  throw new Problem("not_found", `${appUrn} lists no tool "${tool}".${didYouMean(tool, names)}`, {
    next: [readCall(callTo("hub.list_app_tools", { appUrn }))],
  });
}

const callAppTool = defineWrite({
  ...toolRoute("call_app_tool"),
  summary: "Call a tool of a Hub app's own MCP server",
  effect: "destructive",
  args: appArgs.extend({ tool: z.string().min(1), arguments: z.record(z.string(), z.unknown()).optional() }),
  stored: storedToolCall,
  async prepare(context, { appUrn, tool, arguments: given = {} }) {
    const { app } = await learnAppSecrets(context, appUrn);
    await requireOffered(context, appUrn, tool);
    return {
      title: `call ${tool} of ${app.appName}`,
      target: context.ref(KIND, appUrn),
      diff: diffArguments(context, given),
      dangers: [
        "The effects of an app's tool are not known, because the Hub does not pass on its annotations.",
      ],
      irreversible: "Stackhand does not know what this tool changes.",
      state: null,
    };
  },
  async send(context, args) {
    const result = unwrapped(await callTool(context, "call_app_tool", args, true));
    if (!result.isError) return receiptOf(context, dataOf(context, result));
    const complaint = errorTextOf(context, result);
    if (HUB_REFUSAL.test(complaint)) throw problemOf(context, "call_app_tool", complaint);
    const said = `"${context.connection.name}" says: ${complaint.replace(/\.?$/, ".")}`;
    // The error must name this app, since the app's tool could use the same words about something else.
    if (NOT_REACHED.exec(complaint)?.includes(args.appUrn)) throw new ProviderProblem("upstream_error", said);
    if (complaint.startsWith("MCP stdio timeout for"))
      throw new ProviderProblem("timeout", said, { impact: "unknown" });
    return { complaint };
  },
  check: async (_, { receipt }) => judgeReceipt(receipt),
});

export const agentOperations = [
  defineSimpleRead(
    "list_agent_apps",
    "List the Hub apps that offer agents a skill, an API or tools",
    "mcp",
    "apps",
  ),
  defineDocumentRead(
    "get_app_skill",
    "content",
    "Get a Hub app's instructions for agents",
    "guide how to use",
  ),
  defineDocumentRead(
    "get_app_openapi",
    "spec",
    "Get the OpenAPI document of a Hub app",
    "api routes swagger",
  ),
  listAppTools,
  callAppTool,
];
