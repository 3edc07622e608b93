import { isIPv4 } from "node:net";
import type { Form } from "../http/form.ts";
import { conflict, invalid } from "../http/replies.ts";
import { type Filter, RULE_FIELDS, RULE_KEY, type Rule, type RuleField } from "../model/firewall.ts";

const RULES_PER_DIRECTION = 10;

const ADDRESS = { test: (value: string) => isIPv4(value.replace(/\/(3[0-2]|[12]?\d)$/, "")) };
const PORTS = {
  test: (value: string) =>
    /^\d+(-\d+)?$/.test(value) && value.split("-").every((port) => Number(port) < 65_536),
};
const FORMATS: Record<RuleField, { test(value: string): boolean }> = {
  ip_version: /^ipv[46]$/,
  name: /^[\w .-]+$/,
  dst_ip: ADDRESS,
  src_ip: ADDRESS,
  dst_port: PORTS,
  src_port: PORTS,
  protocol: /^(tcp|udp|gre|icmp|ipip|ah|esp)$/,
  tcp_flags: /^(syn|fin|rst|psh|urg|ack)([|&](syn|fin|rst|psh|urg|ack))*$/,
  action: /^(accept|discard)$/,
};

/** Nothing is merged: what a request leaves out is gone. */
export function readFilter(form: Form): Filter {
  return {
    filter_ipv6: form.flag("filter_ipv6") ?? false,
    whitelist_hos: form.flag("whitelist_hos") ?? false,
    rules: { input: readRules(form, "input"), output: readRules(form, "output") },
  };
}

function readRules(form: Form, direction: string): Rule[] {
  const indexes = new Set<number>();
  for (const key of form.pairs.keys()) {
    const match = RULE_KEY.exec(key);
    if (match?.[1] === direction) indexes.add(Number(match[2]));
  }
  if (indexes.size > RULES_PER_DIRECTION) throw conflict("Too many rules", "FIREWALL_RULE_LIMIT_EXCEEDED");
  return [...indexes].sort((a, b) => a - b).map((index) => readRule(form, `rules[${direction}][${index}]`));
}

function readRule(form: Form, prefix: string): Rule {
  const rule: Rule = {};
  for (const field of RULE_FIELDS) {
    const value = form.optional(`${prefix}[${field}]`);
    if (value === undefined) continue;
    if (!FORMATS[field].test(value)) throw invalid("rules");
    rule[field] = value;
  }
  const lacksIpv4 = (rule.src_ip || rule.dst_ip) && rule.ip_version !== "ipv4";
  if (!rule.action || lacksIpv4 || (rule.protocol && !rule.ip_version)) throw invalid("rules");
  return rule;
}

export function rulesView({ rules }: Filter) {
  const withNulls = (rule: Rule) =>
    Object.fromEntries(RULE_FIELDS.map((field) => [field, rule[field] ?? null]));
  return { input: rules.input.map(withNulls), output: rules.output.map(withNulls) };
}
