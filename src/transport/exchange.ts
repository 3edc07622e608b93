import http from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, type FailureImpact, messageOf } from "../core/problem.ts";
import type { Reply, Request } from "./types.ts";

export const MAX_REPLY_BYTES = 128 * 1024 * 1024;

export type ExchangeFailure = "unreachable" | "lost" | "cut_off" | "too_large" | "aborted";

/** A request that ended without a complete reply. */
export class ExchangeError extends Error {
  constructor(
    readonly failure: ExchangeFailure,
    readonly impact: FailureImpact,
    cause: unknown,
  ) {
    super(messageOf(cause) || codeOf(cause), { cause });
  }
}

export function isClientCertificateRefused(error: unknown): boolean {
  return /^ERR_SSL_.*ALERT_(.*CERTIFICATE|UNKNOWN_CA)/.test(codeOf(error) ?? "");
}

/** Sends one request and returns its reply, whatever the status. */
export function exchange(
  options: https.RequestOptions,
  body: string | Readable | undefined,
  maxBytes = MAX_REPLY_BYTES,
  { listen, download }: Pick<Request, "listen" | "download"> = {},
): Promise<Reply> {
  const secure = options.protocol === "https:";
  return new Promise((resolve, reject) => {
    // No byte of the request is sent before the socket connects.
    let connected = false;
    const fail = (failure: ExchangeFailure, cause: unknown) => {
      const kind = options.signal?.aborted ? "aborted" : failure;
      reject(new ExchangeError(kind, connected ? "unknown" : "none", cause));
      request.destroy();
    };

    const request = (secure ? https : http).request(options, (response) => {
      // Node drops a connection after a reply without a length, even one to HEAD. Over ssh, each is a login.
      if (options.method === "HEAD" && response.headers.connection !== "close")
        request.shouldKeepAlive = true;
      const status = response.statusCode ?? 0;
      if (download && status < 300) {
        pipeline(response, download).then(
          () => resolve({ status, headers: response.headers, text: "", bytes: Buffer.alloc(0) }),
          (error: unknown) => fail("cut_off", error),
        );
        return;
      }
      const listener = listen?.(status, response.headers);
      const chunks: Buffer[] = [];
      let bytes = 0;
      const refuseAbove = (size: number) => {
        if (size > maxBytes) fail("too_large", "reply too large");
      };
      response.on("error", (error) => fail("cut_off", error));
      response.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        listener?.(chunk);
        bytes += chunk.length;
        refuseAbove(bytes);
      });
      response.on("end", () => {
        const received = Buffer.concat(chunks);
        resolve({
          status,
          headers: { ...response.trailers, ...response.headers },
          text: new TextDecoder().decode(received),
          bytes: received,
        });
      });
      refuseAbove(Number(response.headers["content-length"]));
    });
    request.on("socket", (socket) => {
      connected = !socket.pending;
      if (connected) return;
      socket.once(secure ? "secureConnect" : "connect", () => {
        connected = true;
      });
    });
    request.on("error", (error) => {
      // In TLS 1.3 a server refuses a client certificate only after the client has finished its handshake.
      if (isClientCertificateRefused(error)) connected = false;
      fail(connected ? "lost" : "unreachable", error);
    });
    if (typeof body === "object") body.on("error", (error) => request.destroy(error)).pipe(request);
    else request.end(body);
  });
}
