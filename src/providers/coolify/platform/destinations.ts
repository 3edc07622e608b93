import { callTo } from "../../../provider-api/call.ts";
import { idArgument } from "../api/ids.ts";
import { listWorkloads, WORKLOAD_KINDS } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, optionalText, records } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { blockIfInUse } from "./in-use.ts";

const since = "4.2.0";
const ALL = "GET /destinations";
const ON_SERVER = "GET /servers/{server_uuid}/destinations";
const columns = ["uuid", "name", "network", "type", "server_uuid"];

const server = idArgument("coolify_server");
const onServer = { set: { server_uuid: server } };
/** Every server starts with a destination of the same name. */
const narrowed = { set: { server_uuid: server.optional().describe("Needed if several have the same name") } };

const destinations: ResourceType = {
  noun: "destination",
  param: "uuid",
  since,
  list: (context, args) =>
    callRoute(context, { route: args.server_uuid ? ON_SERVER : ALL, since }, args, records),
  get: "GET /destinations/{uuid}",
};

export const destinationOperations = [
  read({
    id: "list_destinations",
    summary: "List the Docker networks that resources can be deployed into, on all servers",
    route: ALL,
    since,
    columns,
  }),
  read({
    id: "list_server_destinations",
    summary: "List one server's destinations",
    keywords: "docker networks",
    route: ON_SERVER,
    since,
    args: onServer,
    columns,
  }),
  read({
    id: "get_destination",
    summary: "Get a destination's Docker network and server",
    route: "GET /destinations/{uuid}",
    args: narrowed,
    resourceType: destinations,
  }),
  create(destinations, {
    id: "create_destination",
    summary: "Add a Docker network to a server, to keep some resources apart from the others",
    keywords: "isolate separate swarm",
    route: "POST /servers/{server_uuid}/destinations",
    since,
    args: onServer,
    resembles: (row, { network }) => row.network === network,
    undoneBy: "delete_destination",
  }),
  update(destinations, {
    id: "update_destination",
    summary: "Rename a destination",
    keywords: "docker network",
    route: "PATCH /destinations/{uuid}",
    since: "4.3.0",
    args: narrowed,
  }),
  remove(destinations, {
    id: "delete_destination",
    summary: "Delete a destination that no resource uses, and its Docker network",
    route: "DELETE /destinations/{uuid}",
    since,
    args: narrowed,
    danger: "Its Docker network is removed from the server.",
    async assess(context, row) {
      const lists = await Promise.all(WORKLOAD_KINDS.map((kind) => listWorkloads(context, kind)));
      const users = lists.flat().filter(({ destination }) => destination?.uuid === row.uuid);
      return blockIfInUse(row, users, "Delete those first.");
    },
    restore: (row) =>
      callTo("coolify.create_destination", {
        server_uuid: String(row.server_uuid),
        name: optionalText(row.name),
        network: String(row.network),
        type: row.type === "swarm" || row.type === "standalone" ? row.type : undefined,
      }),
  }),
];
