import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import type { WorkloadKind } from "../api/workloads.ts";
import { type Family, listRows } from "../families/family.ts";
import { each } from "../families/fields.ts";
import { call, records } from "../families/request.ts";

const storages = z.object({ persistent_storages: records, file_storages: records });

export const OVERWRITES_FILE = "It overwrites the file.";

/** Volumes and file mounts come in two lists, and are one family here, told apart by `type`. */
export function storageFamily(kind: WorkloadKind): Family {
  return {
    noun: "storage",
    kind,
    param: "storage_uuid",
    label: "mount_path",
    async list(context, { uuid, path_uuid }) {
      const route = `GET /${kind}s/{uuid}/storages`;
      const reply = await call(context, { route }, { uuid: path_uuid ?? uuid }, storages);
      return [
        ...reply.persistent_storages.map((row) => ({ ...row, type: "persistent" })),
        ...reply.file_storages.map((row) => ({ ...row, type: "file" })),
      ];
    },
    fields: {
      resource_uuid: { option: true },
      ...each("host_path fs_path", {
        danger: ({ after, creating }) =>
          after
            ? "It mounts a path of the server into the container."
            : !creating && "The container no longer finds the data at the old path.",
      }),
      ...each("name mount_path", {
        danger: ({ creating }) => !creating && "The container no longer finds its data where it was.",
      }),
      content: {
        secret: true,
        danger: ({ creating }) =>
          creating ? "It puts a file of the caller's into the container." : OVERWRITES_FILE,
      },
    },
  };
}

/** A file that was replaced has a new id, so it also goes by its mount path. */
async function findStorage(context: Context, family: Family, args: Fields, wanted: unknown): Promise<Fields> {
  const rows = await listRows(context, family, args);
  const row = rows.find(({ uuid, mount_path }) => [uuid, mount_path].includes(wanted));
  if (row) return row;
  throw new Problem("not_found", `There is no storage "${wanted}".`);
}

export function createdStorageFamily(kind: WorkloadKind): Family {
  const family = storageFamily(kind);
  return { ...family, get: (context, args) => findStorage(context, family, args, args.storage_uuid) };
}

/** In an update the body's `uuid` is the storage's, so its owner's is `path_uuid`. */
export function editedStorageFamily(kind: WorkloadKind): Family {
  const family = storageFamily(kind);
  return {
    ...family,
    param: "uuid",
    ownerParam: "path_uuid",
    fields: { ...family.fields, type: { option: true } },
    get: (context, args) => findStorage(context, family, args, args.uuid),
  };
}
