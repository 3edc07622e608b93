/** Rows use Hetzner's field names, but hold each relation once. Replies derive the other side. */

export type Labels = Record<string, string>;
export type Architecture = "x86" | "arm";

export interface Deprecation {
  announced: string;
  unavailable_after: string;
}

export interface Row {
  id: number;
  name: string;
  labels: Labels;
  created: string;
}

export interface ProtectedRow extends Row {
  protection: { delete: boolean };
}

/** What a builder takes: a name, and any field whose default will not do. */
export type Init<T> = Partial<T> & { name: string };

export interface Attachment {
  network: number;
  ip: string;
  alias_ips: string[];
}

export interface Server extends Row {
  status:
    | "initializing"
    | "starting"
    | "running"
    | "stopping"
    | "off"
    | "deleting"
    | "migrating"
    | "rebuilding"
    | "unknown";
  server_type: string;
  location: string;
  image: number | null;
  iso: number | null;
  placement_group: number | null;
  private_net: Attachment[];
  primary_disk_size: number;
  rescue_enabled: boolean;
  backup_window: string | null;
  outgoing_traffic: number | null;
  ingoing_traffic: number | null;
  protection: { delete: boolean; rebuild: boolean };
  /** What the API never shows. */
  sim: {
    ignoresShutdown?: boolean;
    /** It runs, but nothing on it answers a load balancer. */
    failsHealthChecks?: boolean;
    boots?: number;
    rootPassword?: string | null;
    userData?: string;
    sshKeys?: number[];
    /** The level around which the CPU metric moves. */
    cpuPercent?: number;
  };
}

export interface Image extends Omit<ProtectedRow, "name"> {
  name: string | null;
  type: "system" | "app" | "snapshot" | "backup";
  status: "available" | "creating" | "unavailable";
  description: string;
  image_size: number | null;
  disk_size: number;
  created_from: { id: number; name: string } | null;
  bound_to: number | null;
  os_flavor: string;
  os_version: string | null;
  rapid_deploy: boolean;
  deprecation: Deprecation | null;
  deleted: string | null;
  architecture: Architecture;
}

export interface Volume extends ProtectedRow {
  size: number;
  server: number | null;
  location: string;
  status: "available" | "creating";
  format: string | null;
}

export interface Address extends ProtectedRow {
  type: "ipv4" | "ipv6";
  /** For IPv6, a /64 network. */
  ip: string;
  dns_ptr: { ip: string; dns_ptr: string }[];
  blocked: boolean;
}

export interface PrimaryIp extends Address {
  location: string;
  assignee_id: number | null;
  /** A server, unless it says otherwise. */
  assignee_type?: "server" | "load_balancer";
  auto_delete: boolean;
}

export interface FloatingIp extends Address {
  home_location: string;
  server: number | null;
  description: string | null;
}

export interface Subnet {
  type: "cloud" | "server" | "vswitch";
  ip_range: string;
  network_zone: string;
  vswitch_id?: number | null;
}

export interface Network extends ProtectedRow {
  ip_range: string;
  subnets: Subnet[];
  routes: { destination: string; gateway: string }[];
  expose_routes_to_vswitch: boolean;
}

export interface FirewallRule {
  direction: "in" | "out";
  protocol: "tcp" | "udp" | "icmp" | "esp" | "gre";
  port?: string | null;
  source_ips?: string[];
  destination_ips?: string[];
  description?: string | null;
}

export type ServerBinding =
  | { type: "server"; server: { id: number } }
  | { type: "label_selector"; label_selector: { selector: string } };

export interface Firewall extends Row {
  rules: FirewallRule[];
  applied_to: ServerBinding[];
}

export interface BalancerService {
  protocol: "tcp" | "http" | "https";
  listen_port: number;
  destination_port: number;
  proxyprotocol: boolean;
  health_check: {
    protocol: "tcp" | "http";
    port: number;
    interval: number;
    timeout: number;
    retries: number;
    http?: { domain: string | null; path: string; response: string; status_codes: string[]; tls: boolean };
  };
  http?: {
    cookie_name: string;
    cookie_lifetime: number;
    timeout_idle: number;
    sticky_sessions: boolean;
    certificates: number[];
    redirect_http: boolean;
  };
}

export type BalancerTarget = (ServerBinding | { type: "ip"; ip: { ip: string } }) & {
  use_private_ip?: boolean;
};

export interface LoadBalancer extends ProtectedRow {
  load_balancer_type: string;
  location: string;
  public_net: {
    enabled: boolean;
    ipv4: { ip: string; dns_ptr: string | null };
    ipv6: { ip: string; dns_ptr: string | null };
  };
  private_net: Attachment[];
  algorithm: { type: "round_robin" | "least_connections" };
  services: BalancerService[];
  targets: BalancerTarget[];
  outgoing_traffic: number | null;
  ingoing_traffic: number | null;
}

export interface Certificate extends Row {
  type: "uploaded" | "managed";
  certificate: string | null;
  domain_names: string[];
  fingerprint: string | null;
  not_valid_before: string | null;
  not_valid_after: string | null;
  status: {
    issuance: "pending" | "completed" | "failed";
    renewal: "scheduled" | "pending" | "failed" | "unavailable";
    error: { code: string; message: string } | null;
  } | null;
}

export interface SshKey extends Row {
  public_key: string;
  fingerprint: string;
}

export interface PlacementGroup extends Row {
  type: "spread";
}

export interface Rrset {
  /** `<name>/<type>` */
  id: string;
  name: string;
  type: string;
  ttl: number | null;
  labels: Labels;
  protection: { change: boolean };
  records: { value: string; comment: string }[];
}

export interface Zone extends ProtectedRow {
  mode: "primary" | "secondary";
  ttl: number;
  status: "ok" | "updating" | "error";
  primary_nameservers: { address: string; port: number; tsig_key?: string; tsig_algorithm?: string }[];
  delegation_status: "valid" | "partially-valid" | "invalid" | "lame" | "unregistered" | "unknown";
  rrsets: Rrset[];
}

export interface Subaccount extends Row {
  username: string;
  home_directory: string;
  description: string;
  access_settings: Record<string, boolean>;
  sim: { password?: string };
}

export interface BoxSnapshot extends Row {
  description: string;
  is_automatic: boolean;
  stats: { size: number; size_filesystem: number };
}

export interface StorageBox extends ProtectedRow {
  storage_box_type: string;
  location: string;
  status: "initializing" | "active" | "locked";
  username: string;
  access_settings: Record<string, boolean>;
  snapshot_plan: {
    max_snapshots: number;
    minute: number;
    hour: number;
    day_of_week: number | null;
    day_of_month: number | null;
  } | null;
  /** Bytes of live data. Snapshots come on top. */
  size_data: number;
  subaccounts: Subaccount[];
  snapshots: BoxSnapshot[];
  /** Folders are paths from the box's root, such as `backups/db`. */
  sim: { password?: string; folders?: string[] };
}
