import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { keepsPath, parseDomain, parseLocation } from "../../../provider-kit/addresses.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { type HandlerStep, isResponder, locationOf } from "../../../provider-kit/caddy/routes.ts";
import { readConfig } from "../api/admin-api.ts";
import { chooseServer } from "../config/servers.ts";
import { destinationOf, findSite, type Site, sitesOf, upstreamsOf } from "../config/sites.ts";
import { describeSite } from "../resources.ts";
import { defineConfigWrite } from "../writes/config-write.ts";
import { proxyAction, redirectAction } from "../writes/site-actions.ts";
import { proposeRemoval, proposeSiteOn, proposeUpdate } from "../writes/site-proposals.ts";

/** The default is temporary, because browsers cache a permanent redirect and an undo cannot clear their caches. */
const DEFAULT_REDIRECT = 302;

const ROUTES = "/config/apps/http/servers/{server}/routes";

const site = z.string().meta({ kind: "site" });
const server = z.string().optional().describe("Default: the one on port 443, or the only one");
const backend = z.string().describe("host:port or an http(s) URL");
const status = z.literal([301, 302, 303, 307, 308]).optional();
const allNames = z.boolean().optional().describe("Also change the other names of its Caddyfile block");
const keepPath = z
  .boolean()
  .optional()
  .describe("Append the visitor's path and query. Default: if `to` has no path");

const listSites = defineRead({
  id: "caddy.list_sites",
  summary: "List the sites in the order Caddy tries them, with what each does",
  keywords: "routes hosts domains vhosts proxies redirects",
  method: "GET",
  path: "/config/",
  args: z.strictObject({ server: z.string().optional() }),
  async run(context, args) {
    const { config } = await readConfig(context);
    const only = args.server && chooseServer(config, args.server, "caddy.list_sites").name;
    return sitesOf(config)
      .filter((one) => !only || one.server.name === only)
      .map(describeSite)
      .map(({ id, status, details }) => ({ ref: context.ref("site", id), status, ...details }));
  },
});

const addProxy = defineConfigWrite({
  id: "caddy.add_proxy",
  summary: "Route a domain to a backend, placed where requests reach it",
  keywords: "create expose publish reverse proxy site host",
  effect: "write",
  method: "PUT",
  path: ROUTES,
  args: z.strictObject({ domain: z.string(), to: backend, server }),
  propose(context, { config }, args) {
    const name = parseDomain(args.domain);
    return proposeSiteOn(context, config, args.server, "caddy.add_proxy", name, (server) =>
      proxyAction({ config, connection: context.connection, server }, args.to),
    );
  },
});

const addRedirect = defineConfigWrite({
  id: "caddy.add_redirect",
  summary: "Redirect a domain to a URL (302 unless told)",
  keywords: "create forward redir www site",
  effect: "write",
  method: "PUT",
  path: ROUTES,
  args: z.strictObject({ domain: z.string(), to: z.string(), status, keep_path: keepPath, server }),
  propose(context, { config }, args) {
    const action = redirectAction(parseLocation(args.to, args.keep_path), args.status ?? DEFAULT_REDIRECT);
    const name = parseDomain(args.domain);
    return proposeSiteOn(context, config, args.server, "caddy.add_redirect", name, () => action);
  },
});

const updateProxy = defineConfigWrite({
  id: "caddy.update_proxy",
  summary: "Point a site at another backend, keeping its other settings",
  keywords: "change move switch upstream port reverse proxy",
  effect: "write",
  method: "PATCH",
  path: "/config/",
  args: z.strictObject({
    site,
    to: backend,
    from: z.string().optional().describe("The upstream to replace, where the site has several"),
    all_names: allNames,
  }),
  propose({ connection }, { config }, { site: id, to, from, all_names }) {
    const found = findSite(config, id);
    const action = proxyAction({ config, connection, server: found.server }, to, from);
    return proposeUpdate(config, found, proxyStep(found, from), action, all_names);
  },
});

function proxyStep(found: Site, from: string | undefined): HandlerStep {
  const proxies = found.steps.filter(
    ({ handler }) => handler.handler === "reverse_proxy" && isResponder(handler),
  );
  const dials = upstreamsOf({ steps: proxies });
  if (from === undefined ? dials.length > 1 : dials.length > 0 && !dials.includes(from)) {
    throw new Problem(
      "ambiguous",
      `Set "from" to the upstream of ${found.id} to replace: ${dials.join(", ")}.`,
    );
  }
  return requireSingleStep(
    found,
    "proxy",
    proxies.filter(({ handler }) => !from || dialsOf(handler).includes(from)),
  );
}

function requireSingleStep(
  found: Site,
  type: "proxy" | "redirect",
  [step, ...others]: HandlerStep[],
): HandlerStep {
  if (step && others.length === 0) return step;
  if (step) {
    throw new Problem(
      "ambiguous",
      `More than one ${type} in ${found.id} matches. Change the right one with caddy.set_config.`,
    );
  }
  throw new Problem(
    "invalid_arguments",
    `${found.id} is not a ${type} (${destinationOf(found)}). caddy.add_${type} can replace it.`,
  );
}

const updateRedirect = defineConfigWrite({
  id: "caddy.update_redirect",
  summary: "Change where a site redirects to, or with which status",
  keywords: "forward redir location permanent temporary",
  effect: "write",
  method: "PATCH",
  path: "/config/",
  args: z.strictObject({
    site,
    to: z.string().optional(),
    status,
    keep_path: z
      .boolean()
      .optional()
      .describe("With `to`: append the visitor's path and query. Default: as now"),
    all_names: allNames,
  }),
  propose(_, { config }, args) {
    if (args.to === undefined && (args.status === undefined || args.keep_path !== undefined)) {
      throw new Problem("invalid_arguments", 'Give "to", "status" or both; "keep_path" goes with "to".');
    }
    const found = findSite(config, args.site);
    const step = requireSingleStep(
      found,
      "redirect",
      found.steps.filter(({ handler }) => locationOf(handler) !== undefined),
    );
    const present = locationOf(step.handler) ?? "";
    const location =
      args.to === undefined ? present : parseLocation(args.to, args.keep_path ?? keepsPath(present));
    const code = args.status ?? (Number(step.handler.status_code) || DEFAULT_REDIRECT);
    return proposeUpdate(config, found, step, redirectAction(location, code), args.all_names);
  },
});

const removeSite = defineConfigWrite({
  id: "caddy.remove_site",
  summary: "Remove one site; other names on its route stay",
  keywords: "delete unexpose proxy redirect route domain",
  effect: "destructive",
  method: "DELETE",
  path: "/config/",
  args: z.strictObject({ site }),
  propose: (context, { config }, args) => proposeRemoval(context, config, findSite(config, args.site)),
});

export const siteOperations = [listSites, addProxy, addRedirect, updateProxy, updateRedirect, removeSite];
