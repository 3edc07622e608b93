import { pathId, type Route } from "../http/context.ts";
import { ApiError, ok } from "../http/replies.ts";
import { type Certificate, onServer, splitList, timestamp } from "../model/rows.ts";
import type { Server } from "../model/server.ts";
import type { CaddyUiState } from "../model/world.ts";

const DAY = 86_400_000;

export const managedStatusRoute: Route = {
  method: "GET",
  path: "/certificates/{id}/managed-status",
  since: "managedStatus",
  handle(context) {
    const { state, serverId } = context;
    const id = pathId(context);
    if (id === undefined) throw new ApiError(400, "invalid certificate id");
    const certificate = onServer(state.certificates, serverId).find((row) => row.id === id);
    if (!certificate) throw new ApiError(404, "certificate not found");
    if (certificate.source !== "managed") throw new ApiError(400, "certificate is not managed by ACME");
    const servers = state.servers.map((server) => ({
      server_id: server.id,
      server_name: server.name,
      ...statusOn(state, server, certificate),
    }));
    return ok({ servers });
  },
};

function statusOn(state: CaddyUiState, server: Server, { domains }: Certificate) {
  if (server.type === "external") return { deployed: false, status: "external" };
  const copy = onServer(state.certificates, server.id).find(
    (row) => row.source === "managed" && row.domains === domains,
  );
  if (!copy) return { deployed: false, status: "not_configured" };

  const probed = { deployed: true, probe_name: splitList(domains)[0]?.replace("*", "probe") };
  const isServed = !server.sim.down && server.sim.live.certificates.some(({ id }) => id === copy.id);
  if (!isServed)
    return { ...probed, status: "unavailable", error: "TLS handshake failed", ...copy.sim.managed };

  const expires_at = copy.sim.managed?.expires_at ?? timestamp(Date.parse(copy.created_at) + 90 * DAY);
  const days = (Date.parse(expires_at) - Date.now()) / DAY;
  return {
    ...probed,
    status: statusAt(days),
    expires_at,
    days_left: Math.trunc(days) || undefined,
    issuer: "Example CA",
    ...copy.sim.managed,
  };
}

function statusAt(daysLeft: number): string {
  if (daysLeft < 0) return "expired";
  return daysLeft < 30 ? "expiring" : "healthy";
}
