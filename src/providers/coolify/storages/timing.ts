import type { JsonObject } from "../../../core/result.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { engineOf, type WorkloadKind } from "../api/workloads.ts";
import type { TableFor, Timing, TimingInput, TimingTable } from "../builders/timing.ts";
import { readRecord } from "../workloads/resource-type.ts";

/** A workload that runs a compose file gets only that file's mounts, whatever storages Coolify lists. */
export function runsComposeFile(kind: WorkloadKind, owner: JsonObject): boolean {
  return kind === "service" || owner.build_pack === "dockercompose";
}

function ownerIn(kind: WorkloadKind, { context, args }: TimingInput): Promise<JsonObject> {
  return readRecord(context, kind, { uuid: args.path_uuid ?? args.uuid });
}

function inComposeFile(kind: WorkloadKind): Timing {
  const where = kind === "service" ? "with coolify.update_service" : "in the repository";
  return { never: `Only the volumes in the compose file are mounted. Change that file ${where}.` };
}

function mount(kind: WorkloadKind) {
  return async (subject: TimingInput): Promise<Timing> =>
    runsComposeFile(kind, await ownerIn(kind, subject)) ? inComposeFile(kind) : "deployment";
}

async function hostPathRefusal({ context }: TimingInput): Promise<Timing | undefined> {
  if (!isAtLeast(await readVersion(context), "4.3.22")) return undefined;
  return {
    never: 'Coolify refuses it from 4.3.22. Create a storage of type "file" with is_directory and fs_path.',
  };
}

/** An update changes only the record. If a deployment does not write the file either, `fileReplacement` recreates it. */
async function content(kind: WorkloadKind, subject: TimingInput): Promise<Timing> {
  const { type, is_directory, is_host_file, is_based_on_git, chown, chmod } = subject.stored;
  if (type !== "file" || is_directory || is_host_file) {
    return { never: "This storage is not a file that Coolify writes. Create a file mount for that content." };
  }
  const owner = await ownerIn(kind, subject);
  if (runsComposeFile(kind, owner)) {
    if (is_based_on_git) return { never: "The file comes from the repository. Change it there." };
    if (owner.is_preserve_repository_enabled) return "deployment";
    return {
      never: `Coolify's API writes a compose file's mount only once. Edit it in the web interface, or delete the storage and give the volume its new content in the compose file.`,
    };
  }
  return chown || chmod
    ? {
        never:
          "The file has an owner or mode, which the API cannot give a new one. Edit it in the web interface.",
      }
    : "deployment";
}

export function storageTiming(
  kind: WorkloadKind,
): TableFor<`PATCH /${WorkloadKind}s/{path_uuid}/storages`, "uuid" | "id" | "type"> {
  return {
    name: mount(kind),
    mount_path: mount(kind),
    host_path: async (subject) => (await hostPathRefusal(subject)) ?? mount(kind)(subject),
    content: (subject) => content(kind, subject),
    is_preview_suffix_enabled:
      kind === "application" ? "now" : { never: "It is for previews, which only applications have." },
  };
}

export function newStorageTiming(kind: WorkloadKind): TimingTable {
  return {
    async mount_path(subject) {
      const owner = await ownerIn(kind, subject);
      if (runsComposeFile(kind, owner)) return inComposeFile(kind);
      return kind === "database" && engineOf(owner) === "clickhouse" && subject.row.type === "file"
        ? {
            never:
              "Coolify would mount it in place of ClickHouse's data volume. Build the file into the image.",
          }
        : "deployment";
    },
    host_path: async (subject) => (await hostPathRefusal(subject)) ?? "deployment",
    content: ({ row }) =>
      row.is_directory ? { never: "A directory has no content. Leave out one of the two." } : "deployment",
    fs_path: ({ row }) =>
      row.is_directory
        ? "deployment"
        : { never: "Coolify chooses where it keeps a file. Only a directory takes it." },
  };
}
