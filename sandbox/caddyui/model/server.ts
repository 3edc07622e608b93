import type { Certificate } from "./rows.ts";

export type CaddyRoute = Record<string, unknown>;

/** What one sync gives Caddy. */
export interface Pushed {
  /** The routes of `srv0`. */
  routes: CaddyRoute[];
  /** Raw routes on ports of their own, by their `listen` text. */
  ownPorts: Record<string, CaddyRoute[]>;
  /** Copies, so that a later edit of the row does not show here. */
  certificates: Certificate[];
}

export interface RealCaddy {
  /** Such as `http://127.0.0.1:40123`. Loopback only. */
  adminUrl: string;
  /** Where it serves the sites, in plain HTTP, such as `127.0.0.1:40124`. Loopback only. */
  listen: string;
}

export interface Server {
  id: number;
  name: string;
  type: "managed" | "external";
  /** A background poll's opinion, so it does not follow `sim.down`. */
  status: "online" | "offline" | "unknown";
  version: string;
  tags: string[];
  last_contact_at: string | null;
  admin_url: string;
  sim: ServerSim;
}

export interface ServerSim {
  /** Without it, Caddy exists only as `live`. The switches below work either way. */
  caddy?: RealCaddy;
  /** The last config that Caddy accepted. */
  live: Pushed;
  /** Caddy cannot be reached. */
  down?: boolean;
  /** Caddy refuses every config. */
  rejects?: boolean;
  /** A sync goes live in its validation step and then reports a failure. */
  failsAfterLoad?: boolean;
  /** From 2.38.0: the next sync is rolled back and sets `held`. */
  failsChecks?: boolean;
  /** From 2.38.0: no sync runs until this is cleared. */
  held?: boolean;
  /** From 2.59.0: a delete here also removes the paired copies. */
  spreadsDeletes?: boolean;
  /** What deploy-status expects a name to resolve to. */
  publicIp?: string;
}
