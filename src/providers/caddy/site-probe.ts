import type { Context } from "../../catalog/context.ts";
import { isLocal, rangeOf } from "../../catalog/proxy/addresses.ts";
import { ANY_HOST } from "../../catalog/proxy/routes.ts";
import {
  type Timing,
  unprobed,
  type Verdict,
  type Visit,
  visitable,
  visitSite,
} from "../../catalog/proxy/visit.ts";
import type { ProbeTarget } from "../../upstream/probe.ts";
import { listensOn, speaksTls } from "./servers.ts";
import { type Site, sitesOf } from "./sites.ts";

export async function probeSite(
  context: Context,
  config: unknown,
  id: string,
  visit: Visit,
  sent: Timing,
): Promise<Verdict> {
  const site = sitesOf(config).find((candidate) => candidate.id === id);
  if (!site || site.shadowed) {
    const message = `The write went through, but no request reaches ${id}: somebody has changed the routes since. Look with caddy.list_sites.`;
    return { status: "mismatch", message };
  }
  if (!context.probe) return unprobed("Probes are turned off.");
  const target = targetFor(context, site);
  if (typeof target === "string") return unprobed(target);

  return visitSite(context.probe, site.name, target, visit, sent);
}

/** Where to knock, or why there is no such place. */
export function targetFor({ connection }: Context, { name, server }: Site): ProbeTarget | string {
  if (name === ANY_HOST || name.includes("{")) return "The site has no fixed name to ask for.";
  const secure = server.listeners.find((one) => listensOn({ ...server, listeners: [one] }, server.httpsPort));
  const listener = secure ?? server.listeners[0];
  if (!listener) return `Server ${server.name} listens on no fixed TCP port.`;

  const adminHost = connection.socketPath ? "127.0.0.1" : new URL(connection.url).hostname;
  if (rangeOf(listener.host) === "loopback" && !isLocal(adminHost)) {
    return `Server ${server.name} listens only on the loopback address of another machine.`;
  }
  const port = secure ? server.httpsPort : listener.port;
  return {
    domain: visitable(name),
    host: rangeOf(listener.host) === "unspecified" ? adminHost : listener.host,
    port,
    tls: speaksTls(server, port),
  };
}
