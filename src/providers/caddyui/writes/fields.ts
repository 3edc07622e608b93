import * as z from "zod";
import type { ResourceType } from "../api/resource-types.ts";

type Shape = Record<string, z.ZodType>;

const flag = z.boolean().optional();
const count = z.int().min(0).optional();
const port = z.int().min(1).max(65_535);
const list = z.union([z.string(), z.array(z.string())]);

/** Nullable, so that a request to clear a field gets an explanation instead of being dropped. */
const text = z.string().nullish();
const optionalList = list.nullish();

const domains = list.describe("A list, or names separated by commas");
const certificateId = count.describe("An uploaded certificate on the same server. Default: automatic");

function each(names: string, schema: z.ZodType): Shape {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, schema]));
}

export const routeJson = z
  .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.record(z.string(), z.unknown()))])
  .describe("One Caddy route, or a list of them");

export const caddyfileText = z.string().meta({ secret: true, script: true });

export interface Writable {
  /** The fields that a create requires. They are optional in an update. */
  required: Shape;
  optional: Shape;
  /** Stackhand's defaults for a create. CaddyUI's own defaults give a disabled row without TLS. */
  defaults: Record<string, unknown>;
}

export const WRITABLE: Record<ResourceType["kind"], Writable> = {
  proxy_host: {
    required: { domains, forward_host: z.string().describe("As Caddy reaches it"), forward_port: port },
    optional: {
      forward_scheme: z.enum(["http", "https"]).optional(),
      ...each(
        `enabled ssl_enabled ssl_forced http2_support websocket_support block_common_exploits basicauth_enabled
        compression_enabled security_headers_enabled maintenance_mode sticky_sessions cors_enabled
        disable_access_log add_request_id hsts_preload force_http1`,
        flag,
      ),
      certificate_id: certificateId,
      ...each(
        `max_request_body_mb upstream_timeout_sec keepalive_conns max_conns_per_host upstream_retries`,
        count,
      ),
      health_check_interval_sec: z.int().min(1).optional(),
      extra_upstreams: optionalList.describe("More backends, each host:port"),
      ...each("access_list ip_blocklist cors_origins strip_resp_headers blocked_agents tags", optionalList),
      ...each(
        `lb_policy health_check_uri health_check_method tls_min_version proxy_protocol upstream_sni
        maintenance_msg notes client_auth_ca_files`,
        text,
      ),
      client_auth_mode: z
        .enum(["off", "request", "require", "verify_if_given", "require_and_verify"])
        .optional(),
    },
    defaults: { enabled: true, ssl_enabled: true, http2_support: true, websocket_support: true },
  },
  redirection: {
    required: { domains, forward_domain: z.string().describe("Without a scheme") },
    optional: {
      forward_scheme: z.enum(["auto", "http", "https"]).optional(),
      forward_http_code: z.int().min(300).max(308).optional().describe("Default: 301"),
      ...each("enabled preserve_path ssl_enabled ssl_forced", flag),
      certificate_id: certificateId,
      tags: optionalList,
      notes: text,
    },
    defaults: { enabled: true, ssl_enabled: true, preserve_path: true },
  },
  raw_route: {
    required: {},
    optional: {
      label: text,
      json_data: routeJson.optional(),
      caddyfile_src: caddyfileText.optional().describe("A site block. Up to 2.68.12 it is only stored"),
      ...each("enabled force_ssl block_common_exploits", flag),
      certificate_id: certificateId,
    },
    defaults: { enabled: true },
  },
  certificate: {
    required: { name: z.string().min(1) },
    optional: {
      domains: domains.optional().describe("Default: those in cert_pem"),
      source: z.enum(["pem", "path", "managed"]).optional(),
      cert_pem: z.string().optional(),
      key_pem: z.string().meta({ secret: true }).optional(),
      ...each("cert_path key_path dns_provider dns_profile_id", text),
    },
    defaults: { source: "pem" },
  },
};

/** These fields never reach Caddy, so changing them needs no sync. */
export const METADATA_FIELDS = ["notes", "tags", "label", "name"];

/** CaddyUI leaves these fields out of its replies unless the token has the scope `full`. */
export const WITHHELD_FIELDS = ["key_pem", "key_path", "cert_path"];

export function fieldNames({ kind }: ResourceType): string[] {
  const { required, optional } = WRITABLE[kind];
  return Object.keys({ ...required, ...optional });
}
