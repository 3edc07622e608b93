import { matching, oneOf } from "../http/checks.ts";
import { type Input, readBody } from "../http/input.ts";
import { byUuid, findResource } from "../http/lookup.ts";
import { hide } from "../http/present.ts";
import { created, invalid, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, write } from "../http/route.ts";
import { noText, save } from "../model/columns.ts";
import { RESOURCE_KINDS, type Resource } from "../model/resource.ts";
import { containersOf } from "../model/service.ts";
import { addFile, addVolume, isVolume, type Storage } from "../model/storage.ts";
import { recordOnHost } from "../model/world.ts";

const FIELDS = { type: "", name: "", mount_path: "", host_path: noText, content: noText };
const checks = { type: oneOf("persistent", "file"), name: matching(/^[a-zA-Z0-9][\w.-]*$/) };

const present = ({ view }: Call, storage: Storage) => hide(storage, view, ["content"]);

export function findStorage({ params }: Call, { sim }: Resource): Storage {
  return byUuid(sim.storages, params.storage_uuid, "Storage not found.");
}

function refuseFieldsOfOtherType(input: Input): void {
  const foreign = input.type === "file" ? ["name", "host_path"] : ["content", "is_directory", "fs_path"];
  const sent = foreign.filter((name) => name in input);
  if (sent.length === 0) return;
  invalid(
    Object.fromEntries(sent.map((name) => [name, `Field '${name}' is not valid for type '${input.type}'.`])),
  );
}

function list(call: Call, { sim: { storages } }: Resource) {
  return ok({
    persistent_storages: storages.filter(isVolume).map((row) => present(call, row)),
    file_storages: storages.filter((row) => !isVolume(row)).map((row) => present(call, row)),
  });
}

function create(call: Call, resource: Resource) {
  const isService = "applications" in resource;
  const {
    type,
    name,
    mount_path = "",
    host_path,
    content,
    is_directory,
    fs_path,
  } = readBody(call, {
    fields: { ...FIELDS, is_directory: false, fs_path: "", ...(isService && { resource_uuid: "" }) },
    required: ["type", "mount_path", ...(isService ? ["resource_uuid"] : [])],
    checks,
  });
  const container = isService
    ? byUuid(containersOf(resource), call.input.resource_uuid, "Service resource not found.")
    : undefined;
  refuseFieldsOfOtherType(call.input);

  if (type === "persistent") {
    if (!name) invalid({ name: "The name field is required for persistent storages." });
    const stored = `${(container ?? resource).uuid}-${name}`;
    return created(
      present(call, addVolume(call, resource, { name: stored, mount_path, host_path, container })),
    );
  }
  if (is_directory && !fs_path) invalid({ fs_path: "The fs_path field is required for directory mounts." });
  const source = is_directory ? { is_directory, fs_path } : { content };
  return created(present(call, addFile(call, resource, { mount_path, container, ...source })));
}

/** The row is named in the body. A new `name` is stored as sent, without the prefix that a create adds. */
function update(call: Call, { sim }: Resource) {
  const { uuid, id, type, ...changes } = readBody(call, {
    fields: { ...FIELDS, uuid: "", id: 0, is_preview_suffix_enabled: true },
    required: ["type"],
    checks,
  });
  if (!uuid && id === undefined) invalid({ uuid: "Either uuid or id is required." });
  const storage =
    sim.storages
      .filter((row) => isVolume(row) === (type === "persistent"))
      .find((row) => (uuid ? row.uuid === uuid : row.id === id)) ?? refuse(404, "Storage not found.");
  if (storage.sim.fromCompose && Object.keys(changes).some((name) => name !== "is_preview_suffix_enabled")) {
    refuse(422, "This storage is read-only (managed by docker-compose or service definition).");
  }
  refuseFieldsOfOtherType(call.input);
  return ok(present(call, save(call, storage, changes)));
}

/** A volume loses only its record; a file or a directory is removed from the host. */
function destroy(call: Call, resource: Resource) {
  const { sim } = resource;
  const storage = findStorage(call, resource);
  if (storage.sim.fromCompose) {
    refuse(
      422,
      "This storage is read-only (managed by docker-compose or service definition) and cannot be deleted.",
    );
  }
  if (storage.sim.backup) refuse(422, "Delete this storage's backup schedule and archives first.");
  if (!isVolume(storage)) recordOnHost(call, sim.server, "path_removed", storage.fs_path);
  sim.storages = sim.storages.filter((other) => other !== storage);
  return ok({ message: "Storage deleted." });
}

export const storageRoutes: Route[] = RESOURCE_KINDS.flatMap((kind) => {
  const path = `/${kind}s/{uuid}/storages`;
  return [
    read(path, (call) => list(call, findResource(call, kind))),
    write("POST", path, (call) => create(call, findResource(call, kind))),
    write("PATCH", path, (call) => update(call, findResource(call, kind))),
    write("DELETE", `${path}/{storage_uuid}`, (call) => destroy(call, findResource(call, kind))),
  ];
});
