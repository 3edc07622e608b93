import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WorkloadKind } from "../api/workloads.ts";
import type { RequestPlan } from "../builders/update-requests.ts";
import { readOwner } from "../workloads/resource-type.ts";
import { runsComposeFile } from "./timing.ts";

/**
 * Coolify writes a mounted file to the server only when its storage is created, so new content takes a new storage.
 * Content that the record has already is delivered too, since an edit through the API may have changed only that.
 */
export async function fileReplacement(
  context: Context,
  kind: WorkloadKind,
  row: JsonObject,
  args: JsonObject,
): Promise<RequestPlan> {
  const { path_uuid: uuid, content, mount_path = row.mount_path } = args;
  const isPlainFile =
    row.type === "file" && !(row.is_directory || row.is_host_file || row.chown || row.chmod);
  if (!isPlainFile) return {};
  const address = { uuid: mount_path };
  if (content === undefined || runsComposeFile(kind, await readOwner(context, kind, { uuid })))
    return { address };

  const path = `/${kind}s/{uuid}/storages`;
  const earlier = { uuid, type: "file", mount_path: row.mount_path, content: row.content ?? "" };
  const suffix = args.is_preview_suffix_enabled ?? row.is_preview_suffix_enabled;
  return {
    address,
    replace: {
      removal: { route: `DELETE ${path}/{storage_uuid}`, args: { uuid, storage_uuid: row.uuid } },
      id: row.uuid,
      restore:
        row.content === undefined
          ? undefined
          : { operation: `coolify.create_${kind}_storage`, args: { ...earlier, as_given: true } },
    },
    after: [{ route: `POST ${path}`, args: { ...earlier, mount_path, content } }],
    // A new storage has the suffix on.
    ...(suffix === false && {
      implied: { is_preview_suffix_enabled: false },
      overwritten: ["is_preview_suffix_enabled"],
    }),
  };
}
