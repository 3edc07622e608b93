import { valueOrProblem } from "../../core/tolerate.ts";
import { callTo, controlCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Resource } from "../../provider-api/resource.ts";
import type { Fault, Inspection, Role } from "../../provider-api/role.ts";
import { parseBackend } from "../../provider-kit/addresses.ts";
import { readLiveUpstreams } from "./api/live-upstreams.ts";
import { ROUTE_TYPES } from "./api/resource-types.ts";
import { readFleet, serverById } from "./api/servers.ts";
import { syncCall } from "./writes/sync.ts";

function routeFaults({ name, status = "" }: Resource, ref: string): Fault[] {
  const faults: Record<string, Fault> = {
    disabled: { evidence: `The route for ${name} is disabled.`, fix: controlCall(ref, "enable") },
    maintenance: {
      evidence: `${name} shows its maintenance page.`,
      fix: controlCall(ref, "maintenance_off"),
    },
    invalid: {
      evidence: `The raw route ${name} does not parse, so CaddyUI leaves it out.`,
      fix: { tool: "get", args: { target: ref, view: "full" } },
    },
    orphaned: {
      evidence: `The server of ${name} was deleted from CaddyUI, so no Caddy gets this route.`,
      fix: "Create the route again on a server that exists.",
    },
    "enabled:stored_only": {
      evidence: `The route for ${name} is only stored: CaddyUI sends nothing to an external server.`,
      fix: "Add the route to that Caddy directly, or make the server managed in CaddyUI.",
    },
  };
  const fault = faults[status] ?? faults[status.split(":")[0] ?? ""];
  return fault ? [fault] : [];
}

function certificateFaults({ name, status, details }: Resource): Fault[] {
  const fix =
    "Replace it with caddyui.update_certificate, or let Caddy manage one by clearing the host's certificate_id.";
  const day = String(details.expires_at).slice(0, 10);
  if (status?.startsWith("expired")) return [{ evidence: `The certificate ${name} expired on ${day}.`, fix }];
  return status?.startsWith("invalid")
    ? [{ evidence: `The certificate ${name} is not valid PEM.`, fix }]
    : [];
}

/** CaddyUI answers 2xx even if Caddy rejected the config, so the rows are compared with Caddy's running config. */
async function inspectServer(context: Context, { id, name }: Resource): Promise<Inspection> {
  const server = serverById(await readFleet(context), Number(id));
  if (server.standing === "orphaned") return {};
  if (server.standing === "external") return { unknown: "CaddyUI does not manage this Caddy." };
  const loaded = await valueOrProblem(readLiveUpstreams(context, server));
  if (!Array.isArray(loaded)) {
    if (loaded.reason !== "upstream_error") throw loaded;
    const fix = `Start the Caddy of "${name}", or correct its admin URL in CaddyUI.`;
    return {
      faults: [{ evidence: `CaddyUI cannot reach the Caddy of "${name}".`, fix, follows: ["server"] }],
    };
  }

  const running = new Set(loaded.map(({ address }) => address));
  const routes = (await Promise.all(ROUTE_TYPES.map(({ kind }) => context.list(kind)))).flat();
  const served: Inspection["served"] = {};
  for (const { kind, id: route, name: domain, status, details, wiring } of routes) {
    const lacking = wiring?.upstreams?.find((dial) => !dial.includes("{") && !running.has(dial));
    if (details.server_id !== server.id || status !== "enabled" || !lacking) continue;
    const evidence = `The route for ${domain} is saved, not live: Caddy's running config lacks ${lacking}.`;
    served[context.ref(kind, route)] = [{ evidence, fix: syncCall(context, server) }];
  }
  return { served };
}

function otherDomains({ domains }: Resource, gone: string[]): string[] {
  return domains.filter((domain) => !gone.includes(domain));
}

const route: Role = { part: "route", faults: routeFaults };

export const roles: Record<string, Role> = {
  caddy_server: { part: "proxy", inspect: inspectServer },
  proxy_host: {
    ...route,
    repoint({ id, wiring }, from, to) {
      const [, ...extra] = wiring?.upstreams ?? [];
      if (extra.includes(from)) {
        const extra_upstreams = extra.map((each) => (each === from ? to : each));
        return callTo("caddyui.update_proxy_host", { id, extra_upstreams });
      }
      const { tcp } = parseBackend(to);
      return callTo("caddyui.update_proxy_host", { id, forward_host: tcp?.host, forward_port: tcp?.port });
    },
    remove(host, gone) {
      const { id } = host;
      const domains = otherDomains(host, gone);
      return domains.length > 0
        ? callTo("caddyui.update_proxy_host", { id, domains })
        : callTo("caddyui.delete_proxy_host", { id });
    },
  },
  redirection: route,
  raw_route: {
    ...route,
    remove: (raw, gone) =>
      otherDomains(raw, gone).length > 0 ? undefined : callTo("caddyui.delete_raw_route", { id: raw.id }),
  },
  certificate: { part: "certificate", faults: certificateFaults },
};
