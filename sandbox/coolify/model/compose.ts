import { parse, stringify } from "yaml";
import { isRecord } from "../../kit/exchange.ts";
import { addEnv, findEnv } from "./env.ts";
import { generatedDomain } from "./server.ts";
import { containersOf, newContainer, type Service, type ServiceContainer } from "./service.ts";
import { addFile, addVolume } from "./storage.ts";
import type { World } from "./world.ts";

export type Compose = Record<string, unknown>;

const DATABASE_IMAGE = /(^|\/)(postgres|postgis|mysql|mariadb|mongo|redis|valkey|clickhouse-server)(:|$)/;

/** Undefined for text that is not YAML. */
export function parseYaml(source: string): Compose | undefined {
  try {
    const parsed: unknown = parse(source, { merge: true, logLevel: "error" });
    return isRecord(parsed) ? parsed : {};
  } catch {
    return undefined;
  }
}

/** Stores the file, re-serialised, and brings the containers, variables and storages in line with it. */
export function applyCompose(world: World, service: Service, compose: Compose): void {
  service.docker_compose_raw = stringify(compose, { singleQuote: true, lineWidth: 0 });
  service.docker_compose = service.docker_compose_raw;
  const entries = Object.entries(isRecord(compose.services) ? compose.services : {});
  const isKept = ({ name }: ServiceContainer) => entries.some(([key]) => key === name);
  service.applications = service.applications.filter(isKept);
  service.databases = service.databases.filter(isKept);
  service.sim.storages = service.sim.storages.filter(({ sim }) => !sim.container || isKept(sim.container));

  for (const [name, entry] of entries) {
    const definition = isRecord(entry) ? entry : {};
    const container = upsertContainer(world, service, name, String(definition.image ?? ""));
    declareVariables(world, service, container, JSON.stringify(definition));
    for (const volume of [definition.volumes].flat()) {
      if (typeof volume === "string") declareVolume(world, service, container, volume);
    }
  }
}

function upsertContainer(world: World, service: Service, name: string, image: string): ServiceContainer {
  const existing = containersOf(service).find((container) => container.name === name);
  if (existing) return Object.assign(existing, { image });
  const kind = DATABASE_IMAGE.test(image) ? "databases" : "applications";
  const container = newContainer(world, kind, service.id, { name, image, status: "exited" });
  service[kind].push(container);
  return container;
}

/** Each `$NAME` becomes a variable. Coolify fills in those that begin with `SERVICE_`. */
function declareVariables(world: World, service: Service, container: ServiceContainer, source: string): void {
  const address = /"SERVICE_(?:URL|FQDN)_[A-Z0-9_]+?(?:_(\d+))?["=]/.exec(source);
  if (address && service.applications.includes(container)) {
    const port = address[1] ? `:${address[1]}` : "";
    container.fqdn ??= generatedDomain(`${container.name}-${service.uuid}`, service.sim.server) + port;
  }
  for (const [, key = "", fallback] of source.matchAll(/(?<!\$)\$\{?([A-Za-z_]\w*)(?::?-([^}]*)\})?/g)) {
    if (findEnv(service, key)) continue;
    const isGenerated = /^SERVICE_(PASSWORD|USER|BASE64)_/.test(key);
    addEnv(world, service, { key, value: isGenerated ? world.random.secret(32) : fallback || null });
  }
}

function declareVolume(world: World, service: Service, container: ServiceContainer, volume: string): void {
  const [source = "", mount_path] = volume.split(":");
  const isKnown = service.sim.storages.some(
    (storage) => storage.sim.container === container && storage.mount_path === mount_path,
  );
  if (!mount_path || isKnown) return;
  const init = { mount_path, container, fromCompose: true };
  if (/^[./~]/.test(source)) addFile(world, service, { ...init, fs_path: source, is_directory: true });
  else addVolume(world, service, { ...init, name: `${service.uuid}_${source}` });
}
