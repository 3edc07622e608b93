import * as z from "zod";
import type { Call } from "../../../provider-api/call.ts";
import { action } from "../builders/action.ts";
import type { Definition } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { findRow } from "../builders/resource-type.ts";
import { serverSettingsType } from "./rows.ts";

const since = "4.3.0";
const keywords = "cloudflared zero trust ssh";

const tunnel = serverSettingsType("Cloudflare Tunnel", "GET /servers/{uuid}/cloudflare-tunnel");

/** `fixed` is the state that the route sets, unless an argument chooses it. */
function switchTunnel(definition: Definition, fixed?: boolean) {
  return action(tunnel, {
    ...definition,
    keywords,
    since,
    danger: "Changes how Coolify reaches the server, which can lock it out.",
    plan(_, { is_cloudflare_tunnel, ip, ip_previous }, args) {
      const on = fixed ?? args.is_cloudflare_tunnel === true;
      const unchanged = on === Boolean(is_cloudflare_tunnel);
      // Turning it off also puts back the address from before the tunnel.
      const nextIp = on || unchanged ? ip : (ip_previous ?? ip);
      const diff = [
        { field: "is_cloudflare_tunnel", before: Boolean(is_cloudflare_tunnel), after: on },
        { field: "ip", before: ip, after: nextIp },
      ];
      return {
        title: `${on ? "enable" : "disable"} %`,
        diff: diff.filter(({ before, after }) => before !== after),
        warnings: [
          "This is only Coolify's setting: cloudflared on the server is neither started nor stopped.",
        ],
        unchanged,
        memo: { on, ip, nextIp, mayMove: Boolean(ip_previous) && ip_previous !== ip },
      };
    },
    async check(context, { state: { name, args, memo } }) {
      const row = await findRow(context, tunnel, args);
      if (!row) return { status: "mismatch", message: "The server is gone." };
      const on = Boolean(row.is_cloudflare_tunnel);
      const message = `The ${name} is ${on ? "on" : "off"}, and Coolify connects to ${row.ip}.`;
      if (on !== memo.on) return { status: "untouched", message };
      return { status: row.ip === memo.nextIp ? "confirmed" : "mismatch", message };
    },
    undo: {
      calls({ state: { args, memo } }): Call[] {
        const { uuid } = args;
        const back = {
          operation: `coolify.${memo.on ? "disable" : "enable"}_cloudflare_tunnel`,
          args: { uuid },
        };
        const address = { operation: "coolify.update_server", args: { uuid, ip: memo.ip } };
        return memo.mayMove ? [back, address] : [back];
      },
      async drift(context, { state: { args, memo } }) {
        const row = await findRow(context, tunnel, args);
        const asLeft = Boolean(row?.is_cloudflare_tunnel) === memo.on && row?.ip === memo.nextIp;
        return asLeft ? undefined : "The tunnel or the server's address changed since.";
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
