import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { exchange, locationName, quote } from "../api/price-list.ts";
import { baseRow, namedRow, type ResourceType } from "../api/resource-type.ts";
import { create } from "../builders/create.ts";
import { type Edit, edit, pick } from "../builders/edit.ts";
import { remove } from "../builders/remove.ts";
import { bodyOf, changeProtection, listed, update } from "../builders/shared.ts";
import { familyReads, read } from "../reads.ts";
import { asAsked } from "./servers.ts";

export const accessSettings = z.record(z.string(), z.boolean()).default({});

const shape = baseRow.extend({
  status: z.string(),
  server: z.string().nullish(),
  location: namedRow,
  storage_box_type: namedRow.extend({ id: z.int(), size: z.number().nullish() }),
  access_settings: accessSettings,
  snapshot_plan: z.record(z.string(), z.number().nullable()).nullish(),
  stats: z.looseObject({ size: z.number() }).nullish(),
});

export const gigabytes = (bytes: number | null | undefined) =>
  typeof bytes === "number" ? Math.round((bytes / 2 ** 30) * 10) / 10 : undefined;
export const enabled = (flags: Record<string, boolean>) => Object.keys(flags).filter((name) => flags[name]);

export const storageBoxes: ResourceType<z.output<typeof shape>> = {
  kind: "storage_box",
  noun: "Storage Box",
  plural: "storage_boxes",
  shape,
  columns: ["name", "status", "type", "location", "used_gb"],
  control: { backup: (id) => ({ operation: "hetzner.create_storage_box_snapshot", args: { id } }) },
  describe: (row) => ({
    status: row.status,
    addresses: row.server ? [row.server] : [],
    details: {
      type: row.storage_box_type.name,
      location: row.location.name,
      username: row.username,
      size_gb: gigabytes(row.storage_box_type.size),
      used_gb: gigabytes(row.stats?.size),
      access: enabled(row.access_settings),
      snapshot_plan: row.snapshot_plan,
    },
  }),
};

export const password = { set: { password: z.string().min(12).meta({ secret: true, mixed: true }) } };

const ACCESS_DANGER = "Grants or removes ways to reach the files.";

/** The box and its subaccounts have the same kind of switches. */
export function accessEdit<Row extends { access_settings: Record<string, boolean> }>(
  route: string,
): Omit<Edit<Row>, "summary"> {
  return {
    route,
    keywords: "ssh samba smb webdav external",
    danger: ACCESS_DANGER,
    view: (row) => row.access_settings,
    plan(row, args) {
      const wanted: JsonObject = bodyOf(route, args);
      return {
        title: `set ${listed(wanted)} on %`,
        wanted,
        inverse: [[route, pick(row.access_settings, wanted)]],
      };
    },
  };
}

export const storageBoxOperations = [
  ...familyReads(storageBoxes, "Storage Boxes with type and usage", "nas backup space"),
  read("list_storage_box_folders", "List the folders at a path in a Storage Box", {
    of: storageBoxes,
    keywords: "directories",
  }),
  create(storageBoxes, {
    route: "create_storage_box",
    summary: "Order a Storage Box",
    keywords: "nas backup space new",
    billed: true,
    args: password,
    async plan({ name, storage_box_type: type, ...args }, context) {
      const location = await locationName(context, args.location);
      return {
        title: `create Storage Box "${name}" (${type}, ${location})`,
        price: await quote(context, (list) => [list.line("storage_box", String(type), location)], true),
        dangers: enabled(accessSettings.parse(args.access_settings)).length > 0 ? [ACCESS_DANGER] : [],
      };
    },
    awaiting: ({ status }) => (status === "active" ? undefined : `is ${status}`),
  }),
  update(storageBoxes, { summary: "Rename a Storage Box or replace its labels" }),
  remove(storageBoxes, {
    summary: "Delete a Storage Box with all its files",
    danger: "Deletes the box with its files, snapshots and subaccounts.",
    losesData: true,
  }),
  changeProtection(storageBoxes),
  edit(storageBoxes, {
    route: "change_storage_box_type",
    summary: "Move a Storage Box to another size",
    keywords: "resize upgrade downgrade bigger",
    billed: true,
    view: (row, args) => ({ type: asAsked(args.storage_box_type, row.storage_box_type) }),
    plan: async ({ storage_box_type: before, location }, { storage_box_type: type }, context) => ({
      title: `change % to the type ${type}`,
      wanted: { type },
      price: await quote(
        context,
        (list) =>
          exchange(
            [list.line("storage_box", before.name, location.name)],
            [list.line("storage_box", String(type), location.name)],
          ),
        true,
      ),
      inverse: [["change_storage_box_type", { storage_box_type: before.name }]],
    }),
  }),
  edit(storageBoxes, {
    route: "reset_storage_box_password",
    summary: "Set a Storage Box's password",
    danger: "Whatever uses the old password is locked out.",
    command: "reset_password",
    args: password,
    plan: () => ({ title: "set a new password on %" }),
  }),
  edit(storageBoxes, {
    summary: "Turn a Storage Box's protocols and outside access on or off",
    ...accessEdit("update_storage_box_access_settings"),
  }),
  edit(storageBoxes, {
    route: "enable_storage_box_snapshot_plan",
    summary: "Schedule automatic snapshots of a Storage Box, replacing any schedule",
    keywords: "daily weekly nightly",
    view: ({ snapshot_plan }) => ({ snapshot_plan }),
    plan({ snapshot_plan: before }, args) {
      const plan = {
        day_of_week: null,
        day_of_month: null,
        ...bodyOf("enable_storage_box_snapshot_plan", args),
      };
      // Snapshots of an earlier plan outlive it, so a first plan can prune too.
      const keepsAll = Number(args.max_snapshots) >= (before?.max_snapshots ?? Number.POSITIVE_INFINITY);
      return {
        title: `keep ${args.max_snapshots} automatic snapshots of %`,
        wanted: { snapshot_plan: plan },
        dangers: keepsAll ? [] : [`Automatic snapshots beyond ${args.max_snapshots} are deleted.`],
        losesData: !keepsAll,
        inverse: [
          before ? ["enable_storage_box_snapshot_plan", before] : ["disable_storage_box_snapshot_plan"],
        ],
      };
    },
  }),
  edit(storageBoxes, {
    route: "disable_storage_box_snapshot_plan",
    summary: "Stop automatic snapshots of a Storage Box, keeping those it has",
    view: ({ snapshot_plan }) => ({ snapshot_plan }),
    plan: ({ snapshot_plan }) => ({
      title: "stop the automatic snapshots of %",
      wanted: { snapshot_plan: null },
      dangers: ["Lowers a protection: what is written from then on is in no snapshot."],
      inverse: [["enable_storage_box_snapshot_plan", snapshot_plan ?? {}]],
    }),
  }),
];
