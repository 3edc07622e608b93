import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import { nameOrId } from "../api/display-names.ts";
import type { NameLike } from "../api/operation-names.ts";
import { priceChange, quotePrice, resolveLocationName } from "../api/price-list.ts";
import { baseRow, namedRow, type ResourceType } from "../api/resource-type.ts";
import { changeProtection, formatFields, pickBody, update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import { type EditDefinition, edit } from "../builders/edit.ts";
import { read, standardReads } from "../builders/read.ts";
import { dynamicRelativeCall, relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";

export const accessSettings = z.record(z.string(), z.boolean()).default({});

const shape = baseRow.extend({
  status: z.string(),
  server: z.string().nullish(),
  location: namedRow,
  storage_box_type: namedRow.extend({ id: z.int(), size: z.number().nullish() }),
  access_settings: accessSettings,
  snapshot_plan: z
    .looseObject({
      max_snapshots: z.int(),
      minute: z.int(),
      hour: z.int(),
      day_of_week: z.int().nullish(),
      day_of_month: z.int().nullish(),
    })
    .nullish(),
  stats: z.looseObject({ size: z.number() }).nullish(),
});

export const toGigabytes = (bytes: number | null | undefined) =>
  typeof bytes === "number" ? Math.round((bytes / 2 ** 30) * 10) / 10 : undefined;
export const enabledFlags = (flags: Record<string, boolean>) =>
  Object.keys(flags).filter((name) => flags[name]);

export const storageBoxes: ResourceType<z.output<typeof shape>> = {
  kind: "storage_box",
  noun: "Storage Box",
  plural: "storage_boxes",
  shape,
  columns: ["name", "status", "type", "location", "used_gb"],
  control: { backup: (id) => callTo("hetzner.create_storage_box_snapshot", { id }) },
  describe: (row) => ({
    status: row.status,
    addresses: row.server ? [row.server] : [],
    details: {
      type: row.storage_box_type.name,
      location: row.location.name,
      username: row.username,
      size_gb: toGigabytes(row.storage_box_type.size),
      used_gb: toGigabytes(row.stats?.size),
      access: enabledFlags(row.access_settings),
      snapshot_plan: row.snapshot_plan,
    },
  }),
};

export const password = { set: { password: z.string().min(12).meta({ secret: true, mixed: true }) } };

const ACCESS_DANGER = "Grants or removes ways to reach the files.";

/** Defines an edit of the access settings, which work the same for a Storage Box and for its subaccounts. */
export function accessEdit<Row extends { access_settings: Record<string, boolean> }>(
  route: NameLike<`update_${string}_access_settings`>,
): Omit<EditDefinition<Row, JsonObject>, "summary"> {
  return {
    route,
    keywords: "ssh samba smb webdav external",
    danger: ACCESS_DANGER,
    view: (row) => row.access_settings,
    propose(row, args) {
      const wanted = pickBody(route, args);
      return {
        title: `set ${formatFields(wanted)} on %`,
        wanted,
        inverse: [dynamicRelativeCall(route, pick(row.access_settings, Object.keys(wanted)))],
      };
    },
  };
}

export const storageBoxOperations = [
  ...standardReads(storageBoxes, "Storage Boxes with type and usage", "nas backup space"),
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
    async propose({ name, storage_box_type: type, ...args }, context) {
      const location = await resolveLocationName(context, args.location);
      return {
        title: `create Storage Box "${name}" (${type}, ${location})`,
        price: await quotePrice(context, (list) => [list.line("storage_box", type, location)], true),
        dangers: Object.values(args.access_settings ?? {}).includes(true) ? [ACCESS_DANGER] : [],
      };
    },
    whyNotReady: ({ status }) => (status === "active" ? undefined : `is ${status}`),
  }),
  update(storageBoxes, {
    route: "update_storage_box",
    summary: "Rename a Storage Box or replace its labels",
  }),
  remove(storageBoxes, {
    route: "delete_storage_box",
    summary: "Delete a Storage Box with all its files",
    danger: "Deletes the box with its files, snapshots and subaccounts.",
    losesData: true,
  }),
  changeProtection(storageBoxes, "change_storage_box_protection"),
  edit(storageBoxes, {
    route: "change_storage_box_type",
    summary: "Move a Storage Box to another size",
    keywords: "resize upgrade downgrade bigger",
    billed: true,
    view: (row, args) => ({ type: nameOrId(args.storage_box_type, row.storage_box_type) }),
    propose: async ({ storage_box_type: before, location }, { storage_box_type: type }, context) => ({
      title: `change % to the type ${type}`,
      wanted: { type },
      price: await quotePrice(
        context,
        (list) =>
          priceChange(
            [list.line("storage_box", before.name, location.name)],
            [list.line("storage_box", type, location.name)],
          ),
        true,
      ),
      inverse: [relativeCall("change_storage_box_type", { storage_box_type: before.name })],
    }),
  }),
  edit(storageBoxes, {
    route: "reset_storage_box_password",
    summary: "Set a Storage Box's password",
    danger: "Whatever uses the old password is locked out.",
    command: "reset_password",
    args: password,
    propose: () => ({ title: "set a new password on %" }),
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
    propose({ snapshot_plan: before }, args) {
      const plan = {
        day_of_week: null,
        day_of_month: null,
        ...pickBody("enable_storage_box_snapshot_plan", args),
      };
      // Snapshots of a disabled plan remain, so enabling a plan can prune them too.
      const keepsAll = args.max_snapshots >= (before?.max_snapshots ?? Number.POSITIVE_INFINITY);
      return {
        title: `keep ${args.max_snapshots} automatic snapshots of %`,
        wanted: { snapshot_plan: plan },
        dangers: keepsAll ? [] : [`Automatic snapshots beyond ${args.max_snapshots} are deleted.`],
        losesData: !keepsAll,
        inverse: [
          before
            ? relativeCall("enable_storage_box_snapshot_plan", before)
            : relativeCall("disable_storage_box_snapshot_plan"),
        ],
      };
    },
  }),
  edit(storageBoxes, {
    route: "disable_storage_box_snapshot_plan",
    summary: "Stop automatic snapshots of a Storage Box, keeping those it has",
    view: ({ snapshot_plan }) => ({ snapshot_plan }),
    propose: ({ snapshot_plan }) => ({
      title: "stop the automatic snapshots of %",
      wanted: { snapshot_plan: null },
      dangers: ["Lowers a protection: later writes will be in no automatic snapshot."],
      inverse: snapshot_plan ? [relativeCall("enable_storage_box_snapshot_plan", snapshot_plan)] : [],
    }),
  }),
];
