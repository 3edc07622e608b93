import { Problem } from "../../../core/problem.ts";
import { callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import {
  describeStripping,
  type Exposure,
  formatSite,
  type Routing,
  type SiteAddress,
} from "../../../provider-api/exposure.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { addressesIn, toUrl } from "../api/domains.ts";
import { stateOf } from "../api/status.ts";
import {
  chooseHolder,
  type DomainHolder,
  type DomainHolders,
  hasComposeFile,
  isNamedBy,
  missingDomains,
  type RoutedKind,
  readDomainHolders,
} from "../applications/domain-holders.ts";
import { forwardAt } from "../applications/labels/forward.ts";

type DomainEdit = Pick<
  OperationArgs["coolify.update_application"],
  "add_domains" | "remove_domains" | "container" | "take_over" | "redirect_to"
>;

/** The steps that give a workload a domain or a path. Coolify's proxy only sees it after a restart. */
export async function exposeCalls(
  context: Context,
  kind: RoutedKind,
  id: string,
  wanted: Exposure,
): Promise<Routing> {
  const all = await readDomainHolders(context, kind, id);
  const { row, holders } = all;
  if (stateOf(row) === "exited") {
    throw new Problem("conflict", `"${row.name}" is not running, so nothing would answer. Deploy it first.`, {
      next: [{ tool: "deploy", args: { targets: [context.ref(kind, id)] } }],
    });
  }
  const { domain, path, container, callFor } = wanted;
  const site = formatSite(wanted);
  const withPort = (port: unknown) => `${domain}${port ? `:${port}` : ""}${path === "/" ? "" : path}`;
  const holder = chooseHolder(all, { url: withPort(wanted.port), container, callFor });
  const port = wanted.port ?? onlyPortOf(holder);
  const name = wanted.plain
    ? `http://${withPort(port ?? addressesIn(holder.urls[0])[0]?.port)}`
    : withPort(port);
  const fits = (url: string) => hasPort(all, url, wanted.port) && !(wanted.plain && url.startsWith("https:"));

  const outdated = holders.flatMap((each) =>
    each.urls
      .filter((url) => isNamedBy(url, site) && (each !== holder || !fits(url)))
      .map((url) => ({ url, owner: each.name })),
  );
  const edit: DomainEdit = {
    add_domains: [name],
    ...(outdated.length > 0 && { remove_domains: [site] }),
    ...(hasComposeFile(all) && { container: holder.name }),
    ...(wanted.takesOver && { take_over: true }),
  };
  const dangers = outdated.map(
    ({ url, owner }) =>
      `${site} is in use (${url} on "${owner}"), and would be taken over. Its requests can fail while "${row.name}" restarts.`,
  );
  const isRedirected = forwardAt(row, { host: domain, path }) !== undefined;
  if (isRedirected) dangers.push(`${site} redirects its visitors, and would no longer do so.`);
  const hasChanges = isRedirected || outdated.length > 0 || missingDomains(holder.urls, [name]).length > 0;
  return {
    calls: editDomains(all, edit, dangers, hasChanges || wanted.sharesProxy),
    warnings: path === "/" ? [] : [describePrefix(wanted, holder)],
    // Traefik only asks again when its configuration changes, as it does with a new container.
    retryCertificate: callTo(`coolify.restart_${kind}`, { uuid: id }),
  };
}

/** The steps that take a domain or a path from a workload. None if it does not have it. */
export async function unexposeCalls(
  context: Context,
  kind: RoutedKind,
  id: string,
  address: SiteAddress,
): Promise<SequenceCall[]> {
  const all = await readDomainHolders(context, kind, id);
  const { row, holders } = all;
  const site = formatSite(address);
  const urls = holders.flatMap((holder) => holder.urls);
  const others = urls.filter((url) => !isNamedBy(url, site));
  if (others.length === urls.length) return [];
  const sites = [...new Set(addressesIn(others).map((each) => toUrl({ ...each, port: undefined })))];
  const dangers = [
    `Removes ${site} from "${row.name}".`,
    ...(sites.length > 0 && stateOf(row) !== "exited"
      ? [`That restarts it, so requests for ${sites.join(", ")} can fail for a few seconds.`]
      : []),
  ];
  return editDomains(all, { remove_domains: [site], take_over: true }, [dangers.join(" ")], true);
}

/** Without a port, Traefik takes the lowest that the image exposes, which the compose file may have changed. */
function onlyPortOf({ urls, ports }: DomainHolder): number | undefined {
  return urls.length === 0 && ports.length === 1 ? ports[0] : undefined;
}

function hasPort(all: DomainHolders, url: string, port: number | undefined): boolean {
  const main = hasComposeFile(all) ? undefined : /\d+/.exec(String(all.row.ports_exposes))?.[0];
  return port === undefined || (addressesIn(url)[0]?.port ?? main) === String(port);
}

function describePrefix(site: SiteAddress, { image, stripsPrefix }: DomainHolder): string {
  if (image?.includes("ghost"))
    return `Coolify has its own rule for Ghost: it redirects ${site.path}/x to /x.`;
  if (stripsPrefix === undefined)
    return `Coolify strips the prefix ${site.path} unless is_stripprefix_enabled is off, which this version does not show.`;
  return `${describeStripping(site, stripsPrefix)} Coolify's setting for that is is_stripprefix_enabled.`;
}

/** The update names only this domain, so it keeps any domain that someone else adds before the step runs. */
export function editDomains(
  { kind, row }: DomainHolders,
  edit: DomainEdit,
  dangers: string[],
  hasChanges: boolean,
) {
  const { uuid } = row;
  const update: SequenceCall = {
    ...callTo(`coolify.update_${kind}`, { uuid, ...edit }),
    dangers,
    group: uuid,
  };
  const restart = { ...callTo(`coolify.restart_${kind}`, { uuid }), group: uuid, activates: true };
  const needsRestart = hasChanges && stateOf(row) !== "exited";
  return needsRestart ? [update, restart] : [update];
}
