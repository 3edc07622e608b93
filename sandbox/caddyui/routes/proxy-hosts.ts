import { objectAt } from "../caddy/inspect.ts";
import type { Context, Route } from "../http/context.ts";
import { ApiError, ok } from "../http/replies.ts";
import { hostOf } from "../model/loopback.ts";
import {
  extraUpstreams,
  PROXY_HOST_FIELDS,
  type ProxyHost,
  parseJson,
  splitList,
  upstreamAddress,
} from "../model/rows.ts";
import { has } from "../model/version.ts";
import { isInternal, refuseDuplicate } from "./guards.ts";
import { findRow, type Resource, resourceRoutes, save, toggleRoute } from "./resource.ts";

const VERIFYING_MODES = ["verify_if_given", "require_and_verify"];
const CLIENT_AUTH_MODES = ["", "request", "require", ...VERIFYING_MODES];

const proxyHosts: Resource<typeof PROXY_HOST_FIELDS> = {
  path: "/api/v1/proxy-hosts",
  table: "proxyHosts",
  rows: (state) => state.proxyHosts,
  fields: PROXY_HOST_FIELDS,
  since: { client_auth_mode: "clientAuth", client_auth_ca_files: "clientAuth" },
  alsoReturns: ["server_id"],
  syncs: "row's server",
  prepare(context, draft) {
    if (draft.id === 0) {
      if (!draft.domains || !draft.forward_host || !draft.forward_port) {
        throw new ApiError(400, "domains, forward_host, and forward_port are required");
      }
      if (draft.health_check_interval_sec < 0) draft.health_check_interval_sec = 30;
    }
    guardUpstreams(context, draft);
    settleClientAuth(draft);
    refuseDuplicate(context, draft, draft.server_id);
  },
  beforeDelete({ state }, host) {
    if (host.sim.ownsDnsRecord) for (const name of splitList(host.domains)) delete state.dns[name];
  },
};

export const proxyHostRoutes: Route[] = [
  ...resourceRoutes(proxyHosts),
  toggleRoute(proxyHosts),
  {
    method: "POST",
    path: `${proxyHosts.path}/{id}/maintenance`,
    since: "api",
    async handle(context) {
      const host = findRow(context, proxyHosts);
      const { maintenance } = objectAt(parseJson(context.text));
      const maintenance_mode = typeof maintenance === "boolean" ? maintenance : !host.maintenance_mode;
      await save(context, proxyHosts, Object.assign(host, { maintenance_mode }));
      return ok({ id: host.id, maintenance_mode });
    },
  },
];

function guardUpstreams({ state, user }: Context, host: ProxyHost): void {
  if (user.role === "admin" || !has(state, "upstreamGuard")) return;
  const barred = [upstreamAddress(host), ...extraUpstreams(host)].find((address) =>
    isInternal(state, address),
  );
  if (barred) throw new ApiError(403, `Upstream "${hostOf(barred)}" is not allowed for this account`);
}

function settleClientAuth(host: ProxyHost): void {
  if (host.client_auth_mode === "off")
    Object.assign(host, { client_auth_mode: "", client_auth_ca_files: "" });
  if (!CLIENT_AUTH_MODES.includes(host.client_auth_mode)) throw new ApiError(400, "invalid client_auth_mode");
  if (VERIFYING_MODES.includes(host.client_auth_mode) && !host.client_auth_ca_files) {
    throw new ApiError(400, "this client_auth_mode needs client_auth_ca_files");
  }
}
