import { noNumber, noText } from "./columns.ts";
import { dumpYaml } from "./compose.ts";
import { type DomainPorts, hidePorts, withPorts } from "./domain-ports.ts";
import {
  addEnvs,
  place,
  type Resource,
  type ResourceInit,
  type ResourceSim,
  splitDomains,
} from "./resource.ts";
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

const DATABASE_COLUMNS = {
  image: "postgres:16-alpine",
  is_public: false,
  public_port: noNumber,
  public_port_timeout: 3600,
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
    is_force_https_enabled?: boolean;
    sim: {
      /** If there are any, they stand in for the container's own output. */
      logs: string[];
      ports: DomainPorts;
    };
  };

/** A service has no stored status: it is worked out from its containers. */
export type Service = Identity &
  typeof SERVICE_COLUMNS &
  ReturnType<typeof place>["placement"] & {
    name: string;
    server_id: number;
    applications: ServiceContainer[];
    databases: ServiceContainer[];
    sim: ResourceSim & {
      kind: "service";
      /** Set while the latest start has not ended. */
      activity?: symbol;
    };
  };

type ContainerInit = Partial<Omit<ServiceContainer, "sim">> & {
  name: string;
  logs?: string[];
  volumes?: string[];
};

export type ServiceInit = ResourceInit &
  Partial<Identity & typeof SERVICE_COLUMNS> & {
    applications?: ContainerInit[];
    databases?: ContainerInit[];
  };

/** One running container, named like the service, unless the init lists others or has a compose file. */
export function addService(world: World, init: ServiceInit): Service {
  const {
    applications = init.docker_compose_raw ? [] : [{ name: init.name }],
    databases = [],
    ...rest
  } = init;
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
  service.docker_compose_raw ??= composeFile([...applications, ...databases], service);
  service.docker_compose ??= service.docker_compose_raw;
  addEnvs(world, service, placed.env);
  world.state.services.push(service);
  return service;
}

export function newContainer(
  world: World,
  kind: "applications" | "databases",
  service_id: number,
  { logs = ["Started"], volumes: _, ...columns }: ContainerInit,
): ServiceContainer {
  const row: ServiceContainer = {
    ...identity(world, `service_${kind}`),
    ...CONTAINER_COLUMNS,
    ...(kind === "databases" ? DATABASE_COLUMNS : { is_force_https_enabled: true }),
    service_id,
    ...columns,
    sim: { logs, ports: {} },
  };
  setDomains(world, row, splitDomains(row.fqdn));
  return row;
}

export function containerName({ uuid }: Service, { name }: ServiceContainer): string {
  return `${name}-${uuid}`;
}

export function setDomains({ state }: World, row: ServiceContainer, domains: string[]): void {
  const { fqdn, ports } = hidePorts(state.version, [...new Set(domains)].join(",") || null, row.sim.ports);
  row.fqdn = fqdn;
  row.sim.ports = ports;
  row.noindex_domains &&= row.noindex_domains.filter((url) => splitDomains(fqdn).includes(url));
}

/** The domains with their ports, wherever those are kept. */
export function routedDomains({ fqdn, sim }: ServiceContainer): string[] {
  return withPorts(splitDomains(fqdn), sim.ports);
}

export function containersOf(service: Service): ServiceContainer[] {
  return [...service.applications, ...service.databases];
}

export function statusOf(resource: Resource): string {
  return "status" in resource ? resource.status : serviceStatus(resource);
}

export function serviceStatus(service: Service): string {
  if (service.sim.activity) return "starting:unhealthy";
  const all = containersOf(service);
  if (all.length === 0) return "unknown:unknown:excluded";
  const counted = all.filter((row) => !row.exclude_from_status && !row.status.endsWith(":excluded"));
  if (counted.length > 0) return aggregate(counted);
  return aggregate(all) === "exited" ? "exited" : `${aggregate(all)}:excluded`;
}

function aggregate(rows: ServiceContainer[]): string {
  const has = (start: string) => rows.some(({ status }) => status.startsWith(start));
  if (has("degraded") || has("restarting") || (has("running") && has("exited"))) return "degraded:unhealthy";
  if (has("running") && has("starting")) return "starting:unknown";
  if (has("running")) return ["running:unhealthy", "running:unknown"].find(has) ?? "running:healthy";
  return ["paused:unknown", "starting:unknown"].find(has) ?? "exited";
}

/** A file under which each of the listed containers starts, and is healthy. */
function composeFile(inits: ContainerInit[], service: Service): string {
  const entry = ({ name, image }: ServiceContainer) => ({
    image,
    volumes: inits.find((init) => init.name === name)?.volumes,
    environment: image.startsWith("postgres:") ? ["POSTGRES_HOST_AUTH_METHOD=trust"] : undefined,
    healthcheck: { test: ["CMD-SHELL", "true"], interval: "1s" },
  });
  return dumpYaml({
    services: Object.fromEntries(containersOf(service).map((row) => [row.name, entry(row)])),
  });
}
