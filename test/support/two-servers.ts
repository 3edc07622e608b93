import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { startDockerOnCoolify } from "../../sandbox/docker/coolify-host.ts";
import { startTestCoolify } from "./coolify.ts";
import { startDnsServer } from "./dns-server.ts";
import { hetznerConnection, startTestHetzner } from "./hetzner.ts";
import { forwardedPorts } from "./loopback-guard.mjs";
import { SITE_IMAGE } from "./site.ts";
import { openStack } from "./stack.ts";

export const ADDRESSES = { "web-1": "127.0.0.10", "web-2": "127.0.0.20" };
export const SHOP_URL = "http://shop.example.com";

/** The model's proxy of one server, on port 80 of its address. */
async function serveProxy(coolify, server) {
  const proxy = createServer(async ({ headers, url }, response) => {
    const visit = await coolify.visit(`http://${headers.host}${url}`, {}, server);
    response.writeHead(visit.status, visit.headers).end(visit.body);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  forwardedPorts.set(`${server.ip}:80`, proxy.address().port);
  onTestFinished(() => {
    forwardedPorts.delete(`${server.ip}:80`);
    proxy.close().closeAllConnections();
  });
}

async function connectDocker(coolify, server) {
  const engine = await startDockerOnCoolify(coolify, server);
  onTestFinished(() => engine.close());
  return engine;
}

/**
 * Coolify on two Hetzner servers, with `shop` on web-1 and its record. `shop` holds further fields of that application.
 * With `docker`, each server's engine is a connection too.
 */
export async function openTwoServers({ shop, docker = false, ttl = 1, connections, env } = {}) {
  const [coolify, hetzner] = await Promise.all([
    startTestCoolify({ seedData: "empty", stepMs: 2, statusLagMs: 5 }),
    startTestHetzner(),
  ]);
  const servers = [
    Object.assign(coolify.server("localhost"), { name: "web-1", ip: ADDRESSES["web-1"] }),
    coolify.addServer({ name: "web-2", ip: ADDRESSES["web-2"] }),
  ];
  for (const server of servers) {
    hetzner.addServer({ name: server.name, ipv4: server.ip });
    await serveProxy(coolify, server);
  }
  const zone = hetzner.addZone({
    name: "example.com",
    ttl,
    rrsets: [{ name: "shop", records: [servers[0].ip] }],
  });
  const image = {
    build_pack: "dockerimage",
    docker_registry_image_name: SITE_IMAGE,
    docker_registry_image_tag: "2.0",
  };
  const original = coolify.addApplication({
    name: "shop",
    fqdn: SHOP_URL,
    server: servers[0],
    ...(shop ?? image),
  });

  const engines = docker ? await Promise.all(servers.map((server) => connectDocker(coolify, server))) : [];
  const boxes = engines.map(({ dockerHost }, index) => [
    `box-${index + 1}`,
    { provider: "docker", url: dockerHost.replace("127.0.0.1", "localhost") },
  ]);
  const dns = await startDnsServer(hetzner);
  const stack = openStack(
    {
      apps: { provider: "coolify", url: coolify.url, token: coolify.token, settleMs: 20 },
      prod: hetznerConnection(hetzner),
      ...Object.fromEntries(boxes),
      ...connections,
    },
    { env: { STACKHAND_DNS_SERVERS: dns.address, ...env } },
  );
  const recordOf = (name, type = "A") =>
    zone.rrsets.find((set) => set.name === name && set.type === type)?.records[0].value;

  /** Runs `work` while a visitor asks every address that a resolver could still have. Counts the answers. */
  async function underLoad(work, urls = [SHOP_URL]) {
    const counts = {};
    const lastGiven = new Map();
    let isDone = false;
    const working = work().finally(() => {
      isDone = true;
    });
    while (!isDone) {
      lastGiven.set(recordOf("shop"), Date.now());
      for (const server of servers) {
        for (const url of urls) {
          if (!(Date.now() < lastGiven.get(server.ip) + ttl * 900)) continue;
          const answer = `${server.name} ${(await coolify.visit(url, {}, server)).status}`;
          counts[answer] = (counts[answer] ?? 0) + 1;
        }
      }
      await sleep(2);
    }
    return { result: await working, counts };
  }

  return {
    ...stack,
    ...{ coolify, hetzner, zone, original, servers, engines, recordOf, underLoad },
    move: (args) => stack.write("stack.move_app", { app: "shop", to: "web-2", ...args }),
    /** What an operator would compare, without ids. */
    stateOf: () => ({
      records: zone.rrsets
        .filter(({ name }) => name !== "@")
        .map(({ name, type, records }) => [name, type, ...records.map(({ value }) => value)])
        .sort(),
      applications: coolify.state.applications.map((app) => ({
        name: app.name,
        server: app.sim.server.name,
        domains: app.fqdn,
        containers: coolify.containersOf(app).map(({ state }) => state),
        tags: [...app.sim.tags],
        tasks: app.sim.tasks.map(({ name, enabled }) => [name, enabled]),
        volumes: app.sim.storages.map(({ name }) => name),
      })),
    }),
  };
}
