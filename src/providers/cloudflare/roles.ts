import { isIP } from "node:net";
import { callTo } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Resource } from "../../provider-api/resource.ts";
import type { Fault, Inspection, Role } from "../../provider-api/role.ts";
import { guessType } from "../../provider-kit/dns-names.ts";
import { unlessUnavailable } from "./api/requests.ts";
import { tryReadTlsMode } from "./api/tls-mode.ts";
import { isProxiedByDefault } from "./dns/proxying.ts";
import { listRecords } from "./dns/record.ts";
import { toTunnelRules } from "./tunnels/kind.ts";
import { hasLocalConfig, readConfiguration } from "./tunnels/tunnel.ts";

function zoneFaults({ name, status, details }: Resource): Fault[] {
  if (details.type !== "full" || status === "active" || status === "paused") return [];
  return [
    {
      evidence: `${name} is ${status} at Cloudflare: its registrar does not name Cloudflare's name servers, so its records have no effect.`,
      fix: `At the registrar, set the name servers to ${[details.nameservers].flat().join(", ")}`,
    },
  ];
}

async function inspectZone(context: Context, { name, details }: Resource): Promise<Inspection> {
  const mode = await tryReadTlsMode(context, String(details.zone_id));
  if (!mode) return { unchecked: [`The TLS mode of ${name} may not be read.`] };
  return { wiring: { tlsMode: mode === "origin_pull" ? "strict" : mode } };
}

function tunnelFaults({ name, status, details }: Resource): Fault[] {
  const fix =
    "Start cloudflared on the tunnel's machine. If it runs, read its log: it must reach Cloudflare on port 7844.";
  const since = details.down_since ? ` since ${details.down_since}` : "";
  if (status === "down")
    return [{ evidence: `The tunnel ${name} is down: no cloudflared has been connected${since}.`, fix }];
  if (status === "inactive")
    return [{ evidence: `The tunnel ${name} is inactive: no cloudflared has ever connected.`, fix }];
  if (status !== "degraded") return [];
  return [
    {
      evidence: `The tunnel ${name} is degraded: some of its connections to Cloudflare have failed.`,
      fix: "Read the log of cloudflared, which must reach Cloudflare on port 7844.",
      warning: true,
    },
  ];
}

async function inspectTunnel(context: Context, { id, name, details }: Resource): Promise<Inspection> {
  const inFile = { unchecked: [`The ingress rules of the tunnel ${name} are in cloudflared's config file.`] };
  if (details.config === "local") return inFile;
  const tunnel = { id, account_id: String(details.account_id) };
  const configuration = context.permits("cloudflare.get_tunnel")
    ? await unlessUnavailable(readConfiguration(context, tunnel))
    : undefined;
  if (!configuration) return { unchecked: [`The ingress rules of the tunnel ${name} may not be read.`] };
  if (hasLocalConfig(details.config, configuration)) return inFile;
  return { wiring: { rules: toTunnelRules(configuration) } };
}

export const roles: Record<string, Role> = {
  zone: {
    part: "zone",
    faults: zoneFaults,
    inspect: inspectZone,
    point(_, name, values, options) {
      const type = isIP(values[0] ?? "") === 6 ? "AAAA" : "A";
      return callTo("cloudflare.point_dns_name", { name, values, type, ...options });
    },
    replace: (_, name, values) => callTo("cloudflare.point_dns_name", { name, values }),
    async willProxy(context, { name: zoneName, status, details }, name, values) {
      if (status !== "active") return false;
      const all = await listRecords(context, String(details.zone_id));
      return isProxiedByDefault(
        { zoneName, all },
        name,
        values.map((content) => ({ type: guessType(content), content })),
      );
    },
    setTlsMode: ({ id }, mode) => callTo("cloudflare.set_tls_mode", { zone: id, mode }),
  },
  rrset: {
    part: "record",
    withdraw: ({ domains: [name = ""], details }, values) =>
      callTo("cloudflare.delete_dns_records", { name, type: String(details.type), values }),
  },
  tunnel: {
    part: "tunnel",
    faults: tunnelFaults,
    inspect: inspectTunnel,
    unroute: ({ id }, { hostname, path }) =>
      callTo("cloudflare.delete_tunnel_rule", { tunnel: id, hostname, ...(path && { path }) }),
    route: ({ id }, { hostname, path, service, skipsTlsVerify, serverName }) =>
      callTo("cloudflare.set_tunnel_rule", {
        tunnel: id,
        hostname,
        service,
        ...(path && { path }),
        ...(skipsTlsVerify !== undefined && { no_tls_verify: skipsTlsVerify }),
        ...(serverName && { origin_server_name: serverName }),
      }),
  },
};
