import { httpUrl } from "../http/checks.ts";
import { fromBase64, type Input, readBody, text } from "../http/input.ts";
import { findServer } from "../http/lookup.ts";
import { ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import { restartProxy } from "../jobs/server.ts";
import { noText } from "../model/columns.ts";
import type { Server } from "../model/server.ts";

const PROXY_TYPES = ["TRAEFIK", "CADDY", "NGINX", "NONE"] as const;
type ProxyType = Server["proxy"]["type"];

/** Written in lower case, read back in upper case. */
export function readProxyType(input: Input): ProxyType | undefined {
  const wanted = text(input.proxy_type)?.toUpperCase();
  if (wanted === undefined) return undefined;
  return PROXY_TYPES.find((type) => type === wanted) ?? refuse(422, "Invalid proxy type.");
}

/** Restarts the proxy even when the type stays the same. */
export function changeProxyType(call: Call, server: Server, type: ProxyType): void {
  if (type !== server.proxy.type) server.proxy.last_saved_proxy_configuration = null;
  server.proxy.type = type;
  restartProxy(call, server);
}

function present(call: Call) {
  const { proxy, settings } = findServer(call);
  return {
    proxy_type: proxy.type,
    status: proxy.status,
    redirect_enabled: proxy.redirect_enabled ?? true,
    redirect_url: proxy.redirect_url ?? null,
    generate_exact_labels: settings.generate_exact_labels,
    configuration: (call.view.sensitive && proxy.last_saved_proxy_configuration) || undefined,
  };
}

function update(call: Call) {
  const server = findServer(call);
  const { generate_exact_labels, proxy_type, ...redirect } = readBody(call, {
    fields: { redirect_enabled: true, redirect_url: noText, generate_exact_labels: false, proxy_type: "" },
    checks: { redirect_url: httpUrl },
  });
  const type = readProxyType({ proxy_type });
  Object.assign(server.proxy, redirect);
  server.settings.generate_exact_labels = generate_exact_labels ?? server.settings.generate_exact_labels;
  if (type) changeProxyType(call, server, type);
  return ok(present(call));
}

function saveConfiguration(call: Call) {
  const { proxy } = findServer(call);
  const { configuration = "" } = readBody(call, {
    fields: { configuration: "" },
    required: ["configuration"],
  });
  proxy.last_saved_proxy_configuration = fromBase64(configuration) ?? configuration;
  return ok({ message: "Proxy configuration saved.", ...present(call) });
}

export const proxyRoutes: Route[] = since("4.3.0", [
  read("/servers/{uuid}/proxy", (call) => ok(present(call))),
  write("PATCH", "/servers/{uuid}/proxy", update),
  write("PUT", "/servers/{uuid}/proxy/configuration", saveConfiguration),
  write("POST", "/servers/{uuid}/proxy/restart", (call) => {
    restartProxy(call, findServer(call));
    return ok({ message: "Proxy restart queued." });
  }),
]);
