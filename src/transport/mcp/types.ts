import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../core/result.ts";
import type { Budget } from "../client.ts";

export interface ToolCall {
  name: string;
  arguments: JsonObject;
  /** Such a call needs a budget that may mutate, and is never repeated unless upstream provably did not act. */
  mutates: boolean;
}

/**
 * An upstream that is an MCP server. Both methods throw an `UpstreamProblem` for whatever is no result; for a
 * JSON-RPC error its `code` is that error's number. A result with `isError` is returned as it is.
 */
export interface Tools {
  /** Every page, afresh. */
  list(): Promise<Tool[]>;
  call(call: ToolCall): Promise<CallToolResult>;
}

/** What lasts between calls: a session, or a process. Nothing is opened before the first call. */
export interface ToolServer {
  within(budget: Budget): Tools;
  close(): Promise<void>;
}
