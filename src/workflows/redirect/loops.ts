import { Problem } from "../../core/problem.ts";
import { visit } from "../../provider-kit/redirects.ts";
import type { Topology } from "../../topology/graph.ts";
import { faultsOf } from "../../topology/node.ts";
import { pathFor } from "../../topology/paths.ts";
import { ProbeSession } from "../../topology/probe-session.ts";

/** Refuses a destination that leads back, by the proxies' settings or by its own answer, as a canonical URL makes it. */
export async function requireNoLoop(topology: Topology, domain: string, to: URL): Promise<void> {
  const chain = [domain, to.hostname];
  for (let last = to.hostname; last !== domain; ) {
    const next = configuredTargetOf(topology, last, last === to.hostname ? to.pathname : "/");
    if (!next || chain.includes(next, 1)) break;
    chain.push(next);
    last = next;
  }
  if (chain.at(-1) !== domain && (await answersWithRedirectTo(topology, to, domain))) chain.push(domain);
  if (chain.at(-1) !== domain) return;
  const fix = chain.length > 2 ? `Remove the redirect of ${chain.at(-2)} first.` : "Give another host.";
  throw new Problem("conflict", `That would be a redirect loop: ${chain.join(" to ")}. ${fix}`);
}

function configuredTargetOf(topology: Topology, domain: string, path: string): string | undefined {
  const targets = topology
    .serving(domain)
    .filter((node) => faultsOf(node).every(({ warning }) => warning))
    .map((node) => {
      const { serves, redirectsTo } = pathFor(node, domain, path) ?? {};
      const location = serves === "redirect" ? String(node.resource.details.location ?? "") : "";
      return redirectsTo ?? /^(?:\S+?:\/\/)?([\w.-]+)/.exec(location)?.[1]?.toLowerCase();
    });
  return targets.find(Boolean);
}

/** Probes only go to the sites that a connection reports, and to no path of the caller's. */
async function answersWithRedirectTo(topology: Topology, to: URL, domain: string): Promise<boolean> {
  const isReported = (name: string, port: number) =>
    name !== domain &&
    topology.serving(name).some(({ resource }) => [80, 443, resource.wiring?.entrance?.port].includes(port));
  const tls = to.protocol === "https:";
  const port = Number(to.port) || (tls ? 443 : 80);
  if (to.pathname !== "/" || !isReported(to.hostname, port)) return false;
  const session = new ProbeSession(topology);
  const first = { domain: to.hostname, host: to.hostname, port, tls };
  const { result } = await visit((target) => session.probe(target), first, isReported);
  return result.state === "answered" && URL.parse(result.location ?? "")?.hostname === domain;
}
