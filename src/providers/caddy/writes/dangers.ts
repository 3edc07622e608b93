import { isDeepStrictEqual as same } from "node:util";
import type { Connection } from "../../../config/types.ts";
import type { JsonObject } from "../../../core/result.ts";
import { type Backend, formatBackend } from "../../../provider-kit/addresses.ts";
import { fieldsAt, objectsIn, stringAt, valueAt } from "../../../provider-kit/caddy/json.ts";
import { describeExposure, describeSensitiveTarget } from "../../../provider-kit/caddy/sensitive-targets.ts";
import { secretsIn } from "../../../redact/variables.ts";
import { listensOn, parseListener, serversOf } from "../config/servers.ts";
import { behaviourOf, type Site, siteServing, sitesOf, upstreamsOf } from "../config/sites.ts";

const DEFAULT_ADMIN_PORT = 2019;

/** The settings under `admin` that decide where the API listens and who may call it. */
const ADMIN_ACCESS = [
  ["listen"],
  ["disabled"],
  ["origins"],
  ["enforce_origin"],
  ["remote"],
  ["config", "load"],
];

function adminAddress({ url, socketPath }: Connection): { host: string; port: number } | undefined {
  const { hostname, port, protocol } = new URL(url);
  return socketPath
    ? undefined
    : { host: hostname, port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

function adminPorts(config: unknown): number[] {
  const listen = [stringAt(config, "admin", "listen"), stringAt(config, "admin", "remote", "listen")];
  return listen.flatMap((address) => parseListener(address ?? "")?.port ?? []);
}

/** Compares only the port where possible, because any name may resolve to Caddy's own host. */
function isOwnAdmin(host: string, port: number, config: unknown, connection: Connection): boolean {
  const own = adminAddress(connection);
  if (adminPorts(config).includes(port)) return true;
  return own?.port === port && (own.host === host.replace(/\.$/, "") || (port !== 80 && port !== 443));
}

/** The danger of routing to a backend that is more sensitive than a web app. */
export function backendDangers(backend: Backend, config: unknown, connection: Connection): string[] {
  const { tcp } = backend;
  const isAdmin = tcp && isOwnAdmin(tcp.host, tcp.port, config, connection);
  const target = isAdmin ? "the port of this Caddy's admin API" : describeSensitiveTarget(backend);
  return target ? [describeExposure(target, backend)] : [];
}

/** A proxy that adds a credential to its requests sends it to any new backend too. */
export function credentialDangers(proxy: JsonObject, backend: Backend): string[] {
  const sent = [
    ["headers", "request"],
    ["health_checks", "active", "headers"],
    ["transport", "env"],
    ["rewrite"],
  ];
  const names = sent
    .flatMap((path) => objectsIn(valueAt(proxy, path)))
    .flatMap(({ fields }) => Object.entries(fields))
    .filter(([name, value]) =>
      [value].flat().some((item) => typeof item === "string" && isCredential(name, item)),
    )
    .map(([name]) => name);
  if (names.length === 0) return [];
  return [
    `The site sends credentials to its backend (${names.join(", ")}), and ${formatBackend(backend)} would get them.`,
  ];
}

function isCredential(name: string, value: string): boolean {
  return /\{(env|file)\./.test(value) || secretsIn(name, value.replace(/\{[\w.-]+\}/g, "")).some(Boolean);
}

/** The ways in which a config change may lock this connection out of the admin API. */
export function lockoutDangers(before: unknown, after: unknown, connection: Connection): string[] {
  const changes = ADMIN_ACCESS.flatMap((setting) => {
    const [from, to] = [before, after].map(
      (config) => valueAt(fieldsAt(config, "admin"), setting) || undefined,
    );
    return same(from, to) ? [] : [describeAdminChange(setting.join("."), to)];
  });

  const [sitesBefore, sitesAfter] = [before, after].map((config) => sitesToAdminApi(config, connection));
  const kept = new Set(sitesAfter?.map(fingerprint));
  for (const site of sitesBefore ?? []) {
    if (!kept.has(fingerprint(site))) changes.push(`Changes site ${site.id}, which leads to the admin API`);
  }

  const [sharedBefore, sharedAfter] = [before, after].map((config) =>
    serversOf(config).some((server) => adminPorts(config).some((port) => listensOn(server, port))),
  );
  if (sharedAfter && !sharedBefore) changes.push("Puts a server on the port of the admin API");

  return changes.map(
    (change) => `${change}: "${connection.name}" may be locked out, which would also prevent an undo.`,
  );
}

function describeAdminChange(setting: string, to: unknown): string {
  if (setting === "disabled" && to)
    return "Closes the admin API until Caddy is restarted with another config";
  if (setting !== "listen") return `Changes admin.${setting}, which controls access to the admin API`;
  return `Moves the admin API to ${to ?? `its default address (CADDY_ADMIN, else localhost:${DEFAULT_ADMIN_PORT})`}`;
}

/** The sites through which this connection may be reaching the admin API. */
function sitesToAdminApi(config: unknown, connection: Connection): Site[] {
  const own = adminAddress(connection);
  if (!own) return [];
  const byName = serversOf(config)
    .filter((server) => listensOn(server, own.port))
    .flatMap((server) => siteServing(server, own.host) ?? []);
  const ports = [DEFAULT_ADMIN_PORT, ...adminPorts(config)];
  const isAdmin = (dial: string) =>
    dial === stringAt(config, "admin", "listen") || ports.includes(parseListener(dial)?.port ?? 0);
  const byBackend = sitesOf(config).filter((site) => !site.shadowed && upstreamsOf(site).some(isAdmin));
  return [...new Map([...byName, ...byBackend].map((site) => [site.id, site])).values()];
}

function fingerprint(site: Site): string {
  return [site.id, site.server.listen, behaviourOf([site])].join(" ");
}
