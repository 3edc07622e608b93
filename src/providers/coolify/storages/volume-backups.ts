import * as z from "zod";
import type { WorkloadKind } from "../api/workloads.ts";
import { action } from "../builders/action.ts";
import { dropEmpty } from "../builders/definition.ts";
import { bodyArguments } from "../builders/request.ts";
import { frequencyArgument } from "../tasks/resource-type.ts";
import { resolveNames } from "../workloads/lookups.ts";
import { withArticle } from "../workloads/resource-type.ts";
import { storageType } from "./resource-type.ts";

const since = "4.3.0";

const check = async () =>
  ({
    status: "unavailable",
    message: "Coolify's API cannot show a volume's backup schedule or its runs. Look in its web interface.",
  }) as const;

export function volumeBackupOperations(kind: WorkloadKind) {
  const resourceType = storageType(kind);
  const path = `/${kind}s/{uuid}/storages/{storage_uuid}/backups` as const;
  return [
    action(resourceType, {
      id: `set_${kind}_volume_backup`,
      route: `PUT ${path}`,
      since,
      summary: `Schedule backups of a volume of ${withArticle(kind)}, replacing any schedule that it has`,
      keywords: "storages backup_set archive files nightly s3 retention",
      danger:
        "It replaces a schedule that cannot be read first. If that kept more archives, the next run deletes them.",
      args: { set: { frequency: frequencyArgument } },
      resolve: resolveNames,
      memo: z.null(),
      plan: (_, __, args) => ({
        title: `back up % on the schedule "${args.frequency}"`,
        diff: Object.entries(bodyArguments(`PUT ${path}`, args)).map(([field, after]) => ({ field, after })),
        dangers: dropEmpty([args.stop_during_backup && "Each backup stops the container while it runs."]),
        warnings: dropEmpty([args.save_s3 && "The S3 provider bills for what is stored."]),
        memo: null,
      }),
      check,
    }),
    action(resourceType, {
      id: `run_${kind}_volume_backup`,
      route: `POST ${path}/run`,
      since,
      summary: `Back up a volume of ${withArticle(kind)} now, through its schedule`,
      keywords: "storages backup_run archive files",
      memo: z.null(),
      plan: () => ({
        title: "back up % now",
        dangers: [
          "Its schedule, which Coolify does not show, may stop the container and delete the oldest archive.",
        ],
        interrupts: true,
        memo: null,
      }),
      check,
    }),
    action(resourceType, {
      id: `delete_${kind}_volume_backup`,
      route: `DELETE ${path}`,
      since,
      summary: `Delete the backup schedule of a volume of ${withArticle(kind)}, with its archives`,
      keywords: "storages backup_delete remove",
      danger: "All archives that this schedule made are deleted.",
      memo: z.null(),
      plan: () => ({ title: "delete the backup schedule and archives of %", losesData: true, memo: null }),
      check,
    }),
  ];
}
