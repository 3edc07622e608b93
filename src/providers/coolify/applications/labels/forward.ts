import { Problem } from "../../../../core/problem.ts";
import type { JsonObject } from "../../../../core/result.ts";
import { type Address, addressesIn, hasSameHostAndPath } from "../../api/domains.ts";
import type { ApplicationArgs } from "../args.ts";
import { forwardOf, type Route } from "./generate.ts";
import type { Routed } from "./merge.ts";
import { readLabels } from "./parse.ts";
import { labelledRoutes, parseStored } from "./routes.ts";

/** The redirect that the stored labels give an address. */
export function forwardAt(row: JsonObject, { host, path }: Pick<Address, "host" | "path">) {
  return labelledRoutes(row).find((route) => route.host === host && route.path === path)?.forward;
}

/** Why the labels of this application cannot redirect a domain, as the rest of a sentence about it. */
function whyNoForward(row: JsonObject): string | undefined {
  const text = readLabels(row);
  if (row.build_pack === "dockercompose") return "gets its labels from its compose file";
  if (text === undefined) return "only shows its labels to a token with read:sensitive";
  return parseStored(row, String(text ?? "")).handWritten ? "has hand-written routers" : undefined;
}

export function requireForwardable(row: JsonObject, to: string): void {
  const why = whyNoForward(row);
  if (why) throw new Problem("unsupported", `"${row.name}" ${why}, so it cannot redirect a domain.`);
  if (to.includes("$"))
    throw new Problem(
      "invalid_arguments",
      'Compose and Traefik both expand a "$" in a label. Write it as %24.',
    );
}

/** The domains that an update names in `add_domains` get its redirect, or else lead to the application again. */
export function withForwards(
  sites: Routed[],
  { add_domains: added, redirect_to: target }: ApplicationArgs,
): Routed[] {
  const forward = target && forwardOf(target);
  const isAdded = (route: Route) => addressesIn(added).some((one) => hasSameHostAndPath(one, route));
  return sites.map((site) => (isAdded(site.route) ? { ...site, route: { ...site.route, forward } } : site));
}

export function dangersOfForwards(row: JsonObject, sites: Routed[]): string[] {
  return sites
    .filter(({ route }) => route.forward && route.forward.location !== forwardAt(row, route)?.location)
    .filter(({ route }) => addressesIn(row.fqdn).some((own) => hasSameHostAndPath(own, route)))
    .map(({ route }) => `${route.host} is in use, and would be taken over by the redirect.`);
}
