import { DEFAULT_LOCATION } from "./builders.ts";
import type { BoxSnapshot, Init, StorageBox, Subaccount } from "./rows.ts";
import { insert, newProtectedRow, newRow } from "./table.ts";
import type { Scope } from "./world.ts";

const CLOSED = {
  reachable_externally: false,
  samba_enabled: false,
  ssh_enabled: false,
  webdav_enabled: false,
};
export const BOX_ACCESS = { ...CLOSED, zfs_enabled: false };
export const SUBACCOUNT_ACCESS = { ...CLOSED, readonly: false };

export function addStorageBox({ world, project }: Scope, init: Init<StorageBox>): StorageBox {
  const row = newProtectedRow(world);
  return insert<StorageBox>(project.storage_boxes, {
    ...row,
    storage_box_type: "bx11",
    location: DEFAULT_LOCATION,
    status: "active",
    username: `u${500_000 + (row.id % 100_000)}`,
    snapshot_plan: null,
    size_data: 0,
    subaccounts: [],
    snapshots: [],
    sim: {},
    ...init,
    access_settings: { ...BOX_ACCESS, ...init.access_settings },
  });
}

export function addSubaccount({ world }: Scope, box: StorageBox, init: Partial<Subaccount> = {}): Subaccount {
  const numbers = box.subaccounts.map(({ username }) => Number(/\d+$/.exec(username) ?? 0));
  const username = `${box.username}-sub${Math.max(0, ...numbers) + 1}`;
  return insert(box.subaccounts, {
    ...newRow(world),
    name: username,
    username,
    home_directory: init.name ?? username,
    description: "",
    sim: {},
    ...init,
    access_settings: { ...SUBACCOUNT_ACCESS, ...init.access_settings },
  });
}

export function addBoxSnapshot(
  { world }: Scope,
  box: StorageBox,
  init: Partial<BoxSnapshot> = {},
): BoxSnapshot {
  const row = newRow(world);
  const nameAt = (ms: number) => new Date(ms).toISOString().slice(0, 19).replaceAll(":", "-");
  // The name is the time in seconds, and Actions here take less than one.
  let time = Date.parse(init.created ?? row.created);
  while (box.snapshots.some(({ name }) => name === nameAt(time))) time += 1000;
  return insert(box.snapshots, {
    ...row,
    name: nameAt(time),
    description: "",
    is_automatic: false,
    stats: { size: 0, size_filesystem: box.size_data },
    ...init,
  });
}

export function boxStats({ size_data, snapshots }: StorageBox) {
  const size_snapshots = snapshots.reduce((sum, { stats }) => sum + stats.size, 0);
  return { size: size_data + size_snapshots, size_data, size_snapshots };
}
