import { tryParseCompose } from "./compose-yaml.ts";
import { isUp, type Reported, stateOf } from "./status.ts";

interface Container extends Reported {
  name: string;
  exclude_from_status?: boolean | null;
}

interface Service extends Reported {
  docker_compose_raw?: unknown;
  applications?: Container[] | null;
  databases?: Container[] | null;
}

/**
 * Corrects the status of a service with leftover container records. Coolify keeps the record of a container that has
 * left the compose file, or that it has reclassified between application and database. It counts that record as
 * stopped, so the service would stay `degraded` forever.
 */
export function withoutLeftovers<Row extends Service>(service: Row): Row {
  if (stateOf(service) !== "degraded") return service;
  const declared = tryParseCompose(service.docker_compose_raw)?.services;
  const all = [...(service.applications ?? []), ...(service.databases ?? [])];
  const isLeftOver = ({ name }: Container) =>
    (declared && !Object.hasOwn(declared, name)) || all.some((twin) => twin.name === name && isUp(twin));
  const down = all.filter((container) => !isUp(container) && !container.exclude_from_status);
  return down.length > 0 && down.every(isLeftOver) ? { ...service, status: "running" } : service;
}
