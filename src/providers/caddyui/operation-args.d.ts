// Generated from the operations' schemas by `npm run reference`. Do not edit.
export {};

declare module "../../provider-api/call.ts" {
  interface OperationArgs {
    "caddyui.check_proxy_host_deployment": { id: string; server_id?: string };
    "caddyui.check_raw_route_deployment": { id: string; server_id?: string };
    "caddyui.create_certificate": { name: string; server_id?: string; domains?: string | Array<string>; source?: "pem" | "path" | "managed"; cert_pem?: string; key_pem?: string; cert_path?: string | null; key_path?: string | null; dns_provider?: string | null; dns_profile_id?: string | null };
    "caddyui.create_proxy_host": { domains: string | Array<string>; forward_host: string; forward_port: number; server_id?: string; forward_scheme?: "http" | "https"; enabled?: boolean; ssl_enabled?: boolean; ssl_forced?: boolean; http2_support?: boolean; websocket_support?: boolean; block_common_exploits?: boolean; basicauth_enabled?: boolean; compression_enabled?: boolean; security_headers_enabled?: boolean; maintenance_mode?: boolean; sticky_sessions?: boolean; cors_enabled?: boolean; disable_access_log?: boolean; add_request_id?: boolean; hsts_preload?: boolean; force_http1?: boolean; certificate_id?: number; max_request_body_mb?: number; upstream_timeout_sec?: number; keepalive_conns?: number; max_conns_per_host?: number; upstream_retries?: number; health_check_interval_sec?: number; extra_upstreams?: string | Array<string> | null; access_list?: string | Array<string> | null; ip_blocklist?: string | Array<string> | null; cors_origins?: string | Array<string> | null; strip_resp_headers?: string | Array<string> | null; blocked_agents?: string | Array<string> | null; tags?: string | Array<string> | null; lb_policy?: string | null; health_check_uri?: string | null; health_check_method?: string | null; tls_min_version?: string | null; proxy_protocol?: string | null; upstream_sni?: string | null; maintenance_msg?: string | null; notes?: string | null; client_auth_ca_files?: string | null; client_auth_mode?: "off" | "request" | "require" | "verify_if_given" | "require_and_verify" };
    "caddyui.create_raw_route": { server_id?: string; label?: string | null; json_data?: string | Record<string, unknown> | Array<Record<string, unknown>>; caddyfile_src?: string; enabled?: boolean; force_ssl?: boolean; block_common_exploits?: boolean; certificate_id?: number };
    "caddyui.create_redirection": { domains: string | Array<string>; forward_domain: string; server_id?: string; forward_scheme?: "auto" | "http" | "https"; forward_http_code?: number; enabled?: boolean; preserve_path?: boolean; ssl_enabled?: boolean; ssl_forced?: boolean; certificate_id?: number; tags?: string | Array<string> | null; notes?: string | null };
    "caddyui.delete_certificate": { id: string; server_id?: string };
    "caddyui.delete_proxy_host": { id: string; server_id?: string };
    "caddyui.delete_raw_route": { id: string; server_id?: string };
    "caddyui.delete_redirection": { id: string; server_id?: string };
    "caddyui.disable_proxy_host": { id: string; server_id?: string };
    "caddyui.disable_raw_route": { id: string; server_id?: string };
    "caddyui.disable_redirection": { id: string; server_id?: string };
    "caddyui.enable_proxy_host": { id: string; server_id?: string };
    "caddyui.enable_raw_route": { id: string; server_id?: string };
    "caddyui.enable_redirection": { id: string; server_id?: string };
    "caddyui.expose_domain": { domain: string; to: string; server_id?: string };
    "caddyui.get_caddy_version": { server_id?: string };
    "caddyui.get_certificate": { id: string; server_id?: string };
    "caddyui.get_certificate_status": { id: string; server_id?: string };
    "caddyui.get_proxy_host": { id: string; server_id?: string };
    "caddyui.get_raw_route": { id: string; server_id?: string };
    "caddyui.get_redirection": { id: string; server_id?: string };
    "caddyui.get_system_stats": { server_id?: string };
    "caddyui.get_version": Record<string, never>;
    "caddyui.list_certificates": { server_id?: string };
    "caddyui.list_live_upstreams": { server_id?: string };
    "caddyui.list_proxy_hosts": { server_id?: string };
    "caddyui.list_raw_routes": { server_id?: string };
    "caddyui.list_redirections": { server_id?: string };
    "caddyui.list_servers": { probe_max?: number };
    "caddyui.list_unused_certificates": { server_id?: string };
    "caddyui.list_upstream_health": { server_id?: string };
    "caddyui.search_hosts": { query: string; server_id?: string };
    "caddyui.set_maintenance": { id: string; server_id?: string; maintenance: boolean; maintenance_msg?: string };
    "caddyui.sync_server": { server_id?: string };
    "caddyui.test_upstream": { host: string; port: number; scheme?: "http" | "https"; server_id?: string };
    "caddyui.update_certificate": { id: string; server_id?: string; name?: string; domains?: string | Array<string>; source?: "pem" | "path" | "managed"; cert_pem?: string; key_pem?: string; cert_path?: string | null; key_path?: string | null; dns_provider?: string | null; dns_profile_id?: string | null };
    "caddyui.update_proxy_host": { id: string; server_id?: string; domains?: string | Array<string>; forward_host?: string; forward_port?: number; forward_scheme?: "http" | "https"; enabled?: boolean; ssl_enabled?: boolean; ssl_forced?: boolean; http2_support?: boolean; websocket_support?: boolean; block_common_exploits?: boolean; basicauth_enabled?: boolean; compression_enabled?: boolean; security_headers_enabled?: boolean; maintenance_mode?: boolean; sticky_sessions?: boolean; cors_enabled?: boolean; disable_access_log?: boolean; add_request_id?: boolean; hsts_preload?: boolean; force_http1?: boolean; certificate_id?: number; max_request_body_mb?: number; upstream_timeout_sec?: number; keepalive_conns?: number; max_conns_per_host?: number; upstream_retries?: number; health_check_interval_sec?: number; extra_upstreams?: string | Array<string> | null; access_list?: string | Array<string> | null; ip_blocklist?: string | Array<string> | null; cors_origins?: string | Array<string> | null; strip_resp_headers?: string | Array<string> | null; blocked_agents?: string | Array<string> | null; tags?: string | Array<string> | null; lb_policy?: string | null; health_check_uri?: string | null; health_check_method?: string | null; tls_min_version?: string | null; proxy_protocol?: string | null; upstream_sni?: string | null; maintenance_msg?: string | null; notes?: string | null; client_auth_ca_files?: string | null; client_auth_mode?: "off" | "request" | "require" | "verify_if_given" | "require_and_verify" };
    "caddyui.update_raw_route": { id: string; server_id?: string; label?: string | null; json_data?: string | Record<string, unknown> | Array<Record<string, unknown>>; caddyfile_src?: string; enabled?: boolean; force_ssl?: boolean; block_common_exploits?: boolean; certificate_id?: number };
    "caddyui.update_redirection": { id: string; server_id?: string; domains?: string | Array<string>; forward_domain?: string; forward_scheme?: "auto" | "http" | "https"; forward_http_code?: number; enabled?: boolean; preserve_path?: boolean; ssl_enabled?: boolean; ssl_forced?: boolean; certificate_id?: number; tags?: string | Array<string> | null; notes?: string | null };
    "caddyui.validate_caddyfile": { caddyfile_src: string; server_id?: string };
    "caddyui.validate_raw_route": { json_data: string | Record<string, unknown> | Array<Record<string, unknown>>; server_id?: string };
  }
}
