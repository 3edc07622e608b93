import * as z from "zod";
import { hasReason, Problem } from "../../core/problem.ts";
import { loadTopology } from "../../engine/queries/load-topology.ts";
import { keepsPath, parseDomain, parseLocation } from "../../provider-kit/addresses.ts";
import type { Topology } from "../../topology/graph.ts";
import { named } from "../../topology/match.ts";
import { listSome, type Node } from "../../topology/node.ts";
import { defineWorkflow } from "../operation.ts";
import { requireNoLoop } from "./loops.ts";
import { listProxies, nameOfProxy, onlyProxy, type ProxyPlace, rankProxies } from "./proxies.ts";
import { redirectOn, type Wanted } from "./steps.ts";

const text = z.string().min(1);

export const redirect = defineWorkflow({
  id: "stack.redirect",
  summary: "Redirect a domain to another domain or URL, on whichever proxy it reaches, with its DNS record",
  keywords:
    "workflow forward send visitors old new name www apex bare 301 302 permanent moved renamed site " +
    "rebrand links land alias url forwarding seo traffic typo lead bounce",
  mainSteps: ["caddy.add_redirect", "caddyui.create_redirection"],
  method: "PUT",
  path: "/config/apps/http/servers/*/routes",
  needs: [],
  args: z.strictObject({
    from: text.describe("A domain"),
    to: text.describe("A domain or a URL"),
    permanent: z.boolean().optional().describe("301, which browsers remember. By default 302"),
    keep_path: z
      .boolean()
      .optional()
      .describe("Append the visitor's path and query. Default: if `to` has no path"),
    via: text.optional().describe("The proxy's connection or ref, or a Coolify application"),
    address: z.union([z.ipv4(), z.ipv6()]).optional().describe("For the record, if not the proxy's"),
  }),

  async buildIntent(scope, { from, to, permanent = false, keep_path, via, address }) {
    const domain = parseSource(from);
    const url = /^[a-z][a-z0-9+-]*:\/\//i.test(to.trim()) ? to.trim() : `https://${to.trim()}`;
    const location = parseLocation(url, keep_path);
    const target = new URL(url);
    const wanted: Wanted = { domain, to: target.href, keep_path: keepsPath(location), permanent, address };
    const { topology } = await loadTopology(scope, { fresh: true, toServe: domain });
    requireProxiesRead(topology, via);
    await requireNoLoop(topology, domain, target);

    const proxies = await listProxies(scope, topology);
    const chosen = via === undefined ? undefined : findChosen(proxies, via);
    const among = chosen?.proxies ?? proxies;
    const ranks = await rankProxies(scope, topology, among, domain, target.hostname);
    const reasons = new Set<string>();
    for (const equals of chosen ? [...ranks, among] : ranks) {
      const proxy = onlyProxy(equals, domain);
      if (!proxy) continue;
      const carriers = chosen?.carriers ?? carriersOn(topology, proxy, [target.hostname, domain]);
      if (carriers.length === 0)
        reasons.add(`No application on ${nameOfProxy(proxy)} has ${domain} or ${target.hostname}.`);
      for (const carrier of carriers) {
        try {
          return await redirectOn(scope, topology, wanted, proxy, carrier);
        } catch (error) {
          if (!carrier || !hasReason(error, "unsupported")) throw error;
          reasons.add(error.message);
        }
      }
    }
    throw nothingCanRedirect(domain, proxies, [...reasons]);
  },
});

function parseSource(from: string): string {
  const domain = parseDomain(from.trim().replace(/^https?:\/\/|\/$/gi, ""));
  if (!domain.startsWith("*")) return domain;
  throw new Problem(
    "invalid_arguments",
    `"from" must be one name. For a wildcard, use the proxy's own operation.`,
  );
}

/** A proxy that could not be read may be the one that has the domain. */
function requireProxiesRead(topology: Topology, via: string | undefined): void {
  const gap = topology
    .gapsIn("proxy", "route", "application")
    .filter(({ connection, problem }) => connection.provider.redirect && problem.reason !== "capability")
    .find(({ connection }) => via === undefined || via.split("/")[0] === connection.name);
  if (!gap) return;
  throw new Problem(
    gap.problem.reason,
    `Nothing was written, because "${gap.connection.name}" could not be read. Try again, or pass another proxy as "via". ${gap.problem.message}`,
  );
}

function findChosen(all: ProxyPlace[], via: string): { proxies: ProxyPlace[]; carriers?: Node[] } {
  const isNamed = (node: Node | undefined) => node && (node.ref === via || named(via)(node.resource));
  const proxies = all.filter(({ handle, node }) => handle.name === via || isNamed(node));
  if (proxies.length > 0) return { proxies };
  const carrying = all.filter(({ isPlatform, sites }) => isPlatform && sites.some(isNamed));
  const carriers = carrying.flatMap(({ sites }) => sites.filter(isNamed));
  if (carriers.length === 1) return { proxies: carrying, carriers };
  const choices = carriers.length > 0 ? carriers.map(({ ref }) => ref) : all.map(nameOfProxy);
  throw new Problem(
    carriers.length > 0 ? "ambiguous" : "not_found",
    `"via" must name one proxy or application, and "${via}" does not. Choose from: ${listSome(choices, 10) || "none"}.`,
  );
}

/** On a platform, the applications that may get the redirect. The destination's comes first, since it outlives the other. */
function carriersOn(topology: Topology, { isPlatform, sites }: ProxyPlace, domains: string[]) {
  if (!isPlatform) return [undefined];
  const serving = domains.flatMap((domain) => topology.withDomain(domain, "application"));
  return [...new Set(serving)].filter((node) => sites.includes(node));
}

function nothingCanRedirect(domain: string, proxies: ProxyPlace[], reasons: string[]) {
  const standalone = proxies.filter(({ isPlatform }) => !isPlatform).map(nameOfProxy);
  const ways = [
    proxies.some(({ isPlatform }) => isPlatform) &&
      'Coolify can only redirect with the labels of a running application that has no compose file: pass one as "via", which restarts it. Between a name and its www, "redirect" of coolify.update_application does it too.',
    standalone.length > 0
      ? `With ${listSome(standalone)} as "via", the record moves to that proxy.`
      : "A Caddy or a CaddyUI can redirect any name, once it is connected.",
  ];
  return new Problem(
    "unsupported",
    [`No proxy can redirect ${domain} as it is.`, ...reasons, ...ways].filter(Boolean).join(" "),
  );
}
