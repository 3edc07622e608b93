import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { action } from "../builders/action.ts";
import type { ArgsOf } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, record } from "../builders/request.ts";
import { findRow, listRows, type ResourceType } from "../builders/resource-type.ts";
import { resolveDestination } from "../workloads/lookups.ts";
import { readOwner } from "../workloads/resource-type.ts";
import { applications } from "./fields.ts";

const since = "4.3.0";
const PATH = "/applications/{uuid}/destinations";

const destinations: ResourceType = {
  noun: "destination",
  kind: "application",
  param: "destination_uuid",
  list: `GET ${PATH}`,
  since,
};

const byName = {
  since,
  args: { set: { destination_uuid: z.string().min(1).describe("Or its name, or its server's") } },
  resolve: async (context: Context, args: ArgsOf<"add_application_destination">) => ({
    destination_uuid: await resolveDestination(context, args.destination_uuid),
  }),
};

export const destinationOperations = [
  read({
    id: "list_application_destinations",
    route: `GET ${PATH}`,
    since,
    summary: "List the servers and networks that an application is deployed to",
    keywords: "additional extra multi server",
    columns: ["uuid", "name", "network", "server_uuid", "server", "is_primary"],
  }),
  action(applications, {
    ...byName,
    id: "add_application_destination",
    route: `POST ${PATH}`,
    summary: "Have an application deployed to one more server",
    keywords: "attach additional extra multi scale out replica run",
    danger: "The next deployment hands the application's variables to that server.",
    memo: z.null(),
    async plan(context, row, args) {
      const used = await listRows(context, destinations, args);
      const unchanged = used.some(({ uuid }) => uuid === args.destination_uuid);
      const wanted = await callRoute(
        context,
        { route: "GET /destinations/{uuid}" },
        { uuid: args.destination_uuid },
        record,
      );
      const message = `"${row.name}" is on that server already, and Coolify allows only one destination for each server.`;
      return {
        title: `add destination ${args.destination_uuid} to %`,
        diff: [{ field: "destination", after: args.destination_uuid }],
        unchanged,
        obstacle: used.some(({ server_uuid }) => server_uuid === wanted.server_uuid)
          ? { message }
          : undefined,
        warnings: row.docker_registry_image_name
          ? []
          : ["Without a docker_registry_image_name to share it through, each server builds its own image."],
        memo: null,
      };
    },
    async check(context, { state }) {
      return (await findRow(context, destinations, state.args))
        ? { status: "confirmed", message: `The ${state.name} has that destination.` }
        : { status: "untouched", message: `The ${state.name} does not have that destination.` };
    },
    undo: {
      calls({ state, delivery }) {
        const { uuid, destination_uuid } = state.args;
        if (delivery === "unneeded") return [];
        return [callTo("coolify.remove_application_destination", { uuid, destination_uuid })];
      },
      drift: async (context, { state }) =>
        (await findRow(context, destinations, state.args))
          ? undefined
          : "The destination has been removed since.",
    },
  }),
  remove(destinations, {
    ...byName,
    id: "remove_application_destination",
    route: `DELETE ${PATH}/{destination_uuid}`,
    summary: "Take an application off one of its extra servers",
    keywords: "detach delete additional multi scale in",
    danger: "The application stops being served from that server.",
    async assess(context, row, args) {
      if (row.is_primary) {
        throw new Problem(
          "conflict",
          "That is the application's main destination. Only additional ones can be removed.",
        );
      }
      const { name } = await readOwner(context, "application", args);
      return {
        title: `take application "${name}" off destination "${row.name}" (${row.uuid})`,
        interrupts: true,
      };
    },
  }),
];
