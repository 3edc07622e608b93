import * as z from "zod";
import type { Resource } from "../../../provider-api/resource.ts";
import { findChildId } from "../api/child-ids.ts";
import { readDisplayName } from "../api/display-names.ts";
import { baseRow, linksTo, type ResourceType } from "../api/resource-type.ts";
import { update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { standardReads } from "../builders/read.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import {
  accessEdit,
  accessSettings,
  enabledFlags,
  password,
  storageBoxes,
  toGigabytes,
} from "./storage-boxes.ts";

const subaccount = baseRow.extend({
  storage_box: z.int(),
  username: z.string().nullish(),
  home_directory: z.string(),
  access_settings: accessSettings,
});
const snapshot = baseRow.extend({
  storage_box: z.int(),
  is_automatic: z.boolean().default(false),
  stats: z.looseObject({ size: z.number() }).nullish(),
});

const childOfBox = { parent: storageBoxes, mayExistIn: ({ status }: Resource) => status !== "initializing" };

export const subaccounts: ResourceType<z.output<typeof subaccount>> = {
  ...childOfBox,
  kind: "storage_box_subaccount",
  noun: "Storage Box subaccount",
  plural: "storage_box_subaccounts",
  key: "subaccount",
  shape: subaccount,
  describe: (row, id) => ({
    name: row.name || row.username || id,
    links: linksTo(storageBoxes.kind, [row.storage_box]),
    details: {
      username: row.username,
      home_directory: row.home_directory,
      access: enabledFlags(row.access_settings),
    },
  }),
};

export const boxSnapshots: ResourceType<z.output<typeof snapshot>> = {
  ...childOfBox,
  kind: "storage_box_snapshot",
  noun: "Storage Box snapshot",
  plural: "storage_box_snapshots",
  key: "snapshot",
  shape: snapshot,
  describe: (row) => ({
    links: linksTo(storageBoxes.kind, [row.storage_box]),
    details: {
      description: row.description,
      automatic: row.is_automatic,
      size_gb: toGigabytes(row.stats?.size),
    },
  }),
};

export const storageBoxChildOperations = [
  ...standardReads(subaccounts, "a Storage Box's subaccounts", "user login"),
  create(subaccounts, {
    route: "create_storage_box_subaccount",
    summary: "Give a Storage Box another login, confined to one folder",
    keywords: "user",
    danger: "Grants access to the files in that folder.",
    args: password,
    propose: async ({ id, home_directory }, context) => ({
      title: `create a subaccount for ${home_directory} on the ${await readDisplayName(context, storageBoxes, id)}`,
    }),
    matches: (row, args) => args.name !== undefined || row.home_directory === args.home_directory,
  }),
  update(subaccounts, {
    route: "update_storage_box_subaccount",
    summary: "Rename, describe or label a Storage Box subaccount",
  }),
  remove(subaccounts, {
    route: "delete_storage_box_subaccount",
    summary: "Delete a Storage Box subaccount, keeping its files",
    danger: "Removes that login.",
  }),
  edit(subaccounts, {
    route: "change_storage_box_subaccount_home_directory",
    summary: "Confine a Storage Box subaccount to another folder",
    danger: "Changes which files that login can reach.",
    view: ({ home_directory }) => ({ home_directory }),
    propose: (row, { home_directory }) => ({
      title: `move % to ${home_directory}`,
      wanted: { home_directory },
      inverse: [
        relativeCall("change_storage_box_subaccount_home_directory", { home_directory: row.home_directory }),
      ],
    }),
  }),
  edit(subaccounts, {
    route: "reset_storage_box_subaccount_password",
    summary: "Set a Storage Box subaccount's password",
    danger: "Whatever uses the old password is locked out.",
    command: "reset_subaccount_password",
    args: password,
    propose: () => ({ title: "set a new password on %" }),
  }),
  edit(subaccounts, {
    summary: "Turn a Storage Box subaccount's protocols on or off, or make it read-only",
    ...accessEdit("update_storage_box_subaccount_access_settings"),
  }),

  ...standardReads(boxSnapshots, "a Storage Box's snapshots"),
  create(boxSnapshots, {
    route: "create_storage_box_snapshot",
    summary: "Take a snapshot of a Storage Box now",
    propose: async ({ id }, context) => ({
      title: `take a snapshot of the ${await readDisplayName(context, storageBoxes, id)}`,
    }),
    matches: (row) => !row.is_automatic,
  }),
  update(boxSnapshots, {
    route: "update_storage_box_snapshot",
    summary: "Describe or label a Storage Box snapshot",
  }),
  remove(boxSnapshots, {
    route: "delete_storage_box_snapshot",
    summary: "Delete a Storage Box snapshot",
    danger: "Deletes the copy of the files that the snapshot holds.",
    losesData: true,
  }),
  edit(storageBoxes, {
    route: "rollback_storage_box_snapshot",
    summary: "Put a Storage Box back to a snapshot",
    keywords: "restore revert",
    danger: "Every file written since the snapshot is lost, and so are newer snapshots.",
    command: "rollback_snapshot",
    propose: async (_, { snapshot }, context, id) => ({
      title: `roll % back to the snapshot ${snapshot}`,
      body: { snapshot: await findChildId(context, boxSnapshots, id, snapshot) },
      losesData: true,
    }),
  }),
];
