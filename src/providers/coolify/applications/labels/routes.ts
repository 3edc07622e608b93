import { Problem } from "../../../../core/problem.ts";
import type { JsonObject } from "../../../../core/result.ts";
import { type Address, addressesIn, hasSameHostAndPath, urlsIn } from "../../api/domains.ts";
import type { Login, Route } from "./generate.ts";
import type { Routed } from "./merge.ts";
import { type ParsedLabels, parseLabels, readLabels, type Site } from "./parse.ts";

export const PORT_FIELDS = ["ports_exposes", "is_static"];
export const LOGIN_FIELDS = [
  "is_http_basic_auth_enabled",
  "http_basic_auth_username",
  "http_basic_auth_password",
];

/** The fields that an application's labels are generated from. */
export const LABEL_FIELDS = [
  ...PORT_FIELDS,
  ...LOGIN_FIELDS,
  "domains",
  "noindex_domains",
  "redirect",
  "is_force_https_enabled",
  "is_gzip_enabled",
  "is_stripprefix_enabled",
  "is_container_label_escape_enabled",
];

/** The same cost that Coolify uses. */
const BCRYPT_COST = 10;

/** The container's port for a domain that names none. */
export function mainPort({ is_static, ports_exposes }: JsonObject): string | undefined {
  return is_static ? "80" : urlsIn(ports_exposes)[0];
}

/** The route settings that these fields define. */
function settingsIn(fields: JsonObject): Partial<Route> {
  const flags = Object.entries({
    forceHttps: fields.is_force_https_enabled,
    gzip: fields.is_gzip_enabled,
    stripPrefix: fields.is_stripprefix_enabled,
    escaped: fields.is_container_label_escape_enabled,
  }).flatMap(([name, value]) => (value === undefined ? [] : [[name, Boolean(value)]]));
  return {
    ...Object.fromEntries(flags),
    ...(fields.redirect !== undefined && { redirect: fields.redirect }),
  };
}

/** The route that the record describes. Before 4.2 the record hides its flags, which are on by default. */
function recordedRoute(row: JsonObject): Route {
  const flags = { forceHttps: true, gzip: true, stripPrefix: true, escaped: true, noindex: false };
  const address = { secure: true, host: "", path: "/", port: mainPort(row) };
  return { ...flags, ...address, redirect: "both", login: undefined, ...settingsIn(row) };
}

export function parseStored(row: JsonObject, text: string): ParsedLabels {
  return parseLabels(text, String(row.uuid), recordedRoute(row));
}

/** The routes that the stored labels describe, where they can be read. */
export function labelledRoutes(row: JsonObject): Route[] {
  const text = readLabels(row);
  return typeof text === "string" ? parseStored(row, text).sites.map(({ route }) => route) : [];
}

async function loginFor(row: JsonObject, stored: Login | undefined): Promise<Login | undefined> {
  const { http_basic_auth_username: user, http_basic_auth_password: password } = row;
  if (!row.is_http_basic_auth_enabled || !user || password === null) return undefined;
  if (password === undefined) {
    if (stored) return { ...stored, user: String(user) };
    throw new Problem(
      "invalid_arguments",
      "Coolify hides http_basic_auth_password, which the labels need. Pass it too.",
    );
  }
  const { compare, hash } = await import("bcryptjs");
  const text = String(password).trim();
  const fits = stored && (await compare(text, stored.hash).catch(() => false));
  return { user: String(user), hash: fits ? stored.hash : await hash(text, BCRYPT_COST) };
}

/** A domain keeps its own custom labels. A new one gets those of the domain that it replaces, or else of the first. */
function sourceOf(address: Address, index: number, wanted: Address[], sites: Site[]): Site | undefined {
  const same = sites.filter(({ route }) => hasSameHostAndPath(route, address));
  const replaced = sites[index];
  const isReplaced = replaced && !wanted.some((other) => hasSameHostAndPath(other, replaced.route));
  return (
    same.find(({ route }) => route.secure === address.secure) ?? same[0] ?? (isReplaced ? replaced : sites[0])
  );
}

/** The routes after a write. A setting that `changes` does not name keeps its value from the labels, not the record. */
export async function routesAfter(row: JsonObject, changes: JsonObject, sites: Site[]): Promise<Routed[]> {
  const after = { ...row, ...changes };
  const changesAny = (fields: string[]) => fields.some((name) => name in changes);
  const recorded = addressesIn(row.fqdn);
  const wanted: Address[] =
    "domains" in changes
      ? addressesIn(changes.domains)
      : sites.map(({ route }) => ({
          ...route,
          port: recorded.find((one) => hasSameHostAndPath(one, route))?.port,
        }));
  const setsLogin = changesAny(LOGIN_FIELDS) || sites.length === 0;
  const login = setsLogin ? await loginFor(after, sites[0]?.route.login) : undefined;
  const unlisted = addressesIn(after.noindex_domains);

  return wanted.map(({ secure, host, path, port: ownPort }, index) => {
    const address = { secure, host, path, port: ownPort };
    const from = sourceOf(address, index, wanted, sites);
    const base = from?.route ?? recordedRoute(row);
    const hadOwnPort = recorded.some((one) => one.port && hasSameHostAndPath(one, base));
    const setsPort = changesAny(PORT_FIELDS) || ("domains" in changes && (ownPort || hadOwnPort)) || !from;
    const keepsNoindex = hasSameHostAndPath(base, address) && !("noindex_domains" in changes);
    const route = {
      ...base,
      ...settingsIn(changes),
      ...address,
      port: setsPort ? (ownPort ?? mainPort(after)) : base.port,
      noindex: keepsNoindex ? base.noindex : unlisted.some((one) => hasSameHostAndPath(one, address)),
      login: setsLogin ? login : base.login,
      forward: hasSameHostAndPath(base, address) ? base.forward : undefined,
    };
    return { route, from };
  });
}
