import type { Connection } from "../../../config/types.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { type Backend, formatBackend, isLocal, parseBackend } from "../../../provider-kit/addresses.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { fieldsAt, listAt, stringAt, withValue } from "../../../provider-kit/caddy/json.ts";
import { usesTls } from "../../../provider-kit/caddy/routes.ts";
import { maskQuery } from "../../../provider-kit/caddy/secrets.ts";
import { listensOn, type Server } from "../config/servers.ts";
import { backendDangers, credentialDangers } from "./dangers.ts";
import type { SiteAction } from "./site-proposals.ts";

interface ProxyContext {
  config: unknown;
  server: Server;
  connection: Connection;
}

/** With `from`, only that upstream is replaced and the others stay. */
export function proxyAction(
  { config, server, connection }: ProxyContext,
  to: string,
  from?: string,
): SiteAction {
  const backend = parseBackend(to);
  const { tcp } = backend;
  const onLoopback = { ...server, listeners: server.listeners.filter(({ host }) => isLocal(host)) };
  if (tcp && isLocal(tcp.host) && listensOn(onLoopback, tcp.port)) {
    const message = `${backend.dial} is server ${server.name} itself, so requests would loop. Give the app's address.`;
    throw new Problem("invalid_arguments", message);
  }
  return {
    type: "proxy",
    label: `proxy to ${formatBackend(backend)}${from ? ` in place of ${from}` : ""}`,
    expected: { backend: backend.dial },
    dangers: backendDangers(backend, config, connection),
    handler: (present) => pointAt(present, backend, from),
    repointDangers: (present) => credentialDangers(present, backend),
  };
}

function pointAt(proxy: JsonObject, backend: Backend, from: string | undefined): JsonObject {
  const present = listAt(proxy, "upstreams");
  const moved = (upstream: unknown) => ({ ...fieldsAt(upstream), dial: backend.dial });
  const upstreams = from
    ? present.map((upstream) => (stringAt(upstream, "dial") === from ? moved(upstream) : upstream))
    : [moved(present[0])];
  // Caddy prefers dynamic upstreams to those that are listed.
  const { dynamic_upstreams: _, ...rest } = proxy;
  const pointed = { ...(from ? proxy : rest), handler: "reverse_proxy", upstreams };
  if (usesTls(proxy) === backend.tls) return pointed;

  const transport = { protocol: "http", ...fieldsAt(proxy, "transport") };
  if (dialsOf(pointed).length > 1 || transport.protocol !== "http") {
    const why = transport.protocol === "http" ? "for one of several upstreams" : `with ${transport.protocol}`;
    throw new Problem(
      "invalid_arguments",
      `TLS cannot be turned ${backend.tls ? "on" : "off"} ${why}. Give "to" as an ${backend.tls ? "http" : "https"}:// URL.`,
    );
  }
  return { ...pointed, transport: withValue(transport, ["tls"], backend.tls ? {} : undefined) };
}

export function redirectAction(location: string, status: number): SiteAction {
  return {
    type: "redirect",
    label: `redirect (${status}) to ${maskQuery(location)}`,
    expected: { redirect: status },
    dangers: [],
    handler: (present) => ({
      ...present,
      handler: "static_response",
      status_code: status,
      headers: { ...fieldsAt(present, "headers"), Location: [location] },
    }),
  };
}
