import * as z from "zod";
import { pick } from "../../../../core/collections.ts";
import { Problem } from "../../../../core/problem.ts";
import type { JsonObject } from "../../../../core/result.ts";
import { addressesIn, hasSameHostAndPath } from "../../api/domains.ts";
import { dropEmpty } from "../../builders/definition.ts";
import type { UpdateSteps } from "../../builders/update.ts";
import type { ApplicationArgs } from "../args.ts";
import { dangersOfForwards, requireForwardable, withForwards } from "./forward.ts";
import { customLabels, mergeLabels, type Routed } from "./merge.ts";
import { type ParsedLabels, readLabels, type Site } from "./parse.ts";
import {
  LABEL_FIELDS,
  LOGIN_FIELDS,
  labelledRoutes,
  mainPort,
  PORT_FIELDS,
  parseStored,
  routesAfter,
} from "./routes.ts";

/** A request with any of these fields makes Coolify regenerate read-only labels, even if the value is unchanged. */
const REGENERATING_FIELDS = [
  ...LOGIN_FIELDS,
  "domains",
  "noindex_domains",
  "is_gzip_enabled",
  "is_stripprefix_enabled",
];

/** Stands in for no labels. Coolify refuses an empty value, and a deployment drops this label. */
const NO_LABELS = "coolify.managed=true";

const destination = z.object({ network: z.string() }).catch({ network: "coolify" });

export function networkOf(row: JsonObject): string {
  return destination.parse(row.destination).network;
}

/**
 * A deployment uses the stored labels unchanged. Coolify regenerates them for only a few fields, only while they are
 * read-only, and drops the custom ones when it does. So Stackhand edits them itself. `changed` names the caller's fields.
 */
export async function planLabelUpdate(
  row: JsonObject,
  args: ApplicationArgs,
  changed: string[],
): Promise<UpdateSteps> {
  const changes = pick(args, LABEL_FIELDS);
  if (args.redirect_to) requireForwardable(row, args.redirect_to.to);
  if (args.custom_labels === null || args.custom_labels === "")
    return withoutCustomLabels(row, args, changes);
  if (Object.keys(changes).length === 0 || (args.build_pack ?? row.build_pack) === "dockercompose") return {};
  const isGiven = typeof args.custom_labels === "string";
  if (isGiven && args.as_given) return writeLabels(args.custom_labels);

  const text = isGiven ? args.custom_labels : readLabels(row);
  if (text === undefined) return withHiddenLabels(row, args, changed);
  // Without stored labels, a deployment generates them from the record. A takeover adds a priority to them.
  if (!text && !hasEditableLabels(row) && !args.take_over && !args.redirect_to) return {};

  const stored = parseStored(row, String(text ?? ""));
  if (stored.handWritten) {
    return writeLabels(isGiven ? text : withPortReplaced(String(text), row, { ...row, ...changes }, changed));
  }
  const uuid = String(row.uuid);
  const routed = await routesAfter(row, text ? changes : { domains: row.fqdn, ...changes }, stored.sites);
  const sites = withForwards(routed, args);
  if (sites.length + stored.sites.length === 0) return text ? writeLabels(text) : {};
  const labels = mergeLabels(uuid, networkOf(row), stored, sites);
  const dangers = [...dangersToGuards(uuid, stored, sites), ...dangersOfForwards(row, sites)];
  // Coolify regenerates the labels whenever it gets the domains, which would take a second request to mend.
  const unsent = args.redirect_to && !changed.includes("domains") && { domains: undefined };
  return { ...writeLabels(labels), implied: { custom_labels: labels, ...unsent }, planExtras: { dangers } };
}

function writeLabels(labels: unknown): UpdateSteps {
  return { implied: { custom_labels: labels }, overwritten: ["custom_labels"] };
}

function hasEditableLabels({ is_container_label_readonly_enabled: readOnly }: JsonObject): boolean {
  return readOnly !== undefined && !readOnly;
}

/** Clearing keeps the labels that Coolify would generate, since a container without labels is not routed. */
async function withoutCustomLabels(
  row: JsonObject,
  args: ApplicationArgs,
  changes: JsonObject,
): Promise<UpdateSteps> {
  const text = readLabels(row);
  if (text === undefined) {
    throw new Problem(
      "permission_denied",
      `This token cannot see the labels of "${row.name}", so the custom ones cannot be separated from Coolify's. Use a token with read:sensitive.`,
    );
  }
  const planExtras = { rawDangers: ["It drops every custom proxy label, such as an IP allow-list."] };
  if (row.build_pack === "dockercompose" || (args.as_given && hasEditableLabels(row)))
    return { ...writeLabels(NO_LABELS), planExtras };
  const routes = await routesAfter(
    row,
    { domains: row.fqdn, ...changes },
    parseStored(row, String(text ?? "")).sites,
  );
  const sites = routes.map(({ route }) => ({ route: { ...route, forward: undefined }, from: undefined }));
  const labels = mergeLabels(String(row.uuid), networkOf(row), parseStored(row, ""), sites);
  return { ...writeLabels(labels || NO_LABELS), planExtras };
}

