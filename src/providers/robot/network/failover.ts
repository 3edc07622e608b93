import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { address, byIp, canonicalIp, noArgs } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { getList, getOne, idText, wrapped } from "../api/replies.ts";
import { defineEdit } from "../builders/edit.ts";
import { type Server, serverLabel, serverRef, serverReply } from "../servers/record.ts";

const PATH = "/failover/{ip}";
const KEYWORDS = "floating virtual ip high availability standby";

/** Robot answers only when the switch is done, which takes 40 to 60 s. */
const MAX_REPLY_MS = 120_000;

const failoverReply = wrapped(
  "failover",
  z.object({ server_number: idText, active_server_ip: z.string().transform(canonicalIp).nullable() }),
);

function read(context: Context, { ip }: { ip: string }) {
  return getOne(context, PATH, { ip }, failoverReply);
}

type Failover = z.infer<typeof failoverReply>;

/** A list that is throttled must not hold up a switch during an outage. */
function readServers(context: Context): Promise<Server[] | undefined> {
  return undefinedOn(getList(context, "/server", {}, serverReply), "rate_limited");
}

function serverAt(servers: Server[] | undefined, address: string | null): Server | undefined {
  return servers?.find(({ server_ip, server_ipv6_net }) =>
    [server_ip, server_ipv6_net].some((own) => own && canonicalIp(own) === address),
  );
}

/** The server that answers on the address loses it, and that need not be its owner. */
function takenFrom(
  context: Context,
  servers: Server[] | undefined,
  { active_server_ip, server_number }: Failover,
) {
  return {
    target: serverRef(context, serverAt(servers, active_server_ip)?.server_number ?? server_number),
    interrupts: active_server_ip !== null,
  };
}

function restore({ active_server_ip }: Failover, { ip }: { ip: string }): Call[] {
  if (!active_server_ip) return [{ operation: "robot.unroute_failover", args: { ip } }];
  return [{ operation: "robot.switch_failover", args: { ip, active_server_ip } }];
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
    read,
    alreadyCode: "FAILOVER_ALREADY_ROUTED",
    replyTimeoutMs: MAX_REPLY_MS,
    async propose(before, { ip, active_server_ip }, context) {
      const after = { active_server_ip: canonicalIp(active_server_ip) };
      const servers = await readServers(context);
      const next = serverAt(servers, after.active_server_ip);
      if (servers && !next) {
        throw new Problem(
          "not_found",
          `No server has ${after.active_server_ip} as its main IP or, for IPv6, as the address of its main network. robot.list_servers shows those.`,
        );
      }
      const name = next ? `, ${serverLabel(String(next.server_number), next.server_name)}` : "";
      return {
        ...takenFrom(context, servers, before),
        title: `route the failover IP ${ip} to ${after.active_server_ip}${name}`,
        affects: next ? [serverRef(context, next.server_number)] : [],
        after,
        form: after,
        dangers: [
          "Open connections to this address break, and it answers only if the new server is set up for it.",
        ],
      };
    },
    restore,
  }),
  defineEdit({
    id: "robot.unroute_failover",
    summary: "Stop routing a failover IP, but keep it",
    keywords: `unassign delete ${KEYWORDS}`,
    method: "DELETE",
    path: PATH,
    effect: "destructive",
    args: byIp,
    read,
    replyTimeoutMs: MAX_REPLY_MS,
    propose: async (before, { ip }, context) => ({
      ...takenFrom(context, await readServers(context), before),
      title: `stop routing the failover IP ${ip}`,
      after: { active_server_ip: null },
      dangers: ["Nothing answers on this address until it is routed again."],
    }),
    restore,
  }),
];
