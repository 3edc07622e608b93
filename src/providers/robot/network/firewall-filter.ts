import * as z from "zod";
import type { Opening } from "../../../catalog/estate.ts";
import { anyRecord } from "../api/replies.ts";

const MOST_RULES = 10;
const FIELDS = [
  "name",
  "ip_version",
  "protocol",
  "src_ip",
  "src_port",
  "dst_ip",
  "dst_port",
  "tcp_flags",
  "action",
];

/** A field that is left out matches anything. */
export type Rule = Record<string, string>;

/** What a firewall and a template have in common. */
export type Filter = {
  filter_ipv6: boolean;
  whitelist_hos: boolean;
  input: Rule[];
  output: Rule[];
};

/** One spelling for each rule, so that what was sent equals what is read back. */
function canonical(rule: Record<string, unknown>): Rule {
  const set = FIELDS.filter((field) => (rule[field] ?? "") !== "");
  return Object.fromEntries(
    set.map((field) => [field, String(rule[field]).replace(/(?<=\.\d{1,3})\/32$/, "")]),
  );
}

// Null is taken, so that a rule can be passed back as Robot shows it.
const optionalText = z.string().nullish();
const ports = optionalText.describe("22 or 32768-65535");

const ruleArgument = z
  .strictObject({
    action: z.enum(["accept", "discard"]),
    name: optionalText,
    ip_version: z.enum(["ipv4", "ipv6"]).nullish(),
    protocol: z.enum(["tcp", "udp", "gre", "icmp", "ipip", "ah", "esp"]).nullish(),
    src_ip: optionalText,
    dst_ip: optionalText,
    src_port: ports,
    dst_port: ports,
    tcp_flags: optionalText.describe("such as ack, or syn|fin"),
  })
  .refine(
    ({ src_ip, dst_ip, ip_version }) => !(src_ip || dst_ip) || ip_version === "ipv4",
    'A rule with an address needs the ip_version "ipv4"',
  )
  .refine(
    ({ protocol, ip_version }) => !protocol || ip_version,
    "A rule with a protocol needs an ip_version",
  );

const ruleList = z.array(ruleArgument).max(MOST_RULES).optional();

export const filterArgs = {
  filter_ipv6: z.boolean().optional(),
  whitelist_hos: z.boolean().optional().describe("admit Hetzner's own services"),
  rules: z
    .strictObject({ input: ruleList, output: ruleList })
    .optional()
    .describe("in order; a list replaces all rules of its direction"),
};
export type FilterArgs = z.infer<z.ZodObject<typeof filterArgs>>;

/** PHP turns a list into an object keyed by index, and an empty object into a list. */
const rulesRead = z
  .union([z.array(anyRecord), z.record(z.string(), anyRecord)])
  .nullish()
  .transform((rules) => Object.values(rules ?? []).map(canonical));

export const filterReply = z.object({
  filter_ipv6: z.boolean().default(false),
  whitelist_hos: z.boolean(),
  rules: z.preprocess(
    (rules) => (Array.isArray(rules) && rules.length === 0 ? {} : rules),
    z.object({ input: rulesRead, output: rulesRead }),
  ),
});

export function flatten<Reply extends z.infer<typeof filterReply>>({ rules, ...rest }: Reply) {
  return { ...rest, ...rules };
}

/** Robot drops whatever a write leaves out, so that is filled in from the present state. */
export function merge(present: Filter, { filter_ipv6, whitelist_hos, rules }: FilterArgs): Filter {
  return {
    filter_ipv6: filter_ipv6 ?? present.filter_ipv6,
    whitelist_hos: whitelist_hos ?? present.whitelist_hos,
    input: rules?.input?.map(canonical) ?? present.input,
    output: rules?.output?.map(canonical) ?? present.output,
  };
}

export function asParameters({ filter_ipv6, whitelist_hos, input, output }: Filter) {
  return { filter_ipv6, whitelist_hos, rules: { input, output } };
}

/** The usual ways of locking oneself out, for a filter that will be active. */
export function lockOutWarnings({ input, output, filter_ipv6 }: Filter): string[] {
  const warnings = [
    input.length === 0 && "With no input rules, all incoming traffic is blocked.",
    input.length > 0 && !mayAdmit(input, 22) && "No input rule admits SSH on port 22.",
    input.length > 0 &&
      !mayAdmit(input, 50_000, true) &&
      "The filter keeps no state, and no input rule admits answers to outgoing connections (ports 32768-65535).",
    output.length === 0 && "With no output rules, outgoing traffic is probably blocked, replies included.",
    !filter_ipv6 && "IPv6 traffic is not filtered.",
  ];
  return warnings.filter((warning) => warning !== false);
}

function portsOf(rule: Rule): { from: number; to: number } {
  const [from = 0, to = from] = (rule.dst_port ?? "0-65535").split("-").map(Number);
  return { from, to };
}

/** The new TCP connections that get through. Between two ports that some rule names, all ports fare alike. */
export function openingsOf(rules: Rule[]): Opening[] {
  const bounds = rules.map(portsOf).flatMap(({ from, to }) => [from, to + 1]);
  const starts = [...new Set(bounds)].sort((a, b) => a - b);
  return starts.slice(0, -1).flatMap((from, index) => {
    const admitting = rules.filter(
      (rule, at) =>
        rule.action === "accept" && mayAdmit([rule], from) && mayAdmit(rules.slice(0, at + 1), from),
    );
    const sources = admitting.map(({ src_ip }) => src_ip ?? "0.0.0.0/0");
    return sources.length > 0 ? { from, to: (starts[index + 1] ?? from + 1) - 1, sources } : [];
  });
}

/** Whether TCP to this port gets through from at least somewhere. The first rule that matches decides. */
function mayAdmit(rules: Rule[], port: number, isAnswer = false): boolean {
  const deciding = rules.find((rule) => {
    const { from, to } = portsOf(rule);
    if ((rule.protocol ?? "tcp") !== "tcp" || port < from || port > to) return false;
    if (rule.action === "accept") return rule.tcp_flags?.includes(isAnswer ? "ack" : "syn") ?? true;
    return !(rule.src_ip || rule.dst_ip || rule.src_port || rule.tcp_flags || rule.ip_version === "ipv6");
  });
  return deciding?.action === "accept";
}
