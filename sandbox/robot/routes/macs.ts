import type { Call, Handler, Handlers } from "../http/handler.ts";
import { conflict, found, unavailable, wrapped } from "../http/replies.ts";
import { type Ip, isIpv6, randomMac, type Subnet } from "../model/address.ts";
import { ipOf, subnetOf } from "./addresses.ts";

/** A main IP has the MAC of the network card and no other. */
function ipMac(step: (row: Ip, call: Call) => void): Handler {
  return (call) => {
    const row = ipOf(call);
    if (row.ip === row.server.server_ip) throw unavailable("MAC");
    step(row, call);
    return wrapped("mac", { ip: row.ip, mac: row.separate_mac });
  };
}

function possibleMacs({ state }: Call, { server }: Subnet): Record<string, string> {
  const macs = { [server.server_ip ?? server.server_ipv6_net]: server.mac };
  for (const row of state.ips) {
    if (row.server === server && row.separate_mac) macs[row.ip] = row.separate_mac;
  }
  return macs;
}

function subnetMac(choose: (row: Subnet, call: Call) => string): Handler {
  return (call) => {
    const row = subnetOf(call);
    if (!isIpv6(row.ip)) throw unavailable("MAC");
    row.mac = choose(row, call);
    const possible_mac = possibleMacs(call, row);
    return wrapped("mac", { ip: row.ip, mask: String(row.mask), mac: row.mac, possible_mac });
  };
}

export const macs = {
  "GET /ip/{ip}/mac": ipMac((row) => found(row.separate_mac, "MAC", "MAC_NOT_FOUND")),
  "PUT /ip/{ip}/mac": ipMac((row, { world }) => {
    if (row.separate_mac) throw conflict("This IP has its own MAC already", "MAC_ALREADY_SET");
    row.separate_mac = randomMac(world);
  }),
  "DELETE /ip/{ip}/mac": ipMac((row) => {
    if (!row.separate_mac) throw conflict("This IP has no MAC of its own", "MAC_NOT_FOUND");
    row.separate_mac = null;
  }),
  "GET /subnet/{net}/mac": subnetMac((row) => row.mac),
  "PUT /subnet/{net}/mac": subnetMac((row, call) =>
    call.form.choice("mac", Object.values(possibleMacs(call, row))),
  ),
  "DELETE /subnet/{net}/mac": subnetMac((row) => row.server.mac),
} satisfies Handlers;
