import type { CallToolResult } from "@modelcontextprotocol/server";
import { isRecord } from "../../kit/exchange.ts";
import type { BridgedResult, BridgedTool, Json } from "../model/app-types.ts";
import { bridgedName, connect } from "../model/bridge.ts";
import { messageOf } from "../model/errors.ts";
import { type Call, OBJECT, STRING, type Tool, takesApp, text, urnOf, Verbatim } from "./tool.ts";

type Content = CallToolResult["content"][number];

function textItem(value: string): Content {
  return { type: "text", text: value };
}

function contentItem(item: Json): Content {
  const { type, data, mimeType } = item;
  if (type === "text" && typeof item.text === "string") return textItem(item.text);
  if ((type === "image" || type === "audio") && typeof data === "string" && typeof mimeType === "string") {
    return { type, data, mimeType };
  }
  return textItem(JSON.stringify(item));
}

function passedThrough({ content = [], structuredContent, isError }: BridgedResult, tool?: BridgedTool) {
  const items = content.map(contentItem);
  if (items.length === 0 && structuredContent) items.push(textItem(JSON.stringify(structuredContent)));
  if (isError && tool) {
    items.push(textItem(`Input schema of ${tool.name}: ${JSON.stringify(tool.inputSchema ?? OBJECT)}`));
  }
  return new Verbatim({ content: items, ...(isError && { isError }) });
}

async function ask(urn: string, tool: BridgedTool, args: unknown): Promise<BridgedResult> {
  try {
    return await tool.run(isRecord(args) ? args : {});
  } catch (error) {
    throw new Error(`MCP error from ${urn}: ${messageOf(error)}`);
  }
}

async function callBridged(call: Call) {
  const urn = urnOf(call);
  const name = text(call.args.tool);
  const wraps = call.world.settings.bridgedResults === "wrapped";
  let tool: BridgedTool | undefined;
  try {
    const { app, tools } = connect(call.world, urn);
    tool = tools.find((candidate) => [candidate.name, bridgedName(app, candidate.name)].includes(name));
    if (!tool) throw new Error(`MCP error from ${urn}: Unknown tool ${name}`);
    const result = await ask(urn, tool, call.args.arguments);
    return wraps ? result : passedThrough(result, tool);
  } catch (error) {
    if (wraps) return { error: messageOf(error), isError: true };
    return passedThrough({ content: [{ type: "text", text: messageOf(error) }], isError: true }, tool);
  }
}

export const APP_TOOL_CALL: Tool = {
  name: "hub_call_app_tool",
  description: "Calls a tool of an app's MCP server.",
  inputSchema: takesApp({ tool: STRING }, { arguments: OBJECT }),
  needs: "full",
  action: "view",
  run: callBridged,
};
