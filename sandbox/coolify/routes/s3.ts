import { httpUrl } from "../http/checks.ts";
import { readBody } from "../http/input.ts";
import { byUuid } from "../http/lookup.ts";
import { hide } from "../http/present.ts";
import { created, ok } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import { save } from "../model/columns.ts";
import { allResources } from "../model/resource.ts";
import { addS3Storage, S3_COLUMNS, type S3Storage } from "../model/s3.ts";

const RULES = { fields: S3_COLUMNS, checks: { endpoint: httpUrl } };

const find = ({ state, params }: Call) => byUuid(state.s3Storages, params.uuid, "S3 storage not found.");
const present = ({ view }: Call, storage: S3Storage) => ({
  ...hide(storage, view, ["key", "secret"]),
  id: undefined,
});

/** Nothing is tried here, so a new storage is unusable until it has been validated. */
function create(call: Call) {
  const sent = readBody(call, {
    ...RULES,
    required: ["name", "endpoint", "bucket", "region", "key", "secret"],
  });
  return created({ uuid: addS3Storage(call, { is_usable: false, ...sent }).uuid });
}

/** A failure is a 200 too. */
function check(call: Call) {
  const storage = find(call);
  const { failure } = storage.sim;
  save(call, storage, { is_usable: failure === null });
  return ok({ valid: failure === null, message: failure ?? "S3 storage connection is valid." });
}

/** The schedules that used it go on, without their off-site copy. */
function destroy(call: Call) {
  const { state } = call;
  const storage = find(call);
  for (const schedule of state.databases.flatMap(({ sim }) => sim.backups)) {
    if (schedule.s3_storage_id === storage.id) save(call, schedule, { save_s3: false, s3_storage_id: null });
  }
  for (const { sim } of allResources(state).flatMap((resource) => resource.sim.storages)) {
    if (sim.backup?.s3_storage_uuid === storage.uuid)
      Object.assign(sim.backup, { save_s3: false, s3_storage_uuid: null });
  }
  state.s3Storages = state.s3Storages.filter((other) => other !== storage);
  return ok({ message: "S3 storage deleted." });
}

export const s3Routes: Route[] = since("4.3.0", [
  read("/s3-storages", (call) => ok(call.state.s3Storages.map((row) => present(call, row)))),
  write("POST", "/s3-storages", create),
  read("/s3-storages/{uuid}", (call) => ok(present(call, find(call)))),
  write("PATCH", "/s3-storages/{uuid}", (call) =>
    ok({ uuid: save(call, find(call), readBody(call, RULES)).uuid }),
  ),
  write("DELETE", "/s3-storages/{uuid}", destroy),
  write("POST", "/s3-storages/{uuid}/validate", check),
]);
