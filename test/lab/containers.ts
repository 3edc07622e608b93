import { SITE } from "./images/recipes.ts";
import { docker, logsOf, waitUntilReady } from "./programs.ts";
import { PROXY_NETWORK } from "./servers/proxy.ts";

const flags = (flag, values) => Object.entries(values).flatMap((pair) => [flag, pair.join("=")]);

/**
 * Runs a container on the proxy's network until the next `resetLab`, and waits until the command `ready` succeeds in it.
 * `args` go to `docker run`.
 */
async function startContainer(name, image, ready, { env = {}, labels = {}, args = [], command = [] }) {
  const options = [...flags("--env", env), ...flags("--label", labels), ...args];
  await docker("run", "--detach", "--name", name, "--network", PROXY_NETWORK, ...options, image, ...command);
  const exec = (...words) => docker("exec", name, ...words);
  await waitUntilReady(name, () => exec("sh", "-c", ready), { log: () => logsOf(name) });
  return { name, exec };
}

export function startSite(name, { tag = "latest", ...options } = {}) {
  return startContainer(name, `${SITE}:${tag}`, "nc 127.0.0.1 $((PORT ? PORT : 3000)) </dev/null", options);
}

/** `env` needs a POSTGRES_PASSWORD. */
export function startPostgres(name, options) {
  return startContainer(name, "postgres:16-alpine", "pg_isready --host 127.0.0.1", options);
}

/** `env` needs a MARIADB_ROOT_PASSWORD. */
export function startMariadb(name, options) {
  return startContainer(name, "mariadb:11", "healthcheck.sh --connect", options);
}

export function startRedis(name, options = {}) {
  return startContainer(name, "redis:7.2", "redis-cli ping | grep -E 'PONG|NOAUTH'", options);
}

/** The labels that have Traefik send a domain to a container, over HTTP and HTTPS. */
export function routeLabels(domain) {
  const router = `traefik.http.routers.${domain.replaceAll(".", "-")}`;
  return {
    "traefik.enable": true,
    [`${router}-http.entrypoints`]: "http",
    [`${router}-http.rule`]: `Host(\`${domain}\`)`,
    [`${router}-https.entrypoints`]: "https",
    [`${router}-https.rule`]: `Host(\`${domain}\`)`,
    [`${router}-https.tls.certresolver`]: "letsencrypt",
  };
}
