import type { Compose } from "./compose.ts";
import types from "./service-types.json" with { type: "json" };

const healthcheck = { test: ["CMD-SHELL", "true"], interval: "5s" };

const postgresql = {
  image: "postgres:16-alpine",
  environment: ["POSTGRES_USER=$SERVICE_USER_POSTGRES", "POSTGRES_PASSWORD=$SERVICE_PASSWORD_POSTGRES"],
  volumes: ["postgresql-data:/var/lib/postgresql/data"],
};
const mysql = {
  image: "mysql:8",
  environment: [
    "MYSQL_ROOT_PASSWORD=$SERVICE_PASSWORD_ROOT",
    "MYSQL_USER=$SERVICE_USER_MYSQL",
    "MYSQL_PASSWORD=$SERVICE_PASSWORD_MYSQL",
  ],
  volumes: ["mysql-data:/var/lib/mysql"],
};
const runners = { image: "n8nio/runners:2.10.2" };

function template(name: string, image: string, port?: number, others: Record<string, Compose> = {}): Compose {
  const address = `SERVICE_URL_${name.replaceAll("-", "").toUpperCase()}${port ? `_${port}` : ""}`;
  const main = { image, environment: [address], volumes: [`${name}-data:/data`] };
  const services = Object.entries({ [name]: main, ...others });
  return { services: Object.fromEntries(services.map(([key, entry]) => [key, { ...entry, healthcheck }])) };
}

/** All that Coolify ships. A few are cut down to their outline, and the others have one made-up container. */
export const SERVICE_TEMPLATES = new Map<string, Compose>([
  ...types.map((type): [string, Compose] => {
    const name = type.replace(/-with(out)?-.*/, "").toLowerCase();
    return [type, template(name, `${name}:latest`, 80)];
  }),
  ["ghost", template("ghost", "ghost:5", 2368, { mysql })],
  ["gitea", template("gitea", "gitea/gitea:latest", 3000)],
  ["grafana", template("grafana", "grafana/grafana-oss", 3000)],
  ["n8n", template("n8n", "n8nio/n8n:2.10.2", 5678, { "task-runners": runners })],
  ["umami", template("umami", "ghcr.io/umami-software/umami:3.0.3", 3000, { postgresql })],
  ["uptime-kuma", template("uptime-kuma", "louislam/uptime-kuma:2", 3001)],
  ["vaultwarden", template("vaultwarden", "vaultwarden/server:latest")],
  ["wordpress-with-mysql", template("wordpress", "wordpress:latest", undefined, { mysql })],
]);
