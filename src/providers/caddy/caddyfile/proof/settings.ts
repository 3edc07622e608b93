import { isJsonObject, type JsonObject } from "../../../../core/result.ts";
import { fieldsAt, listAt, stringsAt, valueAt } from "../../../../provider-kit/caddy/json.ts";
import { ANY_HOST, matchesHost } from "../../../../provider-kit/caddy/routes.ts";
import { hasTls, type Server } from "../../config/servers.ts";

const ACCESS_LOG = "http.log.access.";

/** Caddy 2.6 writes these lists in an order that changes from run to run, and their order has no effect. */
const UNORDERED = new Set(
  "listen skip skip_hosts sni subjects automate include exclude load_files hide".split(" "),
);

export function withSortedSets(value: unknown, key = ""): unknown {
  if (isJsonObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, withSortedSets(item, name)]),
    );
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => withSortedSets(item));
  return UNORDERED.has(key) ? items.sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1)) : items;
}

function omit(value: unknown, ...keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(fieldsAt(value)).filter(([key]) => !keys.includes(key)));
}

function covers(patterns: string[], name: string): boolean {
  return patterns.length === 0 || patterns.some((pattern) => matchesHost(pattern.toLowerCase(), name));
}

/** The settings that follow from no site, by the name that a message gives them. */
export function globalSettings(config: unknown): JsonObject {
  const tls = valueAt(config, ["apps", "tls"]);
  const logs = Object.entries(fieldsAt(config, "logging", "logs"))
    .filter(([, log]) => !stringsAt(log, "include").some((name) => name.startsWith(ACCESS_LOG)))
    .map(([name, log]): [string, JsonObject] => {
      const exclude = stringsAt(log, "exclude").filter((each) => !each.startsWith(ACCESS_LOG));
      return [name, { ...omit(log, "exclude"), ...(exclude.length > 0 && { exclude }) }];
    })
    .filter(([, log]) => Object.keys(log).length > 0);
  return {
    ...omit(config, "apps", "logging"),
    ...omit(valueAt(config, ["apps"]), "http", "tls"),
    tls: [omit(tls, "automation", "certificates"), omit(valueAt(tls, ["automation"]), "policies")],
    logging: [omit(valueAt(config, ["logging"]), "logs"), Object.fromEntries(logs)],
  };
}

/** The settings of a server that are the same for all its names. */
export function serverSettings(config: unknown, { fields }: Server): unknown {
  return [
    omit(valueAt(config, ["apps", "http"]), "servers"),
    omit(
      fields,
      "listen",
      "routes",
      "errors",
      "named_routes",
      "logs",
      "tls_connection_policies",
      "automatic_https",
    ),
    omit(fields.automatic_https, "skip"),
  ];
}

/** How a name's handshake goes. Certificates are given by their files, because their tags get renumbered. */
export function handshakeFor(config: unknown, server: Server, name: string): unknown {
  if (!hasTls(server)) return "plain HTTP";
  const policy = listAt(server.fields, "tls_connection_policies").find((each) =>
    covers(stringsAt(each, "match", "sni"), name),
  );
  const tags = stringsAt(policy, "certificate_selection", "any_tag");
  const certificates = listAt(config, "apps", "tls", "certificates", "load_files")
    .filter((file) => stringsAt(file, "tags").some((tag) => tags.includes(tag)))
    .map((file) => omit(file, "tags"));
  return [omit(policy, "match", "certificate_selection"), certificates];
}

/** How Caddy gets a name's certificate. */
export function automationFor(config: unknown, server: Server, name: string): unknown {
  if (!hasTls(server)) return undefined;
  const policy = listAt(config, "apps", "tls", "automation", "policies").find((each) =>
    covers(stringsAt(each, "subjects"), name),
  );
  // A name that no site asks for gets a certificate only on demand.
  if (name === ANY_HOST && valueAt(policy, ["on_demand"]) !== true) return undefined;
  return [omit(policy, "subjects"), stringsAt(server.fields, "automatic_https", "skip").includes(name)];
}

/** Returns a function that says where a name's requests are logged. Logs get renumbered, so it gives their settings. */
export function accessLogFinder(config: unknown, server: Server | undefined): (name: string) => unknown[] {
  const settings = valueAt(server?.fields, ["logs"]);
  if (!settings) return () => [];
  const logs = new Map<string, JsonObject[]>();
  for (const log of Object.values(fieldsAt(config, "logging", "logs"))) {
    for (const logger of stringsAt(log, "include"))
      logs.set(logger, [...(logs.get(logger) ?? []), omit(log, "include")]);
  }
  const entries: [string, unknown][] = [
    ...stringsAt(settings, "skip_hosts").map((host): [string, unknown] => [host, []]),
    ...Object.entries(fieldsAt(settings, "logger_names")),
  ];
  const byHost = new Map(
    entries.map(([host, loggers]) => [host.replace(/:\d+$/, "").toLowerCase(), loggers]),
  );
  const wildcards = [...byHost.keys()].filter((host) => host.includes("*"));

  return (name) => {
    const host = byHost.has(name) ? name : wildcards.find((pattern) => matchesHost(pattern, name));
    // Without a block for unknown names, Caddy logs their empty replies only while some other site has a log.
    const loggers = host === undefined ? valueAt(settings, ["default_logger_name"]) : byHost.get(host);
    return [loggers ?? []].flat().map((logger) => logs.get(`${ACCESS_LOG}${logger}`) ?? []);
  };
}
