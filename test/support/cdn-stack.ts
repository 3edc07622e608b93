import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { onTestFinished } from "vitest";
import { makeCertificate } from "./caddyui.ts";
import { startTestCloudflare } from "./cloudflare.ts";
import { startTestCoolify } from "./coolify.ts";
import { startDnsServer } from "./dns-server.ts";
import { startTestDocker } from "./docker.ts";
import { forwardedPorts } from "./loopback-guard.mjs";
import { openStack, rowsOf } from "./stack.ts";

export const ORIGIN = "127.0.0.10";
export const SHOP = "shop.example.com";

/** Made at the first use, for all tests. */
let pems: ReturnType<typeof makeCertificate> | undefined;

/**
 * Cloudflare's edge in front of a Coolify server with the application `shop`. The origin stands in for Traefik: it has a
 * self-signed certificate, and `origin.http` says what it does on port 80. `connected` lists Stackhand's connections.
 */
export async function openCdnStack({ connected = ["cf", "apps"], env, ssl = "full" } = {}) {
  pems ??= makeCertificate("*.example.com");
  const secured = { cert: pems.cert_pem, key: pems.key_pem };
  const [cloudflare, coolify, docker] = await Promise.all([
    startTestCloudflare(),
    startTestCoolify({ seedData: "empty" }),
    connected.includes("box") ? startTestDocker() : undefined,
  ]);
  coolify.server("localhost").ip = ORIGIN;
  coolify.addApplication({ name: "shop", fqdn: `https://${SHOP}` });
  const zone = cloudflare.addZone({
    name: "example.com",
    ssl,
    records: [{ name: "shop", content: ORIGIN, proxied: true }],
  });

  const origin = { http: "redirect", https: "page", admitsOnlyCdn: false };
  const answer = (scheme) => (request, response) => {
    const { host, "cf-ray": ray, "cf-connecting-ip": visitor } = request.headers;
    const isKnown = coolify.state.applications.some(({ fqdn }) => fqdn?.endsWith(`//${host}`));
    if (origin.admitsOnlyCdn && !ray && !visitor) return request.socket.destroy();
    if (!isKnown || origin[scheme] === "no route") return response.writeHead(404).end("404 page not found");
    if (origin[scheme] === "redirect")
      return response.writeHead(307, { location: origin.location ?? `https://${host}/` }).end();
    if (origin[scheme] === "reset") return request.socket.destroy();
    if (origin[scheme] === "bad gateway") return response.writeHead(502).end("Bad Gateway");
    response.end("shop");
  };
  const servers = {
    80: http.createServer(answer("http")),
    443: https.createServer(secured, answer("https")),
  };
  for (const [port, server] of Object.entries(servers)) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    forwardedPorts.set(`${ORIGIN}:${port}`, server.address().port);
  }
  const edge = await cloudflare.startEdge({ ...secured, listenOn: "127.0.0.1" });
  forwardedPorts.set(`${edge.address}:80`, edge.httpPort);
  forwardedPorts.set(`${edge.address}:443`, edge.httpsPort);
  onTestFinished(() => {
    forwardedPorts.clear();
    for (const server of Object.values(servers)) server.close().closeAllConnections();
  });

  const dns = await startDnsServer(undefined, cloudflare);
  const connections = {
    cf: cloudflare.connection,
    apps: { provider: "coolify", url: coolify.url, token: coolify.token },
    box: docker?.connection,
  };
  const stack = openStack(Object.fromEntries(connected.map((name) => [name, connections[name]])), {
    env: { STACKHAND_DNS_SERVERS: dns.address, ...env },
  });

  /** Replaces the records of a name in the zone. */
  function point(name, content, proxied = true) {
    zone.records = zone.records.filter((record) => record.name !== `${name}.example.com`);
    cloudflare.addRecord(zone, { name, content, proxied });
  }
  return {
    ...stack,
    ...{ cloudflare, coolify, docker, zone, edge, dns, origin, point },
    closePorts(...ports) {
      for (const port of ports) forwardedPorts.delete(`${ORIGIN}:${port}`);
    },
    /** Moves a name into a connected tunnel with these rules. */
    addTunnel(ingress, name = "shop") {
      const tunnel = cloudflare.addTunnel({ name: "home", ingress });
      cloudflare.connectTunnel(tunnel);
      point(name, `${tunnel.id}.cfargotunnel.com`);
      return tunnel;
    },
    findings: async (target) => rowsOf((await stack.call("diagnose", { target })).data.findings),
  };
}
