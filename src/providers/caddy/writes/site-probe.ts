import type { Context } from "../../../provider-api/context.ts";
import { isLocal, rangeOf } from "../../../provider-kit/addresses.ts";
import { ANY_HOST } from "../../../provider-kit/caddy/routes.ts";
import {
  checkSite,
  confirmedWithoutProbe,
  type ExpectedSite,
  probeNameFor,
  type SendTime,
  type SiteCheck,
} from "../../../provider-kit/site-check.ts";
import type { ProbeTarget } from "../../../transport/probe.ts";
import { listensOn, speaksTls } from "../config/servers.ts";
import { type Site, sitesOf } from "../config/sites.ts";
import { judgeGuards } from "./guard-probe.ts";

export async function probeSite(
  context: Context,
  config: unknown,
  id: string,
  expected: ExpectedSite,
  sent: SendTime,
): Promise<SiteCheck> {
  const site = sitesOf(config).find((candidate) => candidate.id === id);
  if (!site || site.shadowed) {
    const message = `The write went through, but no request reaches ${id}: somebody has changed the routes since. Check them with caddy.list_sites.`;
    return { status: "mismatch", message };
  }
  const target = probeTargetFor(context, site);
  if (typeof target === "string") return confirmedWithoutProbe(target);

  const path = "path" in expected ? expected.path : undefined;
  return checkSite(context, site.name, { ...target, path }, expected, sent, (result, url) =>
    judgeGuards(site, result, url),
  );
}

/** Returns the address at which to probe a site, or the reason why it cannot be probed. */
export function probeTargetFor({ connection }: Context, { name, server }: Site): ProbeTarget | string {
  if (name === ANY_HOST || name.includes("{")) return "The site has no fixed host name to probe.";
  const secure = server.listeners.find((one) => listensOn({ ...server, listeners: [one] }, server.httpsPort));
  const listener = secure ?? server.listeners[0];
  if (!listener) return `Server ${server.name} listens on no fixed TCP port.`;

  const adminHost = connection.socketPath ? "127.0.0.1" : new URL(connection.url).hostname;
  if (rangeOf(listener.host) === "loopback" && !isLocal(adminHost)) {
    return `Server ${server.name} listens only on the loopback address of another machine.`;
  }
  const port = secure ? server.httpsPort : listener.port;
  return {
    domain: probeNameFor(name),
    host: rangeOf(listener.host) === "unspecified" ? adminHost : listener.host,
    port,
    tls: speaksTls(server, port),
  };
}
