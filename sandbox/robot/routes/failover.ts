import { setTimeout as sleep } from "node:timers/promises";
import type { Call, Handlers } from "../http/handler.ts";
import { conflict, found, listOr404, wrapped } from "../http/replies.ts";
import { type Failover, isIpv6 } from "../model/address.ts";
import { serverIds } from "../model/server.ts";

function failoverOf({ state, params }: Call): Failover {
  return found(
    state.failovers.find((row) => row.ip === params.ip),
    "failover IP",
  );
}

function view({ ip, netmask, server, active_server_ip }: Failover) {
  return { ip, netmask, ...serverIds(server), active_server_ip };
}

function reroute({ state }: Call, row: Failover, target: string | null) {
  if (row.locked) throw conflict("Another switch of this IP is under way", "FAILOVER_LOCKED");
  if (target !== null && target === row.active_server_ip) {
    throw conflict("The IP leads to that server already", "FAILOVER_ALREADY_ROUTED");
  }
  const finish = () =>
    wrapped("failover", view(Object.assign(row, { active_server_ip: target, locked: false })));
  const { failoverMs } = state.settings;
  if (failoverMs === 0) return finish();
  row.locked = true;
  return sleep(failoverMs, undefined, { ref: false }).then(finish);
}

export const failover = {
  "GET /failover": ({ state }) => listOr404("failover", state.failovers.map(view)),
  "GET /failover/{ip}": (call) => wrapped("failover", view(failoverOf(call))),
  "POST /failover/{ip}": (call) => {
    const row = failoverOf(call);
    const wanted = call.form.text("active_server_ip");
    const target = call.state.servers
      .map((server) => (isIpv6(row.ip) ? server.server_ipv6_net : server.server_ip))
      .find((address) => address === wanted);
    return reroute(call, row, found(target, "target server", "FAILOVER_NEW_SERVER_NOT_FOUND"));
  },
  "DELETE /failover/{ip}": (call) => reroute(call, failoverOf(call), null),
} satisfies Handlers;
