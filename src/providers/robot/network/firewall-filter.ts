import * as z from "zod";
import { anyRecord } from "../api/replies.ts";

const MAX_RULES = 10;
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

const ruleList = z.array(ruleArgument).max(MAX_RULES).optional();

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
    (rules) => (!rules || (Array.isArray(rules) && rules.length === 0) ? {} : rules),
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
