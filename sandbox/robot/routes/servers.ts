import { type Handlers, serverOf } from "../http/handler.ts";
import { listOr404, wrapped } from "../http/replies.ts";
import { type Server, serverIds } from "../model/server.ts";
import type { RobotState } from "../model/world.ts";

function summary(state: RobotState, server: Server) {
  const subnets = state.subnets.filter((row) => row.server === server);
  return {
    ...serverIds(server),
    server_name: server.server_name,
    product: server.product,
    dc: server.dc,
    traffic: server.traffic,
    status: server.status,
    cancelled: server.cancellation_date !== null,
    paid_until: server.paid_until,
    ip: state.ips.filter((row) => row.server === server).map((row) => row.ip),
    subnet: subnets.length > 0 ? subnets.map(({ ip, mask }) => ({ ip, mask: String(mask) })) : null,
  };
}

function detail(state: RobotState, server: Server) {
  return wrapped("server", {
    ...summary(state, server),
    reset: server.resetTypes.length > 0,
    rescue: server.bootKinds.includes("rescue"),
    vnc: server.bootKinds.includes("vnc"),
    windows: server.bootKinds.includes("windows"),
    plesk: false,
    cpanel: false,
    wol: server.wol,
    hot_swap: false,
    linked_storagebox: server.linked_storagebox,
  });
}

export const servers = {
  "GET /server": ({ state }) =>
    listOr404(
      "server",
      state.servers.map((server) => summary(state, server)),
      "SERVER_NOT_FOUND",
    ),
  "GET /server/{n}": (call) => detail(call.state, serverOf(call)),
  "POST /server/{n}": (call) => {
    const server = serverOf(call);
    server.server_name = call.form.text("server_name");
    return detail(call.state, server);
  },
} satisfies Handlers;
