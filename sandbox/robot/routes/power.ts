import { type Call, type Handlers, serverOf } from "../http/handler.ts";
import { conflict, listOr404, unavailable, wrapped } from "../http/replies.ts";
import { boot } from "../model/boot.ts";
import { type Server, serverIds } from "../model/server.ts";
import { afterProcessing } from "../model/world.ts";

function resettable(call: Call): Server {
  const server = serverOf(call);
  if (server.resetTypes.length === 0) throw unavailable("RESET");
  return server;
}

function wakeable(call: Call): Server {
  const server = serverOf(call);
  if (!server.wol) throw unavailable("WOL");
  return server;
}

function resetOptions(server: Server) {
  return { ...serverIds(server), type: server.resetTypes };
}

function operatingStatus(server: Server): string {
  if (!server.reportsPower) return "not supported";
  return server.running ? "running" : "shut off";
}

export const power = {
  "GET /reset": ({ state }) =>
    listOr404("reset", state.servers.filter((server) => server.resetTypes.length > 0).map(resetOptions)),
  "GET /reset/{n}": (call) => {
    const server = resettable(call);
    return wrapped("reset", { ...resetOptions(server), operating_status: operatingStatus(server) });
  },
  "POST /reset/{n}": (call) => {
    const server = resettable(call);
    const type = call.form.choice("type", server.resetTypes);
    if (server.technicianCalled) throw conflict("A technician is still on the way", "RESET_MANUAL_ACTIVE");
    server.resets.push(type);
    if (type === "power_long" || (type === "power" && server.running)) server.running = false;
    else boot(server);
    if (type === "man") {
      server.technicianCalled = true;
      afterProcessing(call.world, () => {
        server.technicianCalled = false;
      });
    }
    return wrapped("reset", { server_ip: server.server_ip, server_ipv6_net: server.server_ipv6_net, type });
  },
  "GET /wol/{n}": (call) => wrapped("wol", serverIds(wakeable(call))),
  "POST /wol/{n}": (call) => {
    const server = wakeable(call);
    if (!server.running) boot(server);
    return wrapped("wol", serverIds(server));
  },
} satisfies Handlers;
