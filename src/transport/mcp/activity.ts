import type { Tool } from "@modelcontextprotocol/client";
import { hasReason, messageOf } from "../../core/problem.ts";
import type { CallOptions } from "../client.ts";
import type { ToolServer, Tools } from "./types.ts";

/** Wraps a tool server and records its latest answer and error. Times are milliseconds since the epoch. */
export class WatchedServer implements ToolServer {
  answeredAt: number | undefined;
  /** Redacted. A tool's own `isError` is an answer, and is not counted here. */
  lastError: { at: number; message: string } | undefined;
  listed: Tool[] | undefined;

  constructor(private readonly server: ToolServer) {}

  within(callOptions: CallOptions): Tools {
    const tools = this.server.within(callOptions);
    return {
      list: async () => {
        this.listed = await this.watch(tools.list(), callOptions);
        return this.listed;
      },
      call: (call) => this.watch(tools.call(call), callOptions),
    };
  }

  close(): Promise<void> {
    return this.server.close();
  }

  private async watch<Answer>(attempt: Promise<Answer>, { redactor }: CallOptions): Promise<Answer> {
    try {
      const answer = await attempt;
      this.answeredAt = Date.now();
      return answer;
    } catch (error) {
      if (!hasReason(error, "interrupted"))
        this.lastError = { at: Date.now(), message: redactor.text(messageOf(error)) };
      throw error;
    }
  }
}
