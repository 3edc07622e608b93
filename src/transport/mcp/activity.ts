import type { Tool } from "@modelcontextprotocol/client";
import { hasReason, messageOf } from "../../core/problem.ts";
import type { Budget } from "../client.ts";
import type { ToolServer, Tools } from "./types.ts";

/** Wraps a tool server and records its latest answer and error. Times are milliseconds since the epoch. */
export class WatchedServer implements ToolServer {
  answeredAt: number | undefined;
  /** Redacted. A tool's own `isError` is an answer, and is not counted here. */
  lastError: { at: number; message: string } | undefined;
  listed: Tool[] | undefined;

  constructor(private readonly server: ToolServer) {}

  within(budget: Budget): Tools {
    const tools = this.server.within(budget);
    return {
      list: async () => {
        this.listed = await this.watch(tools.list(), budget);
        return this.listed;
      },
      call: (call) => this.watch(tools.call(call), budget),
    };
  }

  close(): Promise<void> {
    return this.server.close();
  }

  private async watch<Answer>(attempt: Promise<Answer>, { redactor }: Budget): Promise<Answer> {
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
