import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import type { Resource } from "../../../provider-api/resource.ts";
import { findUnlistedServers } from "../api/orphans.ts";
import { RESOURCE_TYPES, type ResourceType, textOf } from "../api/resource-types.ts";
import { idArgument, listEverywhere, listRows } from "../api/rows.ts";
import { readFleet, registeredServers, serverArgument } from "../api/servers.ts";
import { describeRow } from "../resources/describe.ts";
import { readDetail } from "../resources/rows.ts";
import { describeFleet, partialNote } from "../resources/servers.ts";

const SAMPLE_DOMAINS = 6;

const DESCRIPTIONS: Record<ResourceType["kind"], { list: string; get: string; keywords: string }> = {
  proxy_host: {
    list: "List the proxy hosts of all Caddy servers, with backend and state",
    get: "Show every setting of one proxy host",
    keywords: "reverse proxy site domain vhost",
  },
  redirection: {
    list: "List the redirections of all Caddy servers, with where each leads",
    get: "Show every setting of one redirection",
    keywords: "redirect forward 301 302",
  },
  raw_route: {
    list: "List the raw Caddy routes of all servers, with the domains they match",
    get: "Show one raw route and its Caddy JSON, secrets masked",
    keywords: "advanced custom route json caddyfile",
  },
  certificate: {
    list: "List the TLS certificates of all Caddy servers, with when each expires",
    get: "Show one TLS certificate and its expiry, never its private key",
    keywords: "ssl https cert pem expiry expiring",
  },
};

export function summaryOf(context: Context, { kind, id, name, status, domains, details }: Resource) {
  return { ref: context.ref(kind, id), id: Number(id), name, status, domains, ...details };
}

const listServers = defineRead({
  id: "caddyui.list_servers",
  summary: "List the Caddy servers, managed or external, and deleted ones that left rows behind",
  keywords: "list_caddy_servers fleet nodes instances orphaned online offline",
  method: "GET",
  path: "/api/v1/servers",
  lists: true,
  args: z.strictObject({
    probe_max: z
      .int()
      .min(1)
      .max(500)
      .optional()
      .describe("The highest id at which to look for orphaned rows"),
  }),
  async run(context, { probe_max }) {
    const fleet = await readFleet(context);
    const servers = [
      ...registeredServers(fleet),
      ...(await findUnlistedServers(context, fleet, { highest: probe_max })),
    ];
    const rows = (await listRows(context, RESOURCE_TYPES, servers)).map(describeRow);
    if (!fleet && rows.length === 0) {
      throw new Problem(
        "permission_denied",
        "The server list could not be read, and no row names a server. Before CaddyUI 2.20.2 the list needs an admin's token.",
      );
    }
    return describeFleet(fleet, rows).map((server) => {
      const routes = rows.filter(
        ({ kind, details }) => kind !== "certificate" && details.server_id === Number(server.id),
      );
      return {
        ...summaryOf(context, server),
        domains: routes.flatMap(({ domains }) => domains).slice(0, SAMPLE_DOMAINS),
        orphaned: fleet ? server.status === "orphaned" : null,
        note: partialNote(fleet),
      };
    });
  },
});

function listOperation(type: ResourceType) {
  return defineRead({
    id: `caddyui.list_${type.kind}s`,
    summary: DESCRIPTIONS[type.kind].list,
    keywords: `list_${type.alias}s ${DESCRIPTIONS[type.kind].keywords}`,
    method: "GET",
    path: type.path,
    lists: true,
    args: z.strictObject({ server_id: serverArgument }),
    run: async (context, { server_id }) =>
      (await listEverywhere(context, [type], server_id)).map((each) => summaryOf(context, describeRow(each))),
  });
}

function getOperation(type: ResourceType) {
  return defineRead({
    id: `caddyui.get_${type.kind}`,
    summary: DESCRIPTIONS[type.kind].get,
    keywords: `get_${type.alias} details ${DESCRIPTIONS[type.kind].keywords}`,
    method: "GET",
    path: `${type.path}/{id}`,
    args: z.strictObject({ id: idArgument(type), server_id: serverArgument }),
    async run(context, { id }) {
      const { resource, full, note } = await readDetail(context, type, id);
      return { ...summaryOf(context, resource), ...full, note };
    },
  });
}

/** CaddyUI's own search ignores its query and covers one server, so this operation filters the lists. */
const search = defineRead({
  id: "caddyui.search_hosts",
  summary: "Search hosts, routes and certificates on all servers by domain, backend, tag or note",
  keywords: "search find lookup which proxy serves",
  method: "GET",
  path: "/api/v1/proxy-hosts",
  lists: true,
  args: z.strictObject({ query: z.string().min(1), server_id: serverArgument }),
  async run(context, { query, server_id }) {
    return (await listEverywhere(context, RESOURCE_TYPES, server_id)).flatMap((stored) => {
      const { kind, id, name, status, domains, addresses, details } = describeRow(stored);
      const target = details.upstream ?? details.location;
      const known = [
        name,
        ...domains,
        ...addresses,
        target,
        textOf(stored.row, "tags"),
        textOf(stored.row, "notes"),
      ];
      // Redact first, or a series of searches could reveal a secret character by character.
      const matches = context.redactor.output(known.join("\n")).toLowerCase().includes(query.toLowerCase());
      return matches
        ? [{ ref: context.ref(kind, id), name, status, domains, target, server: details.server }]
        : [];
    });
  },
});

export const inventoryReads = [
  listServers,
  ...RESOURCE_TYPES.map(listOperation),
  ...RESOURCE_TYPES.map(getOperation),
  search,
];
