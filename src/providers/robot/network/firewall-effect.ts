import type { PortRule } from "../../../provider-api/role.ts";
import type { Filter, Rule } from "./firewall-filter.ts";

type Version = "ipv4" | "ipv6";

const EVERYONE = { ipv4: "0.0.0.0/0", ipv6: "::/0" };
const SSH_PORT = 22;
const SOME_CLIENT_PORT = 50_000;

function rulesFor(rules: Rule[], version: Version): Rule[] {
  return rules.filter(({ ip_version = version }) => ip_version === version);
}

/** Lists the common ways in which this filter, once active, would lock its owner out. */
export function listLockOuts({ input, output, filter_ipv6 }: Filter): string[] {
  const versions: Version[] = filter_ipv6 ? ["ipv4", "ipv6"] : ["ipv4"];
  const admits = (port: number, isAnswer: boolean) =>
    versions.some((version) => mayAdmit(rulesFor(input, version), port, isAnswer));
  const ofInput = [
    !admits(SSH_PORT, false) && "No input rule admits SSH on port 22.",
    !admits(SOME_CLIENT_PORT, true) &&
      "The filter keeps no state, and no input rule admits answers to outgoing connections (ports 32768-65535).",
    filter_ipv6 &&
      !rulesFor(input, "ipv6").some(({ action }) => action === "accept") &&
      "No input rule admits IPv6, so the server cannot be reached at its IPv6 addresses.",
  ];
  return [
    ...(input.length === 0 ? ["With no input rules, all incoming traffic is blocked."] : ofInput),
    output.length === 0 && "With no output rules, outgoing traffic is probably blocked, replies included.",
  ].filter((each) => each !== false);
}

function portsOf(rule: Rule): { from: number; to: number } {
  const [from = 0, to = from] = (rule.dst_port ?? "0-65535").split("-").map(Number);
  return { from, to };
}

/** Lists the TCP ports on which an active filter accepts new connections. */
export function listOpenPorts({ input, filter_ipv6 }: Filter, hasIpv6: boolean): PortRule[] {
  const ipv6: Rule[] = filter_ipv6 ? rulesFor(input, "ipv6") : [{ action: "accept" }];
  return [
    ...listOpenRanges(rulesFor(input, "ipv4"), "ipv4"),
    ...(hasIpv6 ? listOpenRanges(ipv6, "ipv6") : []),
  ];
}

/** Splits the ports into ranges at every bound that a rule names, since all ports in such a range are treated alike. */
function listOpenRanges(rules: Rule[], version: Version): PortRule[] {
  const bounds = rules.map(portsOf).flatMap(({ from, to }) => [from, to + 1]);
  const starts = [...new Set(bounds)].sort((a, b) => a - b);
  return starts.slice(0, -1).flatMap((from, index) => {
    const discardsBefore = (at: number) => rules.slice(0, at).filter(({ action }) => action !== "accept");
    const admitting = rules.filter(
      (rule, at) => rule.action === "accept" && mayAdmit([...discardsBefore(at), rule], from),
    );
    const sources = admitting.map(({ src_ip }) => src_ip ?? EVERYONE[version]);
    return sources.length > 0 ? { from, to: (starts[index + 1] ?? from + 1) - 1, sources } : [];
  });
}

/** Whether TCP to this port gets through from at least one source. The first rule that matches decides. */
function mayAdmit(rules: Rule[], port: number, isAnswer = false): boolean {
  const deciding = rules.find((rule) => {
    const { from, to } = portsOf(rule);
    if ((rule.protocol ?? "tcp") !== "tcp" || port < from || port > to) return false;
    if (rule.action === "accept") return rule.tcp_flags?.includes(isAnswer ? "ack" : "syn") ?? true;
    return !(rule.src_ip || rule.dst_ip || rule.src_port || rule.tcp_flags);
  });
  return deciding?.action === "accept";
}
