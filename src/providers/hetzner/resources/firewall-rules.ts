import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { toCidr } from "../../../provider-kit/addresses.ts";
import type { ArgsOf } from "../api/operation-names.ts";
import type { Assessment } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { assessRuleChange } from "./network-dangers.ts";
import { type Firewall, firewalls, type Rule, rule, ruleText, serversBehind } from "./network-rows.ts";

type RuleArgs = ArgsOf<"remove_firewall_rule">;

export const EVERYONE = ["0.0.0.0/0", "::/0"];
export const MAX_RULES = 50;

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

/** Converts a rule to the form that Hetzner accepts: only the address list of its direction, and no nulls. */
export function normalizeRule({ direction, protocol, port, source_ips, destination_ips, description }: Rule) {
  const [side, used, unused] =
    direction === "in"
      ? ["source_ips", source_ips, destination_ips]
      : ["destination_ips", destination_ips, source_ips];
  if (unused?.length) throw new Problem("invalid_arguments", `An "${direction}" rule takes only "${side}".`);
  const networks = (used ?? EVERYONE).map(toCidr);
  return {
    direction,
    protocol,
    port: port ?? undefined,
    ...(direction === "in" ? { source_ips: networks } : { destination_ips: networks }),
    description: description ?? undefined,
  };
}

function formatRules(rules: Rule[]): string[] {
  return rules.map((each) => ruleText(normalizeRule(each))).sort();
}

/** Finds the rules that a removal refers to. Without addresses, every rule for the port matches. */
function findMatching(row: Firewall, args: RuleArgs): Rule[] {
  const given = rule.parse(args);
  const anyPeer = !given.source_ips && !given.destination_ips;
  const keyOf = (each: Rule) =>
    ruleText(normalizeRule(anyPeer ? { ...each, source_ips: null, destination_ips: null } : each));
  return row.rules.filter((each) => keyOf(each) === keyOf(given));
}

function formatWithDescriptions(rules: Rule[]): string[] {
  return rules
    .map((each) => ruleText(normalizeRule(each)) + (each.description ? ` (${each.description})` : ""))
    .sort();
}

function hasRule(row: Firewall, args: RuleArgs): boolean {
  return formatRules(row.rules).includes(ruleText(normalizeRule(rule.parse(args))));
}

function withoutMatching(row: Firewall, args: RuleArgs): Rule[] {
  const matches = findMatching(row, args);
  return row.rules.filter((each) => !matches.includes(each));
}

function assessRules(row: Firewall, after: Rule[], context: Context): Assessment {
  return {
    basis: formatRules(row.rules),
    affects: serversBehind(row).map((id) => context.ref("server", String(id))),
    ...assessRuleChange(row.rules.map(normalizeRule), after.map(normalizeRule), row.applied_to.length > 0),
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
    rules: [...row.rules, ...(hasRule(row, args) ? [] : [rule.parse(args)])].map(normalizeRule),
  }),
  propose(row, args, context) {
    const added = normalizeRule(rule.parse(args));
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
        `The firewall has ${MAX_RULES} rules, which is the maximum. Remove one, or use another firewall.`,
      );
    }
    const { description: _, ...identity } = added;
    return {
      ...assessRules(row, [...row.rules, added], context),
      title: `add the rule "${ruleText(added)}" to %`,
      wanted: { has_rule: true },
      diff: [{ field: "rule", after: ruleText(added) }],
      inverse: [relativeCall("remove_firewall_rule", identity)],
    };
  },
});

const removeRule = edit(firewalls, {
  id: "remove_firewall_rule",
  route: "set_firewall_rules",
  summary: "Remove one rule from a firewall, keeping the others",
  keywords: "close port block deny",
  args: { omit: ["rules"], set: oneRule },
  view: (row, args) => ({ has_rule: findMatching(row, args).length > 0 }),
  merge: (row, args) => ({ rules: withoutMatching(row, args).map(normalizeRule) }),
  propose(row, args, context) {
    const matches = findMatching(row, args);
    const [removed, ...others] = [...new Set(formatRules(matches))];
    const all = formatRules(row.rules).join("; ") || "none";
    if (!removed) throw new Problem("not_found", `The firewall has no such rule. Its rules: ${all}.`);
    if (others.length > 0)
      throw new Problem("ambiguous", `Several rules match. Pass the addresses of one: ${all}.`);
    return {
      ...assessRules(row, withoutMatching(row, args), context),
      title: `remove the rule "${removed}" from %`,
      wanted: { has_rule: false },
      diff: [{ field: "rule", before: removed }],
      inverse: matches.slice(0, 1).map((each) => relativeCall("add_firewall_rule", normalizeRule(each))),
    };
  },
});

const setRules = edit(firewalls, {
  route: "set_firewall_rules",
  summary: "Replace all of a firewall's rules",
  view: (row) => ({ rules: formatWithDescriptions(row.rules) }),
  propose(row, { rules }, context) {
    const withoutPeers = rules.find(
      (each) => !(each.direction === "in" ? each.source_ips : each.destination_ips)?.length,
    );
    if (withoutPeers)
      throw new Problem(
        "invalid_arguments",
        `The rule "${ruleText(withoutPeers).trim()}" names no addresses. For all, pass ${JSON.stringify(EVERYONE)}.`,
      );
    return {
      ...assessRules(row, rules, context),
      body: { rules: rules.map(normalizeRule) },
      title: `replace the ${row.rules.length} rules of % with ${rules.length}`,
      wanted: { rules: formatWithDescriptions(rules) },
      inverse: [relativeCall("set_firewall_rules", { rules: row.rules.map(normalizeRule) })],
    };
  },
});

export const firewallRuleOperations = [addRule, removeRule, setRules];
