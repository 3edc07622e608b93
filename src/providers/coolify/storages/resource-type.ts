import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WorkloadKind } from "../api/workloads.ts";
import type { ArgsOf } from "../builders/definition.ts";
import { sameRule } from "../builders/fields.ts";
import { callRoute, records } from "../builders/request.ts";
import { listRows, type ResourceType } from "../builders/resource-type.ts";

export type StorageArgs = ArgsOf<`${"create" | "update"}_${WorkloadKind}_storage`>;

const storages = z.object({ persistent_storages: records, file_storages: records });

export const OVERWRITES_FILE = "It overwrites the file.";

/** The content that Coolify stores for a file that it cannot show. */
export const PLACEHOLDERS = ["[binary file]", "[file too large to display]"];

/** Coolify lists volumes and file mounts separately. Here they are one resource type, with a `type` field. */
export function storageType(kind: WorkloadKind): ResourceType {
  return {
    noun: "storage",
    kind,
    param: "storage_uuid",
    label: "mount_path",
    async list(context, { uuid, path_uuid }) {
      const route = `GET /${kind}s/{uuid}/storages` as const;
      const reply = await callRoute(context, { route }, { uuid: path_uuid ?? uuid }, storages);
      return [
        ...reply.persistent_storages.map((row) => ({ ...row, type: "persistent" })),
        ...reply.file_storages.map((row) => ({ ...row, type: "file" })),
      ];
    },
    fields: {
      resource_uuid: { option: true },
      ...sameRule("host_path fs_path", {
        danger: ({ after, creating }) =>
          after
            ? "It mounts a path of the server into the container."
            : !creating && "The container no longer finds the data at the old path.",
      }),
      ...sameRule("name mount_path", {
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

/** Finds a storage by its uuid or its mount path, since a recreated file has a new uuid. */
async function findStorage(
  context: Context,
  resourceType: ResourceType,
  args: JsonObject,
  wanted: unknown,
): Promise<JsonObject> {
  const rows = await listRows(context, resourceType, args);
  const row = rows.find(({ uuid, mount_path }) => [uuid, mount_path].includes(wanted));
  if (row) return row;
  throw new Problem("not_found", `There is no storage "${wanted}".`);
}

export function storageTypeForCreate(kind: WorkloadKind): ResourceType {
  const resourceType = storageType(kind);
  return {
    ...resourceType,
    get: (context, args) => findStorage(context, resourceType, args, args.storage_uuid),
  };
}

/** In an update, `uuid` is a body field that identifies the storage, so the owner's id is in `path_uuid`. */
export function storageTypeForUpdate(kind: WorkloadKind): ResourceType {
  const resourceType = storageType(kind);
  return {
    ...resourceType,
    param: "uuid",
    ownerParam: "path_uuid",
    fields: { ...resourceType.fields, type: { option: true } },
    get: (context, args) => findStorage(context, resourceType, args, args.uuid),
  };
}
