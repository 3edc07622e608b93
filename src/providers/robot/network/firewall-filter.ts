import * as z from "zod";
import { mapValues } from "../../../core/collections.ts";
import { anyRecord } from "../api/replies.ts";

export const MAX_RULES = 10;

const anyIfMissing = z.string().optional();
const rule = z.object({
  name: z.string().optional(),
  ip_version: anyIfMissing,
  protocol: anyIfMissing,
  src_ip: anyIfMissing,
  src_port: anyIfMissing,
  dst_ip: anyIfMissing,
  dst_port: anyIfMissing,
  tcp_flags: anyIfMissing,
  action: z.string(),
});
export type Rule = z.output<typeof rule>;

/** The settings that a firewall and a template have in common. */
export const packetFilter = z.object({
  filter_ipv6: z.boolean(),
  whitelist_hos: z.boolean(),
  input: z.array(rule),
  output: z.array(rule),
});
export type Filter = z.output<typeof packetFilter>;

/** Drops empty fields and a /32 mask, so that a rule that was sent equals the one that is read back. */
const normalizedRule = anyRecord
  .transform((given): unknown => {
    const fields = Object.entries(given).filter(([, value]) => (value ?? "") !== "");
    return mapValues(Object.fromEntries(fields), (value) => String(value).replace(/(?<=\.\d{1,3})\/32$/, ""));
  })
  .pipe(rule);

// Null is accepted, so that a rule can be passed back as Robot shows it.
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
const rulesReply = z
  .union([z.array(normalizedRule), z.record(z.string(), normalizedRule)])
  .nullish()
  .transform((rules) => Object.values(rules ?? []));

export const filterReply = z.object({
  filter_ipv6: z.boolean().default(false),
  whitelist_hos: z.boolean(),
  rules: z.preprocess(
    (rules) => (!rules || (Array.isArray(rules) && rules.length === 0) ? {} : rules),
    z.object({ input: rulesReply, output: rulesReply }),
  ),
});

export function flattenRules<Reply extends z.infer<typeof filterReply>>({ rules, ...rest }: Reply) {
  return { ...rest, ...rules };
}

/** Robot drops whatever a write leaves out, so missing settings are filled in from the current filter. */
export function mergeFilter(present: Filter, { filter_ipv6, whitelist_hos, rules }: FilterArgs): Filter {
  return {
    filter_ipv6: filter_ipv6 ?? present.filter_ipv6,
    whitelist_hos: whitelist_hos ?? present.whitelist_hos,
    input: rules?.input?.map((each) => normalizedRule.parse(each)) ?? present.input,
    output: rules?.output?.map((each) => normalizedRule.parse(each)) ?? present.output,
  };
}

export function toParameters({ filter_ipv6, whitelist_hos, input, output }: Filter) {
  return { filter_ipv6, whitelist_hos, rules: { input, output } };
}
