import {
  type CallToolResult,
  type Tool as ListedTool,
  McpServer,
  ProtocolError,
} from "@modelcontextprotocol/server";
import { messageOf } from "../model/errors.ts";
import type { Key } from "../model/keys.ts";
import type { World } from "../model/world.ts";
import { type Call, type Tool, Verbatim } from "../tools/tool.ts";
import { isListed, refusal } from "./access.ts";

const INVALID_PARAMS = -32602;

export interface Visit {
  world: World;
  tools: Map<string, Tool>;
  key: Key;
  inSession: boolean;
  /** Set once a tool's own code is reached. */
  ranTool: boolean;
}

/** A server for one request, so that a change to the key counts from the very next one. */
export function createServer(visit: Visit): McpServer {
  const { world, tools, key } = visit;
  const mcp = new McpServer({ name: "ci-hub", version: "1.0.0" });
  const { server } = mcp;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler("tools/list", () => ({
    tools: [...tools.values()].filter((tool) => isListed(world, key, tool)).map(listed),
  }));
  server.setRequestHandler("tools/call", ({ params: { name, arguments: args = {} } }) => {
    const tool = tools.get(name);
    // A session knows every tool and refuses; the server for one request never had the hidden ones.
    if (!tool || (!visit.inSession && !isListed(world, key, tool))) {
      throw new ProtocolError(INVALID_PARAMS, `Tool ${name} not found`);
    }
    const call = { world, key, args };
    const refused = refusal(tool, call);
    if (refused) return failure(refused);
    visit.ranTool = true;
    return run(tool, call);
  });
  return mcp;
}

function listed({ name, description, inputSchema, needs, escalates, annotations }: Tool): ListedTool {
  const hints = {
    readOnlyHint: needs === "read" && !escalates,
    destructiveHint: needs === "full" || escalates !== undefined,
  };
  return { name, description, inputSchema, annotations: annotations ?? hints };
}

async function run(tool: Tool, call: Call): Promise<CallToolResult> {
  call.world.calls.push({ name: tool.name, arguments: structuredClone(call.args) });
  try {
    const value = await tool.run(call);
    if (value instanceof Verbatim) return value.result;
    return { content: [{ type: "text", text: JSON.stringify(value ?? null) }] };
  } catch (error) {
    return failure(error);
  }
}

function failure(error: unknown): CallToolResult {
  return { content: [{ type: "text", text: messageOf(error) }], isError: true };
}
