import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { dynamicCall } from "../../../provider-api/call.ts";
import { defineRead, type Operation } from "../../../provider-api/operation.ts";
import { address, byIp, byNet, serverFilter } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { anyRecord, getOne, idText, wrapped } from "../api/replies.ts";
import { requestFor } from "../api/request.ts";
import { defineEdit } from "../builders/edit.ts";
import { serverRef } from "../servers/record.ts";

const WARNINGS_END = "2027-01-12";
const ALTERNATIVE = "robot.get_traffic reads the traffic itself.";

const threshold = (unit: string) => z.number().int().min(0).optional().describe(unit);

const warningArgs = {
  traffic_warnings: z.boolean().optional(),
  traffic_hourly: threshold("MB"),
  traffic_daily: threshold("MB"),
  traffic_monthly: threshold("GB"),
};
const warnings = z.object(warningArgs);

const addressWarnings = warnings.extend({ server_number: idText });

type WarningsArgs = z.output<typeof warnings> & { ip?: string; net?: string };

function defineWarningsEdit(
  name: "ip" | "subnet",
  key: "ip" | "net",
  args: z.ZodType<WarningsArgs>,
): Operation {
  const id = `robot.update_${name}`;
  const path = `/${name}/{${key}}`;
  return defineEdit({
    id,
    summary: `Set the traffic warnings of a dedicated server's ${name === "ip" ? "IP" : name}, which end on ${WARNINGS_END}`,
    keywords: "alert threshold limit bandwidth",
    method: "POST",
    path,
    effect: "write",
    args,
    noun: name === "ip" ? "IP" : name,
    value: addressWarnings,
    read: (context, given) => getOne(context, path, { [key]: given[key] }, wrapped(name, addressWarnings)),
    propose(before, given, context) {
      if (before.traffic_warnings === undefined)
        throw new Problem("unsupported", `Robot no longer has traffic warnings. ${ALTERNATIVE}`);
      return {
        title: `set the traffic warnings of ${given[key]}`,
        target: serverRef(context, before.server_number),
        after: warnings.parse(given),
        warnings: [`Hetzner is reported to end traffic warnings on ${WARNINGS_END}. ${ALTERNATIVE}`],
      };
    },
    inverse: (before, given) => [dynamicCall(id, { [key]: given[key], ...pick(before, Object.keys(given)) })],
  });
}

const TRAFFIC = { method: "POST", path: "/traffic" } as const;

const BOUNDS = {
  day: { pattern: /^\d{4}-\d\d-\d\dT\d\d$/, example: "2026-01-31T07" },
  month: { pattern: /^\d{4}-\d\d-\d\d$/, example: "2026-01-31" },
  year: { pattern: /^\d{4}-\d\d$/, example: "2026-01" },
};

const getTraffic = defineRead({
  ...TRAFFIC,
  id: "robot.get_traffic",
  summary: "Get the traffic in GB of dedicated servers' IPs or subnets, within one day, month or year",
  keywords: "bandwidth usage statistics transfer metrics",
  args: z
    .strictObject({
      type: z.enum(["day", "month", "year"]),
      from: z.string().describe("2026-01-31T07 for day, 2026-01-31 for month, 2026-01 for year"),
      to: z.string(),
      ip: z.array(address).optional(),
      subnet: z.array(address).optional(),
      single_values: z.boolean().optional().describe("one value for each hour, day or month"),
    })
    .superRefine(({ type, from, to, ip, subnet }, check) => {
      if (!ip?.length && !subnet?.length) check.addIssue('Pass at least one "ip" or "subnet"');
      const { pattern, example } = BOUNDS[type];
      if (!pattern.test(from) || !pattern.test(to) || from.slice(0, -2) !== to.slice(0, -2))
        check.addIssue(`"from" and "to" must look like ${example} and lie in the same ${type}`);
    }),
  async run(context, args) {
    const request = { ...requestFor(TRAFFIC, args), mutates: false };
    const traffic = await context.http.json(request, wrapped("traffic", anyRecord));
    const isEmpty = Array.isArray(traffic.data) && traffic.data.length === 0;
    return isEmpty ? { ...traffic, data: {} } : traffic;
  },
});

export const addressOperations = [
  listRead({
    id: "robot.list_ips",
    summary: "List the single IPs of dedicated servers",
    keywords: "addresses ipv4 additional",
    path: "/ip",
    args: serverFilter,
    wrapper: "ip",
  }),
  recordRead({
    id: "robot.get_ip",
    summary: "Get a dedicated server's IP with its gateway, mask and traffic warnings",
    keywords: "address locked network",
    path: "/ip/{ip}",
    args: byIp,
    wrapper: "ip",
  }),
  listRead({
    id: "robot.list_subnets",
    summary: "List the subnets of dedicated servers",
    keywords: "networks ipv6 prefix range",
    path: "/subnet",
    args: serverFilter,
    wrapper: "subnet",
  }),
  recordRead({
    id: "robot.get_subnet",
    summary: "Get a dedicated server's subnet with its gateway and traffic warnings",
    keywords: "network ipv6 prefix locked",
    path: "/subnet/{net}",
    args: byNet,
    wrapper: "subnet",
  }),
  defineWarningsEdit("ip", "ip", byIp.extend(warningArgs)),
  defineWarningsEdit("subnet", "net", byNet.extend(warningArgs)),
  getTraffic,
];
