import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { isStandardHandler } from "../../../provider-kit/caddy/handlers.ts";
import { listAt, objectsIn } from "../../../provider-kit/caddy/json.ts";
import {
  CERTIFICATE,
  domainsOf,
  type ResourceType,
  type Row,
  routesOf,
  textOf,
} from "../api/resource-types.ts";
import type { LocatedRow } from "../api/rows.ts";
import type { CaddyServer } from "../api/servers.ts";
import { isOlderThanRelease } from "../api/version.ts";
import { isMatchingKey, readLeaf } from "../pem.ts";
import { WITHHELD_FIELDS } from "./fields.ts";
import { invalid } from "./values.ts";

/** A row that is about to be created or changed. */
export interface RowEdit {
  type: ResourceType;
  server: CaddyServer;
  before?: Row;
  /** Only the fields that differ from `before`. */
  changes: JsonObject;
  after: JsonObject;
  /** The server's other rows, of all types. */
  others: LocatedRow[];
}

/** The first version that turns `caddyfile_src` into a route. */
const TEXT_IS_ADAPTED = "2.68.13";

const SOURCE_NEEDS: Record<string, string[]> = {
  pem: ["cert_pem", "key_pem"],
  path: ["cert_path", "key_path"],
  managed: ["domains", "dns_provider"],
};

/** Throws for an edit that CaddyUI would store although it cannot work. Returns warnings about lesser problems. */
export async function enforceRules(context: Context, edit: RowEdit): Promise<string[]> {
  await requireVersion(context, edit);
  if (edit.type === CERTIFICATE) return certificateRules(edit);
  requireUsableTls(edit);
  if (edit.type.kind === "redirection") return redirectRules(edit);
  return edit.type.kind === "raw_route" ? rawRouteRules(edit) : loginRules(edit);
}

/** An older version silently drops the fields that it does not know. */
async function requireVersion(context: Context, { changes }: RowEdit): Promise<void> {
  const need = async (release: string, what: string, fix = "Upgrade it, or leave that out.") => {
    if (await isOlderThanRelease(context, release))
      throw new Problem("unsupported", `This CaddyUI is too old for ${what}. ${fix}`);
  };
  if (changes.client_auth_mode || changes.client_auth_ca_files)
    await need("2.64.0", "client certificates, which came in 2.64.0");
  if (changes.basicauth_enabled)
    await need("2.52.6", "a host's basic auth, which it would store and not enforce before 2.52.6");
  if (changes.source === "managed" || changes.dns_provider)
    await need("2.17.0", "managed certificates, which came in 2.17.0");
  if (changes.caddyfile_src && !changes.json_data) {
    await need(
      TEXT_IS_ADAPTED,
      '"caddyfile_src" alone: up to 2.68.12 the text is stored and never reaches Caddy',
      'Pass "json_data".',
    );
  }
}

function requireUsableTls({ changes, after, others, server }: RowEdit): void {
  const touched = "ssl_forced" in changes || "ssl_enabled" in changes;
  if (touched && after.ssl_forced && !after.ssl_enabled && !after.certificate_id) {
    throw invalid(
      'With "ssl_forced" and no TLS, visitors are sent to an address that does not answer. Set "ssl_forced" to false, or "ssl_enabled" to true.',
    );
  }
  const id = changes.certificate_id;
  if (id && !others.some(({ type, row }) => type === CERTIFICATE && row.id === id)) {
    throw new Problem(
      "not_found",
      `"${server.name}" has no certificate ${id}. caddyui.list_certificates lists those of each server.`,
    );
  }
}

