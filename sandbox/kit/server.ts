import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { parse as parseQuery } from "node:querystring";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Answer, Dispatch, RecordedRequest, Reply, SimRequest } from "./exchange.ts";
import { type Fault, Faults, type Injection } from "./faults.ts";

export interface Simulator {
  url: string;
  requests: RecordedRequest[];
  inject(fault: Fault): Injection;
  clearFaults(): void;
  /** Also ends hung sockets and pending delays. */
  close(): Promise<void>;
}

export interface ServerOptions {
  /** Set to false in benchmarks, where the record would grow without bound. */
  record?: boolean;
  /** Called for each request that matches no injected fault. */
  chooseFault?(request: RecordedRequest): Fault | undefined;
  /** Wraps the real handler, to see what it changes. `abandoned` says whether the client has hung up by now. */
  around?(request: RecordedRequest, run: Dispatch["run"], abandoned: () => boolean): Promise<Answer>;
}

export type Dispatcher = (request: SimRequest, raw: { url: string; body: Buffer }) => Dispatch;

/** The reply that a `cut` fault truncates if it does not let the real handler run. */
const STAND_IN: Reply = { status: 200, body: { message: "This reply will not arrive whole." } };

export async function startServer(dispatch: Dispatcher, options: ServerOptions = {}): Promise<Simulator> {
  const requests: RecordedRequest[] = [];
  const faults = new Faults();
  const closing = new AbortController();

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const raw = { url: incoming.url ?? "/", body: await buffer(incoming) };
    const request = parseRequest(incoming, raw.url, raw.body);
    const { route, mutating, run } = dispatch(request, raw);
    const record: RecordedRequest = { ...request, route, mutating, handled: false, status: undefined };
    if (options.record !== false) requests.push(record);

    const handle = async () => {
      const { reply, handled } = await (options.around?.(record, run, () => response.destroyed) ?? run());
      record.handled = handled;
      return reply;
    };
    const answer = (reply: Reply, write = send) => {
      record.status = reply.status;
      write(response, reply);
    };

    const armed = faults.take(record);
    const fault = armed?.fault ?? options.chooseFault?.(record);
    if (!fault) return answer(await handle());
    const applied = fault.apply ? await handle() : undefined;
    armed?.announce();
    switch (fault.kind) {
      case "reply":
        return answer(typeof fault.body === "function" ? { ...fault, body: fault.body(record) } : fault);
      case "drop":
        return void response.destroy();
      case "hang":
        return;
      case "cut":
        return answer(applied ?? STAND_IN, sendHalf);
      case "delay":
        await sleep(fault.ms, undefined, { signal: AbortSignal.any([closing.signal]) });
        return answer(applied ?? (await handle()));
    }
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error: unknown) => {
      if (response.headersSent || response.destroyed || closing.signal.aborted) response.destroy();
      else send(response, { status: 500, body: { message: `The sandbox itself failed: ${String(error)}` } });
    });
  });
  // Closing idle connections would race with clients that keep them alive: a fault nobody injected.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    inject: (fault) => faults.add(fault),
    clearFaults: () => faults.clear(),
    close: () =>
      new Promise((resolve) => {
        closing.abort();
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function parseRequest(incoming: IncomingMessage, url: string, body: Buffer): SimRequest {
  const [path = "/", ...query] = url.split("?");
  return {
    method: incoming.method ?? "GET",
    path,
    query: { ...parseQuery(query.join("?")) },
    headers: incoming.headers,
    body: body.length === 0 ? undefined : parseBody(body.toString()),
  };
}

function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Sets the status and headers, and returns the bytes to send. */
function begin(response: ServerResponse, { status, headers = {}, body }: Reply): Buffer {
  response.statusCode = status;
  for (const [name, value] of Object.entries(headers)) {
    if (value !== undefined) response.setHeader(name, value);
  }
  if (body === undefined) return Buffer.alloc(0);
  if (Buffer.isBuffer(body)) return body;
  const isText = typeof body === "string";
  if (!response.hasHeader("content-type")) {
    response.setHeader("content-type", isText ? "text/html; charset=utf-8" : "application/json");
  }
  return Buffer.from(isText ? body : JSON.stringify(body));
}

function send(response: ServerResponse, reply: Reply): void {
  const bytes = begin(response, reply);
  if (reply.trailers) {
    response.setHeader("transfer-encoding", "chunked");
    response.addTrailers(reply.trailers);
  }
  response.end(bytes);
}

function sendHalf(response: ServerResponse, reply: Reply): void {
  const bytes = begin(response, reply);
  // Node refuses to announce trailers beside a Content-Length.
  response.removeHeader("trailer");
  // An empty reply must still fall short of what it announces.
  response.setHeader("content-length", Math.max(bytes.length, 1));
  response.flushHeaders();
  response.write(bytes.subarray(0, Math.floor(bytes.length / 2)), () => response.destroy());
}
