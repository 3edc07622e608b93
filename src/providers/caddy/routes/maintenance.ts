import { groupBy } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { objectsIn, stringAt, withValue } from "../../../provider-kit/caddy/json.ts";
import { isMaintenanceMatcher, MAINTENANCE_MATCHER } from "../../../provider-kit/caddy/protections.ts";
import { isFinal, matcherSets, namesOf, stepsOf } from "../../../provider-kit/caddy/routes.ts";
import {
  isInMaintenance,
  isMaintenancePage,
  maintenanceOwnerOf,
  namedRoutesOf,
  sitesInside,
  stepsBypassing,
  stepsOnServer,
} from "../config/guards.ts";
import { mainStep, type Site } from "../config/sites.ts";
import type { Proposal } from "../writes/config-write.ts";
import { formatNames } from "../writes/side-effects.ts";
import { addGuardBlock, directivesOf, maintenanceBlock, removeMaintenance } from "./caddyfile-guards.ts";
import { describeUnguarded, ON_TOP, proposeSetting } from "./proposal.ts";
import { changedSitesOf, type SiteTarget, subroute, withGuard, withRemoved } from "./route-edits.ts";

const DEFAULT_MESSAGE = "This site is down for maintenance. Please try again later.";
const MAINTENANCE_HEADERS = { "Retry-After": "300", "Cache-Control": "no-store" };

/** Maintenance is temporary, so a page is limited by a host matcher, and never splits a route with several names. */
interface MaintenancePage {
  /** Missing if the page is for all the names of the route. */
  names: string[] | undefined;
  message: string;
}

/** Without a message, a site that is in maintenance keeps the one that it has. */
export function proposeMaintenance(target: SiteTarget, isOn: boolean, message: string | undefined): Proposal {
  const { config, site } = target;
  const present = messageOf(site, site.name);
  if (!isOn) requireOwnMaintenance(site, present);

  const changed = changedSitesOf(target).map(({ name }) => name);
  const wantedFor = (name: string) => {
    if (!changed.includes(name)) return messageOf(site, name);
    return isOn ? (message ?? messageOf(site, name) ?? DEFAULT_MESSAGE) : undefined;
  };
  const names = [...new Set([site.name, ...namesOf(site.route)])].sort();
  const pages = [...groupBy(names, (name) => [wantedFor(name) ?? []].flat())].map(
    ([text, some]): MaintenancePage => ({
      names: some.length < names.length ? some : undefined,
      message: text,
    }),
  );
  const isBypassed = site.steps.some(
    (step) => isMaintenancePage(step) && stepsBypassing(site, step).length > 0,
  );
  const isUnchanged = !isBypassed && changed.every((name) => wantedFor(name) === messageOf(site, name));
  const route = pages.reduce(
    (edited, page) => withGuard(site, edited, "maintenance", routeFor(page)),
    withoutPages(site, site.route),
  );

  const starts = isOn && present === undefined;
  const closed = [...changedSitesOf(target), ...sitesInside(site)].map(({ name }) => name);
  const [backend] = dialsOf(mainStep(site)?.handler ?? {});
  const blocks = pages.map((page) => maintenanceBlock(page.names, MAINTENANCE_HEADERS, page.message));
  const own = blocks.filter((_, index) => pages[index]?.names?.includes(site.name) !== false);
  return proposeSetting(target, {
    title: (ids) => `${isOn ? "start" : "end"} maintenance of site ${ids}`,
    setting: "maintenance",
    from: present ?? (answersOwn503(site) ? "503 from a handler of its own" : undefined),
    to: wantedFor(site.name),
    after: isUnchanged ? config : withValue(config, site.path, route),
    dangers:
      starts && sitesInside(site).length > 0 ? [`Interrupts several sites: ${formatNames(closed)}.`] : [],
    warnings: isOn ? describeUnguarded(target) : [],
    interrupts: starts && !site.shadowed,
    expected: !isOn && backend ? { backend } : undefined,
    editBlock: (block) => blocks.reduce(addGuardBlock, removeMaintenance(block)),
    keepsBlock: true,
    paste: isOn
      ? [ON_TOP, own.flatMap((each) => directivesOf(each))]
      : ["remove the maintenance matcher and its handle block."],
  });
}

function messageOf(site: Site, name: string): string | undefined {
  const page = stepsOf(site.route, name, namedRoutesOf(site)).find(isMaintenancePage);
  return page && (stringAt(page.handler, "body") ?? "");
}

function answersOwn503({ steps }: Site): boolean {
  return steps.some((step) => isFinal(step) && Number(step.handler.status_code) === 503);
}

/** Ending maintenance must not answer `ok` while visitors still get 503. */
function requireOwnMaintenance(site: Site, present: string | undefined): void {
  if (present !== undefined) return;
  if (isInMaintenance(site)) {
    const { id } = maintenanceOwnerOf(site);
    throw new Problem("conflict", `${site.id} is inside ${id}, which is in maintenance. End it there.`);
  }
  if (!answersOwn503(site) && !stepsOnServer(site).some(isMaintenancePage)) return;
  throw new Problem(
    "conflict",
    `${site.id} answers 503 through a handler that Stackhand did not add, so it is left alone. Remove it where it was written, or replace the site with caddy.add_proxy.`,
  );
}

function routeFor({ names, message }: MaintenancePage): JsonObject {
  const headers = Object.entries(MAINTENANCE_HEADERS).map(([name, value]) => ({
    handler: "headers",
    response: { set: { [name]: [value] } },
  }));
  return {
    match: [{ ...(names && { host: names }), path_regexp: MAINTENANCE_MATCHER }],
    handle: [
      subroute({ handle: [...headers, { handler: "static_response", status_code: 503, body: message }] }),
    ],
  };
}

/** Removes the site's own pages. Those of the sites inside a wildcard stay. */
function withoutPages(site: Site, route: JsonObject): JsonObject {
  const inner = sitesInside(site).flatMap((other) => objectsIn(other.route).map(({ fields }) => fields));
  return objectsIn(route)
    .filter(({ fields }) => matcherSets(fields).some(isMaintenanceMatcher) && !inner.includes(fields))
    .reduceRight((edited, { path }) => withRemoved(edited, path), route);
}
