import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import { diffFields } from "../../../provider-kit/compare.ts";
import { describeDrift, judgeReadBack } from "../../../provider-kit/read-back.ts";
import { action } from "../builders/action.ts";
import type { Definition } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { optionalText } from "../builders/request.ts";
import { findRow } from "../builders/resource-type.ts";
import { serverSettingsType } from "./rows.ts";

const since = "4.3.0";
const keywords = "cloudflared zero trust ssh";

const tunnel = serverSettingsType("Cloudflare Tunnel", "GET /servers/{uuid}/cloudflare-tunnel");

const tunnelMemo = z.object({
  /** Whether the write turns the tunnel on. */
  on: z.boolean(),
  /** The server's address before and after the write. */
  ip: z.string().nullish(),
  nextIp: z.string().nullish(),
  /** Switching the tunnel may change the address, so an undo also restores that. */
  mayMove: z.boolean(),
});
type TunnelMemo = z.infer<typeof tunnelMemo>;

const fieldsOf = (row: JsonObject) => ({
  is_cloudflare_tunnel: Boolean(row.is_cloudflare_tunnel),
  ip: row.ip,
});
const wantedBy = ({ on, nextIp }: TunnelMemo) => ({ is_cloudflare_tunnel: on, ip: nextIp });

interface TunnelSwitch extends Pick<Definition, "summary" | "route" | "args"> {
  id: `${"enable" | "disable" | "update"}_cloudflare_tunnel`;
}

/** `fixed` is the state that the route sets. Without it, an argument chooses the state. */
function switchTunnel(definition: TunnelSwitch, fixed?: boolean) {
  return action(tunnel, {
    ...definition,
    keywords,
    since,
    danger: "Changes how Coolify reaches the server, which can lock it out.",
    memo: tunnelMemo,
    plan(_, row, args) {
      const [ip, previousIp] = [optionalText(row.ip), optionalText(row.ip_previous)];
      const on = fixed ?? args.is_cloudflare_tunnel === true;
      const unchanged = on === Boolean(row.is_cloudflare_tunnel);
      // Turning the tunnel off also restores the address from before the tunnel.
      const nextIp = on || unchanged ? ip : (previousIp ?? ip);
      const memo = { on, ip, nextIp, mayMove: Boolean(previousIp) && previousIp !== ip };
      return {
        title: `${on ? "enable" : "disable"} %`,
        diff: diffFields(fieldsOf(row), wantedBy(memo)),
        warnings: [
          "This is only Coolify's setting: cloudflared on the server is neither started nor stopped.",
        ],
        unchanged,
        memo,
      };
    },
    async check(context, { state: { name, args, memo } }) {
      const row = await findRow(context, tunnel, args);
      if (!row) return { status: "mismatch", message: "The server is gone." };
      const before = { is_cloudflare_tunnel: !memo.on };
      const { status } = judgeReadBack(fieldsOf(row), { before, wanted: wantedBy(memo) });
      const message = `The ${name} is ${row.is_cloudflare_tunnel ? "on" : "off"}, and Coolify connects to ${row.ip}.`;
      return { status, message };
    },
    undo: {
      calls({ state: { args, memo } }) {
        const { uuid } = args;
        const switchBack = callTo(`coolify.${memo.on ? "disable" : "enable"}_cloudflare_tunnel`, { uuid });
        return memo.mayMove
          ? [switchBack, callTo("coolify.update_server", { uuid, ip: memo.ip })]
          : [switchBack];
      },
      async drift(context, { state: { name, args, memo } }) {
        const row = await findRow(context, tunnel, args);
        return describeDrift(name, row && fieldsOf(row), wantedBy(memo));
      },
    },
  });
}

export const tunnelOperations = [
  read({
    id: "get_cloudflare_tunnel",
    summary: "Get whether Coolify reaches a server through a Cloudflare Tunnel",
    keywords,
    route: "GET /servers/{uuid}/cloudflare-tunnel",
    since,
  }),
  switchTunnel(
    {
      id: "enable_cloudflare_tunnel",
      summary: "Make Coolify reach a server through a Cloudflare Tunnel that is already set up",
      route: "POST /servers/{uuid}/cloudflare-tunnel/enable",
    },
    true,
  ),
  switchTunnel(
    {
      id: "disable_cloudflare_tunnel",
      summary: "Make Coolify reach a server directly again, at its address from before the tunnel",
      route: "POST /servers/{uuid}/cloudflare-tunnel/disable",
    },
    false,
  ),
  switchTunnel({
    id: "update_cloudflare_tunnel",
    summary: "Set a server's Cloudflare Tunnel flag either way",
    route: "PATCH /servers/{uuid}/cloudflare-tunnel",
    args: { set: { is_cloudflare_tunnel: z.boolean() } },
  }),
];
