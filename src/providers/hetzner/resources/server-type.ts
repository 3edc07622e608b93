import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { nameOrId } from "../api/display-names.ts";
import { type Line, type Pricing, priceChange, quotePrice } from "../api/price-list.ts";
import { fetchAll, routeOf } from "../api/requests.ts";
import { readRow } from "../api/resource-type.ts";
import { type EditProposal, edit } from "../builders/edit.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { type Server, servers } from "./server-row.ts";
import { blockUnlessServerIs, bootDangers, serverName } from "./server-state.ts";

export const serverType = z.object({
  id: z.int(),
  name: z.string(),
  disk: z.number(),
  architecture: z.string(),
  locations: z
    .array(
      z.object({
        name: z.string(),
        available: z.boolean().nullish(),
        deprecation: z.object({ unavailable_after: z.string() }).nullish(),
      }),
    )
    .optional(),
});
type ServerType = z.output<typeof serverType>;

export function serverLines(list: Pricing, server: Server, type = server.server_type.name): Line[] {
  const line = list.line("server", type, server.location.name);
  return server.backup_window ? [line, list.backupsOf(line)] : [line];
}

/** Why a server in this location should not be given the type. */
export function whyNotOffered({ name, locations }: ServerType, location: string): string | undefined {
  const offer = locations?.find((each) => each.name === location);
  if (locations && !offer) return `${name} is not offered in ${location}`;
  if (offer?.deprecation) return `${name} is deprecated in ${location}`;
  return offer?.available === false ? `${name} is unavailable in ${location} at present` : undefined;
}

function whyUnfit(server: Server, type: ServerType, present = type): string | undefined {
  const disk = server.primary_disk_size ?? 0;
  if (type.disk >= disk && type.architecture === present.architecture)
    return whyNotOffered(type, server.location.name);
  return `The ${serverName(server)} needs a type with the same architecture and at least ${disk} GB of disk, and ${type.name} is ${type.architecture} with ${type.disk} GB`;
}

/** Throws if the server cannot get the type, which no earlier step could change. Returns why there is no way back. */
async function requireFittingType(context: Context, server: Server, requested: string) {
  const types = await fetchAll(context, routeOf("list_server_types"), {}, serverType);
  const present = types.find(({ id }) => id === server.server_type.id);
  const type = types.find(({ id, name }) => [String(id), name].includes(requested));
  if (type && type === present) return undefined;
  const why = type ? whyUnfit(server, type, present) : `Hetzner has no server type "${requested}"`;
  if (!why) return present && whyNotOffered(present, server.location.name);
  const fitting = types.filter((each) => each !== present && !whyUnfit(server, each, present));
  const names = fitting.map(({ name }) => name).join(", ");
  throw new Problem(
    type ? "conflict" : "invalid_arguments",
    `${why}. ${names ? `These fit: ${names}.` : "No other type fits."} hetzner.list_server_types has their sizes and prices.`,
  );
}

function blockUnlessOff(server: Server, context: Context): Obstacle | undefined {
  const obstacle = blockUnlessServerIs("off", server, context);
  const whole = "stack.resize_server does all of it as one change.";
  return obstacle && { ...obstacle, message: `${obstacle.message} ${whole}` };
}

function inverseOf({ server_type }: Server, wasRunning = false): Partial<EditProposal> {
  const back = { server_type: server_type.name, upgrade_disk: false };
  if (wasRunning) {
    return {
      inverse: [relativeCall("change_server_type", { ...back, stop_first: true })],
      inverseCleanUp: relativeCall("poweron_server"),
    };
  }
  // The server was off before, and Hetzner starts it after every change of type.
  const shutdown = relativeCall("shutdown_server");
  return { inverse: [shutdown, relativeCall("change_server_type", back), shutdown] };
}

export const changeType = edit(servers, {
  route: "change_server_type",
  summary: "Move a stopped server to another type",
  keywords: "resize rescale upgrade downgrade bigger smaller cpu ram memory",
  billed: true,
  idempotent: true,
  args: {
    set: { stop_first: z.boolean().optional().describe("Shut it down first. An undo leaves it running") },
  },
  view: (row, args) => ({ server_type: nameOrId(args.server_type, row.server_type), status: row.status }),
  async expand(context, args) {
    const row = args.stop_first ? await readRow(context, servers, args.id) : undefined;
    if (row?.status !== "running" || nameOrId(args.server_type, row.server_type) === args.server_type)
      return undefined;
    const shutdown = { ...callTo("hetzner.shutdown_server", { id: args.id }), within: true };
    return [shutdown, callTo("hetzner.change_server_type", args)];
  },
  async propose(row, { server_type, upgrade_disk, stop_first }, context) {
    const whyNoWayBack = await requireFittingType(context, row, server_type);
    return {
      title: `change % to the type ${server_type}${upgrade_disk ? ", growing its disk for good" : ""}`,
      wanted: { server_type },
      sideEffects: { status: "running" },
      obstacle: stop_first && row.status === "running" ? undefined : blockUnlessOff(row, context),
      dangers: bootDangers(row),
      price: await quotePrice(context, (list) =>
        priceChange(serverLines(list, row), serverLines(list, row, server_type)),
      ),
      ...inverseOf(row, stop_first),
      irreversible: upgrade_disk
        ? "A grown disk does not fit the earlier type."
        : whyNoWayBack && `The earlier type ${whyNoWayBack}.`,
    };
  },
});
