import ipaddr from "ipaddr.js";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Assessment } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { assessRuleChange } from "./network-dangers.ts";
import { type Firewall, firewalls, type Rule, rule, ruleText, serversBehind } from "./network-rows.ts";

const EVERYONE = ["0.0.0.0/0", "::/0"];
const MAX_RULES = 50;

const peers = z.array(z.string()).min(1).max(100).optional();
const oneRule = {
  direction: z.enum(["in", "out"]).default("in"),
  protocol: z.enum(["tcp", "udp", "icmp", "esp", "gre"]).default("tcp"),
  port: z
    .string()
    .regex(/^(\d{1,5}(-\d{1,5})?|any)$/, 'Write one port, a range such as "1024-5000", or "any"')
    .optional(),
  source_ips: peers,
  destination_ips: peers,
};

/** Hetzner wants a network, also for one address. */
function asNetwork(text: string): string {
  const cidr = text.includes("/") ? text : `${text}/${text.includes(":") ? 128 : 32}`;
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr) && !ipaddr.IPv6.isValidCIDR(cidr)) {
    throw new Problem(
      "invalid_arguments",
      `"${text}" is not an address or a network such as 203.0.113.0/24.`,
    );
  }
  const [address, prefix] = ipaddr.parseCIDR(cidr);
  const base = (address.kind() === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(cidr);
  if (base.toString() === address.toString()) return `${base}/${prefix}`;
  throw new Problem(
    "invalid_arguments",
    `"${text}" mixes an address and a network. Write ${base}/${prefix}, or ${address} alone.`,
  );
}

/** A rule as Hetzner takes it: only the side that its direction uses, and no nulls. */
function tidy({ direction, protocol, port, source_ips, destination_ips, description }: Rule): Rule {
  const [side, used, unused] =
    direction === "in"
      ? ["source_ips", source_ips, destination_ips]
      : ["destination_ips", destination_ips, source_ips];
  if (unused?.length) throw new Problem("invalid_arguments", `An "${direction}" rule takes only "${side}".`);
  return {
    direction,
    protocol,
    port: port ?? undefined,
    [side]: (used ?? EVERYONE).map(asNetwork),
    description: description ?? undefined,
  };
}

function textsOf(rules: Rule[]): string[] {
  return rules.map((each) => ruleText(tidy(each))).sort();
}

/** The rules that a removal means. Without addresses it means those for this port, whoever they admit. */
function matching(row: Firewall, args: JsonObject): Rule[] {
  const given = rule.parse(args);
  const anyPeer = !given.source_ips && !given.destination_ips;
  const textOf = (each: Rule) =>
    ruleText(tidy(anyPeer ? { ...each, source_ips: null, destination_ips: null } : each));
  return row.rules.filter((each) => textOf(each) === textOf(given));
}

function describedTextsOf(rules: Rule[]): string[] {
  return rules
    .map((each) => ruleText(tidy(each)) + (each.description ? ` (${each.description})` : ""))
    .sort();
}

function hasRule(row: Firewall, args: JsonObject): boolean {
  return textsOf(row.rules).includes(ruleText(tidy(rule.parse(args))));
}

function without(row: Firewall, args: JsonObject): Rule[] {
  const matches = matching(row, args);
  return row.rules.filter((each) => !matches.includes(each));
}

function assessRules(row: Firewall, after: Rule[], context: Context): Assessment {
  return {
    basis: textsOf(row.rules),
    affects: serversBehind(row).map((id) => context.ref("server", String(id))),
    ...assessRuleChange(row.rules.map(tidy), after.map(tidy), row.applied_to.length > 0),
  };
}

const addRule = edit(firewalls, {
  id: "add_firewall_rule",
  route: "set_firewall_rules",
  summary: "Add one rule to a firewall, keeping the others; by default inbound TCP from everywhere",
  keywords: "open port allow whitelist permit ssh http source ip",
  args: { omit: ["rules"], set: { ...oneRule, description: z.string().max(255).optional() } },
  view: (row, args) => ({ has_rule: hasRule(row, args) }),
  merge: (row, args) => ({
    rules: [...row.rules, ...(hasRule(row, args) ? [] : [rule.parse(args)])].map(tidy),
  }),
  plan(row, args, context) {
    const added = tidy(rule.parse(args));
    const needsPort = added.protocol === "tcp" || added.protocol === "udp";
    if (needsPort !== (added.port !== undefined)) {
      throw new Problem(
        "invalid_arguments",
        `A rule for ${added.protocol} ${needsPort ? "needs" : "takes no"} "port".`,
      );
    }
    if (row.rules.length >= MAX_RULES && !hasRule(row, args)) {
      throw new Problem(
        "conflict",
        `The firewall has ${MAX_RULES} rules, the most it can. Remove one, or use another firewall.`,
      );
    }
    const { description: _, ...identity } = added;
    return {
      ...assessRules(row, [...row.rules, added], context),
      title: `add the rule "${ruleText(added)}" to %`,
      wanted: { has_rule: true },
      diff: [{ field: "rule", after: ruleText(added) }],
      inverse: [["remove_firewall_rule", identity]],
    };
  },
});

const removeRule = edit(firewalls, {
  id: "remove_firewall_rule",
  route: "set_firewall_rules",
  summary: "Remove one rule from a firewall, keeping the others",
  keywords: "close port block deny",
  args: { omit: ["rules"], set: oneRule },
  view: (row, args) => ({ has_rule: matching(row, args).length > 0 }),
  merge: (row, args) => ({ rules: without(row, args).map(tidy) }),
  plan(row, args, context) {
    const matches = matching(row, args);
    const [removed, ...others] = [...new Set(textsOf(matches))];
    const all = textsOf(row.rules).join("; ") || "none";
    if (!removed) throw new Problem("not_found", `The firewall has no such rule. Its rules: ${all}.`);
    if (others.length > 0)
      throw new Problem("ambiguous", `Several rules fit. Pass the addresses of one: ${all}.`);
    return {
      ...assessRules(row, without(row, args), context),
      title: `remove the rule "${removed}" from %`,
      wanted: { has_rule: false },
      diff: [{ field: "rule", before: removed }],
      inverse: matches.slice(0, 1).map((each) => ["add_firewall_rule", { ...tidy(each) }]),
    };
  },
});

const setRules = edit(firewalls, {
  route: "set_firewall_rules",
  summary: "Replace all of a firewall's rules",
  view: (row) => ({ rules: describedTextsOf(row.rules) }),
  plan(row, args, context) {
    const rules = z.array(rule).parse(args.rules);
    const open = rules.find(
      (each) => !(each.direction === "in" ? each.source_ips : each.destination_ips)?.length,
    );
    if (open)
      throw new Problem(
        "invalid_arguments",
        `The rule "${ruleText(open).trim()}" names no addresses. For all, pass ${JSON.stringify(EVERYONE)}.`,
      );
    return {
      ...assessRules(row, rules, context),
      body: { rules: rules.map(tidy) },
      title: `replace the ${row.rules.length} rules of % with ${rules.length}`,
      wanted: { rules: describedTextsOf(rules) },
      inverse: [["set_firewall_rules", { rules: row.rules.map(tidy) }]],
    };
  },
});

export const firewallRuleOperations = [addRule, removeRule, setRules];
