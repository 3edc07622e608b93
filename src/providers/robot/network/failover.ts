import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import type { Call } from "../../../catalog/operation.ts";
import { address, byIp, canonicalIp, noArgs } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { getOne, idText, wrapped } from "../api/replies.ts";
import { serverRef } from "../servers/record.ts";
import { defineEdit } from "../writes/edit.ts";

const PATH = "/failover/{ip}";
const KEYWORDS = "floating virtual ip high availability standby";

const failoverReply = wrapped(
  "failover",
  z.object({ server_number: idText, active_server_ip: z.string().transform(canonicalIp).nullable() }),
);

function read(context: Context, { ip }: { ip: string }) {
  return getOne(context, PATH, { ip }, failoverReply);
}

function restore({ active_server_ip }: z.infer<typeof failoverReply>, { ip }: { ip: string }): Call[] {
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
    propose(before, { ip, active_server_ip }, context) {
      const after = { active_server_ip: canonicalIp(active_server_ip) };
      return {
        title: `route the failover IP ${ip} to ${after.active_server_ip}`,
        target: serverRef(context, before.server_number),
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
    propose: (before, { ip }, context) => ({
      title: `stop routing the failover IP ${ip}`,
      target: serverRef(context, before.server_number),
      after: { active_server_ip: null },
      dangers: ["Nothing answers on this address until it is routed again."],
    }),
    restore,
  }),
];
