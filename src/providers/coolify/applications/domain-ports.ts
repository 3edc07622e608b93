import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { addressesIn, samePlace, sameUrls, toUrl } from "../api/domains.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import type { ExtraRequest } from "../builders/update-requests.ts";
import { mainPort } from "./labels/routes.ts";
import { routedPorts } from "./labels/update.ts";

/** From this version, Coolify moves a domain's port from `fqdn` to a column that its API never shows. */
const PORTS_HIDDEN_SINCE = "4.3.15";

/** Puts the hidden ports back into `fqdn` from the labels, which are all that shows them. */
export async function withDomainPorts<Row extends JsonObject>(context: Context, row: Row): Promise<Row> {
  if (!row.fqdn || !isAtLeast(await readVersion(context), PORTS_HIDDEN_SINCE)) return row;
  const urls = routedPorts(row).map(({ address, routed }) =>
    toUrl({ ...address, port: address.port ?? (routed === mainPort(row) ? undefined : routed) }),
  );
  return { ...row, fqdn: urls.join(","), hides_ports: true };
}

/** A wanted port that is the application's main one leaves no trace in the labels, and routes the same. */
export function readDomains(row: JsonObject, wanted: unknown): unknown {
  if (!row.hides_ports) return row.fqdn;
  const asked = addressesIn(wanted);
  const stored = addressesIn(row.fqdn).map((address) => ({
    address,
    port: asked.find((one) => samePlace(one, address))?.port,
  }));
  if (row.custom_labels === undefined && stored.some(({ port }) => port)) return undefined;
  const urls = stored.map(({ address, port }) =>
    toUrl({ ...address, port: address.port ?? (port === mainPort(row) ? port : undefined) }),
  );
  return urls.join(",");
}

/** The ports are hidden and so are the labels, so any domain that the write keeps without a port may have one. */
export function mayKeepPort(row: JsonObject, { domains }: JsonObject): boolean {
  if (!row.hides_ports || row.custom_labels !== undefined) return false;
  const stored = addressesIn(row.fqdn);
  return addressesIn(domains).some(
    (address) => !address.port && stored.some((one) => samePlace(one, address)),
  );
}

/** Sending just the domains that are shown can only mean that their ports are to go. */
export function dropsHiddenPorts(row: JsonObject, args: JsonObject): boolean {
  const isWholeList = !(args.as_given || args.add_domains || args.remove_domains);
  return isWholeList && mayKeepPort(row, args) && sameUrls(args.domains) === sameUrls(row.fqdn);
}

/** A hidden port stays for as long as its domain does, so the domains are cleared and then sent again. */
export function portRemoval(row: JsonObject, args: JsonObject): ExtraRequest[] {
  const stored = addressesIn(row.hides_ports ? row.fqdn : "");
  const dropsPort = addressesIn(args.domains).some(
    (address) => !address.port && stored.some((one) => one.port && samePlace(one, address)),
  );
  if (!dropsPort && !dropsHiddenPorts(row, args)) return [];
  const route = "PATCH /applications/{uuid}";
  return [
    { route, args: { uuid: args.uuid, domains: null } },
    { route, args: { ...pick(args, ["uuid", "domains", "noindex_domains"]), force_domain_override: true } },
  ];
}

/** Coolify forgets that a domain is not to be indexed once its URL changes in any way. */
export function keptNoindex(row: JsonObject, { domains, noindex_domains: given }: JsonObject): JsonObject {
  const flagged = addressesIn(row.noindex_domains);
  if (domains === undefined || given !== undefined || flagged.length === 0) return {};
  const kept = addressesIn(domains).filter((address) => flagged.some((one) => samePlace(one, address)));
  return {
    noindex_domains: kept.map((address) =>
      toUrl(row.hides_ports ? { ...address, port: undefined } : address),
    ),
  };
}
