import { linkTo, reasonOf } from "../caddy/link.ts";
import { sync } from "../caddy/sync.ts";
import { type Context, pathId, type Route } from "../http/context.ts";
import { ok, page, plain, seeOther } from "../http/replies.ts";
import type { Server } from "../model/server.ts";
import { has } from "../model/version.ts";
import { findServer } from "../model/world.ts";
import { html, serversPage } from "./servers-page.ts";

export const serverRoutes: Route[] = [
  { method: "GET", path: "/", handle: () => page("Dashboard") },
  {
    method: "GET",
    path: "/api/v1/servers",
    since: "serverList",
    handle(context) {
      const showsUrl = context.user.role === "admin" || !has(context.state, "withholding");
      return ok(
        inOrder(context).map(({ id, name, type, status, version, tags, last_contact_at, admin_url }) => ({
          ...{ id, name, type, status, version, tags, last_contact_at },
          ...(showsUrl && { admin_url }),
        })),
      );
    },
  },
  {
    method: "GET",
    path: "/servers",
    adminOnly: true,
    handle: (context) =>
      page("Servers", serversPage(inOrder(context), context.serverId, has(context.state, "fleetPage"))),
  },
  {
    method: "GET",
    path: "/servers/{id}/config",
    adminOnly: true,
    async handle(context) {
      const server = findServer(context.state, pathId(context) ?? 0);
      if (!server) return plain(404, "sql: no rows in result set");
      const content = await linkTo(server)
        .config()
        .then(
          (config) => `<pre class="text-xs">${html(JSON.stringify(config, null, 2))}</pre>`,
          (error: unknown) => `<div>${html(reasonOf(error))}</div>`,
        );
      return page("Config", content);
    },
  },
  {
    method: "POST",
    path: "/caddy/reload",
    async handle({ world, state, serverId, request }) {
      const { error } = await sync(world, serverId);
      if (error) return plain(502, error);
      return has(state, "reloadRedirects") ? seeOther(request.headers.referer ?? "/") : { status: 204 };
    },
  },
];

function inOrder({ state }: Context): Server[] {
  return state.servers.toSorted((a, b) => a.id - b.id);
}
