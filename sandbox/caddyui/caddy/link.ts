import type { Pushed, Server } from "../model/server.ts";
import { memoryCaddy } from "./memory.ts";
import { realCaddy } from "./real.ts";

export interface CaddyUpstream {
  address: string;
  num_requests: number;
  fails: number;
}

/** What CaddyUI asks of a Caddy. Each call rejects with the reason when it fails. */
export interface CaddyLink {
  config(): Promise<unknown>;
  /** Puts `pushed` in place of CaddyUI's part of `current`. */
  load(pushed: Pushed, current: unknown): Promise<void>;
  /** Gives the Caddy JSON for Caddyfile text. */
  adapt(text: string): Promise<unknown>;
  upstreams(): Promise<CaddyUpstream[]>;
}

export function linkTo(server: Server | undefined): CaddyLink {
  if (!server) return unreachable("server not found");
  if (server.sim.down) return unreachable("dial tcp: connect: connection refused");
  return server.sim.caddy ? realCaddy(server.sim.caddy) : memoryCaddy(server);
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function unreachable(reason: string): CaddyLink {
  const fail = () => Promise.reject(new Error(reason));
  return { config: fail, load: fail, adapt: fail, upstreams: fail };
}
