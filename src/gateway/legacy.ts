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
import type { Visit } from "./door.ts";
import { LegacyExchange } from "./legacy-exchange.ts";
import { Refusal } from "./refusal.ts";
import type { Session, Sessions } from "./session.ts";

const SESSION_HEADER = "mcp-session-id";
const SESSION_NOT_FOUND = -32001;
const invalid = { rpcCode: ProtocolErrorCode.InvalidRequest };

/** Serves revisions up to 2025-11-25. Nothing is held for a session but its requests that are running. */
export class LegacyEndpoint {
  /** By session nonce, so that a cancellation or a person's answer finds its call. */
  private readonly running = new Map<string, Set<LegacyExchange>>();

  constructor(private readonly sessions: Sessions) {}

  async post(c: Visit, message: unknown, caller: string, makeServer: () => McpServer): Promise<Response> {
    if (isJSONRPCRequest(message) && message.method === "initialize") {
      const response = await this.exchange(c, message, undefined, makeServer);
      if (!isInitializeRequest(message)) return response;
      response.headers.set(
        SESSION_HEADER,
        this.sessions.issue(caller, canShowForms(message.params.capabilities)),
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
    const session = await this.sessionOf(c, caller);
    if (isJSONRPCRequest(message)) return this.exchange(c, message, session, makeServer);

    const calls = [...(this.running.get(session?.nonce ?? "") ?? [])];
    if (isJSONRPCResponse(message)) for (const call of calls) call.answer(message);
    else if (!isJSONRPCNotification(message))
      throw new Refusal(400, "Send one JSON-RPC message in each request.", invalid);
    else if (message.method === "notifications/cancelled") {
      await calls.find(({ request }) => request.id === message.params?.requestId)?.close();
    }
    return c.body(null, 202);
  }

  async end(c: Visit, caller: string): Promise<Response> {
    const session = await this.sessionOf(c, caller);
    if (!session)
      throw new Refusal(405, "DELETE ends a session, and needs its Mcp-Session-Id.", {
        headers: { allow: "POST" },
      });
    await this.sessions.end(session);
    for (const call of this.running.get(session.nonce) ?? []) await call.close();
    return c.body(null, 204);
  }

  /** A request without a session is served too. It only cannot be cancelled, or ask a person. */
  private async sessionOf(c: Visit, caller: string): Promise<Session | undefined> {
    const id = c.req.header(SESSION_HEADER);
    if (id === undefined) return undefined;
    const session = await this.sessions.open(id, caller);
    if (session) return session;
    throw new Refusal(404, "Session not found. Send initialize again.", { rpcCode: SESSION_NOT_FOUND });
  }

  private async exchange(
    c: Visit,
    request: JSONRPCRequest,
    session: Session | undefined,
    makeServer: () => McpServer,
  ): Promise<Response> {
    const accept = c.req.header("accept") ?? "*/*";
    const accepts = { json: /json|\*\/\*/.test(accept), stream: /event-stream|\*\/\*/.test(accept) };
    if (!accepts.json && !accepts.stream)
      throw new Refusal(406, "Accept application/json and text/event-stream.", invalid);

    const exchange = new LegacyExchange(request, accepts, () => session && this.forget(session, exchange));
    if (session)
      this.running.set(session.nonce, (this.running.get(session.nonce) ?? new Set()).add(exchange));
    await makeServer().connect(exchange);
    c.env.outgoing.once("close", () => exchange.close());
    if (session?.canElicit && accepts.stream && request.method === "tools/call")
      await exchange.replayHandshake();
    exchange.onmessage?.(request);
    return exchange.response;
  }

  private forget({ nonce }: Session, exchange: LegacyExchange): void {
    const calls = this.running.get(nonce);
    calls?.delete(exchange);
    if (calls?.size === 0) this.running.delete(nonce);
  }
}
