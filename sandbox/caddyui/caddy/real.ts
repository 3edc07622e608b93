import { type IncomingMessage, request } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { hostOf, requireLoopback } from "../model/loopback.ts";
import { parseJson, splitList } from "../model/rows.ts";
import type { CaddyRoute, Pushed, RealCaddy } from "../model/server.ts";
import { objectAt, records } from "./inspect.ts";
import type { CaddyLink } from "./link.ts";

const OWN_PORTS = "caddyui_ports_";

export function realCaddy(caddy: RealCaddy): CaddyLink {
  return {
    config: () => call(caddy, "/config/"),
    async load(pushed, current) {
      await call(caddy, "/load", JSON.stringify(merge(caddy, pushed, current)));
    },
    adapt: async (text) => objectAt(await call(caddy, "/adapt", text, "text/caddyfile"), "result"),
    upstreams: async () =>
      records(await call(caddy, "/reverse_proxy/upstreams")).map(({ address, num_requests, fails }) => ({
        address: String(address),
        num_requests: Number(num_requests),
        fails: Number(fails),
      })),
  };
}

/** Everything is plain HTTP on loopback, so that no certificate is ever requested. */
function merge({ adminUrl, listen }: RealCaddy, pushed: Pushed, current: unknown): unknown {
  const bind = hostOf(listen);
  requireLoopback(bind);
  const plain = (addresses: string[], routes: CaddyRoute[]) => ({
    listen: addresses,
    automatic_https: { disable: true },
    routes,
  });
  const kept = Object.entries(objectAt(current, "apps", "http", "servers")).filter(
    ([name]) => !name.startsWith(OWN_PORTS),
  );
  const ownPorts = Object.entries(pushed.ownPorts).map(([ports, routes], index) => {
    const addresses = splitList(ports).map((address) => `${bind}:${address.split(":").at(-1)}`);
    return [OWN_PORTS + index, plain(addresses, routes)] as const;
  });
  const servers = { ...Object.fromEntries([...kept, ...ownPorts]), srv0: plain([listen], pushed.routes) };
  return {
    ...objectAt(current),
    // Without this block Caddy 2.6 moves its admin API to the default port.
    admin: { listen: new URL(adminUrl).host, ...objectAt(current, "admin") },
    apps: { ...objectAt(current, "apps"), http: { ...objectAt(current, "apps", "http"), servers } },
  };
}

async function call(caddy: RealCaddy, path: string, body?: string, type = "application/json") {
  const url = new URL(caddy.adminUrl);
  const options = {
    host: requireLoopback(url.hostname),
    port: url.port,
    path,
    method: body === undefined ? "GET" : "POST",
    headers: { "content-type": type },
    agent: false,
    signal: AbortSignal.timeout(10_000),
  };
  const send = () =>
    new Promise<IncomingMessage>((resolve, reject) =>
      request(options, resolve).on("error", reject).end(body),
    );
  // Each load replaces the admin listener, which can reset a connection made just afterwards.
  const response = await send().catch(() => sleep(50).then(send));
  const text = await readText(response);
  const json = parseJson(text);
  if (response.statusCode !== 200) throw new Error(String(objectAt(json).error ?? text));
  return json;
}
