import type { World } from "./world.ts";

export const RULE_FIELDS = [
  "ip_version",
  "name",
  "dst_ip",
  "src_ip",
  "dst_port",
  "src_port",
  "protocol",
  "tcp_flags",
  "action",
] as const;

/** Captures the direction and the index. */
export const RULE_KEY = new RegExp(
  `^rules\\[(input|output)\\]\\[(\\d+)\\]\\[(?:${RULE_FIELDS.join("|")})\\]$`,
);

export type RuleField = (typeof RULE_FIELDS)[number];

/** A field that is left out matches anything. */
export type Rule = Partial<Record<RuleField, string>>;

export interface Filter {
  filter_ipv6: boolean;
  whitelist_hos: boolean;
  rules: { input: Rule[]; output: Rule[] };
}

export interface Firewall extends Filter {
  status: "active" | "disabled" | "in process";
}

export interface FirewallTemplate extends Filter {
  id: number;
  name: string;
  is_default: boolean;
}

export type FirewallTemplateInit = Partial<FirewallTemplate> & { name: string };

function emptyFilter(): Filter {
  return { filter_ipv6: false, whitelist_hos: true, rules: { input: [], output: [] } };
}

export function clearedFirewall(): Firewall {
  return { status: "disabled", ...emptyFilter() };
}

export function addFirewallTemplate(world: World, init: FirewallTemplateInit): FirewallTemplate {
  const template = { id: 700 + world.next("template"), is_default: false, ...emptyFilter(), ...init };
  world.state.firewallTemplates.push(template);
  return template;
}
