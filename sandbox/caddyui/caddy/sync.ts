import { type Certificate, onServer, type Row } from "../model/rows.ts";
import type { Server } from "../model/server.ts";
import { has } from "../model/version.ts";
import { type CaddyUiState, findServer, type SyncRecord, type World } from "../model/world.ts";
import { buildConfig } from "./build.ts";
import { linkTo, reasonOf } from "./link.ts";

/** Never rejects: it is up to the caller to look at the outcome, and `/api/v1` does not. */
export function sync(world: World, server_id: number, { evenIfEmpty = false } = {}): Promise<SyncRecord> {
  const { state } = world;
  const done = world.syncQueue.then(async () => {
    const record: SyncRecord = await attempt(state, server_id, evenIfEmpty).then(
      (outcome) => ({ server_id, outcome }),
      (error: unknown) => ({ server_id, outcome: "failed", error: reasonOf(error) }),
    );
    state.syncs.push(record);
    return record;
  });
  world.syncQueue = done;
  return done;
}

async function attempt(state: CaddyUiState, id: number, evenIfEmpty: boolean): Promise<"pushed" | "skipped"> {
  const server = findServer(state, id);
  if (!server) throw new Error(`syncCaddy: unknown server ${id}: sql: no rows in result set`);
  if (server.type === "external") return "skipped";
  if (server.sim.held && has(state, "syncHold")) throw held(server);
  const rows: Row[] = [...state.proxyHosts, ...state.redirections, ...state.rawRoutes, ...state.certificates];
  if (onServer(rows, id).length === 0 && !evenIfEmpty) return "skipped";
  await push(state, server);
  return "pushed";
}

async function push(state: CaddyUiState, server: Server): Promise<void> {
  const { sim } = server;
  const caddy = linkTo(server);
  const pushed = buildConfig(state, server.id);
  const current = await caddy.config().catch((error: unknown) => {
    throw new Error(`fetch current config: ${reasonOf(error)}`);
  });

  if (sim.rejects) throw rejected("loading config: loading new config: the config was refused");
  const broken = pushed.certificates.find(isBroken);
  if (broken) throw rejected(`loading config: loading new config: tls: cannot load certificate ${broken.id}`);
  if (sim.failsChecks && has(state, "syncHold")) {
    // Loading and then restoring the earlier config comes to the same as not loading.
    sim.failsChecks = false;
    sim.held = true;
    throw held(server);
  }
  await caddy.load(pushed, current).catch((error: unknown) => {
    throw rejected(reasonOf(error));
  });
  sim.live = pushed;
  if (sim.failsAfterLoad) throw new Error("apply config: connection reset by peer");
}

/** Judged here, and by outline only, because no certificate is sent to a real Caddy. */
function isBroken({ source, cert_pem, key_pem, sim }: Certificate): boolean {
  const looksRight = cert_pem.includes("BEGIN CERTIFICATE") && key_pem.includes("PRIVATE KEY");
  return sim.broken ?? (source === "pem" && !looksRight);
}

function rejected(reason: string): Error {
  return new Error(`caddy rejected proposed config: ${reason}`);
}

function held(server: Server): Error {
  return new Error(`sync held for ${server.name}: checks failed after an earlier sync`);
}
