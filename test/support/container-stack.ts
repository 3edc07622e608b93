import { startBackend } from "./caddy.ts";
import { startDnsServer } from "./dns-server.ts";
import { startTestDocker } from "./docker.ts";
import { hetznerConnection, startTestHetzner } from "./hetzner.ts";
import { proxyRoute } from "./live-stack.ts";
import { openStack, rowsOf } from "./stack.ts";

export const HOUR_MS = 3_600_000;

/**
 * A simulated Docker host `box` with the proxy `edge`, which has a route from `NAME.example.com` to each of `backends`.
 * A real Caddy could not reach simulated containers, so a stand-in reports the routes, and answers visitors with
 * `statuses[NAME]`, or else 502. `proxy` is the Caddy container's settings, or false for a Caddy on the host.
 */
export async function openContainerStack(
  backends,
  { proxy = {}, connections = {}, box: settings = {} } = {},
) {
  const statuses = {};
  const [docker, hetzner, site] = await Promise.all([
    startTestDocker({ name: "docker-1" }),
    startTestHetzner(),
    startBackend(({ headers }, response) =>
      response.writeHead(statuses[headers.host.split(".")[0]] ?? 502).end("page"),
    ),
  ]);
  const routes = Object.entries(backends).map(([name, dial]) => proxyRoute(`${name}.example.com`, dial));
  const srv0 = { listen: [`:${site.port}`], automatic_https: { disable: true }, routes };
  const admin = await startBackend(({ url }, response) =>
    response
      .writeHead(200, { "content-type": "application/json", etag: '"/config/ 1"' })
      .end(JSON.stringify(url.startsWith("/config") ? { apps: { http: { servers: { srv0 } } } } : [])),
  );
  hetzner.addServer({ name: "machine", ipv4: "127.0.0.1" });
  hetzner.addZone({ name: "example.com", rrsets: [{ name: "*", records: ["127.0.0.1"] }] });
  const dns = await startDnsServer(hetzner);

  const add = (name, init) =>
    docker.addContainer({ name, networks: ["web"], ports: [3000], ageMs: HOUR_MS, ...init });
  if (proxy) add("caddy", { ports: [`127.0.0.1:${admin.port}:2019`], ...proxy });
  const stack = openStack(
    {
      edge: { provider: "caddy", persist: "resume", url: `http://${admin.address}` },
      box: { ...docker.connection, ...settings },
      prod: hetznerConnection(hetzner),
      ...connections,
    },
    { env: { STACKHAND_DNS_SERVERS: dns.address } },
  );
  const findings = async (target) => rowsOf((await stack.call("diagnose", { target })).data.findings);
  const neighbours = async (target, relation) =>
    rowsOf((await stack.call("get", { target })).data.neighbours)
      .filter((row) => row.relation === relation)
      .map(({ ref }) => ref);
  return { ...stack, docker, hetzner, admin, statuses, add, findings, neighbours };
}
