import type { JsonObject } from "../../../../core/result.ts";
import { dialsOf } from "../../../../provider-kit/caddy/handlers.ts";
import { ANY_HOST, type HandlerStep, locationOf } from "../../../../provider-kit/caddy/routes.ts";
import { maskQuery } from "../../../../provider-kit/caddy/secrets.ts";
import { type Server, serversOf, speaksTls } from "../../config/servers.ts";
import { type Site, sitesOn } from "../../config/sites.ts";
import { directive, formatPaste } from "../edits/directives.ts";
import {
  blocksOn,
  findCoveringBlock,
  findSiteBlock,
  findSiteBody,
  isAddressOf,
  nestedBlocksIn,
  type SiteBlock,
} from "../edits/find-site.ts";
import { addNestedSite, addSiteBlock, isolateSite, removeSite } from "../edits/sites.ts";
import { insertDirectives, removeDirectives, replaceDirective } from "../edits/statements.ts";
import { findSameServer, isSameSteps, stepsFinder } from "../proof/behaviour.ts";
import type { CaddyfileChange } from "../proof/edit-caddyfile.ts";
import { type Caddyfile, childrenOf, flatten, nameOf, problemAt, type Statement } from "../syntax/types.ts";
import { directiveFor, findDirective, rewriteDirective } from "./handlers.ts";

/** The directives of a site block that make no handler, and so survive a takeover. */
const SITE_SETTINGS = ["tls", "log", "bind", "handle_errors"];

/** Whether a config has as many sites of a name as `after`, and sends its requests through the same handlers. */
function behavesAs(
  after: unknown,
  { name, server }: Pick<Site, "name" | "server">,
): CaddyfileChange["isDone"] {
  return (config) => {
    const wanted = findSameServer(after, server);
    const [only, other] = serversOf(config);
    const isFirstServer = wanted && sitesOn(wanted).length === 1 && !other;
    const found = findSameServer(config, server) ?? (isFirstServer ? only : undefined);
    const count = (one: Server | undefined) =>
      one ? sitesOn(one).filter((site) => site.name === name).length : 0;
    return (
      count(wanted) === count(found) &&
      isSameSteps(stepsFinder(wanted, "routes")(name), stepsFinder(found, "routes")(name))
    );
  };
}

function describeBlock({ name, server }: Site): string {
  return `the block of ${name === ANY_HOST ? server.listen.join(", ") : name}`;
}

/** The address that puts a site block on the site's server, with the protocol that the server speaks. */
function addressOf({ name, server }: Site): string {
  const ports = server.listeners.map(({ port }) => port);
  const [port = server.httpPort] = ports;
  if (ports.includes(server.httpsPort)) return name;
  if (port === server.httpPort) return `http://${name}`;
  return `${speaksTls(server, port) ? "" : "http://"}${name}:${port}`;
}

/** `site` is the new site as `after` has it: on a route of its own, or inside the route of a protected wildcard. */
export function additionInCaddyfile(after: unknown, site: Site, handler: JsonObject): CaddyfileChange {
  const { name, server } = site;
  const isNested = site.path.length > server.path.length + 2;
  const lines = [directiveFor(handler)];
  const handle = (matcher: string) => directive(["handle", matcher], lines);
  return {
    edit(caddyfile) {
      const blocks = blocksOn(caddyfile, server);
      // Caddy keeps an international name as it is written, so the running config does not show that it is the same.
      const taken = blocks.find(({ addresses }) =>
        addresses.some((address) => isAddressOf({ name, server }, address)),
      );
      if (taken)
        throw problemAt(taken.header, `this block already has the name ${name}. Change or remove that site.`);
      const covering = findCoveringBlock(caddyfile, site);
      if (covering && (isNested || isListOfSites(caddyfile, covering))) {
        const outer = covering.header;
        const isBehindRules = locationOf(handler) === undefined && rejectsAfterHandle(outer);
        return addNestedSite(
          caddyfile,
          outer,
          name,
          isBehindRules ? (matcher) => directiveFor(handler, matcher) : handle,
        );
      }
      const hosts = server.listeners.map(({ host }) => host.replace(/^\[|\]$/g, "")).filter(Boolean);
      const siblings = blocks.flatMap(({ header }) => childrenOf(header));
      const needsBind = hosts.length > 0 && siblings.some((line) => nameOf(line) === "bind");
      const bind = needsBind ? [directive(["bind", ...new Set(hosts)])] : [];
      return addSiteBlock(caddyfile, server, directive([addressOf(site)], [...bind, ...lines]));
    },
    isDone: behavesAs(after, site),
    paste: isNested
      ? formatPaste(`In the block that now answers for ${name}, behind its protections:`, [
          directive([`@${name}`, "host", name]),
          handle(`@${name}`),
        ])
      : formatPaste(undefined, [directive([addressOf(site)], lines)]),
  };
}

