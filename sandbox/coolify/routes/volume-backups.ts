import { between, frequency } from "../http/checks.ts";
import { readBody } from "../http/input.ts";
import { findResource } from "../http/lookup.ts";
import { without } from "../http/present.ts";
import { created, invalid, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, since, write } from "../http/route.ts";
import { runVolumeBackup } from "../jobs/backups.ts";
import { RESOURCE_KINDS, type Resource } from "../model/resource.ts";
import { addVolumeBackup, isVolume, type Storage, VOLUME_BACKUP_COLUMNS } from "../model/storage.ts";
import { recordOnHost } from "../model/world.ts";
import { findStorage } from "./storages.ts";

const scheduleOf = ({ sim }: Storage) => sim.backup ?? refuse(404, "Storage backup schedule not found.");

/** A PUT replaces: whatever it leaves out goes back to its default. */
function upsert(call: Call, resource: Resource) {
  const storage = findStorage(call, resource);
  const sent = readBody(call, {
    fields: VOLUME_BACKUP_COLUMNS,
    required: ["frequency"],
    decimals: ["retention_max_storage_locally", "retention_max_storage_s3"],
    checks: { frequency, timeout: between(60, 36_000) },
  });
  if (!isVolume(storage) && !storage.is_directory) {
    invalid({ storage_uuid: ["Only volumes and directories can be backed up."] });
  }
  if (sent.disable_local_backup && !sent.save_s3) {
    invalid({ disable_local_backup: ["Local backups can only be disabled when S3 backups are enabled."] });
  }
  if (sent.save_s3 && !call.state.s3Storages.some((s3) => s3.uuid === sent.s3_storage_uuid && s3.is_usable)) {
    invalid({ s3_storage_uuid: ["Select a usable S3 storage owned by your team."] });
  }

  const old = storage.sim.backup;
  const backup = addVolumeBackup(call, storage, { ...sent, ...(old && { uuid: old.uuid, sim: old.sim }) });
  if (!backup.save_s3) backup.s3_storage_uuid = null;
  return (old ? ok : created)({
    ...without(backup, ["sim"]),
    message: `Storage backup schedule ${old ? "updated" : "created"}.`,
    storage_uuid: storage.uuid,
    storage_type: isVolume(storage) ? "persistent" : "directory",
  });
}

function destroy(call: Call, resource: Resource) {
  const storage = findStorage(call, resource);
  const backup = scheduleOf(storage);
  if (backup.sim.runs.some(({ status }) => status === "running")) {
    refuse(409, "Wait for the running storage backup to finish.");
  }
  recordOnHost(call, resource.sim.server, "local_backups_removed", backup.uuid);
  if (backup.save_s3) recordOnHost(call, resource.sim.server, "s3_backups_removed", backup.uuid);
  storage.sim.backup = undefined;
  return ok({ message: "Storage backup schedule and archives deleted." });
}

/** The uuid in the reply is the schedule's, so it says nothing of the run. */
function run(call: Call, resource: Resource) {
  const backup = scheduleOf(findStorage(call, resource));
  runVolumeBackup(call, resource, backup);
  return ok({ message: "Storage backup queued.", uuid: backup.uuid });
}

export const volumeBackupRoutes: Route[] = RESOURCE_KINDS.flatMap((kind) => {
  const path = `/${kind}s/{uuid}/storages/{storage_uuid}/backups`;
  return since("4.3.0", [
    write("PUT", path, (call) => upsert(call, findResource(call, kind))),
    write("DELETE", path, (call) => destroy(call, findResource(call, kind))),
    write("POST", `${path}/run`, (call) => run(call, findResource(call, kind))),
  ]);
});
