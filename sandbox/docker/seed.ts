import { SeededRandom } from "../kit/random.ts";
import type { ContainerInit } from "./builders.ts";
import type { DockerSimulator } from "./index.ts";

const DAY = 86_400_000;
const MB = 1_000_000;
const MIB = 2 ** 20;
const PROJECT = "intranet";
const WIKI = "ghcr.io/example/wiki:2";
const STATUS = "ghcr.io/example/status:1";

const containerName = (service: string) => `${PROJECT}-${service}-1`;

export function isServiceRunning({ state }: DockerSimulator, service: string): boolean {
  return state.containers.some(({ name, status }) => name === containerName(service) && status === "running");
}

/**
 * The machine `tools`: one compose project with Caddy and the three sites of CaddyUI's demo data. The status page
 * keeps running out of memory, and the registry has a newer image that does not.
 */
export function seedDemo(docker: DockerSimulator): void {
  const labels = { "com.docker.compose.project": PROJECT };
  const network = docker.addNetwork(`${PROJECT}_default`, labels).name;
  const volume = (name: string, size: number, target: string) =>
    `${docker.addVolume(`${PROJECT}_${name}`, { labels, size }).name}:${target}`;
  const addService = (service: string, init: Omit<ContainerInit, "name">) =>
    docker.addContainer({
      name: containerName(service),
      compose: { project: PROJECT, service },
      networks: { [network]: [service] },
      restart: "unless-stopped",
      ageMs: 12 * DAY,
      ...init,
    });

  const status = { ports: [3001], command: ["node", "server.js"], size: 140 * MB };
  const listening = "Listening on port 3001";
  docker.addImage(STATUS, {
    ...status,
    ageMs: 40 * DAY,
    log: [listening, "Loading 2,400,000 past checks into memory"],
    oomKilled: true,
  });
  docker.publish(STATUS, { ...status, ageMs: 2 * DAY, log: [listening] });
  const wiki = { ports: [8080], command: ["wiki", "serve"], health: "healthy" as const };
  docker.addImage(WIKI, { ...wiki, ageMs: 90 * DAY, size: 410 * MB });
  docker.addImage(WIKI, { ...wiki, ageMs: 20 * DAY, size: 420 * MB, log: ["Connected to db:5432"] });

  addService("caddy", {
    image: "caddy:2",
    command: ["caddy", "run", "--resume"],
    ports: ["80:80", "443:443", 2019],
    volumes: [volume("certificates", 2 * MB, "/data")],
    log: ["serving initial configuration"],
  });
  addService("caddyui", { image: "ghcr.io/example/caddyui:2", ports: ["127.0.0.1:8081:8080"] });
  addService("grafana", {
    image: "grafana/grafana:11.4.0",
    command: ["grafana", "server"],
    ports: [3000],
    env: { GF_SERVER_ROOT_URL: "https://grafana.example.com" },
    volumes: [volume("dashboards", 96 * MB, "/var/lib/grafana")],
    health: "healthy",
    memoryUsage: 180 * MIB,
    log: ["HTTP Server Listen address=[::]:3000"],
  });
  const password = new SeededRandom("wiki").secret(24);
  addService("db", {
    image: "postgres:16-alpine",
    command: ["postgres"],
    ports: [5432],
    env: { POSTGRES_USER: "wiki", POSTGRES_PASSWORD: password },
    volumes: [volume("pages", 640 * MB, "/var/lib/postgresql/data")],
    health: "healthy",
    log: ["database system is ready to accept connections"],
  });
  addService("wiki", {
    image: WIKI,
    env: { DATABASE_URL: `postgres://wiki:${password}@db:5432/wiki` },
    labels: { "com.docker.compose.depends_on": "db:service_healthy:false" },
    memoryUsage: 130 * MIB,
  });
  addService("status", { image: STATUS, memory: 128 * MIB, restarts: 37 });

  docker.addContainer({
    name: "wiki-import",
    image: WIKI,
    command: ["wiki", "import"],
    config: { Healthcheck: { Test: ["NONE"] } },
    exitCode: 0,
    ageMs: 19 * DAY,
    log: ["Imported 312 pages"],
  });
  docker.state.buildCacheSize = 1200 * MB;
}
