import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import type { Hono } from "hono";
import { ConfigError } from "../config/types.ts";
import { codeOf, messageOf } from "../core/problem.ts";
import type { Listening } from "./settings.ts";

export type App = Hono<{ Bindings: HttpBindings }>;

const MAX_CONNECTIONS = 10_000;
const GRACE_MS = 5000;

export interface Listener {
  url: string;
  /** Stops accepting requests, waits for `drain`, and then waits briefly for outstanding replies. */
  close(drain: () => Promise<unknown>): Promise<void>;
}

export async function listen(app: App, { host, port, tls, requestTimeoutMs }: Listening): Promise<Listener> {
  const options = {
    requestTimeout: requestTimeoutMs,
    headersTimeout: requestTimeoutMs,
    connectionsCheckingInterval: Math.min(1000, requestTimeoutMs),
    // Longer than the idle time of common proxies, which would otherwise reuse a socket as it closes.
    keepAliveTimeout: 65_000,
  };
  const handle = getRequestListener(app.fetch);
  let server: http.Server;
  try {
    server = tls
      ? https.createServer({ ...options, ...tls, handshakeTimeout: requestTimeoutMs }, handle)
      : http.createServer(options, handle);
  } catch (error) {
    throw new ConfigError(
      `The TLS certificate and key cannot be used (${messageOf(error)}). Give a matching pair of PEM files.`,
    );
  }
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new ConfigError(
      `Cannot listen on ${host} port ${port} (${codeOf(error)}). Choose another with --host or --port.`,
    );
  });

  const address = server.address();
  const bound = typeof address === "object" ? address?.port : port;
  return {
    url: `${tls ? "https" : "http"}://${host.includes(":") ? `[${host}]` : host}:${bound}`,
    async close(drain) {
      const closed = once(server.close(), "close");
      await drain();
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
      clearInterval(sweep);
      server.closeAllConnections();
    },
  };
}

export function untilSignalled(): Promise<unknown> {
  return new Promise((stop) => process.once("SIGINT", stop).once("SIGTERM", stop));
}
