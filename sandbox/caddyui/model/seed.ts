import { hostOf, loopbackAddress, requireLoopback } from "./loopback.ts";
import { FAKE_KEY_PEM, SAMPLE_CERT_PEM } from "./pem.ts";
import {
  CERTIFICATE_FIELDS,
  type Certificate,
  PROXY_HOST_FIELDS,
  type ProxyHost,
  RAW_ROUTE_FIELDS,
  type RawRoute,
  REDIRECTION_FIELDS,
  type Redirection,
  type Row,
  timestamp,
  upstreamAddress,
} from "./rows.ts";
import type { RealCaddy, Server, ServerSim } from "./server.ts";
import { blankRow, type Scope, type Table, takeId, type User, type World } from "./world.ts";

type Init<T, Required extends keyof T> = Partial<T> & Pick<T, Required>;

export type ServerInit = Init<Omit<Server, "sim">, "name"> & { caddy?: RealCaddy; sim?: Partial<ServerSim> };
export type ProxyHostInit = Init<ProxyHost, "domains">;
export type RedirectionInit = Init<Redirection, "domains" | "forward_domain">;
/** `route` is `json_data` before it is turned into text. */
export type RawRouteInit = Partial<RawRoute> & { route?: unknown };
export type CertificateInit = Init<Certificate, "name">;

export function addUser(world: World, init: Partial<User> = {}): User {
  const id = takeId(world, "users", init.id);
  const user: User = { email: `user${id}@example.com`, role: "user", groups: [], ...init, id };
  world.state.users.push(user);
  return user;
}

export function addToken(world: World, scope: Scope, user: User): string {
  const value = `cadu_${world.random.secret(43)}`;
  world.state.tokens.push({ value, scope, user_id: user.id });
  return value;
}

export function addServer(world: World, { caddy, sim, ...init }: ServerInit): Server {
  if (caddy) {
    requireLoopback(new URL(caddy.adminUrl).hostname);
    requireLoopback(hostOf(caddy.listen));
  }
  const id = takeId(world, "servers", init.id);
  const server: Server = {
    type: "managed",
    status: "online",
    version: "",
    tags: [],
    last_contact_at: timestamp().replace("Z", ".123456789Z"),
    admin_url: caddy?.adminUrl ?? `http://caddy-${id}.invalid:2019`,
    ...init,
    id,
    sim: { caddy, live: { routes: [], ownPorts: {}, certificates: [] }, ...sim },
  };
  world.state.servers.push(server);
  return server;
}

export function addProxyHost(world: World, init: ProxyHostInit): ProxyHost {
  const host = {
    ...PROXY_HOST_FIELDS,
    enabled: true,
    forward_host: "10.0.0.10",
    forward_port: 8080,
    ...init,
    ...columns(world, "proxyHosts", init),
  };
  world.state.proxyHosts.push(host);
  if (!loopbackAddress(host.forward_host)) world.state.upstreams[upstreamAddress(host)] ??= { status: 200 };
  return host;
}

export function addRedirection(world: World, init: RedirectionInit): Redirection {
  const row = { ...REDIRECTION_FIELDS, enabled: true, ...init, ...columns(world, "redirections", init) };
  world.state.redirections.push(row);
  return row;
}

export function addRawRoute(world: World, { route, ...init }: RawRouteInit): RawRoute {
  const row = {
    ...RAW_ROUTE_FIELDS,
    enabled: true,
    json_data: route === undefined ? "" : JSON.stringify(route),
    ...init,
    ...columns(world, "rawRoutes", init),
  };
  world.state.rawRoutes.push(row);
  return row;
}

export function addCertificate(world: World, init: CertificateInit): Certificate {
  const isPem = (init.source ?? "pem") === "pem";
  const row = {
    ...CERTIFICATE_FIELDS,
    ...(isPem && { cert_pem: SAMPLE_CERT_PEM, key_pem: FAKE_KEY_PEM }),
    ...init,
    ...columns(world, "certificates", init),
  };
  world.state.certificates.push(row);
  return row;
}

function columns(world: World, table: Table, init: Partial<Row>): Row {
  return { ...blankRow(1), ...init, id: takeId(world, table, init.id) };
}
