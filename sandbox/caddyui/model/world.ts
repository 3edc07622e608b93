import { SeededRandom } from "../../kit/random.ts";
import {
  type Certificate,
  type ProxyHost,
  type RawRoute,
  type Redirection,
  type Row,
  timestamp,
} from "./rows.ts";
import type { Server } from "./server.ts";
import { NEWEST_RELEASE, rank } from "./version.ts";

export type Scope = "full" | "read_only" | "proxy_write";

export interface User {
  id: number;
  email: string;
  role: "admin" | "user" | "view";
  groups: string[];
}

export interface Token {
  value: string;
  scope: Scope;
  user_id: number;
  /** Milliseconds since the epoch. */
  expires_at?: number;
}

/** How a backend behaves. With a `status` it answers; with a `failure` it does not. */
export interface Upstream {
  status?: number;
  failure?: "refused" | "timeout" | "unresolvable";
  /** Caddy's passive count, which stays 0 for a dead backend unless set here. */
  fails?: number;
}

export interface DnsRecord {
  ips: string[];
  /** Behind Cloudflare. */
  proxied?: boolean;
  /** Port 443 shows no publicly trusted certificate. */
  untrusted?: boolean;
}

export interface SyncRecord {
  server_id: number;
  outcome: "pushed" | "skipped" | "failed";
  error?: string;
}

export interface CaddyUiState {
  /** Such as `2.20.1`, or `dev` for what comes after the newest release. */
  version: string;
  /** What the update check finds; empty when the lookup fails. */
  latest: string;
  /** The caller's address is not on the IP allowlist. */
  blockedByAllowlist: boolean;
  /** Empty means that setup has not been done. */
  users: User[];
  /** Remove one to revoke it. */
  tokens: Token[];
  servers: Server[];
  proxyHosts: ProxyHost[];
  redirections: Redirection[];
  rawRoutes: RawRoute[];
  certificates: Certificate[];
  /** By `host:port`. An address missing here is really tried if it is loopback, and else is dead. */
  upstreams: Record<string, Upstream>;
  /** Public DNS, by name. */
  dns: Record<string, DnsRecord>;
  /** Every sync, with the error that the API drops. */
  syncs: SyncRecord[];
}

export type Table = "proxyHosts" | "redirections" | "rawRoutes" | "certificates";

export interface World {
  state: CaddyUiState;
  random: SeededRandom;
  lastIds: Map<string, number>;
  /** The end of the line of syncs. */
  syncQueue: Promise<unknown>;
}

export function createWorld(version = NEWEST_RELEASE): World {
  // Throws now, and not on the first request, for a version that cannot be read.
  rank(version);
  return {
    state: {
      version,
      latest: `v${NEWEST_RELEASE}`,
      blockedByAllowlist: false,
      users: [],
      tokens: [],
      servers: [],
      proxyHosts: [],
      redirections: [],
      rawRoutes: [],
      certificates: [],
      upstreams: {},
      dns: {},
      syncs: [],
    },
    random: new SeededRandom("caddyui"),
    lastIds: new Map(),
    syncQueue: Promise.resolve(),
  };
}

/** Ids count per table and are never used twice. */
export function takeId(world: World, table: Table | "servers" | "users", wanted?: number): number {
  const last = world.lastIds.get(table) ?? 0;
  const id = wanted ?? last + 1;
  world.lastIds.set(table, Math.max(last, id));
  return id;
}

/** The columns that every new row has. It gets its id once it is stored. */
export function blankRow(server_id: number, owner_id = 0): Row {
  const now = timestamp();
  return { id: 0, server_id, owner_id, created_at: now, updated_at: now, sim: {} };
}

export function findServer(state: CaddyUiState, id: number): Server | undefined {
  return state.servers.find((server) => server.id === id);
}
