import { isIP } from "node:net";
import { hostsOf } from "../model/apps.ts";
import type { World } from "../model/world.ts";
import { type Call, STRING, type Tool, takes, text } from "./tool.ts";

/** What a request to this host would get. Undefined when the name does not resolve. Nothing is sent. */
function statusAt(world: World, host: string): number | undefined {
  if (Object.hasOwn(world.state.sites, host)) return world.state.sites[host];
  const app = world.state.apps.find((candidate) => hostsOf(world, candidate).includes(host));
  if (!app) return undefined;
  return app.status === "running" && !app.sim.unreachable ? 200 : 502;
}

function probeDomain({ world, args }: Call) {
  const { protocol, hostname } = new URL(text(args.url));
  if (protocol !== "https:") throw new Error("Only https addresses can be probed.");
  if (hostname === "localhost" || hostname.startsWith("[") || isIP(hostname)) {
    throw new Error("That address may not be probed.");
  }
  const status = statusAt(world, hostname);
  return status === undefined ? {} : { ready: status < 400 };
}

function checkUrl({ world, args }: Call) {
  const host = URL.parse(text(args.url))?.hostname;
  if (host === undefined) return { available: false, error: "Invalid URL", isDnsError: false };
  const status = statusAt(world, host);
  if (status === undefined)
    return { available: false, error: `getaddrinfo ENOTFOUND ${host}`, isDnsError: true };
  return { available: status < 400, status };
}

export const NETWORK_TOOLS: Tool[] = [
  {
    name: "hub_registration_status",
    description: "Says how far the appliance's registration has come.",
    inputSchema: takes(),
    needs: "read",
    run: ({ world }) => world.state.appliance.registration,
  },
  {
    name: "hub_cloudflare_status",
    description: "Says whether the public tunnel is on.",
    inputSchema: takes(),
    needs: "read",
    run({ world }) {
      const { tunnelId } = world.state.appliance;
      return { tunnelEnabled: tunnelId !== null, tunnelId, dnsEnabled: true };
    },
  },
  {
    name: "hub_probe_domain",
    description: "Says whether a public https address is ready.",
    inputSchema: takes({ url: STRING }),
    needs: "read",
    run: probeDomain,
  },
  {
    name: "hub_check_url_availability",
    description: "Says whether a URL answers, as seen from the appliance.",
    inputSchema: takes({ url: STRING }),
    needs: "read",
    run: checkUrl,
  },
];
