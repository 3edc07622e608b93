import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../core/result.ts";
import type { CallOptions } from "../client.ts";

export interface ToolCall {
  name: string;
  arguments: JsonObject;
  /** A mutating call needs `mayMutate`, and is retried only if the server provably did not act. */
  mutates: boolean;
}

/**
 * An MCP server's tools. Both methods throw a `ProviderProblem` if there is no result; for a JSON-RPC error its `code`
 * is that error's number. A result with `isError` is returned unchanged.
 */
export interface Tools {
  /** Reads every page, with no cache. */
  list(): Promise<Tool[]>;
  call(call: ToolCall): Promise<CallToolResult>;
}

/** A session or process that lasts between calls. Nothing is opened before the first call. */
export interface ToolServer {
  within(callOptions: CallOptions): Tools;
  close(): Promise<void>;
}
