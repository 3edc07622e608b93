import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { exchange, type Pricing, quote } from "../api/price-list.ts";
import { baseRow, idOf, linksTo, namedRow, type ResourceType, readRow } from "../api/resource-type.ts";
import { create } from "../builders/create.ts";
import { readName } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { clearedBy } from "../builders/obstacles.ts";
import { remove } from "../builders/remove.ts";
import { changeProtection, update } from "../builders/shared.ts";
import { familyReads } from "../reads.ts";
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

/** `assignee` is taking the place of `server`. */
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

function ifAttached(row: Volume, context: Context): Obstacle | undefined {
  const server = serverOf(row);
  if (!server) return undefined;
  const state = `is attached to ${context.ref(servers.kind, server)}`;
  return clearedBy(context, volumes, { id: String(row.id), row }, state, ["detach_volume"]);
}

export async function ifAnyAttached(context: Context, ids: string[]): Promise<Obstacle | undefined> {
  const rows = await Promise.all(ids.map((id) => readRow(context, volumes, id)));
  return rows.map((row) => ifAttached(row, context)).find(Boolean);
}

const assignee = z.strictObject({ id: z.int(), type: z.literal("server").default("server") }).optional();
const host = { set: { server: idOf("server").optional(), assignee } };

/** The server that a call names, in either way. */
function hostIn(args: JsonObject): string | undefined {
  const [server, other] = new Set(
    [args.server, assignee.parse(args.assignee)?.id].filter(Boolean).map(String),
  );
  if (other)
    throw new Problem("invalid_arguments", '"server" and "assignee" name different servers. Pass one.');
  return server;
}

/** Hetzner takes `server` only until 2027-10-27. */
const bodyFor = (server: string) => ({ server: undefined, assignee: { id: Number(server), type: "server" } });

const view = (row: Volume) => ({ server: serverOf(row), size: row.size });
const lineFor = (list: Pricing, size: unknown) =>
  list.gigabytes("volume", Number(size), `volume of ${size} GB`);

export const volumeOperations = [
  ...familyReads(volumes, "volumes with size and server", "disk block storage"),
  create(volumes, {
    route: "create_volume",
    summary: "Order a volume, in a location or attached to a server",
    keywords: "new add extra disk block storage",
    billed: true,
    args: host,
    async plan(args, context) {
      const server = hostIn(args);
      const place = server ? ` on ${await readName(context, servers, server)}` : "";
      return {
        title: `create volume "${args.name}" of ${args.size} GB${place}`,
        body: server ? bodyFor(server) : undefined,
        price: await quote(context, (list) => [lineFor(list, args.size)]),
      };
    },
    awaiting(row, args) {
      if (row.status !== "available") return `is ${row.status}`;
      return [undefined, serverOf(row)].includes(hostIn(args)) ? undefined : "is not attached";
    },
    contents: serverOf,
    release: (args) => (hostIn(args) ? ["detach_volume"] : undefined),
  }),
  update(volumes, { summary: "Rename a volume or replace its labels" }),
  remove(volumes, {
    summary: "Delete a detached volume and its data",
    keywords: "disk",
    danger: "Deletes the volume and everything on it.",
    losesData: true,
    assess: (row, context) => ({ obstacle: ifAttached(row, context) }),
  }),
  changeProtection(volumes),
  edit(volumes, {
    route: "attach_volume",
    summary: "Attach a volume to a server in its location",
    keywords: "mount disk",
    args: host,
    view,
    async plan(row, args, context) {
      const server = hostIn(args);
      if (!server) throw new Problem("invalid_arguments", 'Pass "server".');
      return {
        title: `attach % to the ${await readName(context, servers, server)}`,
        wanted: { server },
        body: bodyFor(server),
        obstacle: ifAttached(row, context),
        affects: [context.ref(servers.kind, server)],
        inverse: [["detach_volume"]],
      };
    },
  }),
  edit(volumes, {
    route: "detach_volume",
    summary: "Detach a volume from its server",
    keywords: "unmount disk",
    view,
    async plan(row, _, context) {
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
              "The server is on. Unless the volume is unmounted there, what is being written is lost and what uses it fails.",
            ]
          : [],
        affects: id ? [context.ref(servers.kind, id)] : [],
        inverse: [["attach_volume", { server: id }]],
      };
    },
  }),
  edit(volumes, {
    route: "resize_volume",
    summary: "Grow a volume",
    keywords: "disk bigger larger expand extend increase space full",
    billed: true,
    view,
    async plan(row, { size }, context) {
      if (Number(size) < row.size) {
        throw new Problem(
          "invalid_arguments",
          `A volume only grows, and this one has ${row.size} GB. Pass a larger size.`,
        );
      }
      return {
        title: `grow % to ${size} GB`,
        wanted: { size },
        price: await quote(context, (list) => exchange([lineFor(list, row.size)], [lineFor(list, size)])),
        warnings: ["Its file system must be grown on the server, for example with resize2fs."],
        irreversible: "A volume cannot shrink.",
      };
    },
  }),
];
