import { type Client, ProtocolError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Connection } from "../../config/types.ts";
import { hasReason, type Problem, ProviderProblem } from "../../core/problem.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { CallOptions, ProviderClient } from "../client.ts";
import { fetchThrough, NO_ANSWER, noAnswer, type Sender } from "./fetch.ts";
import { awaitWithin, type McpRequest, newClient, problemOf, ToolCaller, withoutImpact } from "./sdk.ts";
import type { ToolServer, Tools } from "./types.ts";

/** A header that tells our `fetch` which call a request belongs to. Removed before the request is sent. */
const CALL_ID_HEADER = "x-stackhand-ticket";
/** `ProviderClient` enforces the deadline, so the SDK's timeout only has to be later. */
const SDK_SLACK_MS = 5000;
const CLOSE_TIMEOUT_MS = 1000;
/** How long a stream may stay open after its answer. If it ends by then, its socket is reused. */
const LINGER_MS = 200;

const PING: McpRequest<unknown> = {
  mutates: false,
  run: (client, options) => client.ping(options),
};

interface Session {
  client: Client;
  transport: StreamableHTTPClientTransport;
}

/** An MCP server at a Streamable HTTP endpoint, on either revision. */
export class McpEndpoint implements ToolServer {
  private readonly caller: ToolCaller;
  private readonly senders = new Map<string, Sender>();
  private lastCallId = 0;
  private session: Promise<Session> | undefined;
  /** The deadline for requests outside any call: the handshake, notifications and ending the session. */
  private ownDeadline: number | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly client: ProviderClient,
    private readonly redactor: Redactor,
  ) {
    this.caller = new ToolCaller(connection.name);
  }

  within(callOptions: CallOptions): Tools {
    return this.caller.within(callOptions, async (request) => {
      if (!request.mutates) return this.read(request, callOptions);
      await this.renewSession(callOptions);
      return this.attempt(request, callOptions);
    });
  }

  async close(): Promise<void> {
    const opening = this.session;
    this.session = undefined;
    // Do not wait for a pending handshake: it ends when `ProviderClient` closes its sockets.
    const session = await Promise.race([opening, undefined]).catch(() => undefined);
    this.ownDeadline = Date.now() + CLOSE_TIMEOUT_MS;
    await session?.transport.terminateSession().catch(() => {});
    await session?.client.close();
  }

  private async read<Answer>(request: McpRequest<Answer>, callOptions: CallOptions): Promise<Answer> {
    try {
      return await this.attempt(request, callOptions);
    } catch (error) {
      if (!(error instanceof LostSession)) throw error;
      return this.attempt(request, callOptions);
    }
  }

  /** A write is never retried, so ping first to check that the session still exists. */
  private async renewSession(callOptions: CallOptions): Promise<void> {
    const { transport } = await awaitWithin(this.open(callOptions), callOptions);
    if (transport.sessionId === undefined) return;
    await this.read(PING, callOptions).catch((problem: Problem) => {
      if (!hasReason(problem, "unsupported")) throw withoutImpact(problem);
    });
  }

  private async attempt<Answer>(
    { mutates, run }: McpRequest<Answer>,
    callOptions: CallOptions,
  ): Promise<Answer> {
    const opening = this.open(callOptions);
    const { client, transport } = await awaitWithin(opening, callOptions);
    const callId = String(++this.lastCallId);
    const [hangUp, cancel] = [new AbortController(), new AbortController()];
    const signal = AbortSignal.any([hangUp.signal, ...(callOptions.signal ? [callOptions.signal] : [])]);
    let failure: unknown;
    this.senders.set(callId, {
      http: this.client.within({ ...callOptions, signal }),
      mutates,
      onProblem(problem) {
        failure = problem;
        // A write that is merely slow is left to finish.
        if (hasReason(problem, "interrupted") || (hasReason(problem, "timeout") && !mutates)) cancel.abort();
      },
    });
    try {
      const timeout = callOptions.deadline - Date.now() + SDK_SLACK_MS;
      return await run(client, { headers: { [CALL_ID_HEADER]: callId }, signal: cancel.signal, timeout });
    } catch (error) {
      const problem = this.explain(failure ?? error, callOptions);
      if (!isOutdated(problem)) throw problem;
      if (this.session === opening) this.session = undefined;
      const isLost =
        transport.sessionId !== undefined && (problem.status === 404 || /session/i.test(problem.message));
      throw isLost || /protocol version|session/i.test(problem.message)
        ? new LostSession(this.connection.name)
        : problem;
    } finally {
      this.senders.delete(callId);
      setTimeout(() => hangUp.abort(), LINGER_MS).unref();
    }
  }

  private open(callOptions: CallOptions): Promise<Session> {
    this.session ??= this.handshake(callOptions.deadline).catch((error: unknown) => {
      this.session = undefined;
      throw withoutImpact(this.explain(error, callOptions));
    });
    return this.session;
  }

  private async handshake(deadline: number): Promise<Session> {
    const { url, name, timeoutMs } = this.connection;
    // Some servers require the trailing slash.
    const path = url.endsWith("/") ? "/" : "";
    let failure: unknown;
    const transport = new StreamableHTTPClientTransport(new URL(url), {
      fetch: (_, init = {}) => {
        const headers = new Headers(init.headers);
        const sender = this.senders.get(headers.get(CALL_ID_HEADER) ?? "") ?? {
          http: this.client.within({
            deadline: this.ownDeadline ?? Date.now() + timeoutMs,
            mayMutate: false,
            redactor: this.redactor,
          }),
          mutates: false,
          onProblem(problem) {
            failure = problem;
          },
        };
        headers.delete(CALL_ID_HEADER);
        return fetchThrough(sender, path, { ...init, headers }, name);
      },
    });
    const client = newClient("auto");
    this.ownDeadline = deadline;
    try {
      await client.connect(transport, { timeout: deadline - Date.now() + SDK_SLACK_MS });
      return { client, transport };
    } catch (error) {
      throw failure ?? error;
    } finally {
      this.ownDeadline = undefined;
    }
  }

  private explain(error: unknown, callOptions: CallOptions): Problem {
    const { name } = this.connection;
    return error instanceof ProtocolError && error.code === NO_ANSWER
      ? noAnswer(name)
      : problemOf(error, name, callOptions);
  }
}

class LostSession extends ProviderProblem {
  constructor(name: string) {
    super(
      "conflict",
      `"${name}" has lost its session, possibly after a restart, and did nothing. Make the call again.`,
    );
  }
}

/** Whether the error suggests that the server has restarted or changed since the handshake. */
function isOutdated(problem: Problem): problem is ProviderProblem {
  return (
    problem instanceof ProviderProblem &&
    [400, 404].includes(problem.status ?? 0) &&
    problem.code !== "-32602"
  );
}
