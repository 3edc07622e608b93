import { randomUUID } from "node:crypto";
import {
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type JSONRPCResponse,
  LATEST_PROTOCOL_VERSION,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/server";

/** Shorter than the idle timeout of common proxies, since a person may take minutes to answer. */
const KEEP_ALIVE_MS = 15_000;
const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache",
  "x-accel-buffering": "no",
};

const event = (json: string) => `event: message\ndata: ${json}\n\n`;

/** A complete event stream of these JSON messages. */
export function eventStream(messages: string[]): Response {
  return new Response(messages.map(event).join(""), { headers: STREAM_HEADERS });
}

/**
 * The transport for one request of a 2025 client. The reply is plain JSON if the result is the only message, and an
 * event stream if progress or an elicitation precedes it.
 */
export class LegacyExchange implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  readonly response: Promise<Response>;
  private respond: (response: Response) => void = () => {};
  private handshakeDone: () => void = () => {};
  private stream: ReadableStreamDefaultController<string> | undefined;
  /** The server's pending request ids, by the random ids sent to the client, since every server counts from 0. */
  private readonly questions = new Map<string, RequestId>();
  private keepAlive: NodeJS.Timeout | undefined;
  private clientLost = false;
  private closed = false;

  constructor(
    readonly request: JSONRPCRequest,
    private readonly accepts: { json: boolean; stream: boolean },
    private readonly onEnd: () => void,
  ) {
    this.response = new Promise((resolve) => {
      this.respond = resolve;
    });
  }

  async start(): Promise<void> {}

  /** This request's server has not seen the client's `initialize`, and would not elicit without its capabilities. */
  replayHandshake(): Promise<void> {
    const params = {
      protocolVersion: LATEST_PROTOCOL_VERSION,
      capabilities: { elicitation: { form: {} } },
      clientInfo: { name: "session", version: "0" },
    };
    return new Promise<void>((resolve) => {
      this.handshakeDone = resolve;
      this.onmessage?.({ jsonrpc: "2.0", id: randomUUID(), method: "initialize", params });
    });
  }

  /** Forwards the client's answer, if it belongs to this exchange. */
  answer(response: JSONRPCResponse): void {
    const id = this.questions.get(String(response.id));
    this.questions.delete(String(response.id));
    if (id !== undefined) this.onmessage?.({ ...response, id });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.closed) return;
    if (isJSONRPCRequest(message)) {
      if (this.clientLost) return this.close();
      const id = randomUUID();
      this.questions.set(id, message.id);
      return this.emit({ ...message, id });
    }
    if (!isJSONRPCResponse(message)) return this.accepts.stream ? this.emit(message) : undefined;
    if (message.id !== this.request.id) return this.handshakeDone();

    if (this.stream || !this.accepts.json) this.emit(message);
    else this.respond(Response.json(message));
    await this.close();
  }

  /** After a disconnect the call keeps running, unless it is waiting for the client's answer. */
  async lostClient(): Promise<void> {
    this.clientLost = true;
    if (this.questions.size > 0) await this.close();
  }

  /** Also aborts the handler, if it still runs. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    clearInterval(this.keepAlive);
    this.stream?.close();
    // A cancelled request has no result. This does nothing if a reply has begun.
    this.respond(eventStream([]));
    this.onclose?.();
    this.onEnd();
  }

  private emit(message: JSONRPCMessage): void {
    if (this.clientLost) return;
    if (!this.stream) {
      const events = new ReadableStream<string>({
        start: (controller) => {
          this.stream = controller;
        },
        cancel: () => {
          this.stream = undefined;
          return this.lostClient();
        },
      });
      this.keepAlive = setInterval(() => this.stream?.enqueue(": waiting\n\n"), KEEP_ALIVE_MS);
      this.respond(new Response(events.pipeThrough(new TextEncoderStream()), { headers: STREAM_HEADERS }));
    }
    this.stream?.enqueue(event(JSON.stringify(message)));
  }
}
