import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Workload } from "../api/workloads.ts";
import { listRows } from "../builders/resource-type.ts";
import { PLACEHOLDERS, storageType } from "../storages/resource-type.ts";

export interface Mounts {
  volumes: { name: string; mountPath: string }[];
  dangers: string[];
}

/** Coolify writes such a file on the clone's server, from its own record. */
function isStoredFile({ type, is_directory, is_host_file, content }: JsonObject): boolean {
  return type === "file" && !is_directory && !is_host_file && !PLACEHOLDERS.includes(String(content));
}

/** Sorts an application's mounts by how their data gets to another server. Refuses if some would silently be missing. */
export async function readMounts(
  context: Context,
  { uuid, name }: Workload,
  leave: string[],
): Promise<Mounts> {
  const rows = await listRows(context, storageType("application"), { uuid });
  const pathsOf = (some: JsonObject[]) => some.map(({ mount_path }) => String(mount_path));
  const files = rows.filter(isStoredFile);
  const withData = rows.filter((row) => !files.includes(row));
  const unknown = leave.find((path) => !pathsOf(withData).includes(path));
  if (unknown !== undefined) {
    throw new Problem(
      "invalid_arguments",
      `"${name}" has no volume or directory at ${unknown}. "leave" takes these mount paths: ${pathsOf(withData).join(", ") || "none"}.`,
    );
  }

  const carried = withData.filter(({ mount_path }) => !leave.includes(String(mount_path)));
  const onHost = carried.filter(({ type, host_path }) => type === "file" || host_path);
  if (onHost.length > 0) {
    const sources = onHost.map(({ host_path, fs_path }) => host_path ?? fs_path).join(", ");
    throw new Problem(
      "unsupported",
      `"${name}" mounts ${sources} from its server, and only named volumes are carried. ` +
        `Copy that to the same place on the new server, then pass "leave": ${JSON.stringify([...leave, ...pathsOf(onHost)])}.`,
    );
  }
  return {
    volumes: carried.map((row) => ({ name: String(row.name), mountPath: String(row.mount_path) })),
    dangers: [
      ...leave.map(
        (path) => `The data at ${path} stays behind. It starts empty, unless the new server has it already.`,
      ),
      ...pathsOf(files).map(
        (path) =>
          `The file ${path} is written from Coolify's record, without any edit that was made on the server.`,
      ),
    ],
  };
}
