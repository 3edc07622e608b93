import type { PortRule } from "../../../provider-api/role.ts";
import type { Filter, Rule } from "./firewall-filter.ts";

type Version = "ipv4" | "ipv6";

const EVERYONE = { ipv4: "0.0.0.0/0", ipv6: "::/0" };
const SSH_PORT = 22;
const SOME_CLIENT_PORT = 50_000;

function rulesFor(rules: Rule[], version: Version): Rule[] {
  return rules.filter(({ ip_version = version }) => ip_version === version);
}

/** The usual ways of locking oneself out, for a filter that will be active. */
export function lockOuts({ input, output, filter_ipv6 }: Filter): string[] {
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

/** The new TCP connections that get through an active filter. */
export function openingsOf({ input, filter_ipv6 }: Filter, hasIpv6: boolean): PortRule[] {
  const ipv6 = filter_ipv6 ? rulesFor(input, "ipv6") : [{ action: "accept" }];
  return [...openingsIn(rulesFor(input, "ipv4"), "ipv4"), ...(hasIpv6 ? openingsIn(ipv6, "ipv6") : [])];
}

/** Between two ports that some rule names, all ports fare alike. */
function openingsIn(rules: Rule[], version: Version): PortRule[] {
  const bounds = rules.map(portsOf).flatMap(({ from, to }) => [from, to + 1]);
  const starts = [...new Set(bounds)].sort((a, b) => a - b);
  return starts.slice(0, -1).flatMap((from, index) => {
    const admitting = rules.filter(
      (rule, at) =>
        rule.action === "accept" && mayAdmit([rule], from) && mayAdmit(rules.slice(0, at + 1), from),
    );
    const sources = admitting.map(({ src_ip }) => src_ip ?? EVERYONE[version]);
    return sources.length > 0 ? { from, to: (starts[index + 1] ?? from + 1) - 1, sources } : [];
  });
}

/** Whether TCP to this port gets through from at least somewhere. The first rule that matches decides. */
function mayAdmit(rules: Rule[], port: number, isAnswer = false): boolean {
  const deciding = rules.find((rule) => {
    const { from, to } = portsOf(rule);
    if ((rule.protocol ?? "tcp") !== "tcp" || port < from || port > to) return false;
    if (rule.action === "accept") return rule.tcp_flags?.includes(isAnswer ? "ack" : "syn") ?? true;
    return !(rule.src_ip || rule.dst_ip || rule.src_port || rule.tcp_flags);
  });
  return deciding?.action === "accept";
}
