import { readBody } from "../http/input.ts";
import { findServer } from "../http/lookup.ts";
import { ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import type { Server } from "../model/server.ts";

const PATH = "/servers/{uuid}/cloudflare-tunnel";

function present({ settings, ip, ip_previous }: Server) {
  return { is_cloudflare_tunnel: settings.is_cloudflare_tunnel, ip, ip_previous };
}

/** Only the record changes: nothing is installed on the host, or removed from it. */
function toggle(call: Call, enabled: boolean) {
  const server = findServer(call);
  if (server.id === 0) refuse(422, "Cloudflare Tunnel cannot be configured on the localhost server.");
  server.settings.is_cloudflare_tunnel = enabled;
  if (!enabled) server.ip = server.ip_previous ?? server.ip;
  return present(server);
}

export const tunnelRoutes: Route[] = since("4.3.0", [
  read(PATH, (call) => ok(present(findServer(call)))),
  write("PATCH", PATH, (call) => {
    const sent = readBody(call, {
      fields: { is_cloudflare_tunnel: false },
      required: ["is_cloudflare_tunnel"],
    });
    return ok(toggle(call, sent.is_cloudflare_tunnel === true));
  }),
  write("POST", `${PATH}/enable`, (call) =>
    ok({ message: "Cloudflare Tunnel enabled.", ...toggle(call, true) }),
  ),
  write("POST", `${PATH}/disable`, (call) =>
    ok({ message: "Cloudflare Tunnel disabled.", ...toggle(call, false) }),
  ),
]);
