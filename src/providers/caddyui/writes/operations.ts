import * as z from "zod";
import {
  PROXY_HOST,
  RAW_ROUTE,
  RESOURCE_TYPES,
  type ResourceType,
  ROUTE_TYPES,
  type RouteType,
} from "../api/resource-types.ts";
import { idArgument, locateRow } from "../api/rows.ts";
import { chooseServer, readFleet, serverArgument } from "../api/servers.ts";
import { WRITABLE } from "./fields.ts";
import { planDelete } from "./plan-delete.ts";
import { planCreate, planUpdate } from "./plan-save.ts";
import { defineRowWrite } from "./row-write.ts";

const DESCRIPTIONS: Record<
  ResourceType["kind"],
  { create: string; update: string; keywords: string; edits: string }
> = {
  proxy_host: {
    create: "Add a proxy host that sends domains to a backend, enabled and with HTTPS",
    update: "Change some settings of a proxy host and keep the rest",
    keywords: "reverse proxy site domain vhost",
    edits: "backend port allowlist block ip cors compression websocket timeout upload size load balancing",
  },
  redirection: {
    create: "Redirect domains to another domain, keeping the path",
    update: "Change a redirection's target, status code or other settings",
    keywords: "redirect forward www 301 302",
    edits: "permanent temporary",
  },
  raw_route: {
    create: "Add a route written as Caddy JSON or Caddyfile text",
    update: "Change a raw route's config, label or flags",
    keywords: "advanced custom route handler",
    edits: "json caddyfile",
  },
  certificate: {
    create: "Add a TLS certificate: uploaded, from files on Caddy's host, or managed through DNS",
    update: "Replace or rename a TLS certificate, and put it into service",
    keywords: "ssl https cert pem wildcard",
    edits: "renew rotate key",
  },
};

function byId(type: ResourceType) {
  return { id: idArgument(type), server_id: serverArgument };
}

function create(type: ResourceType) {
  const { required, optional } = WRITABLE[type.kind];
  return defineRowWrite({
    id: `caddyui.create_${type.kind}`,
    summary: DESCRIPTIONS[type.kind].create,
    keywords: `create_${type.alias} add new ${DESCRIPTIONS[type.kind].keywords}`,
    effect: type === RAW_ROUTE ? "destructive" : "write",
    method: "POST",
    path: type.path,
    args: z.strictObject({ ...required, server_id: serverArgument, ...optional }),
    prepare: async (context, { server_id, ...fields }) =>
      planCreate(context, type, chooseServer(context, await readFleet(context), server_id), fields),
  });
}

function update(type: ResourceType) {
  const { required, optional } = WRITABLE[type.kind];
  const { keywords, edits } = DESCRIPTIONS[type.kind];
  const fields: z.ZodRawShape = { ...z.object(required).partial().shape, ...optional };
  return defineRowWrite({
    id: `caddyui.update_${type.kind}`,
    summary: DESCRIPTIONS[type.kind].update,
    keywords: `update_${type.alias} edit ${keywords} ${edits}`,
    effect: "write",
    method: "PUT",
    path: `${type.path}/{id}`,
    args: z.strictObject({ ...byId(type), ...fields }),
    prepare: async (context, { id, server_id, ...wanted }) =>
      planUpdate(context, await locateRow(context, type, { id, server_id }), wanted),
  });
}

function remove(type: ResourceType) {
  return defineRowWrite({
    id: `caddyui.delete_${type.kind}`,
    summary: `Delete a ${type.noun} from CaddyUI and from its Caddy`,
    keywords: `delete_${type.alias} remove ${DESCRIPTIONS[type.kind].keywords}`,
    effect: "destructive",
    method: "DELETE",
    path: `${type.path}/{id}`,
    args: z.strictObject(byId(type)),
    prepare: async (context, args) => planDelete(context, await locateRow(context, type, args)),
  });
}

/** Uses PUT, because CaddyUI's `toggle` route flips the state, so that a repeat would undo the write. */
function switchTo(type: RouteType, enabled: boolean) {
  const verb = enabled ? "enable" : "disable";
  return defineRowWrite({
    id: `caddyui.${verb}_${type.kind}`,
    summary: enabled ? `Switch a ${type.noun} on` : `Switch a ${type.noun} off, keeping its settings`,
    keywords: `toggle_${type.alias} turn ${enabled ? "activate resume online" : "deactivate pause offline"} ${DESCRIPTIONS[type.kind].keywords}`,
    effect: "write",
    method: "PUT",
    path: `${type.path}/{id}`,
    args: z.strictObject(byId(type)),
    prepare: async (context, args) =>
      planUpdate(context, await locateRow(context, type, args), { enabled }, verb),
  });
}

const setMaintenance = defineRowWrite({
  id: "caddyui.set_maintenance",
  summary: "Show a maintenance page in place of a proxy host, or take it away",
  keywords: "set_proxy_host_maintenance mode downtime 503 site",
  effect: "write",
  method: "PUT",
  path: `${PROXY_HOST.path}/{id}`,
  args: z.strictObject({
    ...byId(PROXY_HOST),
    maintenance: z.boolean(),
    maintenance_msg: z.string().optional(),
  }),
  async prepare(context, { maintenance, maintenance_msg, ...target }) {
    const verb = `${maintenance ? "start" : "end"} maintenance of`;
    const stored = await locateRow(context, PROXY_HOST, target);
    return planUpdate(context, stored, { maintenance_mode: maintenance, maintenance_msg }, verb);
  },
});

export const rowOperations = [
  ...RESOURCE_TYPES.flatMap((type) => [create(type), update(type), remove(type)]),
  ...ROUTE_TYPES.flatMap((type) => [switchTo(type, true), switchTo(type, false)]),
  setMaintenance,
];
