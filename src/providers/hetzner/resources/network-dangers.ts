import { dangerousServiceOn, dangerousServicesIn } from "../../../provider-kit/dangerous-ports.ts";
import type { Assessment } from "../builders/definition.ts";
import { portsOf, type Rule, ruleText } from "./network-rows.ts";

/** Lists the dangers of forwarding a load balancer's traffic through these services. */
export function dangersOfServices(services: { destination_port?: number }[] = []): string[] {
  return services.flatMap(({ destination_port: port }) => {
    const service = port && dangerousServiceOn(port);
    return service ? [`Routes traffic to port ${port}, the usual one of ${service}.`] : [];
  });
}

/** Lists the dangers of applying these firewall rules to a server. */
export function dangersOfOpening(rules: Rule[]): string[] {
  return rules.flatMap((each) => {
    if (each.direction !== "in" || (each.protocol !== "tcp" && each.protocol !== "udp")) return [];
    const { from, to } = portsOf(each);
    const services = dangerousServicesIn(from, to).slice(0, 3);
    return services.length > 0
      ? [`Opens the port of ${services.join(", ")} to ${each.source_ips?.join(", ")}.`]
      : [];
  });
}

/** Assesses a change to a firewall's rules. Every operation that writes rules uses this. */
export function assessRuleChange(before: Rule[], after: Rule[], inUse: boolean): Assessment {
  const except = (rules: Rule[], others: Rule[]) =>
    rules.filter((each) => !others.map(ruleText).includes(ruleText(each)));
  const has = (rules: Rule[], wanted: string) => rules.some(({ direction }) => direction === wanted);
  const deleted = except(before, after).map((each) => `"${ruleText(each)}"`);
  const cutOff = has(after, "in") ? "Traffic that no other rule lets through" : "All inbound traffic";
  const removal = deleted.length > 0 ? `Deletes ${deleted.join(", ")}.` : undefined;
  if (!inUse) return { removal };

  const outbound = has(after, "out")
    ? "With a first outbound rule, all other outbound traffic is dropped."
    : "Without an outbound rule, all outbound traffic passes.";
  return {
    removal: removal && `${removal} ${cutOff} is dropped.`,
    dangers: [
      ...(has(before, "out") === has(after, "out") ? [] : [outbound]),
      ...dangersOfOpening(except(after, before)),
    ],
  };
}
