import { noNumber, noText, timestamps } from "./columns.ts";
import { identity, type World } from "./world.ts";

const SERVER_COLUMNS = {
  description: noText,
  ip: "host.docker.internal",
  ip_previous: noText,
  port: 22,
  user: "root",
  team_id: 0,
  private_key_id: 0,
  high_disk_usage_notification_sent: false,
  unreachable_notification_sent: false,
  log_drain_notification_sent: false,
  unreachable_count: 0,
  validation_logs: noText,
  swarm_cluster: noText,
  traefik_outdated_info: null,
  server_metadata: null,
  hetzner_server_id: noNumber,
  hetzner_server_status: noText,
  vultr_instance_id: noText,
  digitalocean_droplet_id: noNumber,
  cloud_provider_token_id: noNumber,
  sentinel_updated_at: noText,
  deleted_at: noText,
};

const SERVER_SETTINGS = {
  /** Set to false to make the server unreachable. */
  is_reachable: true,
  is_usable: true,
  concurrent_builds: 2,
  server_timezone: "UTC",
  deployment_queue_limit: 25,
  connection_timeout: 10,
  dynamic_timeout: 3600,
  force_disabled: false,
  force_server_cleanup: true,
  force_docker_cleanup: true,
  disable_application_image_retention: false,
  generate_exact_labels: false,
  is_build_server: false,
  /** Null until it is set, and then `roleOf` takes it from the flag. */
  server_role: noText,
  is_cloudflare_tunnel: false,
  is_jump_server: false,
  is_logdrain_axiom_enabled: false,
  is_logdrain_custom_enabled: false,
  is_logdrain_highlight_enabled: false,
  is_logdrain_newrelic_enabled: false,
  is_metrics_enabled: false,
  is_sentinel_enabled: true,
  is_sentinel_debug_enabled: false,
  is_swarm_manager: false,
  is_swarm_worker: false,
  is_terminal_enabled: true,
  logdrain_axiom_api_key: noText,
  logdrain_axiom_dataset_name: noText,
  logdrain_custom_config: noText,
  logdrain_custom_config_parser: noText,
  logdrain_highlight_project_id: noText,
  logdrain_newrelic_base_uri: noText,
  logdrain_newrelic_license_key: noText,
  sentinel_metrics_history_days: 7,
  sentinel_metrics_refresh_rate_seconds: 10,
  sentinel_push_interval_seconds: 60,
  sentinel_token: noText,
  sentinel_custom_url: noText,
  docker_cleanup_frequency: "0 0 * * *",
  docker_cleanup_threshold: 80,
  delete_unused_volumes: false,
  delete_unused_networks: false,
  server_disk_usage_notification_threshold: 80,
  server_disk_usage_check_frequency: "0 23 * * *",
  wildcard_domain: noText,
};

const PROXY_CONFIGURATION = `name: coolify-proxy
services:
  traefik:
    image: 'traefik:v3.6'
    ports:
      - '80:80'
      - '443:443'
    command:
      - '--entrypoints.http.address=:80'
      - '--entrypoints.https.address=:443'
      - '--certificatesresolvers.letsencrypt.acme.httpchallenge=true'
      - '--providers.docker=true'
`;

type Identity = ReturnType<typeof identity>;

export interface Destination extends Identity {
  name: string;
  network: string;
  server_id: number;
}

/** A destination with the server that it is on. */
export interface Placed {
  server: Server;
  destination: Destination;
}

export interface CleanupExecution extends Omit<Identity, "id"> {
  status: "running" | "success" | "failed";
  message: string | null;
  finished_at: string | null;
}

interface ServerSim {
  destinations: Destination[];
  /** What the next validation finds. One with `install` turns `no_docker` into `ready`. */
  host: "ready" | "unreachable" | "no_docker";
  /** The proxy does not come back from a restart. */
  proxyFails: boolean;
  /** While set, cleanups fail with this message. */
  cleanupFailure: string | null;
  /** Newest first. */
  cleanups: CleanupExecution[];
}

export type Server = Identity &
  typeof SERVER_COLUMNS & {
    name: string;
    proxy: {
      type: "TRAEFIK" | "CADDY" | "NGINX" | "NONE";
      status: string;
      redirect_enabled?: boolean;
      redirect_url?: string | null;
      last_saved_proxy_configuration: string | null;
    };
    settings: typeof SERVER_SETTINGS & { id: number; server_id: number };
    sim: ServerSim;
  };

export type ServerInit = Partial<Omit<Server, "id" | "settings" | "sim">> & {
  name: string;
  settings?: Partial<Server["settings"]>;
  sim?: Partial<Omit<ServerSim, "destinations">>;
};

/** The first server is the Coolify host, whose id is 0. */
export function addServer(world: World, { settings, sim, ...columns }: ServerInit): Server {
  const row = identity(world, "servers");
  const id = row.id - 1;
  const server: Server = {
    ...row,
    id,
    ...SERVER_COLUMNS,
    proxy: { type: "TRAEFIK", status: "running", last_saved_proxy_configuration: PROXY_CONFIGURATION },
    ...columns,
    settings: {
      id: row.id,
      server_id: id,
      ...SERVER_SETTINGS,
      ...timestamps(world.jobs.now),
      sentinel_token: world.random.secret(64),
      logdrain_axiom_api_key: world.random.secret(32),
      ...settings,
    },
    sim: { destinations: [], host: "ready", proxyFails: false, cleanupFailure: null, cleanups: [], ...sim },
  };
  addDestination(world, server, "coolify");
  world.state.servers.push(server);
  return server;
}

/** A server as the API makes it: of no use until it has been validated. */
export function addUnvalidatedServer(world: World, init: ServerInit): Server {
  return addServer(world, {
    ...init,
    proxy: { type: "TRAEFIK", status: "exited", last_saved_proxy_configuration: null },
    settings: { ...init.settings, is_reachable: false, is_usable: false, logdrain_axiom_api_key: null },
    sim: { host: world.state.newHosts },
  });
}

export function addDestination(world: World, server: Server, network: string): Destination {
  const row = identity(world, "destinations");
  const destination = { ...row, id: row.id - 1, name: network, network, server_id: server.id };
  server.sim.destinations.push(destination);
  return destination;
}

export function isFunctional(server: Server): boolean {
  return server.settings.is_reachable && server.settings.is_usable;
}

export function isSwarm({ settings }: Server): boolean {
  return settings.is_swarm_manager || settings.is_swarm_worker;
}

export function roleOf({ settings }: Server): string {
  return settings.server_role ?? (settings.is_build_server ? "build" : "both");
}

export function runsProxy({ proxy, settings }: Server): boolean {
  return proxy.type !== "NONE" && !settings.is_build_server;
}

export function generatedDomain(label: string, { id, ip, settings }: Server): string {
  const base = new URL(settings.wildcard_domain ?? `http://${id === 0 ? "127.0.0.1" : ip}.sslip.io`);
  return `${base.protocol}//${label}.${base.host}`;
}
