import { readdirSync } from "node:fs";
import { REGISTRY } from "../addresses.ts";
import { PROJECT } from "../runner/requirements.ts";

export const SITE = `${REGISTRY}/site`;
export const PROXY_IMAGE = "traefik:v3";
const CADDY_PROGRAMS = { "caddy:2.6": "/usr/bin/caddy", "caddy:2.11": `${PROJECT}/.tools/caddy/bin/caddy` };
export const CADDY_IMAGES = Object.keys(CADDY_PROGRAMS);

const SITE_TAGS = ["crash", "unhealthy", "1.9", "2.0", "2.1", "latest"];
const SCRIPTS = `${PROJECT}/test/lab/images`;
const POSTGRES_MAJOR = Math.max(...readdirSync("/usr/lib/postgresql").map(Number));
const POSTGRES = `/usr/lib/postgresql/${POSTGRES_MAJOR}`;
const MARIADB_TABLES = ["system_tables", "system_tables_data", "performance_tables"].map(
  (name) => `mysql_${name}.sql`,
);

const inBin = (...paths) =>
  Object.fromEntries(paths.map((path) => [`/usr/local/bin/${path.split("/").at(-1)}`, path]));
const inPlace = (...paths) => Object.fromEntries(paths.map((path) => [path, path]));

/** The command, folders and ports are those of the official image. */
const caddyRecipe = (image, program) => ({
  files: inBin(program),
  images: {
    [image]: [
      "ENV XDG_CONFIG_HOME=/config XDG_DATA_HOME=/data",
      'CMD ["caddy", "run", "--config", "/etc/caddy/Caddyfile", "--adapter", "caddyfile"]',
      "WORKDIR /srv",
      "EXPOSE 80 443 443/udp 2019",
    ],
  },
});

/** In every image, beside BusyBox's commands. */
export const BASE_FILES = { "/bin/busybox": "/bin/busybox", ...inBin("/usr/bin/printenv") };

/**
 * `files` maps a path in the image to its source, and the libraries that they link to are added.
 * `images` maps each name to its Dockerfile instructions. They are made in order, so the last is the newest.
 */
export const RECIPES = {
  site: {
    files: {
      ...inBin("/usr/bin/socat"),
      "/usr/local/bin/site": `${SCRIPTS}/site.sh`,
      "/usr/local/bin/site-answer": `${SCRIPTS}/site-answer.sh`,
    },
    images: Object.fromEntries(
      SITE_TAGS.map((tag) => [`${SITE}:${tag}`, ['CMD ["site"]', "EXPOSE 3000", `ENV SITE_VERSION=${tag}`]]),
    ),
  },
  postgres: {
    user: { name: "postgres", id: 70 },
    files: {
      ...inPlace(
        `${POSTGRES}/bin`,
        `/usr/share/postgresql/${POSTGRES_MAJOR}`,
        "/usr/share/zoneinfo",
        "/usr/lib/locale/C.utf8",
      ),
      // The JIT compiler would bring all of LLVM.
      ...inPlace(
        ...readdirSync(`${POSTGRES}/lib`)
          .filter((name) => name.endsWith(".so") && !name.startsWith("llvmjit"))
          .map((name) => `${POSTGRES}/lib/${name}`),
      ),
      ...inBin("/usr/bin/setpriv"),
      "/usr/local/bin/docker-entrypoint.sh": `${SCRIPTS}/postgres.sh`,
    },
    images: {
      "postgres:16-alpine": [
        `ENV PATH=/usr/local/bin:/bin:${POSTGRES}/bin PGDATA=/var/lib/postgresql/data LANG=C.UTF-8`,
        'ENTRYPOINT ["docker-entrypoint.sh"]',
        'CMD ["postgres"]',
        "VOLUME /var/lib/postgresql/data",
        "EXPOSE 5432",
        "STOPSIGNAL SIGINT",
      ],
    },
  },
  mariadb: {
    user: { name: "mysql", id: 999 },
    files: {
      // Since version 11, the official image has no programs with MySQL's names.
      ...inBin("/usr/sbin/mariadbd", "/usr/bin/mariadb", "/usr/bin/mariadb-dump", "/usr/bin/setpriv"),
      ...inPlace(
        ...["english", "charsets", ...MARIADB_TABLES].map((name) => `/usr/share/mysql/${name}`),
        "/etc/mysql/conf.d",
      ),
      "/etc/mysql/my.cnf": `${SCRIPTS}/mariadb.cnf`,
      "/usr/local/bin/docker-entrypoint.sh": `${SCRIPTS}/mariadb.sh`,
      "/usr/local/bin/healthcheck.sh": `${SCRIPTS}/mariadb-healthcheck.sh`,
    },
    images: {
      "mariadb:11": [
        'ENTRYPOINT ["docker-entrypoint.sh"]',
        'CMD ["mariadbd"]',
        "VOLUME /var/lib/mysql",
        "EXPOSE 3306",
      ],
    },
  },
  redis: {
    user: { name: "redis", id: 999 },
    files: {
      ...inBin("/usr/bin/redis-server", "/usr/bin/redis-cli", "/usr/bin/setpriv"),
      "/usr/local/bin/docker-entrypoint.sh": `${SCRIPTS}/redis.sh`,
    },
    images: {
      "redis:7.2": [
        'ENTRYPOINT ["docker-entrypoint.sh"]',
        'CMD ["redis-server"]',
        "VOLUME /data",
        "WORKDIR /data",
        "EXPOSE 6379",
      ],
    },
  },
  traefik: {
    files: inBin(`${PROJECT}/.tools/lab/bin/traefik`),
    images: { [PROXY_IMAGE]: ['ENTRYPOINT ["traefik"]', "EXPOSE 80"] },
  },
  ...Object.fromEntries(
    Object.entries(CADDY_PROGRAMS).map(([image, program]) => [image, caddyRecipe(image, program)]),
  ),
};
