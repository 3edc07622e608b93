import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { OperationId } from "../../../provider-api/call.ts";
import { fieldsAt, listAt, type Path, stringsAt, valueAt } from "../../../provider-kit/caddy/json.ts";
import { ANY_HOST, matchesHost, namesOf } from "../../../provider-kit/caddy/routes.ts";

const SERVERS = ["apps", "http", "servers"];

export interface Listener {
  /** Empty for every interface. */
  host: string;
  port: number;
  lastPort: number;
}

export interface Server {
  name: string;
  path: Path;
  fields: JsonObject;
  listen: string[];
  /** The TCP addresses among `listen`. */
  listeners: Listener[];
  httpPort: number;
  httpsPort: number;
  /** A top-level route has a host name that is not in `automatic_https.skip`. */
  hasHttpsName: boolean;
}

export function serversOf(config: unknown): Server[] {
  const { http_port, https_port } = fieldsAt(config, "apps", "http");
  return Object.entries(fieldsAt(config, ...SERVERS)).map(([name, server]) => {
    const listen = stringsAt(server, "listen");
    return {
      name,
      path: [...SERVERS, name],
      fields: fieldsAt(server),
      listen,
      listeners: listen.flatMap((address) => parseListener(address) ?? []),
      httpPort: Number(http_port) || 80,
      httpsPort: Number(https_port) || 443,
      hasHttpsName: hasHttpsName(server),
    };
  });
}

function hasHttpsName(server: unknown): boolean {
  const skipped = new Set(stringsAt(server, "automatic_https", "skip").map((name) => name.toLowerCase()));
  return listAt(server, "routes").some((route) =>
    namesOf(route).some((name) => name !== ANY_HOST && !skipped.has(name)),
  );
}

/** Parses Caddy's `[network/]host:port[-port]`. Returns undefined for sockets and placeholders. */
export function parseListener(address: string): Listener | undefined {
  const [, host, port, lastPort] = /^(?:tcp[46]?\/)?([^/{]*):(\d+)(?:-(\d+))?$/.exec(address) ?? [];
  return host === undefined ? undefined : { host, port: Number(port), lastPort: Number(lastPort ?? port) };
}

export function listensOn({ listeners }: Server, port: number): boolean {
  return listeners.some((listener) => listener.port <= port && port <= listener.lastPort);
}

/** Repeats the logic of Caddy's automatic HTTPS, whose decisions do not appear in the stored config. */
export function speaksTls(server: Server, port: number): boolean {
  if (port === server.httpPort) return false;
  if (listAt(server.fields, "tls_connection_policies").length > 0) return true;
  if (valueAt(server.fields, ["automatic_https", "disable"]) === true) return false;
  return server.hasHttpsName || server.listeners.every((listener) => listener.port === server.httpsPort);
}

export function hasTls(server: Server): boolean {
  return server.listeners.some(({ port }) => speaksTls(server, port));
}

/** The first TLS connection policy that matches a name decides its handshake. */
export function asksForClientCertificate({ fields }: Server, name: string): boolean {
  const policy = listAt(fields, "tls_connection_policies").find((each) => {
    const names = stringsAt(each, "match", "sni");
    return names.length === 0 || names.some((pattern) => matchesHost(pattern.toLowerCase(), name));
  });
  return valueAt(policy, ["client_authentication"]) !== undefined;
}

/** Returns the requested server, else the one on the HTTPS port, else the only one. */
export function chooseServer(config: unknown, wanted: string | undefined, operation: OperationId): Server {
  const servers = serversOf(config);
  if (servers.length === 0) {
    throw new Problem(
      "not_found",
      "This Caddy has no HTTP server to put a site on. Create one with caddy.set_config, such as path " +
        '["apps","http","servers","srv0"] and value {"listen":[":443"]}.',
    );
  }
  const fitting = servers.filter((server) =>
    wanted === undefined
      ? servers.length === 1 || listensOn(server, 443) || listensOn(server, server.httpsPort)
      : server.name === wanted,
  );
  if (fitting[0] && fitting.length === 1) return fitting[0];

  const listed = servers.map(({ name, listen }) => `${name} (${listen.join(", ")})`).join(", ");
  const fix = `Call ${operation} with "server" set to one of: ${listed}.`;
  if (wanted !== undefined) throw new Problem("not_found", `There is no server "${wanted}". ${fix}`);
  throw new Problem("ambiguous", `This Caddy has several servers, and no single one on port 443. ${fix}`);
}
