import { type Job, resultOf } from "../../kit/job.ts";
import type { Container, Host } from "../host/host.ts";
import { dumpYaml } from "../model/compose.ts";
import type { Database } from "../model/database.ts";
import { externalNetwork } from "../model/database-compose.ts";
import { ENGINES } from "../model/engines.ts";
import { containerName, type Service, type ServiceContainer } from "../model/service.ts";

/** A database that can be given a public port, which an nginx container beside it serves. */
export interface Proxied {
  row: Database | ServiceContainer;
  network: string;
  /** Undefined for a kind of database that Coolify cannot proxy. */
  backend: string | undefined;
}

export function proxiedDatabase(row: Database): Proxied {
  const { destination, engine } = row.sim;
  return { row, network: destination.network, backend: `${row.uuid}:${ENGINES[engine].port}` };
}

/** The engine is read from the image's whole name, so neither `mongo` nor `bitnami/redis` is known. */
export function proxiedContainer(service: Service, row: ServiceContainer): Proxied {
  const image = row.image.split(":")[0] ?? "";
  const engine = /postgres|postgis|timescale|pgvector/.test(image) ? "postgresql" : image;
  const port = Object.entries(ENGINES).find(([name]) => name === engine)?.[1].port;
  return {
    row,
    network: service.uuid,
    backend: port ? `${containerName(service, row)}:${port}` : undefined,
  };
}

const proxyName = ({ row }: Proxied) => `${row.uuid}-proxy`;

export function* stopProxy(host: Host, proxied: Proxied): Job {
  yield* resultOf(host.remove(proxyName(proxied)));
}

/** A port that is taken on the host turns `is_public` off again. */
export function* startProxy(host: Host, proxied: Proxied): Job {
  const { row, network, backend } = proxied;
  if (!backend || !row.public_port) return;
  const directory = `/data/coolify/databases/${row.uuid}/proxy`;
  const timeout = row.public_port_timeout || 3600;
  const server = `listen ${row.public_port}; proxy_pass ${backend}; proxy_timeout ${timeout}s;`;
  const service = {
    image: "nginx:stable-alpine",
    container_name: proxyName(proxied),
    restart: "unless-stopped",
    ports: [`${row.public_port}:${row.public_port}`],
    networks: [network],
    volumes: [`${directory}/nginx.conf:/etc/nginx/nginx.conf`],
  };
  yield* stopProxy(host, proxied);
  host.writeFile(`${directory}/nginx.conf`, `events {}\nstream { server { ${server} } }\n`);
  host.writeFile(
    `${directory}/docker-compose.yaml`,
    dumpYaml({ services: { [service.container_name]: service }, networks: externalNetwork(network) }),
  );
  if ((yield* resultOf(host.pull(service.image))).code !== 0) return;
  const { output } = yield* resultOf(host.composeUp({ directory, project: "proxy" }));
  if (/port is already allocated|address already in use/.test(output)) row.is_public = false;
}

export function toggleProxy(host: Host, proxied: Proxied): Job {
  return proxied.row.is_public ? startProxy(host, proxied) : stopProxy(host, proxied);
}

/** The status check adds a proxy that is missing and removes one that is not wanted. It never looks at the port. */
export function* reconcileProxy(host: Host, proxied: Proxied, containers: Container[]): Job {
  const exists = containers.some(({ name }) => name === proxyName(proxied));
  if (exists !== proxied.row.is_public) yield* toggleProxy(host, proxied);
}
