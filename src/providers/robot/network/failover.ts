import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import { type Call, callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { address, byIp, canonicalIp, noArgs } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { getList, getOne, idText, wrapped } from "../api/replies.ts";
import { defineEdit } from "../builders/edit.ts";
import { type Server, serverLabel, serverRef, serverReply } from "../servers/record.ts";

const PATH = "/failover/{ip}";
const KEYWORDS = "floating virtual ip high availability standby";

/** Robot answers only when the switch is done, which takes 40 to 60 s. */
const REPLY_TIMEOUT_MS = 120_000;

const failover = z.object({
  server_number: idText,
  active_server_ip: z.string().transform(canonicalIp).nullable(),
});
type Failover = z.infer<typeof failover>;

const failoverIp = {
  noun: "failover IP",
  value: failover,
  read: (context: Context, { ip }: { ip: string }) =>
    getOne(context, PATH, { ip }, wrapped("failover", failover)),
};

/** Returns undefined if the list is rate limited, since that must not block a switch during an outage. */
function readServers(context: Context): Promise<Server[] | undefined> {
  return undefinedOn(getList(context, "/server", {}, serverReply), "rate_limited");
}

function findServerByIp(servers: Server[] | undefined, address: string | null): Server | undefined {
  return servers?.find(({ server_ip, server_ipv6_net }) =>
    [server_ip, server_ipv6_net].some((own) => own && canonicalIp(own) === address),
  );
}

/** The write's target is the server that loses the address, which need not be the address's owner. */
function assessTakeover(
  context: Context,
  servers: Server[] | undefined,
  { active_server_ip, server_number }: Failover,
) {
  return {
    target: serverRef(context, findServerByIp(servers, active_server_ip)?.server_number ?? server_number),
    interrupts: active_server_ip !== null,
  };
}

function inverse({ active_server_ip }: Failover, { ip }: { ip: string }): Call[] {
  if (!active_server_ip) return [callTo("robot.unroute_failover", { ip })];
  return [callTo("robot.switch_failover", { ip, active_server_ip })];
}

export const failoverOperations = [
  listRead({
    id: "robot.list_failovers",
    summary: "List failover IPs and the dedicated server that each leads to",
    keywords: KEYWORDS,
    path: "/failover",
    args: noArgs,
    wrapper: "failover",
  }),
  recordRead({
    id: "robot.get_failover",
    summary: "Show where one failover IP leads",
    keywords: KEYWORDS,
    path: PATH,
    args: byIp,
    wrapper: "failover",
  }),
  defineEdit({
    id: "robot.switch_failover",
    summary: "Route a failover IP to another dedicated server",
    keywords: `move assign ${KEYWORDS}`,
    method: "POST",
    path: PATH,
    effect: "destructive",
    args: byIp.extend({
      active_server_ip: address.describe("the server's main IP; for IPv6, the address of its main network"),
    }),
    ...failoverIp,
    unchangedCode: "FAILOVER_ALREADY_ROUTED",
    replyTimeoutMs: REPLY_TIMEOUT_MS,
    async propose(before, { ip, active_server_ip }, context) {
      const after = { active_server_ip: canonicalIp(active_server_ip) };
      const servers = await readServers(context);
      const next = findServerByIp(servers, after.active_server_ip);
      if (servers && !next) {
        throw new Problem(
          "not_found",
          `No server has ${after.active_server_ip} as its main IP or, for IPv6, as the address of its main network. robot.list_servers shows those.`,
        );
      }
      const name = next ? `, ${serverLabel(String(next.server_number), next.server_name)}` : "";
      return {
        ...assessTakeover(context, servers, before),
        title: `route the failover IP ${ip} to ${after.active_server_ip}${name}`,
        affects: next ? [serverRef(context, next.server_number)] : [],
        after,
        form: after,
        dangers: [
          "Open connections to this address break, and it answers only if the new server is set up for it.",
        ],
      };
    },
    inverse,
  }),
  defineEdit({
    id: "robot.unroute_failover",
    summary: "Stop routing a failover IP, but keep it",
    keywords: `unassign delete ${KEYWORDS}`,
    method: "DELETE",
    path: PATH,
    effect: "destructive",
    args: byIp,
    ...failoverIp,
    replyTimeoutMs: REPLY_TIMEOUT_MS,
    propose: async (before, { ip }, context) => ({
      ...assessTakeover(context, await readServers(context), before),
      title: `stop routing the failover IP ${ip}`,
      after: { active_server_ip: null },
      dangers: ["Nothing answers on this address until it is routed again."],
    }),
    inverse,
  }),
];
