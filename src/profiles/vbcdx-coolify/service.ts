import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import type * as z from "zod";
import { didYouMean } from "../../core/nearest.ts";
import type { JsonObject } from "../../core/result.ts";
import { VERSION } from "../../core/version.ts";
import { Engine } from "../../engine/runtime/engine.ts";
import { refused } from "./answer.ts";
import { type Credentials, providerOf, ToolCall } from "./call.ts";
import { describeTools, inputOf, SERVICE, type Transport, tools } from "./catalog.ts";
import { toToolResult } from "./envelope.ts";
import type { Settings } from "./settings.ts";
import type { Tool } from "./tool.ts";

/** The contract's tools on one transport, for as long as the process lasts. */
export class Service {
  readonly engine: Engine;
  private readonly listed;
  private readonly byName: Map<string, { tool: Tool; input: z.ZodType<JsonObject> }>;
  private readonly running = new Map<Promise<CallToolResult>, AbortController>();

  constructor(
    private readonly settings: Settings,
    transport: Transport,
  ) {
    this.engine = new Engine(settings.config, [providerOf()]);
    this.byName = new Map(tools.map((tool) => [tool.name, { tool, input: inputOf(tool, transport) }]));
    this.listed = describeTools(transport).map(({ effect, required_permissions, ...tool }) => ({
      ...tool,
      annotations: { readOnlyHint: effect === "read", destructiveHint: effect === "destructive" },
      _meta: { "vbcdx.coolify/effect": effect, "vbcdx.coolify/required_permissions": required_permissions },
    }));
  }

  /** Over HTTP this runs for every request, so it must stay cheap. */
  createServer(credentials: Credentials): McpServer {
    const mcp = new McpServer({ name: SERVICE, version: VERSION });
    mcp.server.registerCapabilities({ tools: {} });
    mcp.server.setRequestHandler("tools/list", () => ({ tools: this.listed }));
    mcp.server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
      this.call(params.name, params.arguments ?? {}, credentials, mcpReq.signal),
    );
    return mcp;
  }

  /** Cancels the running calls. A write that has been sent still reaches the journal. */
  async drain(): Promise<void> {
    for (const controller of this.running.values()) controller.abort();
    await Promise.allSettled(this.running.keys());
  }

  private async call(name: string, args: JsonObject, credentials: Credentials, cancelled: AbortSignal) {
    const found = this.byName.get(name);
    if (!found) {
      const message = `There is no such tool.${didYouMean(name, this.byName.keys())}`;
      const request = { method: "GET", path: "/", attempted: false };
      return toToolResult({ effect: "read", request }, refused("unsupported_operation", message));
    }
    const controller = new AbortController();
    const signal = AbortSignal.any([cancelled, controller.signal]);
    const call = new ToolCall(this.engine, this.settings, found.tool, credentials, signal).run(
      found.input,
      args,
    );
    this.running.set(call, controller);
    return call.finally(() => this.running.delete(call));
  }
}
