/** Each table lists the fields that the API reads, with the value that a create gives an omitted one. */
export const PROXY_HOST_FIELDS = {
  domains: "",
  forward_scheme: "http",
  forward_host: "",
  forward_port: 0,
  enabled: false,
  ssl_enabled: false,
  ssl_forced: false,
  http2_support: false,
  websocket_support: false,
  block_common_exploits: false,
  basicauth_enabled: false,
  compression_enabled: false,
  security_headers_enabled: false,
  maintenance_mode: false,
  sticky_sessions: false,
  cors_enabled: false,
  disable_access_log: false,
  add_request_id: false,
  hsts_preload: false,
  force_http1: false,
  certificate_id: 0,
  max_request_body_mb: 0,
  upstream_timeout_sec: 0,
  keepalive_conns: 0,
  max_conns_per_host: 0,
  upstream_retries: 0,
  health_check_interval_sec: 30,
  extra_upstreams: "[]",
  lb_policy: "",
  cors_origins: "*",
  health_check_uri: "",
  health_check_method: "GET",
  access_list: "",
  ip_blocklist: "",
  strip_resp_headers: "",
  blocked_agents: "",
  tags: "",
  tls_min_version: "",
  proxy_protocol: "",
  upstream_sni: "",
  maintenance_msg: "",
  notes: "",
  client_auth_mode: "",
  client_auth_ca_files: "",
};

export const REDIRECTION_FIELDS = {
  domains: "",
  forward_scheme: "auto",
  forward_domain: "",
  forward_http_code: 301,
  enabled: false,
  preserve_path: false,
  ssl_enabled: false,
  ssl_forced: false,
  certificate_id: 0,
  tags: "",
  notes: "",
};

export const RAW_ROUTE_FIELDS = {
  label: "",
  json_data: "",
  caddyfile_src: "",
  enabled: false,
  force_ssl: false,
  block_common_exploits: false,
  certificate_id: 0,
  listen: "",
};

export const CERTIFICATE_FIELDS = {
  name: "",
  domains: "",
  source: "pem",
  cert_pem: "",
  key_pem: "",
  cert_path: "",
  key_path: "",
  dns_provider: "",
  dns_profile_id: "",
};

export type Fields = Record<string, string | number | boolean>;

export interface Row {
  id: number;
  server_id: number;
  /** 0 for a row that an admin made. */
  owner_id: number;
  created_at: string;
  updated_at: string;
  /** What the database or the world knows and `/api/v1` never shows. */
  sim: Hidden;
}

export interface Hidden {
  /** Rows of one type with the same text here are paired copies on different servers. */
  pair?: string;
  /** Proxy host: names added in the web form. With any, and the flag on, every visitor gets 401. */
  basicAuthUsers?: string[];
  /** Proxy host: CaddyUI made its entries in `state.dns`, so a delete removes them. */
  ownsDnsRecord?: boolean;
  monitoringOff?: boolean;
  /** Proxy host: the last background request to its public name. */
  app?: { app_status: string; app_code?: number; app_latency_ms?: number; app_error?: string };
  /** Certificate: Caddy cannot load it, as with a missing file or a key that does not match. */
  broken?: boolean;
  /** Managed certificate: overrides for its entry in `managed-status`. */
  managed?: Partial<ManagedStatus>;
}

export interface ManagedStatus {
  status: string;
  expires_at: string;
  issuer: string;
  error: string;
  lifecycle_phase: string;
  lifecycle_message: string;
  lifecycle_at: string;
}

export type ProxyHost = Row & typeof PROXY_HOST_FIELDS;
export type Redirection = Row & typeof REDIRECTION_FIELDS;
export type RawRoute = Row & typeof RAW_ROUTE_FIELDS;
export type Certificate = Row & typeof CERTIFICATE_FIELDS;

/** Commas only: a space does not separate. */
export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export function onServer<R extends Row>(rows: readonly R[], serverId: number): R[] {
  return rows.filter((row) => row.server_id === serverId);
}

export function upstreamAddress(host: ProxyHost): string {
  return `${host.forward_host}:${host.forward_port}`;
}

export function extraUpstreams(host: ProxyHost): string[] {
  const list = parseJson(host.extra_upstreams);
  return Array.isArray(list) && list.every((item) => typeof item === "string") ? list : [];
}

/** Undefined when it does not parse. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function timestamp(at = Date.now()): string {
  return new Date(at).toISOString().replace(/\.\d+Z$/, "Z");
}
