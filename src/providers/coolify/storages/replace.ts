import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WorkloadKind } from "../api/workloads.ts";
import type { ArgsOf } from "../builders/definition.ts";
import type { UpdateSteps } from "../builders/update.ts";
import { readOwner } from "../workloads/resource-type.ts";
import { runsComposeFile } from "./timing.ts";

/**
 * Coolify writes a mounted file to the server only when its storage is created, so new content needs a new storage.
 * That holds even if the record already has the content, since an edit through the API changes only the record.
 */
export async function fileReplacement(
  context: Context,
  kind: WorkloadKind,
  row: JsonObject,
  args: ArgsOf<`update_${WorkloadKind}_storage`>,
): Promise<UpdateSteps> {
  const { path_uuid: uuid, content, mount_path = row.mount_path } = args;
  const isPlainFile =
    row.type === "file" && !(row.is_directory || row.is_host_file || row.chown || row.chmod);
  if (!isPlainFile) return {};
  const address = { uuid: mount_path };
  if (content === undefined || runsComposeFile(kind, await readOwner(context, kind, { uuid })))
    return { address };

  const path = `/${kind}s/{uuid}/storages` as const;
  const earlier = {
    uuid,
    type: "file",
    mount_path: String(row.mount_path),
    content: String(row.content ?? ""),
  } as const;
  const suffix = args.is_preview_suffix_enabled ?? row.is_preview_suffix_enabled;
  return {
    address,
    replace: {
      removal: { route: `DELETE ${path}/{storage_uuid}`, args: { uuid, storage_uuid: row.uuid } },
      id: String(row.uuid),
      restore:
        row.content === undefined
          ? undefined
          : callTo(`coolify.create_${kind}_storage`, { ...earlier, as_given: true }),
    },
    after: [{ route: `POST ${path}`, args: { ...earlier, mount_path, content } }],
    // Coolify turns the preview suffix on for a new storage.
    ...(suffix === false && {
      implied: { is_preview_suffix_enabled: false },
      overwritten: ["is_preview_suffix_enabled"],
    }),
  };
}