function redirectRules({ type, changes, after }: RowEdit): string[] {
  const [target = ""] = textOf(after, "forward_domain").toLowerCase().split(/[/?#]/);
  const isTouched = changes.enabled || changes.domains || changes.forward_domain;
  if (!isTouched || !after.enabled || !domainsOf(type, after).includes(target)) return [];
  throw invalid(`${target} would redirect to itself, in a loop. Remove that name from "domains".`);
}

function loginRules({ before, changes }: RowEdit): string[] {
  if (!changes.basicauth_enabled) return [];
  const cause =
    "CaddyUI's API can neither add nor show basic-auth users, and without any the host asks for no login";
  if (before) return [`${cause}.`];
  throw new Problem(
    "unsupported",
    `${cause}. Create it with "enabled": false and without "basicauth_enabled", then have a person add the login in CaddyUI.`,
  );
}

/** Why `json_data` is not a valid list of routes, if it is not. */
export function findRouteError(row: JsonObject): string | undefined {
  const routes = routesOf(row);
  if (routes.length === 0) return '"json_data" must be JSON: one Caddy route, or a list of at least one.';
  const idle = routes.some((route) => listAt(route, "handle").length === 0);
  return idle ? 'Each route in "json_data" needs a "handle" list with at least one handler.' : undefined;
}

export function routeWarnings(row: JsonObject): string[] {
  const routes = routesOf(row);
  const handlers = objectsIn(routes).flatMap(({ path, fields }) =>
    path.at(-2) === "handle" ? [String(fields.handler)] : [],
  );
  const plugins = [...new Set(handlers.filter((name) => !isStandardHandler(name)))];
  const warnings: string[] = [];
  if (plugins.length > 0) {
    warnings.push(
      `Stock Caddy has no handler ${plugins.join(", ")}. Without its plugin, every sync of the server fails while this route is enabled.`,
    );
  }
  if (routes.some((route) => listAt(route, "match").length === 0)) {
    warnings.push('A route without "match" takes the requests for every domain.');
  }
  return warnings;
}

function rawRouteRules({ before, changes }: RowEdit): string[] {
  if (!("json_data" in changes)) {
    if (!before && !changes.caddyfile_src) throw invalid('Give "json_data" or "caddyfile_src".');
    return [];
  }
  const routeError = findRouteError(changes);
  if (routeError) throw invalid(routeError);
  const warnings = routeWarnings(changes);
  if (changes.caddyfile_src) {
    warnings.push(
      'Only one of the two reaches Caddy: "json_data" up to CaddyUI 2.68.12, "caddyfile_src" after it.',
    );
  } else if (before?.caddyfile_src) {
    warnings.push(
      "The route's Caddyfile text no longer applies. CaddyUI keeps it up to 2.68.12, and erases it after that.",
    );
  }
  return warnings;
}

/** Each sync includes all of a server's certificates, so one broken certificate makes every sync fail. */
function certificateRules({ before, changes, after }: RowEdit): string[] {
  const source = textOf(after, "source") || "pem";
  const hidden = (field: string) =>
    before !== undefined && WITHHELD_FIELDS.includes(field) && !(field in before);
  const missing = SOURCE_NEEDS[source]?.filter((field) => !after[field] && !hidden(field)) ?? [];
  if ("source" in changes && missing.length > 0) {
    throw invalid(`A certificate with the source "${source}" needs ${missing.join(" and ")}.`);
  }
  if (!changes.cert_pem && !changes.key_pem) return [];

  const leaf = readLeaf(textOf(after, "cert_pem"));
  if (!leaf)
    throw invalid('"cert_pem" is not a certificate in PEM form. Pass the whole chain, the leaf first.');
  if (textOf(changes, "cert_pem").includes("PRIVATE KEY")) {
    throw invalid(
      '"cert_pem" holds a private key, which CaddyUI would show to every token. Pass the key in "key_pem" only.',
    );
  }
  if ("key_pem" in after && !isMatchingKey(textOf(after, "cert_pem"), textOf(after, "key_pem"))) {
    throw invalid(
      '"key_pem" is not the key of "cert_pem". Pass the matching key, unencrypted and in PEM form.',
    );
  }
  return [];
}
