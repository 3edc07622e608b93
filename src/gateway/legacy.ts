import { finished } from "node:stream";
import {
  isInitializeRequest,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCRequest,
  type McpServer,
  ProtocolErrorCode,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { canShowForms } from "../mcp/approval.ts";
import type { HttpContext } from "./host-guard.ts";
import { eventStream, LegacyExchange } from "./legacy-exchange.ts";
import { Refusal } from "./refusal.ts";
import type { Sender, Session, Sessions } from "./session.ts";

const SESSION_HEADER = "mcp-session-id";
const SESSION_NOT_FOUND = -32001;
const LAST_WITH_BATCHES = "2025-03-26";
const invalid = { rpcCode: ProtocolErrorCode.InvalidRequest };

interface SessionInUse extends Session {
  /** The session and the caller together. Callers with their own tokens can share a session, but not its calls. */
  callsKey: string;
}

/** Serves revisions up to 2025-11-25. The only state kept for a session is its running requests. */
export class LegacyEndpoint {
  /** By session and caller, so that a cancellation or a person's answer finds its call. */
  private readonly running = new Map<string, Set<LegacyExchange>>();

  constructor(private readonly sessions: Sessions) {}

  async post(
    c: HttpContext,
    message: unknown,
    sender: Sender,
    makeServer: () => McpServer,
  ): Promise<Response> {
    if (isJSONRPCRequest(message) && message.method === "initialize") {
      const response = await this.exchange(c, message, undefined, makeServer);
      if (!isInitializeRequest(message)) return response;
      response.headers.set(
        SESSION_HEADER,
        this.sessions.issue(sender.sessionOwner, canShowForms(message.params.capabilities)),
      );
      return response;
    }

    const version = c.req.header("mcp-protocol-version");
    if (version !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) {
      throw new Refusal(
        400,
        `Unsupported protocol version. Use one of: ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")}.`,
        invalid,
      );
    }
    const session = await this.sessionOf(c, sender);
    if (isJSONRPCRequest(message)) return this.exchange(c, message, session, makeServer);
    if (!Array.isArray(message)) {
      await this.forward(message, session);
      return c.body(null, 202);
    }
    if (version !== undefined && version > LAST_WITH_BATCHES)
      throw new Refusal(
        400,
        `Revision ${version} has no batches. Send one JSON-RPC message in each request.`,
        invalid,
      );
    // Authentication has already counted one message.
    if (message.length > 1) await sender.count(message.length - 1);
    return this.batch(c, message, session, makeServer);
  }

  /** Sends all results together. A call in a batch cannot report progress or ask for approval. */
  private async batch(
    c: HttpContext,
    messages: unknown[],
    session: SessionInUse | undefined,
    makeServer: () => McpServer,
  ): Promise<Response> {
    const { json } = acceptsOf(c);
    // Each call listens for the end of the response.
    c.env.outgoing.setMaxListeners(0);
    const started = messages
      .filter(isJSONRPCRequest)
      .map((request) => this.exchange(c, request, session, makeServer, { json: true, stream: false }));
    const others = messages
      .filter((each) => !isJSONRPCRequest(each))
      .map((each) => this.forward(each, session));
    const [responses] = await Promise.all([Promise.all(started), ...others]);
    // A cancelled request has no result.
    const results = (await Promise.all(responses.map((response) => response.text()))).filter(Boolean);
    if (results.length === 0) return started.length === 0 ? c.body(null, 202) : eventStream([]);
    return json
      ? c.body(`[${results.join(",")}]`, 200, { "content-type": "application/json" })
      : eventStream(results);
  }

  /** Forwards an elicitation answer or a cancellation to its call. */
  private async forward(message: unknown, session: SessionInUse | undefined): Promise<void> {
    const calls = [...(this.running.get(session?.callsKey ?? "") ?? [])];
    if (isJSONRPCResponse(message)) for (const call of calls) call.answer(message);
    else if (!isJSONRPCNotification(message))
      throw new Refusal(400, "Send one JSON-RPC message in each request.", invalid);
    else if (message.method === "notifications/cancelled") {
      await calls.find(({ request }) => request.id === message.params?.requestId)?.close();
    }
  }

  async end(c: HttpContext, sender: Sender): Promise<Response> {
    const session = await this.sessionOf(c, sender);
    if (!session)
      throw new Refusal(405, "DELETE ends a session, and needs its Mcp-Session-Id.", {
        headers: { allow: "POST" },
      });
    await this.sessions.end(session);
    for (const call of this.running.get(session.callsKey) ?? []) await call.close();
    return c.body(null, 204);
  }

  /** A request without a session is served too. It cannot ask for approval, and a disconnect cancels it. */
  private async sessionOf(
    c: HttpContext,
    { caller, sessionOwner }: Sender,
  ): Promise<SessionInUse | undefined> {
    const id = c.req.header(SESSION_HEADER);
    if (id === undefined) return undefined;
    const session = await this.sessions.open(id, sessionOwner);
    if (session) return { ...session, callsKey: `${session.nonce} ${caller}` };
    throw new Refusal(404, "Session not found. Send initialize again.", { rpcCode: SESSION_NOT_FOUND });
  }

  private async exchange(
    c: HttpContext,
    request: JSONRPCRequest,
    session: SessionInUse | undefined,
    makeServer: () => McpServer,
    accepts = acceptsOf(c),
  ): Promise<Response> {
    const exchange = new LegacyExchange(request, accepts, () => session && this.forget(session, exchange));
    if (session)
      this.running.set(session.callsKey, (this.running.get(session.callsKey) ?? new Set()).add(exchange));
    await makeServer().connect(exchange);
    // In these revisions a disconnect does not cancel a call that has a session.
    finished(c.env.outgoing, () => (session ? exchange.lostClient() : exchange.close()));
    if (session?.canElicit && accepts.stream && request.method === "tools/call")
      await exchange.replayHandshake();
    exchange.onmessage?.(request);
    return exchange.response;
  }

  private forget({ callsKey }: SessionInUse, exchange: LegacyExchange): void {
    const calls = this.running.get(callsKey);
    calls?.delete(exchange);
    if (calls?.size === 0) this.running.delete(callsKey);
  }
}

function acceptsOf(c: HttpContext): { json: boolean; stream: boolean } {
  const accept = c.req.header("accept")?.toLowerCase() ?? "*/*";
  const accepts = { json: /json|\*\/\*/.test(accept), stream: /event-stream|\*\/\*/.test(accept) };
  if (accepts.json || accepts.stream) return accepts;
  throw new Refusal(406, "Accept application/json and text/event-stream.", invalid);
}
