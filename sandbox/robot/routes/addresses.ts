import type { Call, Handlers } from "../http/handler.ts";
import { found, listOr404, wrapped } from "../http/replies.ts";
import type { Address, Ip, Subnet } from "../model/address.ts";

export function ipOf({ state, params }: Call): Ip {
  return found(
    state.ips.find((row) => row.ip === params.ip),
    "IP",
    "IP_NOT_FOUND",
  );
}

export function subnetOf({ state, params }: Call, code = "SUBNET_NOT_FOUND"): Subnet {
  return found(
    state.subnets.find((row) => row.ip === params.net),
    "subnet",
    code,
  );
}

export function passesServerFilter({ form }: Call, row: Address | undefined): boolean {
  const wanted = form.optional("server_ip");
  return wanted === undefined || row?.server.server_ip === wanted;
}

function commonFields({ state }: Call, row: Address) {
  const { traffic_warnings, traffic_hourly, traffic_daily, traffic_monthly } = row;
  return {
    ip: row.ip,
    server_ip: row.server.server_ip,
    server_number: row.server.server_number,
    locked: row.locked,
    ...(state.settings.trafficWarnings && {
      traffic_warnings,
      traffic_hourly,
      traffic_daily,
      traffic_monthly,
    }),
  };
}

function ipSummary(call: Call, row: Ip) {
  return { ...commonFields(call, row), separate_mac: row.separate_mac };
}

function ipDetail(call: Call, row: Ip) {
  return { ...ipSummary(call, row), gateway: row.gateway, mask: row.mask, broadcast: row.broadcast };
}

function subnetView(call: Call, row: Subnet) {
  return { ...commonFields(call, row), mask: row.mask, gateway: row.gateway, failover: row.failover };
}

function setWarnings<T extends Address>({ form, state }: Call, row: T): T {
  found(state.settings.trafficWarnings || undefined, "route");
  return Object.assign(row, {
    traffic_warnings: form.flag("traffic_warnings") ?? row.traffic_warnings,
    traffic_hourly: form.integer("traffic_hourly") ?? row.traffic_hourly,
    traffic_daily: form.integer("traffic_daily") ?? row.traffic_daily,
    traffic_monthly: form.integer("traffic_monthly") ?? row.traffic_monthly,
  });
}

export const addresses = {
  "GET /ip": (call) =>
    listOr404(
      "ip",
      call.state.ips.filter((row) => passesServerFilter(call, row)).map((row) => ipSummary(call, row)),
    ),
  "GET /ip/{ip}": (call) => wrapped("ip", ipDetail(call, ipOf(call))),
  "POST /ip/{ip}": (call) => wrapped("ip", ipDetail(call, setWarnings(call, ipOf(call)))),
  "GET /subnet": (call) =>
    listOr404(
      "subnet",
      call.state.subnets.filter((row) => passesServerFilter(call, row)).map((row) => subnetView(call, row)),
    ),
  "GET /subnet/{net}": (call) => wrapped("subnet", subnetView(call, subnetOf(call))),
  "POST /subnet/{net}": (call) => wrapped("subnet", subnetView(call, setWarnings(call, subnetOf(call)))),
} satisfies Handlers;
