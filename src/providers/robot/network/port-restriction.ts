import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { MachineAccess, PortRestriction } from "../../../provider-api/port-restriction.ts";
import { looseCallTo } from "../../../provider-kit/loose-call.ts";
import { undefinedOnCode } from "../api/replies.ts";
import { readFirewall } from "./firewall.ts";
import { listOpenPorts } from "./firewall-effect.ts";
import { type Filter, MAX_RULES, type Rule, toParameters } from "./firewall-filter.ts";

const ACCEPT_ALL: Rule = { name: "Allow all", action: "accept" };
const ACCEPT_IPV6: Rule = { name: "Allow IPv6", ip_version: "ipv6", action: "accept" };

export async function restrictPort(
  context: Context,
  port: number,
  wanted: MachineAccess[],
): Promise<PortRestriction> {
  const result: PortRestriction = { calls: [], warnings: [], admitted: {} };
  for (const { machine, sources } of wanted) {
    const { id: server_number, name, addresses } = machine;
    const present = await undefinedOnCode("FIREWALL_NOT_AVAILABLE", readFirewall(context, { server_number }));
    if (!present) continue;
    const ipv4 = sources.filter((source) => !source.includes(":"));
    const noIpv6 = `Robot's firewall cannot match an IPv6 address, so port ${port} of ${name}`;
    if (ipv4.length === 0)
      throw new Problem("unsupported", `${noIpv6} would be closed to all. Add an IPv4 address to "allow".`);
    if (ipv4.length < sources.length) result.warnings.push(`${noIpv6} is closed over IPv6.`);

    // A firewall that is off lets everything through, whatever rules it has stored.
    const isActive = present.status === "active";
    const open = { ...present, filter_ipv6: true, input: [ACCEPT_ALL], output: [ACCEPT_ALL] };
    const hasIpv6 = addresses.some((address) => address.includes(":"));
    const effective = isActive ? present : open;
    const filter = restricted(hasIpv6 ? filteringIpv6(effective) : effective, port, ipv4, hasIpv6);
    requireRoom(name, filter);
    if (!isActive)
      result.warnings.push(`The firewall of ${name} is off. Its new rules keep every other port open.`);
    result.calls.push(
      looseCallTo("robot.set_firewall", { server_number, status: "active", ...toParameters(filter) }),
    );
    result.admitted[server_number] = ipv4;
  }
  return result;
}

/** The same effect with IPv6 filtered. Until then all of it passes, and the rules for it do nothing. */
function filteringIpv6(filter: Filter): Filter {
  if (filter.filter_ipv6) return filter;
  const passingIpv6 = (rules: Rule[]) => {
    const kept = rules.filter(({ ip_version }) => ip_version !== "ipv6");
    const { name: _, action, ...conditions } = kept[0] ?? { action: "discard" };
    return action === "accept" && Object.keys(conditions).length === 0 ? kept : [ACCEPT_IPV6, ...kept];
  };
  return {
    ...filter,
    filter_ipv6: true,
    input: passingIpv6(filter.input),
    output: passingIpv6(filter.output),
  };
}

/** The first rule that matches decides. So the port's own rules go first, behind only those that block an address. */
function restricted(filter: Filter, port: number, sources: string[], hasIpv6: boolean): Filter {
  const own = { name: `port ${port}`, protocol: "tcp", dst_port: String(port) };
  const blocksAddress = ({ action, src_ip }: Rule) => action === "discard" && src_ip !== undefined;
  const rest = filter.input.filter(
    (rule) => blocksAddress(rule) || rule.protocol !== own.protocol || rule.dst_port !== own.dst_port,
  );
  const stillOpen = listOpenPorts({ ...filter, input: rest }, hasIpv6)
    .filter(({ from, to }) => from <= port && port <= to)
    .flatMap((each) => each.sources.map((source) => (source.includes(":") ? "ipv6" : "ipv4")));
  const added: Rule[] = [
    ...sources.map((source) => ({
      ...own,
      ip_version: "ipv4",
      src_ip: source.replace(/\/32$/, ""),
      action: "accept",
    })),
    ...[...new Set(stillOpen)].map((ip_version) => ({ ...own, ip_version, action: "discard" })),
  ];
  const first = rest.findIndex((rule) => !blocksAddress(rule));
  return { ...filter, input: rest.toSpliced(first < 0 ? rest.length : first, 0, ...added) };
}

function requireRoom(name: string, { input, output }: Filter): void {
  const count = Math.max(input.length, output.length);
  if (count <= MAX_RULES) return;
  throw new Problem(
    "conflict",
    `The firewall of ${name} would need ${count} rules, and Robot allows ${MAX_RULES}. Each address takes one: give a network in place of several, remove a rule with robot.set_firewall, or name the other machines in "servers".`,
  );
}
