import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { isSafeMethod, type Reply, type SimRequest } from "./exchange.ts";
import { type ServerOptions, type Simulator, startServer } from "./server.ts";

export interface FaultProxyOptions extends ServerOptions {
  /** By default, anything but GET, HEAD and OPTIONS. */
  isMutating?(request: SimRequest): boolean;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const PER_CONNECTION = new Set(["connection", "keep-alive", "transfer-encoding", "content-length", "expect"]);

/** Puts the request record and fault injection in front of a real program on this machine. */
export async function startFaultProxy(
  targetUrl: string,
  options: FaultProxyOptions = {},
): Promise<Simulator> {
  const target = new URL(targetUrl);
  if (!LOOPBACK.test(target.hostname)) {
    throw new Error(`The fault proxy forwards to loopback only, not to ${target.hostname}.`);
  }
  const { isMutating = (request) => !isSafeMethod(request.method) } = options;
  const closing = new AbortController();

  async function forward(request: SimRequest, url: string, body: Buffer): Promise<Reply> {
    // Caddy's admin API refuses a Host other than its own address.
    const headers = { ...endToEnd(request.headers), host: target.host, "content-length": body.length };
    const signal = AbortSignal.any([closing.signal]);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      httpRequest(target, { method: request.method, path: url, headers, signal, agent: false }, resolve)
        .on("error", reject)
        .end(body);
    });
    const bytes = await buffer(response);
    const hasTrailers = response.rawTrailers.length > 0 || "trailer" in response.headers;
    return {
      status: response.statusCode ?? 502,
      headers: endToEnd(response.headers),
      body: bytes,
      trailers: hasTrailers ? response.trailers : undefined,
    };
  }

  const proxy = await startServer(
    (request, raw) => ({
      route: undefined,
      mutating: isMutating(request),
      run: () =>
        forward(request, raw.url, raw.body).then(
          (reply) => ({ reply, handled: true }),
          (error: unknown) => ({ reply: { status: 502, body: { error: String(error) } }, handled: false }),
        ),
    }),
    options,
  );

  return {
    ...proxy,
    close() {
      closing.abort();
      return proxy.close();
    },
  };
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !PER_CONNECTION.has(name)));
}
