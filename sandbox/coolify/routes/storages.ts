import { matching, oneOf } from "../http/checks.ts";
import { type Input, readBody, text } from "../http/input.ts";
import { byUuid, findResource } from "../http/lookup.ts";
import { hide } from "../http/present.ts";
import { crash, created, invalid, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, write } from "../http/route.ts";
import { noText, save } from "../model/columns.ts";
import { listOf, mapOf, parseYaml, readMount } from "../model/compose.ts";
import { addFile } from "../model/mounts.ts";
import { RESOURCE_KINDS, type Resource } from "../model/resource.ts";
import { containersOf } from "../model/service.ts";
import { addVolume, type FileInit, isVolume, type Storage } from "../model/storage.ts";
import { isBefore } from "../model/version.ts";
import { recordOnHost } from "../model/world.ts";
import { readPaths, rooted } from "./storage-paths.ts";

const FIELDS = { type: "", name: "", mount_path: "", host_path: noText, content: noText };
const SOURCE_FIELDS = { is_directory: false, is_host_file: false, fs_path: "" };
const checks = {
  type: oneOf("persistent", "file"),
  name: matching(/^[a-zA-Z0-9][\w.-]*$/),
  host_path: matching(/^\/[\w./~@+-]*$/),
};

const present = ({ view }: Call, storage: Storage) => hide(storage, view, ["content"]);

export function findStorage({ params }: Call, { sim }: Resource): Storage {
  return byUuid(sim.storages, params.storage_uuid, "Storage not found.");
}

function refuseFieldsOfOtherType(input: Input): void {
  const foreign = input.type === "file" ? ["name", "host_path"] : ["content", ...Object.keys(SOURCE_FIELDS)];
  const sent = foreign.filter((name) => name in input);
  if (sent.length === 0) return;
  invalid(
    Object.fromEntries(sent.map((name) => [name, `Field '${name}' is not valid for type '${input.type}'.`])),
  );
}

/** A service's volumes are all locked, and its files where the compose file mounts them read-only. */
function isReadOnly(resource: Resource, storage: Storage): boolean {
  if (!("applications" in resource))
    return isVolume(storage) && "build_pack" in resource && resource.build_pack === "dockercompose";
  if (isVolume(storage)) return true;
  const services = mapOf(parseYaml(resource.docker_compose_raw)?.services);
  return listOf(mapOf(services[storage.sim.container?.name ?? ""]).volumes).some((volume) => {
    const { target, mode } = readMount(volume);
    return target === storage.mount_path && (mode === "ro" || mapOf(volume).read_only === true);
  });
}

function fieldsOf({ state }: Call) {
  const { host_path, ...kept } = FIELDS;
  return isBefore(state.version, "4.3.22") ? FIELDS : kept;
}

function list(call: Call, { sim: { storages } }: Resource) {
  const listed = (row: Storage) => {
    const { container } = row.sim;
    const resource_type = container && "is_public" in container ? "database" : "application";
    return { ...present(call, row), ...(container && { resource_uuid: container.uuid, resource_type }) };
  };
  return ok({
    persistent_storages: storages.filter(isVolume).map(listed),
    file_storages: storages.filter((row) => !isVolume(row)).map(listed),
  });
}

const uniqueKey = (row: { name?: string; mount_path: string }) => row.name ?? row.mount_path;

/** A volume's name and a file's mount path are unique for their owner, and nothing catches the violation. */
function crashOnDuplicate(
  call: Call,
  others: Storage[],
  wanted: Pick<Storage, "mount_path" | "sim"> & { name?: string },
) {
  const isSame = (row: Storage) =>
    row.sim.container === wanted.sim.container &&
    isVolume(row) === "name" in wanted &&
    uniqueKey(row) === uniqueKey(wanted);
  if (others.some(isSame)) crash(call.request);
}

function readSource({ is_directory, is_host_file, fs_path, content }: Partial<FileInit>): Partial<FileInit> {
  if (!is_directory && !is_host_file) return { content };
  if (is_directory && is_host_file) invalid({ is_host_file: "A host file cannot also be a directory." });
  if (!fs_path) {
    invalid({
      fs_path: `The fs_path field is required for ${is_directory ? "directory" : "host file"} mounts.`,
    });
  }
  if (is_host_file && content) invalid({ content: "Content is not valid for host file mounts." });
  return { is_directory, is_host_file, fs_path };
}

function create(call: Call, resource: Resource) {
  const isService = "applications" in resource;
  const {
    type,
    name,
    mount_path = "",
    ...sent
  } = readBody(call, {
    fields: { ...fieldsOf(call), ...SOURCE_FIELDS, ...(isService && { resource_uuid: "" }) },
    required: ["type", "mount_path", ...(isService ? ["resource_uuid"] : [])],
    checks,
  });
  const container = isService
    ? byUuid(containersOf(resource), call.input.resource_uuid, "Service resource not found.")
    : undefined;
  refuseFieldsOfOtherType(call.input);

  if (type === "persistent") {
    if (!name) invalid({ name: "The name field is required for persistent storages." });
    const volume = {
      name: `${(container ?? resource).uuid}-${name}`,
      mount_path: rooted(mount_path),
      host_path: text(call.input.host_path),
      container,
    };
    crashOnDuplicate(call, resource.sim.storages, { ...volume, sim: { container } });
    return created(present(call, addVolume(call, resource, volume)));
  }
  const source = { mount_path, ...readSource(sent) };
  const file = { ...source, ...readPaths(call, source), container };
  crashOnDuplicate(call, resource.sim.storages, { ...file, sim: { container } });
  return created(present(call, addFile(call, resource, file)));
}

/**
 * The row is named in the body. A new `name` is stored as sent, without the prefix that a create adds,
 * and a new `content` does not reach the host.
 */
function update(call: Call, resource: Resource) {
  const { uuid, id, type, ...changes } = readBody(call, {
    fields: { ...fieldsOf(call), uuid: "", id: 0, is_preview_suffix_enabled: true },
    required: ["type"],
    checks,
  });
  if (!uuid && id === undefined) invalid({ uuid: "Either uuid or id is required." });
  const storage =
    resource.sim.storages
      .filter((row) => isVolume(row) === (type === "persistent"))
      .find((row) => (uuid ? row.uuid === uuid : row.id === id)) ?? refuse(404, "Storage not found.");
  if (
    isReadOnly(resource, storage) &&
    Object.keys(changes).some((name) => name !== "is_preview_suffix_enabled")
  ) {
    refuse(422, "This storage is read-only (managed by docker-compose or service definition).");
  }
  refuseFieldsOfOtherType(call.input);
  if (isVolume(storage) && changes.mount_path) changes.mount_path = rooted(changes.mount_path);
  const others = resource.sim.storages.filter((row) => row !== storage);
  crashOnDuplicate(call, others, { ...storage, ...changes });
  return ok(present(call, save(call, storage, changes)));
}

/** A volume loses only its record; a file or a directory is removed from the host. */
function destroy(call: Call, resource: Resource) {
  const { sim } = resource;
  const storage = findStorage(call, resource);
  if (isReadOnly(resource, storage)) {
    refuse(
      422,
      "This storage is read-only (managed by docker-compose or service definition) and cannot be deleted.",
    );
  }
  if (storage.sim.backup) refuse(422, "Delete this storage's backup schedule and archives first.");
  if (!isVolume(storage) && !storage.is_host_file) {
    call.hostOf(sim.server).removePath(storage.fs_path);
    recordOnHost(call, sim.server, "path_removed", storage.fs_path);
  }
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
