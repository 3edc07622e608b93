import { isIPv4 } from "node:net";
import { bounds, covers, toAddress } from "./addresses.ts";
import { named } from "./catalogue.ts";
import { ApiError } from "./errors.ts";
import type { Attachment, Network } from "./rows.ts";
import type { Scope } from "./world.ts";

export interface Wish {
  ip?: string;
  ip_range?: string;
  alias_ips?: string[];
}

export function membersOf({ project }: Scope, network: Network) {
  const ofType = (type: string, rows: { id: number; private_net: Attachment[] }[]) =>
    rows.flatMap(({ id, private_net }) =>
      private_net.filter((link) => link.network === network.id).map((link) => ({ type, id, link })),
    );
  return [...ofType("server", project.servers), ...ofType("load_balancer", project.load_balancers)];
}

export function gatewayOf(network: Network): string {
  return toAddress(bounds(network.ip_range)[0] + 1);
}

/** Finds addresses for a member without taking them. Those of `replacing` count as free. */
export function planAttachment(
  scope: Scope,
  network: Network,
  location: string,
  { ip, ip_range, alias_ips = [] }: Wish = {},
  replacing?: Attachment,
): Attachment {
  const zone = named(scope.world.catalogue.locations, location).network_zone;
  const ranges = network.subnets
    .filter((subnet) => subnet.type !== "vswitch" && subnet.network_zone === zone)
    .map((subnet) => subnet.ip_range)
    .filter((range) => !ip_range || range === ip_range);
  const links = membersOf(scope, network)
    .map(({ link }) => link)
    .filter((link) => link !== replacing);
  const taken = new Set([gatewayOf(network), ...links.flatMap((link) => [link.ip, ...link.alias_ips])]);

  if (ranges.length === 0) throw new ApiError("no_subnet_available", "no subnet in this network zone");
  for (const wanted of ip ? [ip, ...alias_ips] : alias_ips) {
    if (!isIPv4(wanted) || taken.has(wanted) || !ranges.some((range) => covers(range, wanted))) {
      throw new ApiError("ip_not_available", `${wanted} is not available`);
    }
    taken.add(wanted);
  }
  return { network: network.id, ip: ip || firstFree(ranges, taken), alias_ips };
}

function firstFree(ranges: string[], taken: Set<string>): string {
  for (const [first, last] of ranges.map(bounds)) {
    for (let value = first + 1; value < last; value += 1) {
      if (!taken.has(toAddress(value))) return toAddress(value);
    }
  }
  throw new ApiError("no_subnet_available", "every subnet is full");
}
