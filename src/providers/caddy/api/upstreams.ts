import * as z from "zod";
import { groupBy } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { objectsIn, valueAt } from "../../../provider-kit/caddy/json.ts";
import { type Site, sitesOf, upstreamsOf } from "../config/sites.ts";
import { readMetrics } from "./metrics.ts";

const COUNTERS = z
  .array(z.object({ address: z.string(), num_requests: z.number(), fails: z.number() }))
  .nullable();

export interface UpstreamHealth {
  address: string;
  health: "healthy" | "unhealthy" | "failing" | "unknown";
  checks: "active" | "passive" | "none";
  /** The number of requests in flight. */
  requests: number | undefined;
  /** The number of recent failures. Caddy only counts them with passive health checks. */
  fails: number | undefined;
  sites: Site[];
}

/**
 * Without health checks Caddy reports 0 fails and a health of 1 even for a dead backend, so those values are ignored.
 */
export async function readUpstreams(context: Context, config: unknown): Promise<UpstreamHealth[]> {
  const proxies = groupBy(
    objectsIn(config).map(({ fields }) => fields),
    dialsOf,
  );
  if (proxies.size === 0) return [];
  const sites = groupBy(sitesOf(config), upstreamsOf);
  const anyChecked = [...proxies.values()]
    .flat()
    .some((proxy) => checksActively(proxy) || checksPassively(proxy));
  const [counters, samples] = await Promise.all([
    context.http.json({ method: "GET", path: "/reverse_proxy/upstreams" }, COUNTERS),
    anyChecked ? readMetrics(context) : [],
  ]);
  const counted = new Map(counters?.map((counter) => [counter.address, counter]));
  const gauges = new Map(
    samples
      .filter(({ name }) => name === "caddy_reverse_proxy_upstreams_healthy")
      .map(({ labels, value }) => [labels, value]),
  );

  return [...proxies].map(([address, users]) => {
    const [active, passive] = [users.some(checksActively), users.some(checksPassively)];
    const counter = counted.get(address);
    const fails = passive ? counter?.fails : undefined;
    const gauge = active || passive ? gauges.get(`upstream="${address}"`) : undefined;
    // A proxy without checks reports 1 for the same address, and the last report wins.
    const isKnownHealthy = gauge === 1 && users.every(checksActively);
    const fallback = passive ? "passive" : "none";
    return {
      address,
      health: healthOf(gauge === 0, fails, isKnownHealthy),
      checks: active ? "active" : fallback,
      requests: counter?.num_requests,
      fails,
      sites: sites.get(address) ?? [],
    };
  });
}

function healthOf(
  down: boolean,
  fails: number | undefined,
  isKnownHealthy: boolean,
): UpstreamHealth["health"] {
  if (down) return "unhealthy";
  if (fails) return "failing";
  return isKnownHealthy ? "healthy" : "unknown";
}

function checksActively(proxy: JsonObject): boolean {
  return ["uri", "path", "port"].some((key) => valueAt(proxy, ["health_checks", "active", key]));
}

function checksPassively(proxy: JsonObject): boolean {
  return Boolean(valueAt(proxy, ["health_checks", "passive", "fail_duration"]));
}
