import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { baseRow, type Family, idOf, linksTo, namedRow } from "../api/family.ts";
import { exchange, type PriceList, quote } from "../api/price-list.ts";
import { familyReads } from "../reads.ts";
import { create } from "../writes/create.ts";
import { edit } from "../writes/edit.ts";
import { remove } from "../writes/remove.ts";
import { changeProtection, update } from "../writes/shared.ts";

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

export const volumes: Family<Volume> = {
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

const view = (row: Volume) => ({ server: serverOf(row), size: row.size });
const lineFor = (list: PriceList, size: unknown) =>
  list.gigabytes("volume", Number(size), `volume of ${size} GB`);

export const volumeOperations = [
  ...familyReads(volumes, "volumes with size and server", "disk block storage"),
  create(volumes, {
    route: "create_volume",
    summary: "Order a volume, in a location or attached to a server",
    keywords: "new add extra disk block storage",
    billed: true,
    args: { set: { server: idOf("server").optional() } },
    plan: async ({ name, size }, context) => ({
      title: `create volume "${name}" of ${size} GB`,
      price: await quote(context, (list) => [lineFor(list, size)]),
    }),
    awaiting(row, { server }) {
      if (row.status !== "available") return `is ${row.status}`;
      return server === undefined || serverOf(row) === server ? undefined : "is not attached";
    },
    contents: serverOf,
    release: ({ server }) => (server ? ["detach_volume"] : undefined),
  }),
  update(volumes, { summary: "Rename a volume or replace its labels" }),
  remove(volumes, {
    summary: "Delete a detached volume and its data",
    keywords: "disk",
    danger: "Deletes the volume and everything on it.",
    losesData: true,
    assess: (row) => ({
      warnings: serverOf(row) ? ["Hetzner refuses this until hetzner.detach_volume has run."] : [],
    }),
  }),
  changeProtection(volumes),
  edit(volumes, {
    route: "attach_volume",
    summary: "Attach a volume to a server in its location",
    keywords: "mount disk",
    args: { set: { server: idOf("server") } },
    view,
    plan: (_, { server }, context) => ({
      title: `attach % to the server ${server}`,
      wanted: { server },
      affects: [context.ref("server", String(server))],
      inverse: [["detach_volume"]],
    }),
  }),
  edit(volumes, {
    route: "detach_volume",
    summary: "Detach a volume from its server",
    keywords: "unmount disk",
    view,
    plan: (row, _, context) => ({
      title: "detach %",
      wanted: { server: null },
      interrupts: true,
      warnings: ["Unmount it on the server first, or what is being written is lost."],
      affects: linksTo("server", [serverOf(row)]).map(({ kind, id }) => context.ref(kind, id)),
      inverse: [["attach_volume", { server: serverOf(row) }]],
    }),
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
