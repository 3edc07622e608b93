import { PassThrough, type Readable, type Writable } from "node:stream";
import {
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCMessage,
  ProtocolErrorCode,
  type Transport,
} from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { readBatch } from "./batch.ts";

const NEWLINE = 0x0a;
/** The same limit as over HTTP. */
const MAX_BATCH_BYTES = 1024 * 1024;

interface Batch {
  waiting: Set<unknown>;
  replies: JSONRPCMessage[];
}

/** Wraps the SDK's stdio transport to add batches, which the SDK would leave unanswered. */
export class StdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onerror?: Transport["onerror"];
  onclose?: Transport["onclose"];
  private readonly singles = new PassThrough();
  private readonly inner: StdioServerTransport;
  private readonly batches = new Set<Batch>();
  /** The state of the line being read: empty so far, a single message, or part of a batch. */
  private line: "empty" | "single" | { parts: Buffer[]; bytes: number } = "empty";

  constructor(
    private readonly input: Readable = process.stdin,
    private readonly output: Writable = process.stdout,
  ) {
    this.inner = new StdioServerTransport(this.singles, output);
  }

  async start(): Promise<void> {
    this.inner.onmessage = (message) => this.receive(message);
    this.inner.onerror = (error) => this.onerror?.(error);
    this.inner.onclose = () => {
      this.input.off("data", this.read).pause();
      this.onclose?.();
    };
    await this.inner.start();
    const end = () => this.singles.end();
    this.input.on("data", this.read).once("end", end).once("close", end).on("error", this.inner.onerror);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const isTaken = isJSONRPCResponse(message) && this.settle(message.id, message);
    if (!isTaken) await this.inner.send(message);
  }

  close(): Promise<void> {
    return this.inner.close();
  }

  private readonly read = (chunk: Buffer): void => {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      this.readPart(chunk.subarray(start, end));
      start = end;
    }
  };

  private readPart(part: Buffer): void {
    if (this.line === "empty") {
      const first = part.find((byte) => byte > 0x20);
      if (first === undefined) return;
      this.line = String.fromCharCode(first) === "[" ? { parts: [], bytes: 0 } : "single";
    }
    const { line } = this;
    if (part.at(-1) === NEWLINE) this.line = "empty";
    if (line === "single") {
      this.singles.write(part);
      return;
    }
    line.bytes += part.length;
    if (line.bytes <= MAX_BATCH_BYTES) line.parts.push(part);
    if (this.line !== "empty") return;
    if (line.bytes > MAX_BATCH_BYTES)
      this.refuse(ProtocolErrorCode.InvalidRequest, "The batch is larger than 1 MiB.");
    else this.open(Buffer.concat(line.parts).toString());
  }

  private open(line: string): void {
    let items: unknown[];
    try {
      items = JSON.parse(line);
    } catch {
      this.refuse(ProtocolErrorCode.ParseError, "The batch is not JSON.");
      return;
    }
    const batch = readBatch(items);
    if ("fault" in batch) {
      this.refuse(ProtocolErrorCode.InvalidRequest, batch.fault);
      return;
    }
    const ids = batch.messages.filter(isJSONRPCRequest).map(({ id }) => id);
    if (ids.length > 0) this.batches.add({ waiting: new Set(ids), replies: [] });
    // Use the same stream as single messages, to preserve their order.
    for (const message of batch.messages) this.singles.write(`${JSON.stringify(message)}\n`);
  }

  private receive(message: JSONRPCMessage): void {
    // A cancelled request gets no reply.
    if (isJSONRPCNotification(message) && message.method === "notifications/cancelled")
      this.settle(message.params?.requestId);
    this.onmessage?.(message);
  }

  /** Records a reply in its batch, and sends the batch once it is complete. Returns false if no batch has this id. */
  private settle(id: unknown, reply?: JSONRPCMessage): boolean {
    const batch = [...this.batches].find(({ waiting }) => waiting.has(id));
    if (!batch) return false;
    batch.waiting.delete(id);
    if (reply) batch.replies.push(reply);
    if (batch.waiting.size > 0) return true;
    this.batches.delete(batch);
    if (batch.replies.length > 0) this.write(batch.replies);
    return true;
  }

  private refuse(code: number, message: string): void {
    this.write({ jsonrpc: "2.0", id: null, error: { code, message } });
  }

  private write(value: unknown): void {
    this.output.write(`${JSON.stringify(value)}\n`);
  }
}
