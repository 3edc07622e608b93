import { once } from "node:events";
import https from "node:https";
import { onTestFinished } from "vitest";
import { databaseUrl } from "../../sandbox/coolify/index.ts";
import { caddyPrograms, plainServer, startBackend, startCaddy } from "./caddy.ts";
import { makeCertificate, startTestCaddyUi } from "./caddyui.ts";
import { startTestCoolify } from "./coolify.ts";
import { startDnsServer } from "./dns-server.ts";
import { hetznerConnection, startTestHetzner } from "./hetzner.ts";
import { forwardedPorts } from "./loopback-guard.mjs";
import { openStack } from "./stack.ts";

export const IPS = {
  edge: "127.0.0.1",
  web: "127.0.0.10",
  spare: "127.0.0.30",
  balancer: "127.0.0.40",
  balancerV6: "fd00::40",
};

/**
 * A healthy stack that probes can visit, with a DNS server, two Caddys and a TLS server that are real.
 *
 *     shop, www → web → Coolify's proxy → shop → shop-db      api → balancer → web → Coolify's proxy → api
 *     notes → edge → Caddy → notes, on a port of web          wiki → edge → CaddyUI's Caddy → a backend
 */
export async function openLiveStack({ env, capability, settings = {} } = {}) {
  const [hetzner, coolify, backends] = await Promise.all([
    startTestHetzner(),
    startTestCoolify({ seedData: "empty", stepMs: 5 }),
    Promise.all([startBackend("notes"), startBackend("wiki")]).then(([notes, wiki]) => ({ notes, wiki })),
  ]);
  const notesDial = `${IPS.web}:${backends.notes.port}`;
  const [caddy, toolsCaddy, dns, platformProxy] = await Promise.all([
    startCaddy(caddyPrograms.at(-1), { json: plainServer([proxyRoute("notes.example.com", notesDial)]) }),
    startCaddy(caddyPrograms.at(-1)),
    startDnsServer(hetzner),
    startPlatformProxy(coolify),
    backends.notes.listenAlsoOn(IPS.web),
  ]);
  const caddyui = await startTestCaddyUi({
    caddy: { adminUrl: toolsCaddy.adminUrl, listen: `127.0.0.1:${toolsCaddy.port}` },
  });
  const wiki = caddyui.addProxyHost({
    domains: "wiki.example.com",
    forward_host: "127.0.0.1",
    forward_port: backends.wiki.port,
  });
  await caddyui.sync();
  seedCoolify(coolify, backends.notes.port);
  seedHetzner(hetzner, caddy.port);

  forwardedPorts.set(`${IPS.web}:443`, platformProxy.port);
  forwardedPorts.set(`${IPS.balancer}:443`, platformProxy.port);
  forwardedPorts.set(`${IPS.edge}:80`, toolsCaddy.port);
  onTestFinished(() => forwardedPorts.clear());

  const stack = openStack(
    {
      apps: { provider: "coolify", url: coolify.url, token: coolify.token, ...settings.apps },
      prod: { ...hetznerConnection(hetzner), ...settings.prod },
      edge: { provider: "caddy", persist: "resume", url: caddy.adminUrl, ...settings.edge },
      tools: { provider: "caddyui", url: caddyui.url, token: caddyui.token, ...settings.tools },
    },
    { capability, env: { STACKHAND_DNS_SERVERS: dns.address, ...env } },
  );
  const simulated = [coolify, hetzner.cloud, hetzner.account, caddyui];
  return {
    ...stack,
    ...{ hetzner, coolify, caddyui, caddy, toolsCaddy, dns, platformProxy, backends, wiki },
    zone: hetzner.zone("example.com"),
    writes: () => simulated.flatMap(({ requests }) => requests.filter(({ mutating }) => mutating)),
  };
}

export function proxyRoute(domain, dial) {
  return { match: [{ host: [domain] }], handle: [{ handler: "reverse_proxy", upstreams: [{ dial }] }] };
}

function seedCoolify(coolify, notesPort) {
  Object.assign(coolify.server("localhost"), { name: "web", ip: IPS.web });
  const database = coolify.addDatabase({ name: "shop-db" });
  const fqdn = "https://shop.example.com,https://www.example.com";
  coolify.addApplication({ name: "shop", fqdn, env: { DATABASE_URL: databaseUrl(database) } });
  coolify.addApplication({ name: "api", fqdn: "https://api.example.com" });
  coolify.addApplication({ name: "notes", fqdn: null, ports_mappings: `${notesPort}:3000` });
}

function seedHetzner(hetzner, edgePort) {
  const [, web] = ["edge", "web", "spare"].map((name) =>
    hetzner.addServer({ name, ipv4: IPS[name], labels: { public: "yes" } }),
  );
  const open = (port) => ({
    direction: "in",
    protocol: "tcp",
    port: `${port}`,
    source_ips: ["0.0.0.0/0", "::/0"],
  });
  hetzner.addFirewall({
    name: "public",
    rules: [80, 443, edgePort].map(open),
    applied_to: [{ type: "label_selector", label_selector: { selector: "public=yes" } }],
  });
  const health_check = { protocol: "tcp", port: 443, interval: 15, timeout: 10, retries: 3 };
  const balancer = hetzner.addLoadBalancer({
    name: "balancer",
    services: [
      { protocol: "tcp", listen_port: 443, destination_port: 443, proxyprotocol: false, health_check },
    ],
    targets: [{ type: "server", server: { id: web.id } }],
  });
  balancer.public_net.ipv4.ip = IPS.balancer;
  balancer.public_net.ipv6.ip = IPS.balancerV6;
  const addresses = { shop: IPS.web, api: IPS.balancer, notes: IPS.edge, wiki: IPS.edge };
  hetzner.addZone({
    name: "example.com",
    rrsets: [
      ...Object.entries(addresses).map(([name, ip]) => ({ name, records: [ip] })),
      { name: "www", type: "CNAME", records: ["shop.example.com."] },
    ],
  });
}

/** Made at the first use, for all tests. */
let wildcardCertificate: ReturnType<typeof makeCertificate> | undefined;

/** Stands where Coolify's Traefik would, and answers as it does for the simulator's applications. */
async function startPlatformProxy(coolify) {
  const secured = ({ cert_pem, key_pem }) => ({ cert: cert_pem, key: key_pem });
  wildcardCertificate ??= makeCertificate("*.example.com");
  const server = https.createServer(secured(wildcardCertificate), ({ headers }, response) => {
    const host = headers.host.replace(/:\d+$/, "");
    const { applications, services } = coolify.state;
    const containers = [...applications, ...services.flatMap((service) => service.applications)];
    const application = containers.find(({ fqdn }) => fqdn?.includes(`//${host}`));
    if (!application) return response.writeHead(404).end("404 page not found");
    if (!/^running:(healthy|unknown)/.test(application.status))
      return response.writeHead(503).end("no available server");
    response.writeHead(application.sim?.answers ?? 200).end(application.name);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { port: server.address().port, stop, present: (pems) => server.setSecureContext(secured(pems)) };
}
