import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { SERVER_KIND } from "../api/arguments.ts";
import { getList } from "../api/replies.ts";
import { isServerNumber } from "../api/request.ts";
import { readServer, type Server, serverReply } from "./record.ts";

function addressesOf({ server_ip, server_ipv6_net, ip, subnet }: Server): string[] {
  const subnets = subnet ?? [];
  const unlisted = server_ipv6_net && !subnets.some((net) => net.ip === server_ipv6_net);
  const addresses = [
    ...(server_ip ? [server_ip] : []),
    ...(ip ?? []),
    ...(unlisted ? [`${server_ipv6_net}/64`] : []),
    ...subnets.map((net) => `${net.ip}/${net.mask}`),
  ];
  return [...new Set(addresses)];
}

function toResource(server: Server): Resource {
  const { product, dc, traffic, paid_until, cancelled } = server;
  const id = String(server.server_number);
  return {
    kind: SERVER_KIND,
    id,
    name: server.server_name || id,
    status: server.status,
    domains: [],
    addresses: addressesOf(server),
    links: [],
    details: { product, dc, traffic, paid_until, cancelled },
  };
}

export const serverKind: ResourceKind = {
  kind: SERVER_KIND,
  operations: { list: "robot.list_servers", read: "robot.get_server" },

  list: async (context) => (await getList(context, "/server", {}, serverReply)).map(toResource),

  async read(context, id) {
    // The engine tries every name as an id first. Refusing it here saves a request of the hourly limit.
    if (!isServerNumber(id)) throw new Problem("not_found", `"${id}" is not a server number.`);
    const full = await readServer(context, id);
    const note = "The status says whether the server is provisioned. For its power, read robot.get_reset.";
    return { resource: toResource(full), full, note };
  },

  control: {
    // Unlike the power button, a wake-up cannot switch a running server off.
    start: (server_number) => callTo("robot.wake_server", { server_number }),
    stop: (server_number) =>
      callTo("robot.reset_server", { server_number, type: "power", power_state: "off" }),
    restart: (server_number) => callTo("robot.reset_server", { server_number, type: "sw" }),
  },
};
