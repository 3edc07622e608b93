import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { findSite } from "../config/sites.ts";
import { proposeAllowList } from "../routes/allow-list.ts";
import { proposeLogin, proposeLoginRemoval } from "../routes/login.ts";
import { proposeMaintenance } from "../routes/maintenance.ts";
import { proposePathProxy, proposePathProxyRemoval } from "../routes/path-proxy.ts";
import type { SiteTarget } from "../routes/route-edits.ts";
import { defineConfigWrite } from "../writes/config-write.ts";

const MAX_MESSAGE_LENGTH = 1000;
const MAX_ADDRESSES = 500;

const site = z.string().meta({ kind: "site" });
const allNames = z.boolean().optional().describe("Also change the other names of its Caddyfile block");
const path = z.string().describe("/api means /api and everything below it");
// A colon ends the name in basic auth, and Caddy expands a {placeholder} in it.
const user = z.string().regex(/^\w[\w.@+-]{0,63}$/, "expected up to 64 letters, digits and . _ @ + -");

const request = { method: "PATCH", path: "/config/" } as const;

function targetOf(config: unknown, args: { site: string; all_names?: boolean }): SiteTarget {
  return { config, site: findSite(config, args.site), allNames: args.all_names ?? false };
}

const setMaintenance = defineConfigWrite({
  id: "caddy.set_maintenance",
  summary: "Answer every request to a site with 503 and a message, or end that",
  keywords: "maintenance mode page downtime offline unavailable",
  effect: "write",
  ...request,
  args: z.strictObject({
    site,
    maintenance: z.boolean(),
    message: z.string().trim().min(1).max(MAX_MESSAGE_LENGTH).optional().describe("One line of plain text"),
    all_names: allNames,
  }),
  propose(_, { config }, { maintenance, message, ...args }) {
    if (message !== undefined && !maintenance)
      throw new Problem("invalid_arguments", '"message" goes with "maintenance": true.');
    // Caddy expands placeholders on its own host, where `{env.*}` and `{file.*}` can read its secrets.
    if (/[{}\\\p{Cc}]/u.test(message ?? "")) {
      throw new Problem(
        "invalid_arguments",
        '"message" must be one line without braces or backslashes, which Caddy would read as a {placeholder} or an escape.',
      );
    }
    return proposeMaintenance(targetOf(config, args), maintenance, message);
  },
});

const setLogin = defineConfigWrite({
  id: "caddy.set_login",
  summary: "Put a site behind basic auth, add a user to it, or change a user's password",
  keywords: "basicauth basic_auth protect password authentication htpasswd credentials",
  effect: "write",
  ...request,
  args: z.strictObject({
    site,
    user,
    password: z.string().min(1).meta({ secret: true }),
    all_names: allNames,
  }),
  propose: (_, { config }, args) => proposeLogin(targetOf(config, args), args.user, args.password),
});

const removeLogin = defineConfigWrite({
  id: "caddy.remove_login",
  summary: "Remove a site's basic auth, or one of its users",
  keywords: "basicauth basic_auth delete revoke password authentication public",
  effect: "write",
  ...request,
  args: z.strictObject({
    site,
    user: z.string().optional().describe("Default: the whole login"),
    all_names: allNames,
  }),
  propose: (_, { config }, args) => proposeLoginRemoval(targetOf(config, args), args.user),
});

const setAllowList = defineConfigWrite({
  id: "caddy.set_allow_list",
  summary: "Let only some IP addresses reach a site, and answer 403 to the others",
  keywords: "allowlist whitelist restrict access cidr remote_ip client_ip office vpn",
  effect: "write",
  ...request,
  args: z.strictObject({
    site,
    addresses: z
      .array(z.string().max(100))
      .max(MAX_ADDRESSES)
      .describe("The whole list: IP addresses and CIDR ranges. Empty removes it"),
    all_names: allNames,
  }),
  propose: (_, { config }, args) => proposeAllowList(targetOf(config, args), args.addresses),
});

const setPathProxy = defineConfigWrite({
  id: "caddy.set_path_proxy",
  summary: "Send one path of a site, such as /api, to another backend",
  keywords: "subpath prefix location handle_path mount route reverse proxy",
  effect: "write",
  ...request,
  args: z.strictObject({
    site,
    path,
    to: z.string().describe("host:port or an http(s) URL"),
    strip_prefix: z.boolean().optional().describe("The backend gets /users for /api/users"),
    all_names: allNames,
  }),
  propose: (context, { config }, { path, to, strip_prefix, ...args }) =>
    proposePathProxy(context, targetOf(config, args), { path, to, stripPrefix: strip_prefix }),
});

const removePathProxy = defineConfigWrite({
  id: "caddy.remove_path_proxy",
  summary: "Stop sending one path of a site to its own backend",
  keywords: "delete subpath prefix location handle_path unmount",
  effect: "write",
  ...request,
  args: z.strictObject({ site, path, all_names: allNames }),
  propose: (_, { config }, args) => proposePathProxyRemoval(targetOf(config, args), args.path),
});

export const routeOperations = [
  setMaintenance,
  setLogin,
  removeLogin,
  setAllowList,
  setPathProxy,
  removePathProxy,
];
