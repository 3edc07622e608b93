import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { serverOf, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { listRows } from "../builders/resource-type.ts";
import { storageType } from "../storages/resource-type.ts";

/** Where a workload keeps data on its server. */
export interface StoredData {
  volumes: string[];
  /** Mounted from the server. Deleting the volumes leaves these. */
  paths: string[];
}

/** Undefined if the caller or this version of Coolify cannot list the mounts. */
export async function readStoredData(
  context: Context,
  kind: WorkloadKind,
  { uuid }: Workload,
): Promise<StoredData | undefined> {
  if (!context.permits(`coolify.list_${kind}_storages`)) return undefined;
  const rows = await undefinedOn(listRows(context, storageType(kind), { uuid }), "unsupported");
  if (!rows) return undefined;
  const volumes = rows.filter(({ type, host_path }) => type === "persistent" && !host_path);
  const others = rows.filter((row) => !volumes.includes(row));
  return {
    volumes: [...new Set(volumes.map(({ name }) => String(name)))],
    paths: [...new Set(others.map(({ host_path, fs_path }) => String(host_path ?? fs_path)))],
  };
}

/** Coolify forgets these names with the workload, so the plan and the result have to give them. */
export function describeKept(
  row: Workload,
  data: StoredData | undefined,
  deleteVolumes: boolean,
): string | undefined {
  const opening = `Kept of ${row.name} on ${serverOf(row)?.name}`;
  if (!data) return deleteVolumes ? undefined : `${opening}: any Docker volume with ${row.uuid} in its name.`;
  const kept = [
    ...(deleteVolumes ? [] : data.volumes.map((name) => `the Docker volume ${name}`)),
    ...data.paths.map((path) => `the path ${path}`),
  ];
  return kept.length > 0 ? `${opening}: ${kept.join(", ")}.` : undefined;
}
