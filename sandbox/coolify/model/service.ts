import { noNumber, noText } from "./columns.ts";
import { addEnvs, isRunning, place, type Resource, type ResourceInit, type ResourceSim } from "./resource.ts";
import { identity, type World } from "./world.ts";

const SERVICE_COLUMNS = {
  description: noText,
  service_type: noText,
  docker_compose_raw: noText,
  docker_compose: noText,
  connect_to_docker_network: false,
  is_container_label_escape_enabled: true,
  is_container_label_readonly_enabled: true,
  compose_parsing_version: "5",
  config_hash: noText,
  deleted_at: noText,
};

const CONTAINER_COLUMNS = {
  human_name: noText,
  description: noText,
  image: "nginx:alpine",
  status: "running:healthy",
  fqdn: noText,
  ports: noText,
  exposes: noText,
  exclude_from_status: false,
  is_log_drain_enabled: false,
  is_include_timestamps: false,
  is_gzip_enabled: true,
  is_stripprefix_enabled: true,
  last_online_at: noText,
  deleted_at: noText,
};

type Identity = ReturnType<typeof identity>;

/** One entry of the compose file; `name` is its key there. */
export type ServiceContainer = Identity &
  typeof CONTAINER_COLUMNS & {
    name: string;
    service_id: number;
    is_public?: boolean;
    public_port?: number | null;
    public_port_timeout?: number | null;
    noindex_domains?: string[];
    sim: { logs: string[] };
  };

/** A service has no stored status: it is worked out from its containers. */
export type Service = Identity &
  typeof SERVICE_COLUMNS &
  ReturnType<typeof place>["placement"] & {
    name: string;
    server_id: number;
    applications: ServiceContainer[];
    databases: ServiceContainer[];
    sim: ResourceSim & { kind: "service" };
  };

type ContainerInit = Partial<Omit<ServiceContainer, "sim">> & { name: string; logs?: string[] };

export type ServiceInit = ResourceInit &
  Partial<Identity & typeof SERVICE_COLUMNS> & {
    applications?: ContainerInit[];
    databases?: ContainerInit[];
  };

/** One running container, named like the service, unless the init lists others. */
export function addService(world: World, init: ServiceInit): Service {
  const { applications = [{ name: init.name }], databases = [], ...rest } = init;
  const placed = place(world, rest);
  const row = identity(world, "services");
  const service: Service = {
    ...row,
    ...SERVICE_COLUMNS,
    ...placed.placement,
    server_id: placed.sim.server.id,
    ...placed.columns,
    applications: applications.map((child) => newContainer(world, "applications", row.id, child)),
    databases: databases.map((child) => newContainer(world, "databases", row.id, child)),
    sim: { kind: "service", ...placed.sim },
  };
  service.docker_compose_raw ??= composeFile(service);
  service.docker_compose ??= service.docker_compose_raw;
  addEnvs(world, service, placed.env);
  world.state.services.push(service);
  return service;
}

export function newContainer(
  world: World,
  kind: "applications" | "databases",
  service_id: number,
  { logs = ["Started"], ...columns }: ContainerInit,
): ServiceContainer {
  return {
    ...identity(world, `service_${kind}`),
    ...CONTAINER_COLUMNS,
    ...(kind === "databases" && { is_public: false, public_port: noNumber, public_port_timeout: 3600 }),
    service_id,
    ...columns,
    sim: { logs },
  };
}

export function containersOf(service: Service): ServiceContainer[] {
  return [...service.applications, ...service.databases];
}

export function statusOf(resource: Resource): string {
  return "status" in resource ? resource.status : serviceStatus(resource);
}

export function serviceStatus(service: Service): string {
  const all = containersOf(service);
  if (all.length === 0) return "unknown:unknown:excluded";
  const counted = all.filter((container) => !container.exclude_from_status);
  return counted.length > 0 ? aggregate(counted) : `${aggregate(all)}:excluded`;
}

function aggregate(containers: ServiceContainer[]): string {
  const statuses = containers.map((container) => container.status);
  if (statuses.every((status) => status.startsWith("exited"))) return "exited";
  if (statuses.some((status) => status.startsWith("starting"))) return "starting:unhealthy";
  if (!statuses.every(isRunning)) return "degraded:unhealthy";
  return (
    ["running:unhealthy", "running:unknown"].find((worst) => statuses.includes(worst)) ?? "running:healthy"
  );
}

function composeFile(service: Service): string {
  const entries = containersOf(service).map(({ name, image }) => `  ${name}:\n    image: '${image}'\n`);
  return `services:\n${entries.join("")}`;
}