/** A wildcard block that only hands each name to its `handle`. A new name joins them, and shares their certificate. */
function isListOfSites(caddyfile: Caddyfile, { header, addresses }: SiteBlock): boolean {
  const handles = new Set(nestedBlocksIn(caddyfile, header).flatMap(({ body }) => body ?? []));
  const isNeutral = (line: Statement) =>
    SITE_SETTINGS.includes(nameOf(line)) ||
    nameOf(line).startsWith("@") ||
    (/^(handle|abort|respond|error)$/.test(nameOf(line)) && !/^[/@]/.test(line.tokens[1]?.text ?? ""));
  return (
    handles.size > 0 &&
    addresses.every(({ name, isOnServer }) => isOnServer && name !== ANY_HOST) &&
    childrenOf(header).every((line) => handles.has(line) || isNeutral(line))
  );
}

/** Caddy runs `abort`, `error` and `respond` after every `handle`, but before `reverse_proxy`. */
function rejectsAfterHandle(block: Statement): boolean {
  const rejects = (line: Statement) =>
    /^(abort|error|respond)$/.test(nameOf(line)) && /^[/@]/.test(line.tokens[1]?.text ?? "");
  return (
    childrenOf(block).some(rejects) &&
    !childrenOf(block).some((line) => /^(handle|route)$/.test(nameOf(line)))
  );
}

/** Replaces all of a site's handlers by one. */
export function takeoverInCaddyfile(after: unknown, site: Site, handler: JsonObject): CaddyfileChange {
  const lines = [directiveFor(handler)];
  return {
    edit(given) {
      const caddyfile = isolateSite(given, site);
      const { body, nested } = findSiteBlock(caddyfile, site);
      const [user, ...others] = nested?.users ?? [];
      if (nested && user && (!body || others.length > 0)) {
        const alone = removeDirectives(caddyfile, others);
        const [only = user] = findSiteBlock(alone, site).nested?.users ?? [];
        return replaceDirective(alone, only, [directive(["handle", nameOf(nested.matcher)], lines)]);
      }
      // Inserting first gives the new line the indentation of the old ones.
      const extended = insertDirectives(caddyfile, findSiteBody(caddyfile, site), lines);
      const children = childrenOf(findSiteBody(extended, site));
      const settings = children.filter((child) => SITE_SETTINGS.includes(nameOf(child)));
      const matchers = new Set(flatten(settings).map(({ tokens }) => tokens[1]?.text));
      const old = children
        .slice(0, -1)
        .filter((child) => !settings.includes(child) && !matchers.has(nameOf(child)));
      return removeDirectives(extended, old);
    },
    isDone: behavesAs(after, site),
    paste: formatPaste(
      `In ${describeBlock(site)}, in place of all directives but ${SITE_SETTINGS.join(", ")}:`,
      lines,
    ),
  };
}

/** Changes the one directive that `step` comes from. */
export function updateInCaddyfile(
  after: unknown,
  site: Site,
  step: HandlerStep,
  handler: JsonObject,
  allNames: boolean,
): CaddyfileChange {
  const location = locationOf(handler);
  const isKept = location !== undefined && location === locationOf(step.handler);
  const shown = isKept ? { ...handler, headers: { Location: [maskQuery(location)] } } : handler;
  const what = location === undefined ? `the proxy to ${dialsOf(step.handler).join(", ")}` : "the redirect";
  return {
    edit(given) {
      const caddyfile = isForOneName(given, site, step) ? given : isolateSite(given, site, allNames);
      return rewriteDirective(caddyfile, findDirective(caddyfile, site, step), step.handler, handler);
    },
    isDone: behavesAs(after, site),
    paste: formatPaste(`In ${describeBlock(site)}, in place of ${what} (keep its matcher and options):`, [
      directiveFor(shown),
    ]),
  };
}

/** A block with several names may give each its own `handle`, and then does not have to be split. */
function isForOneName(caddyfile: Caddyfile, site: Site, step: HandlerStep): boolean {
  const { header, nested, addresses } = findSiteBlock(caddyfile, site);
  if (nested || addresses.some(({ isOnServer }) => !isOnServer)) return false;
  const statement = findDirective(caddyfile, site, step);
  return nestedBlocksIn(caddyfile, header).some(
    (block) =>
      block.addresses.every((address) => isAddressOf(site, address)) &&
      flatten(block.nested?.users ?? []).includes(statement),
  );
}

export function removalInCaddyfile(after: unknown, site: Site): CaddyfileChange {
  return {
    edit: (caddyfile) => removeSite(caddyfile, site),
    isDone: behavesAs(after, site),
    paste: formatPaste(`Remove ${describeBlock(site)}, or only that name if the block has others.`),
  };
}
