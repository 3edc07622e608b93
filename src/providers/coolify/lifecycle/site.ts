import type { Context } from "../../../provider-api/context.ts";
import { probeNameFor } from "../../../provider-kit/site-check.ts";
import type { ProbeResult } from "../../../transport/probe.ts";
import { reachableAddress, urlsOf } from "../api/addresses.ts";
import { type SiteProbe, siteProbe } from "../api/watch.ts";
import { serverOf, type Workload } from "../api/workloads.ts";

/** Enough to get past a domain that only redirects to another. */
const MAX_URLS_PROBED = 3;

/** Requests the workload's domains from the proxy on its own server, bypassing DNS. Undefined if it has no domain. */
export async function probeSite(context: Context, row: Workload): Promise<SiteProbe | undefined> {
  const { probe } = context;
  const ip = serverOf(row)?.ip;
  if (!probe || !ip) return undefined;
  const urls = urlsOf(row).flatMap((url) => URL.parse(probeNameFor(url.trim())) ?? []);
  const results = await Promise.all(
    urls.slice(0, MAX_URLS_PROBED).map(async ({ protocol, hostname, pathname }) => {
      const tls = protocol === "https:";
      // A port in one of Coolify's domains is the container's, not the proxy's.
      const target = { domain: hostname, host: reachableAddress(context, ip), port: tls ? 443 : 80, tls };
      return classifyReply(`${protocol}//${hostname}${pathname}`, await probe({ ...target, path: pathname }));
    }),
  );
  return siteProbe.shape.state.options.flatMap((state) =>
    results.filter((result) => result.state === state),
  )[0];
}

/** A page proves only one container, and services and compose applications have several. */
export function pageProvesUp(row: Workload, site: SiteProbe | undefined): boolean {
  return site?.state === "answers" && !row.applications && row.build_pack !== "dockercompose";
}

function classifyReply(url: string, result: ProbeResult): SiteProbe {
  if (result.state === "no_answer")
    return { state: "unclear", seen: `${url} gives no answer (${result.detail})` };
  if (result.state !== "answered") {
    return { state: "unreachable", seen: `${url} cannot be reached from here (${result.detail})` };
  }
  const { status, empty } = result;
  const seen = `${url} answers ${status}`;
  if (status >= 502 && status <= 504) return { state: "down", seen };
  if (status === 500) return { state: "error", seen };
  // Caddy sends an empty 200 for a name that it does not route.
  return { state: status < 300 && !empty ? "answers" : "unclear", seen };
}
