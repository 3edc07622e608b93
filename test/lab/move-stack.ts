import { expect } from "vitest";
import { caddyPrograms, startBackend, startCaddy } from "../support/caddy.ts";
import { hetznerConnection, startTestHetzner } from "../support/hetzner.ts";
import { proxyRoute } from "../support/live-stack.ts";
import { startScenario } from "../support/scenario.ts";
import { PLACEMENT, SITE_IMAGE } from "../support/site.ts";
import { openStack } from "../support/stack.ts";
import { CADDY_ADDRESS, PROXY_ADDRESS } from "./addresses.ts";
import { startCaddyWithAcme } from "./servers/caddy.ts";
import { copyIntoDns, hetznerRecords } from "./servers/dns-copy.ts";
import { DNS_SERVER, startVisitor } from "./visitor.ts";

const TTL = 2;
/** Half the TTL, so that a request that a slow machine holds up is not taken for a late visitor. */
const CACHE_MS = 1000;
export const OLD_PAGE = "behind caddy";

/** The zone example.com at Hetzner, with the addresses of some names. */
export async function zoneAtHetzner(addresses = {}) {
  const hetzner = await startTestHetzner();
  hetzner.addServer({ name: "web", ipv4: PROXY_ADDRESS });
  hetzner.addServer({ name: "edge", ipv4: CADDY_ADDRESS });
  const rrsets = Object.entries(addresses).map(([name, ip]) => ({ name, records: [ip] }));
  hetzner.addZone({ name: "example.com", ttl: TTL, rrsets });
  await copyIntoDns(() => hetznerRecords(hetzner));
  return { ...hetznerConnection(hetzner), settleMs: 1000 };
}

export async function caddyServing(domain, { plain = false } = {}) {
  const backend = await startBackend(OLD_PAGE);
  const routes = [proxyRoute(domain, backend.address)];
  const json = { apps: { http: { servers: { srv0: { listen: [`${CADDY_ADDRESS}:80`], routes } } } } };
  const program = caddyPrograms.at(-1);
  return {
    backend,
    ...(await (plain ? startCaddy(program, { json }) : startCaddyWithAcme(program, routes))),
  };
}

/** Coolify's Traefik on one server, and perhaps a Caddy on another. */
export async function openServers(dns, caddy) {
  const sim = await startScenario();
  const edge = caddy && { edge: { provider: "caddy", persist: "resume", url: caddy.adminUrl } };
  const stack = openStack(
    { apps: sim.connection, box: sim.dockerConnection, dns, ...edge },
    { env: { STACKHAND_DNS_SERVERS: DNS_SERVER } },
  );

  /** Applies the plan, if there is one, and follows the change to its end. */
  async function finish(first) {
    let result = first.outcome === "planned" ? await stack.apply(first) : first;
    while (result.verification === "pending") result = await stack.call("changes", { change: result.change });
    expect(result.outcome, result.message).toBe("ok");
    return result;
  }
  async function deploy(name, tag, fields) {
    const image = { docker_registry_image_name: `${SITE_IMAGE}:${tag}`, ports_exposes: "3000" };
    const args = { ...PLACEMENT, ...image, ...fields, name };
    await finish(await stack.write("coolify.create_dockerimage_application", args));
    await finish(await stack.call("deploy", { targets: [name] }));
  }
  /** Runs a plan under a visitor's requests. Gives every answer that the visitor got, errors too. */
  async function underLoad(plan, urls, { ca, meanwhile } = {}) {
    expect(plan.outcome, plan.message).toBe("planned");
    const visitor = startVisitor(urls, { cacheMs: CACHE_MS, ca });
    const [result] = await Promise.all([finish(plan), meanwhile?.(visitor)]);
    visitor.stop();
    visitor.ask();
    const counts = await visitor.count();
    console.info(urls[0], counts);
    return { result, answers: Object.keys(counts).sort() };
  }
  return {
    ...{ sim, finish, deploy, underLoad },
    expose: (domain, to, more) => stack.call("expose", { domain, to, ...more }),
    undo: ({ change }) => stack.call("undo", { change }),
    write: stack.write,
  };
}

export const bothSchemes = (domain) => [`http://${domain}/`, `https://${domain}/`];
export const onlyPages = (...pages) =>
  ["http", "https"].flatMap((scheme) => pages.map((page) => `${scheme} ${page}`));
