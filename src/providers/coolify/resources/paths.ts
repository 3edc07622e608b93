import type { SitePath } from "../../../provider-api/role.ts";
import { domainListsOf } from "../api/addresses.ts";
import { correctUrls } from "../api/domain-spelling.ts";
import { addressesIn, hasSameHostAndPath } from "../api/domains.ts";
import type { Workload } from "../api/workloads.ts";
import { type Route, redirectOf } from "../applications/labels/generate.ts";
import { labelledRoutes, mainPort } from "../applications/labels/routes.ts";

/** The path of each domain, and the port that it leads to. A compose service without one leaves the port to the proxy. */
export function pathsOf(row: Workload): SitePath[] {
  return domainListsOf(row).flatMap(({ service, urls }) => {
    const isSingle = service === undefined;
    // The stored labels decide the port, and from 4.3.15 nothing else shows it.
    const labelled = isSingle ? labelledRoutes(row) : [];
    return addressesIn(correctUrls(urls)).map((address) => {
      const routed = labelled.find((each) => hasSameHostAndPath(each, address));
      const port = routed?.port ?? address.port ?? (isSingle ? mainPort(row) : undefined);
      return {
        domain: address.host,
        path: address.path,
        serves: routed?.forward ? "redirect" : "backend",
        redirectsTo: isSingle
          ? redirectedHost(routed ?? { host: address.host, redirect: row.redirect })
          : undefined,
        port: Number(port) || undefined,
        service,
        login: (isSingle && Boolean(row.is_http_basic_auth_enabled)) || undefined,
      };
    });
  });
}

function redirectedHost(route: Pick<Route, "host" | "redirect" | "forward">): string | undefined {
  if (route.forward) return /\/\/([^/:{]+)/.exec(route.forward.location)?.[1];
  const way = redirectOf(route);
  return way && (way === "www" ? `www.${route.host}` : route.host.slice("www.".length));
}
