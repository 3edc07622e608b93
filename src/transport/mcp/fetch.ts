import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import { ProviderProblem } from "../../core/problem.ts";
import { isWebPage, tryParse } from "../reply.ts";
import type { HttpClient, Reply, Request } from "../types.ts";

const MESSAGE = z.object({ id: z.union([z.string(), z.number()]).optional(), method: z.string().optional() });
const READ_BY_THE_SDK = ["content-type", "mcp-session-id"];
/** The statuses with which a server on an older revision rejects `server/discover`. */
const UNKNOWN_METHOD = [400, 404, 405, 406, 415, 422];

/** The code of the error that ends an event stream which held no answer. */
export const NO_ANSWER = -39_999;

/** The call that one of the SDK's requests belongs to. */
export interface Sender {
  http: HttpClient;
  mutates: boolean;
  /** Receives the error, since the SDK drops errors that occur after a stream has begun. */
  onProblem?(problem: unknown): void;
}

/** A `fetch` for the SDK that uses `ProviderClient`, with its limits, retries and error handling. */
export function fetchThrough(
  sender: Sender,
  path: string,
  init: RequestInit,
  name: string,
): Promise<Response> {
  // Refuse the SDK's standing stream for server notifications, which nothing here uses.
  if (init.method === "GET") return Promise.resolve(new Response(null, { status: 405 }));

  const text = typeof init.body === "string" ? init.body : undefined;
  const { id, method } = tryParse(text ?? "", MESSAGE) ?? {};
  const awaited = method === undefined ? undefined : id;
  const request: Request = {
    method: text === undefined ? "DELETE" : "POST",
    path,
    headers: Object.fromEntries(new Headers(init.headers)),
    body: text === undefined ? undefined : { type: "application/json", text },
    mutates: sender.mutates,
    accepts: (reply) =>
      method === "server/discover" && UNKNOWN_METHOD.includes(reply.status) && !isWebPage(reply),
  };

  return new Promise((resolve, reject) => {
    let events: EventStream | undefined;
    request.listen = (status, headers) => {
      if (awaited === undefined || status !== 200 || !headers["content-type"]?.includes("text/event-stream"))
        return;
      events ??= new EventStream();
      resolve(new Response(events.readable, { headers: headersFor(headers) }));
      return events.begin();
    };
    sender.http
      .send(request)
      .then((reply) => events ?? resolve(responseOf(reply, awaited, name)))
      .catch((problem: unknown) => {
        sender.onProblem?.(problem);
        reject(problem);
      })
      .finally(() => events?.end(awaited));
  });
}

export function noAnswer(name: string): ProviderProblem {
  const message = `"${name}" replied, but not with the answer to the request. Check that its url is an MCP endpoint.`;
  return new ProviderProblem("unexpected_response", message, { impact: "unknown" });
}

function responseOf(
  { status, headers, text }: Reply,
  awaited: string | number | undefined,
  name: string,
): Response {
  // Without this check the SDK would wait for an answer until it times out.
  if (awaited !== undefined && status < 300 && tryParse(text, MESSAGE)?.id !== awaited) throw noAnswer(name);
  return new Response(text || null, { status, headers: headersFor(headers) });
}

function headersFor(headers: IncomingHttpHeaders): [string, string][] {
  return READ_BY_THE_SDK.flatMap((name) => (headers[name] ? [[name, String(headers[name])]] : []));
}

/** The events of all attempts at one request, as one stream that always ends with an answer. */
class EventStream {
  private controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  readonly readable = new ReadableStream<Uint8Array>({
    start: (controller) => {
      this.controller = controller;
    },
    cancel: () => {
      this.controller = undefined;
    },
  });
  private begun = false;

  begin(): (chunk: Buffer) => void {
    // An attempt that was cut off may have left half an event.
    if (this.begun) this.controller?.enqueue(Buffer.from("\n\n"));
    this.begun = true;
    return (chunk) => this.controller?.enqueue(chunk);
  }

  /** The SDK ignores this answer if the server's own came first. */
  end(id: string | number | undefined): void {
    const answer = { jsonrpc: "2.0", id, error: { code: NO_ANSWER, message: "The stream ended." } };
    this.controller?.enqueue(Buffer.from(`\n\ndata: ${JSON.stringify(answer)}\n\n`));
    this.controller?.close();
    this.controller = undefined;
  }
}
