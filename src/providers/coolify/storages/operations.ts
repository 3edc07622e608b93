import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { idArgument } from "../api/ids.ts";
import { wouldBeTrimmed } from "../api/variable-format/encoding.ts";
import { containersOf, WORKLOAD_KINDS, type WorkloadKind } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import { dropEmpty } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { chooseRow, listRows } from "../builders/resource-type.ts";
import { describeTimings } from "../builders/timing.ts";
import { update } from "../builders/update.ts";
import { readOwner, withArticle } from "../workloads/resource-type.ts";
import { refuseDuplicate, resolveMountPath } from "./paths.ts";
import { fileReplacement } from "./replace.ts";
import {
  OVERWRITES_FILE,
  PLACEHOLDERS,
  type StorageArgs,
  storageType,
  storageTypeForCreate,
  storageTypeForUpdate,
} from "./resource-type.ts";
import { newStorageTiming, runsComposeFile, storageTiming } from "./timing.ts";
import { volumeBackupOperations } from "./volume-backups.ts";

/** Coolify trims both ends of a file, on every route. Most files work without their last line break. */
function dangersOfTrimming({ content, as_given }: StorageArgs): string[] {
  if (typeof content !== "string" || !wouldBeTrimmed(content)) return [];
  if (!as_given && wouldBeTrimmed(content.replace(/\r?\n$/, ""))) {
    throw new Problem(
      "invalid_arguments",
      "The file would not arrive as given, because Coolify trims whitespace from both of its ends. Leave that out, or begin and end the file with a comment.",
    );
  }
  const lost = as_given ? "the whitespace at its ends" : "its last line break";
  return [
    `Coolify trims the file, so it arrives without ${lost}. A crontab or an SSH key then does not work: end it with a comment line.`,
  ];
}

async function chooseContainer(context: Context, args: StorageArgs) {
  const containers = containersOf(await readOwner(context, "service", args));
  const names = containers.map(({ name }) => name);
  if (!args.resource_uuid && names.length !== 1) {
    throw new Problem(
      "invalid_arguments",
      `Pass resource_uuid as one of its containers: ${names.join(", ")}.`,
    );
  }
  return { resource_uuid: chooseRow({ noun: "container" }, containers, args.resource_uuid ?? names[0]).uuid };
}

function operationsOf(kind: WorkloadKind) {
  const resourceType = storageType(kind);
  const path = `/${kind}s/{uuid}/storages` as const;
  const inService = kind === "service";
  const container = z.string().optional().describe("The container, also by name, if there are several");
  return [
    read({
      id: `list_${kind}_storages`,
      route: `GET ${path}`,
      summary: `List the volumes and file mounts of ${withArticle(kind)}`,
      keywords: "list_storages persistent bind directories",
      fetch: (context, args) => listRows(context, resourceType, args),
      columns: ["uuid", "type", "name", "mount_path", "host_path", "fs_path", "is_directory"],
    }),
    create(storageTypeForCreate(kind), {
      id: `create_${kind}_storage`,
      route: `POST ${path}`,
      summary: `Mount a persistent volume, a host directory or a file into ${withArticle(kind)}`,
      keywords: "storages add attach bind keep data uploads config",
      undoneBy: `delete_${kind}_storage`,
      args: inService ? { set: { resource_uuid: container } } : undefined,
      resolve: async (context, args) => ({
        ...resolveMountPath(args),
        ...(inService && (await chooseContainer(context, args))),
      }),
      // The name is not compared, because Coolify prefixes it with the owner's uuid.
      wanted: ({ name, ...body }) => body,
      mayBeReplaced: ({ type, is_directory }) => type === "file" && !is_directory,
      timing: newStorageTiming(kind),
      async assess(context, args) {
        await refuseDuplicate(context, resourceType, args);
        const isComposeVolume =
          args.type !== "file" && runsComposeFile(kind, await readOwner(context, kind, args));
        return {
          dangers: dangersOfTrimming(args),
          irreversible: isComposeVolume
            ? "Coolify's API cannot delete a volume of a workload that runs a compose file."
            : undefined,
        };
      },
      outcome: ({ ref }, row, args) => ({
        ...describeTimings({ "the mount": "deployment" }, ref(kind, args.uuid)),
        data: { name: row.name },
      }),
    }),
    update(storageTypeForUpdate(kind), {
      id: `update_${kind}_storage`,
      route: `PATCH /${kind}s/{path_uuid}/storages`,
      summary: `Change a mounted file's content, or a mount's path, in ${withArticle(kind)}`,
      keywords: "storages edit volume config file",
      args: {
        omit: ["id"],
        set: {
          path_uuid: idArgument(kind),
          uuid: z.string().min(1).describe("The storage, also by its mount_path"),
          type: z.enum(["persistent", "file"]).optional(),
        },
      },
      resolve: (_, args) => resolveMountPath(args),
      also: ({ type }) => ({ type }),
      timing: storageTiming(kind),
      steps: (context, row, args) => fileReplacement(context, kind, row, args),
      async assess(context, row, args) {
        await refuseDuplicate(context, resourceType, args, row);
        if (args.content === undefined) return {};
        return {
          dangers: [OVERWRITES_FILE, ...dangersOfTrimming(args)],
          irreversible: PLACEHOLDERS.includes(String(row.content))
            ? "Coolify does not hold the earlier content, since the file is binary or too large."
            : undefined,
        };
      },
    }),
    remove(resourceType, {
      id: `delete_${kind}_storage`,
      route: `DELETE ${path}/{storage_uuid}`,
      summary: `Remove a volume or mount from ${withArticle(kind)}; a file or directory is erased from the server`,
      keywords: "storages unmount detach",
      danger: "The container loses this mount, or what was in it, when it is next deployed.",
      losesData: true,
      awaitsDeployment: true,
      async assess(context, row, args) {
        const isDeclared = runsComposeFile(kind, await readOwner(context, kind, args));
        if (isDeclared && row.type !== "file") {
          const where = inService ? "with coolify.update_service" : "in the repository";
          throw new Problem(
            "unsupported",
            `Coolify cannot delete a volume that a compose file declares. Remove it from that file ${where}.`,
          );
        }
        const warnings = dropEmpty([
          isDeclared &&
            "If the compose file has this mount, the next deployment recreates it. Remove it there too.",
          row.type !== "file" && "Only the record is deleted. The volume and its data stay on the server.",
        ]);
        const erases = row.type === "file" && !row.is_host_file;
        const dangers = dropEmpty([
          erases && `Coolify erases ${row.fs_path} from the server, with everything below it.`,
        ]);
        return { warnings, dangers };
      },
    }),
    ...volumeBackupOperations(kind),
  ];
}

export const storageOperations = WORKLOAD_KINDS.flatMap(operationsOf);
