import {
  type CallToolResult,
  Client,
  ProtocolError,
  type RequestOptions,
  type Tool,
} from "@modelcontextprotocol/client";
import { messageOf, Problem, ProviderProblem } from "../../core/problem.ts";
import { VERSION } from "../../core/version.ts";
import type { CallOptions } from "../client.ts";
import type { ToolCall, Tools } from "./types.ts";

const MAX_ERROR_LENGTH = 700;
/** A malformed request, an unknown method and bad parameters are refused before a tool runs. */
const REFUSALS = new Map<number, "invalid_arguments" | "unsupported">([
  [-32600, "invalid_arguments"],
  [-32601, "unsupported"],
  [-32602, "invalid_arguments"],
]);

/** One request, or the pages of one list, on a connected client. */
export interface McpRequest<Answer> {
  mutates: boolean;
  run(client: Client, options: RequestOptions): Promise<Answer>;
}

export type Runner = <Answer>(request: McpRequest<Answer>) => Promise<Answer>;

export function newClient(mode: "legacy" | "auto"): Client {
  // The default logger writes to standard output, which may be our own MCP channel.
  const logger = { debug() {}, warn() {} };
  return new Client({ name: "stackhand", version: VERSION }, { versionNegotiation: { mode }, logger });
}

/** Lists and calls tools, independently of the transport. */
export class ToolCaller {
  /** Kept because revision 2026-07-28 copies into headers the arguments that a tool's schema marks. */
  private schemas = new Map<string, Tool["inputSchema"]>();

  constructor(private readonly name: string) {}

  within(callOptions: CallOptions, runner: Runner): Tools {
    return {
      list: () => runner({ mutates: false, run: (client, options) => this.list(client, options) }),
      call: async (call) => {
        if (call.mutates && !callOptions.mayMutate) {
          throw new Problem("capability", `${call.name} changes things, and this call may only read.`);
        }
        const run = (client: Client, options: RequestOptions) =>
          this.call(client, options, call, callOptions);
        return runner({ mutates: call.mutates, run });
      },
    };
  }

  private async list(client: Client, options: RequestOptions): Promise<Tool[]> {
    if (!client.getServerCapabilities()?.tools) {
      throw new ProviderProblem("unsupported", `"${this.name}" is an MCP server, but offers no tools.`);
    }
    const { tools } = await client.listTools(undefined, { ...options, cacheMode: "bypass" });
    this.schemas = new Map(tools.map(({ name, inputSchema }) => [name, inputSchema]));
    return tools;
  }

  private call(
    client: Client,
    options: RequestOptions,
    call: ToolCall,
    callOptions: CallOptions,
  ): Promise<CallToolResult> {
    const { name } = call;
    const { progress: report, redactor } = callOptions;
    const onprogress: RequestOptions["onprogress"] =
      report &&
      (({ message, progress, total }) => {
        const count = total === undefined ? `${progress}` : `${progress} of ${total}`;
        report(redactor.text(`${name}: ${message?.slice(0, 4000) ?? count}`).slice(0, 200));
      });
    // Omit the output schema, so that the SDK cannot reject a result after the tool has run.
    const toolDefinition = { name, inputSchema: this.schemas.get(name) ?? { type: "object" as const } };
    return client.callTool({ name, arguments: call.arguments }, { ...options, onprogress, toolDefinition });
  }
}

/** Converts an error thrown by the SDK into a `Problem`. */
export function problemOf(
  error: unknown,
  name: string,
  { redactor }: Pick<CallOptions, "redactor">,
): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof Error && error.cause instanceof Problem) return error.cause;
  const said = redactor.text(messageOf(error).slice(0, 20 * MAX_ERROR_LENGTH)).slice(0, MAX_ERROR_LENGTH);
  if (!(error instanceof ProtocolError)) {
    const message = `"${name}" did not send a valid MCP answer (${said.replace(/\s+/g, " ")}).`;
    return new ProviderProblem("unexpected_response", message, { impact: "unknown" });
  }
  const refusal = REFUSALS.get(error.code);
  return new ProviderProblem(
    refusal ?? "upstream_error",
    `"${name}" answered with error ${error.code}: ${said}`,
    {
      code: String(error.code),
      impact: refusal ? "none" : "finished",
    },
  );
}

/** Copies a problem with the impact `none`, for a failure before the call was sent. */
export function withoutImpact(problem: Problem): Problem {
  if (!(problem instanceof ProviderProblem)) return problem;
  const { reason, message, status, code, retryAfterMs } = problem;
  return new ProviderProblem(reason, message, { status, code, retryAfterMs });
}

/** Waits for a promise that several callers share, until this caller is cancelled. */
export function awaitWithin<Value>(shared: Promise<Value>, { signal }: CallOptions): Promise<Value> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new ProviderProblem("interrupted", "The call was cancelled."));
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    shared.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}
