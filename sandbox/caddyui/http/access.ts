import type { Reply, SimRequest } from "../../kit/exchange.ts";
import { onServer, type Row } from "../model/rows.ts";
import { has } from "../model/version.ts";
import type { CaddyUiState } from "../model/world.ts";
import type { Caller, Context, Route } from "./context.ts";
import { plain } from "./replies.ts";

export function identify(state: CaddyUiState, { headers }: SimRequest): Caller | undefined {
  const token = state.tokens.find(({ value }) => headers.authorization === `Bearer ${value}`);
  if (!token || !has(state, "api") || (token.expires_at ?? Number.POSITIVE_INFINITY) <= Date.now()) {
    return undefined;
  }
  const user = state.users.find(({ id }) => id === token.user_id);
  return user && { user, scope: token.scope };
}

/** Anything but a positive number silently means server 1. */
export function chosenServer({ headers }: SimRequest): number {
  return Number(/(?:^|;)\s*caddyui_server=(\d{1,18})\s*(?:;|$)/.exec(headers.cookie ?? "")?.[1]) || 1;
}

/** The 403 for a scope or role that may not use the route. */
export function refusal(state: CaddyUiState, { user, scope }: Caller, route: Route): Reply | undefined {
  if (route.adminOnly && user.role !== "admin") return plain(403, "admin access required");
  if (route.method === "GET") return undefined;
  if (scope === "read_only") return plain(403, "token scope is read-only");

  const everywhere = has(state, "scopesEverywhere");
  const isScoped = everywhere || route.path.startsWith("/api/v1/");
  if (scope === "proxy_write" && isScoped && !route.path.startsWith("/api/v1/proxy-hosts")) {
    return plain(403, "token scope allows writes to proxy hosts only");
  }
  if (user.role === "view" && (everywhere || !route.preflight)) return plain(403, "read-only account");
  return undefined;
}

/** The cookie's server's rows, less those of other people, with no sign that any are missing. */
export function listed<R extends Row>({ user, serverId }: Context, rows: readonly R[]): R[] {
  return onServer(rows, serverId).filter((row) => user.role === "admin" || row.owner_id === user.id);
}

export function mayManage({ state, user }: Context, row: Row): boolean {
  if (user.role === "admin" || row.owner_id === user.id) return true;
  const owner = state.users.find(({ id }) => id === row.owner_id);
  return has(state, "groupPeers") && user.groups.some((group) => owner?.groups.includes(group));
}
