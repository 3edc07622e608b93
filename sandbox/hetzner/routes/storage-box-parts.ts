import {
  actionRoute,
  deleteRoute,
  type Kind,
  readRoutes,
  rowOf,
  sets,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { type Call, enqueue, post, type Route } from "../http/route.ts";
import { lockOf } from "../model/actions.ts";
import { overQuota } from "../model/errors.ts";
import type { BoxSnapshot, Row, StorageBox, Subaccount } from "../model/rows.ts";
import { addBoxSnapshot, addSubaccount, SUBACCOUNT_ACCESS } from "../model/storage-box.ts";
import { removeWhere } from "../model/table.ts";
import { boxes, boxTypeOf, hostOf, readAccess, readPassword } from "./storage-boxes.ts";

function boxOf(call: Call): StorageBox {
  return rowOf(boxes, call);
}

/** What subaccounts and snapshots share: no paging, and Actions that lock the whole box. */
function partOfBox(key: string) {
  return {
    path: `/storage_boxes/{id}/${key}s`,
    item: `{${key}_id}`,
    key,
    maxPageSize: false as const,
    subject: (call: Call, { id }: Row) => ({
      resources: [
        { id: boxOf(call).id, type: "storage_box" },
        { id, type: `storage_box_${key}` },
      ],
    }),
  };
}

const subaccounts: Kind<Subaccount> = {
  ...partOfBox("subaccount"),
  filters: ["username"],
  sort: ["id", "created"],
  rows: (call) => boxOf(call).subaccounts,
  render: (call, { sim: _, ...row }) => ({
    ...row,
    server: hostOf(row.username),
    storage_box: boxOf(call).id,
  }),
};

const snapshots: Kind<BoxSnapshot> = {
  ...partOfBox("snapshot"),
  filters: ["is_automatic"],
  rows: (call) => boxOf(call).snapshots,
  render: (call, snapshot) => ({ ...snapshot, storage_box: boxOf(call).id }),
};

/** The reply holds only ids: the rest has to be fetched. */
function createRoute<T extends Row>(kind: Kind<T>, add: (call: Call, box: StorageBox) => T): Route {
  return post(kind.path, (call) => {
    const box = boxOf(call);
    call.world.actions.assertUnlocked([lockOf({ id: box.id, type: "storage_box" })]);
    const row = add(call, box);
    const action = enqueue(call, {
      command: `create_${kind.key}`,
      ...partOfBox(kind.key).subject(call, row),
      failed: () => removeWhere(kind.rows(call), (other) => other === row),
    });
    return { [kind.key]: { id: row.id, storage_box: box.id }, action };
  });
}

function readHome({ body }: Call): string {
  return body.matching("home_directory", /^(?!\/)[\w./-]+$/, "must be a relative path");
}

function description({ body }: Call, row?: { description: string }) {
  return { description: body.string("description", row?.description ?? "") };
}

export const storageBoxPartRoutes: Route[] = [
  ...readRoutes(subaccounts),
  createRoute(subaccounts, (call, box) => {
    const { body } = call;
    if (box.subaccounts.length >= boxTypeOf(call, box).subaccounts_limit)
      throw overQuota("subaccounts_limit");
    return addSubaccount(call, box, {
      ...(body.has("name") && { name: uniqueName(call, box.subaccounts) }),
      ...description(call),
      home_directory: readHome(call),
      access_settings: readAccess(body.object("access_settings"), SUBACCOUNT_ACCESS),
      labels: body.labels(),
      sim: { password: readPassword(body) },
    });
  }),
  updateRoute<Subaccount>(subaccounts, { fields: description }),
  deleteRoute(subaccounts, { command: "delete_subaccount" }),
  actionRoute(subaccounts, "change_home_directory", "change_home_directory", (call, account) =>
    sets(account, { home_directory: readHome(call) }),
  ),
  actionRoute(subaccounts, "reset_subaccount_password", "reset_subaccount_password", ({ body }, account) =>
    sets(account.sim, { password: readPassword(body) }),
  ),
  actionRoute(subaccounts, "update_access_settings", "update_access_settings", ({ body }, account) =>
    sets(account, { access_settings: readAccess(body, account.access_settings) }),
  ),

  ...readRoutes(snapshots),
  createRoute(snapshots, (call, box) => {
    const manual = box.snapshots.filter((snapshot) => !snapshot.is_automatic);
    if (manual.length >= boxTypeOf(call, box).snapshot_limit) throw overQuota("snapshot_limit");
    return addBoxSnapshot(call, box, { ...description(call), labels: call.body.labels() });
  }),
  updateRoute<BoxSnapshot>(snapshots, { fixedName: true, fields: description }),
  deleteRoute(snapshots, { command: "delete_snapshot" }),
];
