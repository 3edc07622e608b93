import * as z from "zod";
import { quotePrice } from "../api/price-list.ts";
import { baseRow, linksTo, type ResourceType } from "../api/resource-type.ts";
import { changeProtection, update } from "../builders/common-edits.ts";
import { standardReads } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";

const shape = baseRow.extend({
  type: z.string(),
  status: z.string(),
  description: z.string().nullish(),
  image_size: z.number().nullish(),
  created_from: z.looseObject({ id: z.int(), name: z.string() }).nullish(),
  bound_to: z.int().nullish(),
});

export const images: ResourceType<z.output<typeof shape>> = {
  kind: "image",
  noun: "image",
  plural: "images",
  shape,
  filter: { type: ["snapshot", "backup"] },
  columns: ["name", "status", "type", "size_gb", "created"],
  describe: (row, id) => ({
    name: row.name || row.description || id,
    status: row.status,
    links: linksTo("server", [row.bound_to]),
    details: {
      type: row.type,
      size_gb: row.image_size,
      taken_from: row.created_from?.name,
      taken_from_id: row.created_from?.id,
    },
  }),
};

export const imageOperations = [
  ...standardReads(
    images,
    "system images, snapshots and backups; filter by type",
    "os operating system snapshot backup available for a server ubuntu debian",
  ),
  update(images, {
    route: "update_image",
    summary: "Describe or label an image, or keep a backup as a snapshot",
    keywords: "convert rename",
    billed: true,
    async assess({ type, image_size: size }, args, context) {
      if (args.type !== "snapshot" || type === "snapshot") return { price: { items: [] } };
      return {
        price: await quotePrice(context, (list) => [
          size
            ? list.gigabytes("image", size, `snapshot of ${size} GB`)
            : "The image's size is not known yet.",
        ]),
        irreversible: "A snapshot cannot become a backup again.",
      };
    },
  }),
  remove(images, {
    route: "delete_image",
    summary: "Delete a snapshot or a backup of a server",
    keywords: "old",
    danger: "Deletes this copy of a server's disk.",
    losesData: true,
  }),
  changeProtection(images, "change_image_protection"),
];