/** If the token cannot see the labels, only Coolify can regenerate them. Sending the domains makes it do so. */
function withHiddenLabels(row: JsonObject, args: ApplicationArgs, changed: string[]): UpdateSteps {
  const isRouted = row.fqdn || args.domains;
  const regenerates = !hasEditableLabels(row) && changed.some((name) => REGENERATING_FIELDS.includes(name));
  if (!(regenerates || (isRouted && changed.length > 0))) {
    const repeated = REGENERATING_FIELDS.filter((name) => !changed.includes(name));
    return { implied: Object.fromEntries(repeated.map((name) => [name, undefined])) };
  }
  if (hasEditableLabels(row)) {
    throw new Problem(
      "permission_denied",
      `${changed.join(", ")} would not reach the proxy: the labels of "${row.name}" are not read-only, so Coolify does not regenerate them, and this token cannot see them. Use a token with read:sensitive, or pass custom_labels too.`,
    );
  }
  const isKnown = row.is_container_label_readonly_enabled !== undefined;
  return {
    also: isRouted && args.domains === undefined ? { domains: row.fqdn, force_domain_override: true } : {},
    unproven: isKnown
      ? undefined
      : "Coolify regenerates the labels only if they are read-only, which it does not show.",
    planExtras: {
      dangers: [
        "Coolify regenerates the proxy labels and drops any custom ones, such as an IP allow-list. With a token that has read:sensitive, they are kept.",
      ],
      irreversible: "Coolify does not show the earlier labels to this token.",
    },
  };
}

/** In hand-written routers, only the port can be changed without guessing their purpose. */
function withPortReplaced(text: string, row: JsonObject, after: JsonObject, changed: string[]): string {
  const [before, port] = [mainPort(row), mainPort(after)];
  const labelsFor = (number: unknown) => new RegExp(`(?<=server\\.port=|\\{\\{upstreams )${number}\\b`, "g");
  const edited = port ? text.replace(labelsFor(before), port) : text;
  const reachesPort = before === port || labelsFor(port).test(edited);
  const unapplied = changed.filter((name) => !(PORT_FIELDS.includes(name) && reachesPort));
  if (unapplied.length === 0) return edited;
  throw new Problem(
    "unsupported",
    `${unapplied.join(", ")} would not reach the proxy: the labels of "${row.name}" have hand-written routers, which cannot be changed safely. Pass custom_labels too, with the change made in them.`,
  );
}

/** The custom middlewares and Caddy directives of a domain, by name. */
function guardsOf(uuid: string, site: Site | undefined): string {
  const keys = site ? [...customLabels(uuid, site).keys()] : [];
  const names = keys.flatMap((key) => /(?:\.middlewares#|^caddy_[^.]+\.)(.+)/.exec(key)?.[1] ?? []);
  return [...new Set(names)].sort().join(", ");
}

/** The dangers of a domain that may end up without the custom middlewares that protected the application. */
function dangersToGuards(uuid: string, { sites: before, shared }: ParsedLabels, after: Routed[]): string[] {
  const guards = new Set(before.map((site) => guardsOf(uuid, site)));
  const added = after.filter(({ route }) => !before.some((site) => hasSameHostAndPath(site.route, route)));
  const defined = [...shared.keys()].flatMap(
    (key) => /^traefik\.http\.middlewares\.([^.]+)/.exec(key)?.[1] ?? [],
  );
  const unattached = defined.filter((name) => !/^(gzip|redirect-to-https|http-basic-auth-.*)$/.test(name));
  const lost = after.length === 0 && [...guards].filter(Boolean).join(", ");
  return dropEmpty([
    lost && `Without a domain there is no router, so a later domain would not get ${lost}.`,
    before.length === 0 &&
      unattached.length > 0 &&
      `The labels define ${[...new Set(unattached)].join(", ")}, which the new domain does not get.`,
    ...added.map(
      ({ route, from }) =>
        guards.size > 1 &&
        `The domains differ in their custom middlewares, and ${route.host} gets ${guardsOf(uuid, from) || "none"}.`,
    ),
  ]);
}

/** The port that the stored labels give each of the record's domains. */
export function routedPorts(row: JsonObject) {
  const routes = labelledRoutes(row);
  return addressesIn(row.fqdn).map((address) => ({
    address,
    routed: routes.find((route) => hasSameHostAndPath(route, address))?.port,
  }));
}
