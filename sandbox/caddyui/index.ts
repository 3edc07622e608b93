import { type ServerOptions, type Simulator, startServer } from "../kit/server.ts";
import { allRoutes, hostsOf } from "./caddy/inspect.ts";
import { sync } from "./caddy/sync.ts";
import { createDispatcher } from "./http/dispatch.ts";
import type { Certificate, ProxyHost, RawRoute, Redirection } from "./model/rows.ts";
import * as seed from "./model/seed.ts";
import type { RealCaddy, Server } from "./model/server.ts";
import { type CaddyUiState, createWorld, type Scope, type SyncRecord, type User } from "./model/world.ts";
import { ROUTES } from "./routes/index.ts";

export { FAKE_KEY_PEM, SAMPLE_CERT_PEM } from "./model/pem.ts";
export { NEWEST_RELEASE } from "./model/version.ts";
export type { CaddyUiState, Certificate, ProxyHost, RawRoute, RealCaddy, Redirection, Scope, Server, User };

export interface CaddyUiOptions extends ServerOptions {
  /** Such as `2.20.1`, or `dev` for unreleased behaviour. By default the newest release. */
  version?: string;
  /** A real Caddy for server 1. It dials upstreams as written, so fetch only pages with loopback ones. */
  caddy?: RealCaddy;
}

export interface CaddyUiSimulator extends Simulator {
  /** An admin's, with the scope `full`. */
  token: string;
  /** Live: read it and change it. */
  state: CaddyUiState;
  /** Server 1, which requests without a cookie get. */
  primary: Server;

  /** For the admin, unless a user is given. */
  addToken(scope?: Scope, user?: User): string;
  addUser(init?: Partial<User>): User;
  addServer(init: seed.ServerInit): Server;
  /** Leaves its rows behind as orphans. Seeding a row with an unused `server_id` makes one too. */
  removeServer(server: Server): void;
  /** Seeded rows are enabled and on server 1 unless told otherwise, and are not live until a sync. */
  addProxyHost(init: seed.ProxyHostInit): ProxyHost;
  addRedirection(init: seed.RedirectionInit): Redirection;
  addRawRoute(init: seed.RawRouteInit): RawRoute;
  addCertificate(init: seed.CertificateInit): Certificate;

  /** Pushes a server's rows, by default server 1's, without a request. */
  sync(server?: Server): Promise<SyncRecord>;
  /** The names in the last config that the server's Caddy accepted. */
  liveDomains(server?: Server): string[];
}

/** Starts with an admin and one empty managed server. `seedDemo` fills it for the demo. */
export async function startCaddyUi(options: CaddyUiOptions = {}): Promise<CaddyUiSimulator> {
  const world = createWorld(options.version);
  const { state } = world;
  const admin = seed.addUser(world, { email: "admin@example.com", role: "admin" });
  const primary = seed.addServer(world, { name: "primary", caddy: options.caddy });

  return {
    ...(await startServer(createDispatcher(world, ROUTES), options)),
    token: seed.addToken(world, "full", admin),
    state,
    primary,
    addToken: (scope = "full", user = admin) => seed.addToken(world, scope, user),
    addUser: (init) => seed.addUser(world, init),
    addServer: (init) => seed.addServer(world, init),
    removeServer({ id }) {
      state.servers = state.servers.filter((server) => server.id !== id);
    },
    addProxyHost: (init) => seed.addProxyHost(world, init),
    addRedirection: (init) => seed.addRedirection(world, init),
    addRawRoute: (init) => seed.addRawRoute(world, init),
    addCertificate: (init) => seed.addCertificate(world, init),
    sync: (server = primary) => sync(world, server.id),
    liveDomains: (server = primary) => hostsOf(allRoutes(server.sim.live)),
  };
}
