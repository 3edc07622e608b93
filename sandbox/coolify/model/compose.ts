import { parse, stringify } from "yaml";
import { isRecord } from "../../kit/exchange.ts";
import { memoize } from "../../kit/memoize.ts";

/** A compose file, or one entry of its `services`. */
export type Compose = Record<string, unknown>;

/** What makes Coolify's parser throw: a request then ends in a 500, and a job without a trace. */
export class ComposeError extends Error {}

const DATABASE_IMAGES = new Set(
  `postgres postgresql postgis pgvector timescaledb timescaledb-ha mysql mysql-server mariadb mongo mongodb
  redis memcached couchdb neo4j influxdb clickhouse-server`.split(/\s+/),
);

/** Undefined for text that is not YAML. A date without quotes becomes a Unix time, as it does in PHP. */
export function parseYaml(source: string | null): Compose | undefined {
  try {
    return mapOf(structuredClone(parseOnce(source ?? "")));
  } catch {
    return undefined;
  }
}

/** Each status check reads every service's file again. */
const parseOnce = memoize((source): unknown =>
  parse(source, toSeconds, { merge: true, logLevel: "error", customTags: ["timestamp"] }),
);

const toSeconds = (_: unknown, value: unknown) => (value instanceof Date ? value.getTime() / 1000 : value);

const INDEX = /^(0|[1-9]\d*)$/;

/**
 * PHP cannot tell an empty list from an empty map, so `command: []` becomes `{}`, and it turns a key of digits
 * into a number. Compose refuses both.
 */
function asPhpArray(_: unknown, value: unknown): unknown {
  if (Array.isArray(value)) return value.length === 0 ? {} : value;
  if (!isRecord(value) || !Object.keys(value).some((key) => INDEX.test(key))) return value;
  return new Map(Object.entries(value).map(([key, inner]) => [INDEX.test(key) ? Number(key) : key, inner]));
}

export function dumpYaml(compose: Compose): string {
  return stringify(compose, asPhpArray, {
    customTags: ["timestamp"],
    singleQuote: true,
    lineWidth: 0,
    aliasDuplicateObjects: false,
  });
}

export const mapOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
export const listOf = (value: unknown): unknown[] =>
  isRecord(value) && Object.keys(value).length === 0 ? [] : [value ?? []].flat();

export function servicesOf(compose: Compose | undefined): [name: string, definition: Compose][] {
  return Object.entries(mapOf(compose?.services)).map(([name, definition]) => [name, mapOf(definition)]);
}

/** A value as PHP prints it. */
export function asText(value: unknown): string {
  return typeof value === "boolean" ? String(Number(value) || "") : String(value ?? "");
}

function pairsOf(section: unknown, isBesideMap: boolean): [string, unknown][] {
  if (!Array.isArray(section)) return Object.entries(mapOf(section));
  return section.map(asText).map((line, index) => {
    const [key = "", ...value] = line.split("=");
    return isBesideMap && value.length === 0 ? [String(index), line] : [key, value.join("=")];
  });
}

/**
 * Build arguments count as part of a container's environment. If one of the two is a list and the other a map,
 * a bare name in the list becomes the value of its index.
 */
export function environmentOf(definition: Compose): Map<string, unknown> {
  const sections = [definition.environment, mapOf(definition.build).args];
  const hasMap = sections.some((section) => Object.keys(mapOf(section)).length > 0);
  return new Map(sections.flatMap((section) => pairsOf(section, hasMap)));
}

export function labelsOf({ labels }: Compose): string[] {
  if (Array.isArray(labels)) return labels.map(asText);
  return Object.entries(mapOf(labels)).map(([key, value]) => `${key}=${asText(value)}`);
}

/** A service's name as it appears in a variable such as `SERVICE_URL_<NAME>`. */
export function variableName(service: string): string {
  return service.replace(/[-.]/g, "_").toUpperCase();
}

/** The one service that a variable's `<NAME>` stands for. A name with capitals is never found. */
export function serviceNamed(name: string, services: string[]): string | undefined {
  const wanted = name.toLowerCase();
  if (services.includes(wanted)) return wanted;
  const alike = services.filter((service) => service.replace(/[-.]/g, "_") === wanted);
  return alike.length === 1 ? alike[0] : undefined;
}

export function isExcludedFromStatus(definition: Compose): boolean {
  return definition.restart === "no" || Boolean(definition.exclude_from_hc);
}

/** Goes by the image, unless the rest of the definition looks like an application. */
export function isDatabaseService(definition: Compose): boolean {
  const image = asText(definition.image).split(":")[0]?.split("/").at(-1) ?? "";
  if (!DATABASE_IMAGES.has(image)) return false;
  if (listOf(definition.ports).some(isRecord)) throw new ComposeError("Array to string conversion");
  const words = (section: unknown) =>
    (isRecord(section) ? Object.values(section) : listOf(section)).map(asText).join(" ");
  const environment = words(definition.environment);
  const check = words(mapOf(definition.healthcheck).test);
  const needsDatabase = /mysql|postgres|mongo|redis|mariadb/.test(
    Object.keys(mapOf(definition.depends_on)).join(" "),
  );
  if (needsDatabase && /SERVICE_FQDN|API_KEYS|APP_|APPLICATION_/i.test(environment)) return false;
  if (/curl|wget|https?:\/\/|\/health|\/api\/|\/hello/i.test(check)) return false;
  const isProbed =
    /3306|5432|27017|6379|8086|9200|7687|8123/.test(words(definition.ports)) &&
    /pg_isready|mysqladmin ping|mongo|redis-cli ping/i.test(check);
  const hasPassword = /(MYSQL_ROOT|POSTGRES|MONGO_INITDB_ROOT|REDIS)_PASSWORD/i.test(environment);
  return isProbed || hasPassword || !needsDatabase;
}

export interface ComposeMount {
  type: string;
  source: string;
  target: string;
  mode?: string;
}

export function readMount(volume: unknown): ComposeMount {
  if (isRecord(volume)) {
    return { type: asText(volume.type), source: asText(volume.source), target: asText(volume.target) };
  }
  // A source such as `${DATA:-./data}` is replaced by its default, whatever the variable holds.
  const written = asText(volume).replace(/^\$\{([^}]+?):-([^}]*)\}(?=:)/, (_, name, fallback) =>
    fallback ? String(fallback) : `\${${name}}`,
  );
  const [source = "", target = source, mode] = written.split(":");
  return { type: /^(\.\/|\.\.|[/~])/.test(source) ? "bind" : "volume", source, target, mode };
}

/** The first service name or volume path with a character that means something to a shell. */
export function unsafeName(compose: Compose): string | undefined {
  const names = servicesOf(compose).flatMap(([name, { volumes }]) => [
    name,
    ...listOf(volumes)
      .map(readMount)
      .flatMap(({ source, target }) => [source.replace(/^\$\{\w+(:-[^}]*)?\}(?=[\w/.-]*$)/, ""), target]),
  ]);
  return names.find((name) => /[`|&;<>\n\r\t]|\$[({]/.test(name));
}
