import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { matchesHost } from "../../../provider-kit/caddy/routes.ts";
import { maskQuery } from "../../../provider-kit/caddy/secrets.ts";
import { describeExposure, describeSensitiveTarget } from "../../../provider-kit/caddy/sensitive-targets.ts";
import type { ResourceType } from "../api/resource-types.ts";
import { CERTIFICATE, domainsOf, RAW_ROUTE, textOf, upstreamsOf } from "../api/resource-types.ts";
import { refOf } from "../api/rows.ts";
import { readLeaf } from "../pem.ts";
import { bypassDangers } from "./bypasses.ts";
import { METADATA_FIELDS } from "./fields.ts";
import type { RowEdit } from "./rules.ts";
import { backendAt } from "./values.ts";

const PROTECTIONS =
  "ssl_enabled ssl_forced force_ssl block_common_exploits security_headers_enabled hsts_preload".split(" ");

const ACCESS =
  "basicauth_enabled access_list ip_blocklist blocked_agents client_auth_mode client_auth_ca_files".split(
    " ",
  );

/** Caddy expands these placeholders from its host's environment and files. */
const HOST_PLACEHOLDER = /\{(\$|(env|file|system)\.)/;

/** Lists the dangers of an edit. Throws if the edit would duplicate a domain that only one row may have. */
export function dangersOf(context: Context, edit: RowEdit): string[] {
  if (edit.type === CERTIFICATE) return certificateDangers(edit);
  return [
    ...takeovers(edit),
    ...domainDangers(context, edit),
    ...bypassDangers(context, edit),
    ...configDangers(edit),
    ...backendDangers(edit),
    ...loweredProtections(edit),
  ];
}

/** Caddy serves an uploaded certificate even if it is invalid, and requests no other for its names. */
function certificateDangers({ before, changes, others }: RowEdit): string[] {
  const leaf = readLeaf(textOf(changes, "cert_pem"));
  const uncovered = others
    .filter(({ row }) => before && row.enabled && row.certificate_id === before.id)
    .flatMap(({ type, row }) => domainsOf(type, row))
    .filter((domain) => leaf && !leaf.domains.some((name) => matchesHost(name, domain)));
  return [
    before &&
      changes.key_pem &&
      !("key_pem" in before) &&
      "Overwrites a private key that this token cannot read, and so cannot restore.",
    leaf &&
      leaf.expiresAt.getTime() < Date.now() &&
      `This certificate expired on ${leaf.expiresAt.toJSON()}, so browsers refuse the sites that use it.`,
    uncovered.length > 0 && `This certificate is not valid for ${uncovered.join(", ")}, which use it.`,
  ].filter((danger) => typeof danger === "string");
}

function destinationOf(type: ResourceType, row: JsonObject): string {
  if (type.kind === "redirection") return maskQuery(textOf(row, "forward_domain"));
  const scheme = row.forward_scheme === "https" ? "https://" : "";
  return upstreamsOf(type, row)
    .map((dial) => scheme + dial)
    .join(", ");
}

/** Applies to a disabled row too. Otherwise disabling, changing and enabling a row would avoid the plan. */
function takeovers({ type, before, changes, after }: RowEdit): string[] {
  if (!before || type === RAW_ROUTE) return [];
  const [oldDomains, kept] = [domainsOf(type, before), domainsOf(type, after)];
  const dropped = oldDomains.filter((domain) => !kept.includes(domain));
  const former = destinationOf(type, before);
  const moves = "forward_domain" in changes || former !== destinationOf(type, after);
  return [
    ...(moves
      ? oldDomains.map((domain) => `${domain} is already in use (${former}), and would be taken over.`)
      : []),
    ...(dropped.length > 0 ? [`Stops serving ${dropped.join(", ")}.`] : []),
  ];
}

/** Before 2.57.1 CaddyUI accepts duplicate domains, and no version checks those of raw routes. */
function domainDangers(context: Context, { type, before, changes, after, others }: RowEdit): string[] {
  const oldDomains = before ? domainsOf(type, before) : [];
  return domainsOf(type, after).flatMap((domain) => {
    const isNew = !oldDomains.includes(domain);
    const duplicates = others.filter(
      (other) => other.type !== CERTIFICATE && domainsOf(other.type, other.row).includes(domain),
    );
    const owner = duplicates.find((duplicate) => duplicate.type !== RAW_ROUTE);
    if (isNew && owner && type !== RAW_ROUTE) {
      throw new Problem(
        "conflict",
        `${domain} already belongs to ${refOf(context, owner)} on this server. Change or delete that one.`,
      );
    }
    if (!after.enabled || !(isNew || changes.enabled)) return [];
    return duplicates
      .filter(({ row }) => row.enabled)
      .map(
        (duplicate) =>
          `${refOf(context, duplicate)} also serves ${domain}, and only one of the two gets each request.`,
      );
  });
}

function configDangers({ changes }: RowEdit): string[] {
  if (changes.json_data || changes.caddyfile_src) {
    return ["It gives Caddy raw config, which can serve the files of its host and reach whatever it can."];
  }
  return Object.entries(changes)
    .filter(([field, value]) => !METADATA_FIELDS.includes(field) && HOST_PLACEHOLDER.test(String(value)))
    .map(([field]) => `"${field}" contains a placeholder that can expose secrets from Caddy's host.`);
}

/** Describes the service that is usually at an address, if it is more sensitive than a web app. */
export function describeSensitiveAddress(dial: string, adminUrl: string | undefined): string | undefined {
  const backend = backendAt(dial.replace(/^tcp[46]?\//, ""));
  if (!backend) return "an address that Stackhand cannot check";
  // Compare only the port, because any name may resolve to Caddy's own host.
  const adminPort = adminUrl && URL.canParse(adminUrl) ? Number(new URL(adminUrl).port) : undefined;
  return backend.tcp && backend.tcp.port === adminPort
    ? "the port of this Caddy's admin API"
    : describeSensitiveTarget(backend);
}

function isServing(row: JsonObject | undefined): boolean {
  return Boolean(row?.enabled && !row.maintenance_mode);
}

function backendDangers({ type, server, before, changes, after }: RowEdit): string[] {
  const isNewlyServed = isServing(after) && (!isServing(before) || "domains" in changes);
  const known = before && !isNewlyServed ? upstreamsOf(type, before) : [];
  return upstreamsOf(type, after)
    .filter((dial) => !known.includes(dial))
    .flatMap((dial) => {
      const what = describeSensitiveAddress(dial, server.adminUrl);
      return what ? [describeExposure(what, { dial })] : [];
    });
}

function loweredProtections({ before, changes, after }: RowEdit): string[] {
  if (!before) return [];
  return Object.entries(changes).flatMap(([field, value]) => {
    if (ACCESS.includes(field)) return [`Changes who may reach the site (${field}).`];
    const lowers =
      (PROTECTIONS.includes(field) && !value) ||
      (field === "disable_access_log" && value) ||
      (field === "tls_min_version" && String(value) < String(before[field] || "1.2")) ||
      (field === "forward_scheme" && before[field] === "https") ||
      (field.startsWith("cors_") && after.cors_enabled);
    return lowers ? [`Lowers a protection (${field}).`] : [];
  });
}
