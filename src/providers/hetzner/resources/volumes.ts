import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { readDisplayName } from "../api/display-names.ts";
import type { ArgsOf } from "../api/operation-names.ts";
import { type Pricing, priceChange, quotePrice } from "../api/price-list.ts";
import { baseRow, idArgument, linksTo, namedRow, type ResourceType, readRow } from "../api/resource-type.ts";
import { changeProtection, update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { blockUntil } from "../builders/obstacles.ts";
import { standardReads } from "../builders/read.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import { servers } from "./server-row.ts";
import { serverName } from "./server-state.ts";

const shape = baseRow.extend({
  status: z.string(),
  size: z.number(),
  location: namedRow,
  server: z.int().nullish(),
  assignee: z.looseObject({ id: z.int() }).nullish(),
});
type Volume = z.output<typeof shape>;

/** Hetzner is replacing the field `server` with `assignee`. */
function serverOf({ assignee, server }: Volume): string | null {
  return (assignee?.id ?? server)?.toString() ?? null;
}

export const volumes: ResourceType<Volume> = {
  kind: "volume",
  noun: "volume",
  plural: "volumes",
  shape,
  columns: ["name", "status", "size_gb", "location"],
  describe: (row) => ({
    status: `${row.status}:${serverOf(row) ? "attached" : "detached"}`,
    links: linksTo("server", [serverOf(row)]),
    details: { size_gb: row.size, location: row.location.name, device: row.linux_device },
  }),
};

function blockIfAttached(row: Volume, context: Context): Obstacle | undefined {
  const server = serverOf(row);
  if (!server) return undefined;
  const state = `is attached to ${context.ref(servers.kind, server)}`;
  return blockUntil(context, volumes, { id: String(row.id), row }, state, relativeCall("detach_volume"));
}

export async function blockIfAnyAttached(context: Context, ids: string[]): Promise<Obstacle | undefined> {
  const rows = await Promise.all(ids.map((id) => readRow(context, volumes, id)));
  return rows.map((row) => blockIfAttached(row, context)).find(Boolean);
}

const assignee = z.strictObject({ id: z.int(), type: z.literal("server").default("server") }).optional();
const serverArgs = { set: { server: idArgument("server").optional(), assignee } };

/** The id of the server that a call names, as `server` or as `assignee`. */
function requestedServer(args: Pick<ArgsOf<"attach_volume">, "server" | "assignee">): string | undefined {
  const [server, other] = new Set([args.server, args.assignee?.id].filter(Boolean).map(String));
  if (other)
    throw new Problem("invalid_arguments", '"server" and "assignee" name different servers. Pass one.');
  return server;
}

/** Sends the server as `assignee`, since Hetzner accepts `server` only until 2027-10-27. */
const bodyFor = (server: string) => ({ server: undefined, assignee: { id: Number(server), type: "server" } });

const view = (row: Volume) => ({ server: serverOf(row), size: row.size });
const lineFor = (list: Pricing, size: number) => list.gigabytes("volume", size, `volume of ${size} GB`);

export const volumeOperations = [
  ...standardReads(volumes, "volumes with size and server", "disk block storage"),
  create(volumes, {
    route: "create_volume",
    summary: "Order a volume, in a location or attached to a server",
    keywords: "new add extra disk block storage",
    billed: true,
    args: serverArgs,
    async propose(args, context) {
      const server = requestedServer(args);
      const place = server ? ` on ${await readDisplayName(context, servers, server)}` : "";
      return {
        title: `create volume "${args.name}" of ${args.size} GB${place}`,
        body: server ? bodyFor(server) : undefined,
        price: await quotePrice(context, (list) => [lineFor(list, args.size)]),
      };
    },
    whyNotReady(row, args) {
      if (row.status !== "available") return `is ${row.status}`;
      return [undefined, serverOf(row)].includes(requestedServer(args)) ? undefined : "is not attached";
    },
    contents: serverOf,
    detach: (args) => (requestedServer(args) ? relativeCall("detach_volume") : undefined),
  }),
  update(volumes, { route: "update_volume", summary: "Rename a volume or replace its labels" }),
  remove(volumes, {
    route: "delete_volume",
    summary: "Delete a detached volume and its data",
    keywords: "disk",
    danger: "Deletes the volume and everything on it.",
    losesData: true,
    assess: (row, context) => ({ obstacle: blockIfAttached(row, context) }),
  }),
  changeProtection(volumes, "change_volume_protection"),
  edit(volumes, {
    route: "attach_volume",
    summary: "Attach a volume to a server in its location",
    keywords: "mount disk",
    args: serverArgs,
    view,
    async propose(row, args, context) {
      const server = requestedServer(args);
      if (!server) throw new Problem("invalid_arguments", 'Pass "server".');
      return {
        title: `attach % to the ${await readDisplayName(context, servers, server)}`,
        wanted: { server },
        body: bodyFor(server),
        obstacle: blockIfAttached(row, context),
        affects: [context.ref(servers.kind, server)],
        inverse: [relativeCall("detach_volume")],
      };
    },
  }),
  edit(volumes, {
    route: "detach_volume",
    summary: "Detach a volume from its server",
    keywords: "unmount disk",
    view,
    async propose(row, _, context) {
      const id = serverOf(row);
      const server = id ? await readRow(context, servers, id) : undefined;
      const mayBeMounted = server !== undefined && server.status !== "off";
      return {
        title: server ? `detach % from the ${serverName(server)}` : "detach %",
        wanted: { server: null },
        interrupts: true,
        losesData: mayBeMounted,
        dangers: mayBeMounted
          ? [
              "The server is on. Unless the volume is unmounted there, writes in progress are lost and programs that use it fail.",
            ]
          : [],
        affects: id ? [context.ref(servers.kind, id)] : [],
        inverse: id ? [relativeCall("attach_volume", { server: id })] : [],
      };
    },
  }),
  edit(volumes, {
    route: "resize_volume",
    summary: "Grow a volume",
    keywords: "disk bigger larger expand extend increase space full",
    billed: true,
    view,
    async propose(row, { size }, context) {
      if (size < row.size) {
        throw new Problem(
          "invalid_arguments",
          `A volume only grows, and this one has ${row.size} GB. Pass a larger size.`,
        );
      }
      return {
        title: `grow % to ${size} GB`,
        wanted: { size },
        price: await quotePrice(context, (list) =>
          priceChange([lineFor(list, row.size)], [lineFor(list, size)]),
        ),
        warnings: ["The volume's file system must be grown on the server, for example with resize2fs."],
        irreversible: "A volume cannot shrink.",
      };
    },
  }),
];
