import { startDemo } from "../sandbox/demo.ts";
import { onDemo } from "./demo.ts";
import { median, report, timed } from "./report.ts";
import { using } from "./server.ts";

const SIZES = [500, 5000];
const ROUNDS = 3;
const MAX_GROWTH = 12;

const CALLS = {
  find: ["find", { query: "site-7" }],
  "diagnose one": ["diagnose", { target: "site-7.example.com" }],
  "diagnose all": ["diagnose", {}],
  ...Object.fromEntries(
    ["overview", "cost", "unused", "exposure", "backups"].map((topic) => [
      `report ${topic}`,
      ["report", { topic }],
    ]),
  ),
};

export async function measure(home: string) {
  const [small, large] = [await measureAt(home, SIZES[0]), await measureAt(home, SIZES[1])];
  for (const name of Object.keys(CALLS)) {
    for (const unit of ["ms", "MB"]) {
      const [before, after] = [small[name][unit], large[name][unit]];
      const both = `${Math.round(before)} to ${Math.round(after)} ${unit}`;
      report(`500 to 5,000 resources, ${name}: ${both}, times`, after / before, { most: MAX_GROWTH });
    }
  }
}

async function measureAt(home: string, resources: number) {
  const demo = await startDemo({ dockerOnServers: false });
  try {
    grow(demo.simulators, resources);
    const figures = {};
    for (const [name, [tool, args]] of Object.entries(CALLS)) {
      const runs = [];
      for (let round = 0; round < ROUNDS; round++)
        runs.push(await using(onDemo(home, demo), uncached(tool, args)));
      figures[name] = { ms: median(runs.map(({ ms }) => ms)), MB: median(runs.map(({ mb }) => mb)) };
    }
    return figures;
  } finally {
    await demo.close();
  }
}

/** In a new process whose code is loaded, so that neither a cache nor a fixed cost flatters the ratio. */
function uncached(tool, args) {
  return async (server) => {
    await server.call("search_operations", { query: "list servers" });
    const before = server.residentMb();
    const ms = await timed(async () => {
      const { unchecked = [] } = JSON.parse(await server.call(tool, args));
      const missed = unchecked.find(({ reason }) =>
        ["timeout", "rate_limited", "too_large"].includes(reason),
      );
      if (missed) throw new Error(`${tool} did not read everything: ${JSON.stringify(missed)}`);
    });
    return { ms, mb: server.peakMb() - before };
  };
}

/** Each ten: a machine, its Coolify server, three applications with their records, and a proxy host with its own. */
function grow({ coolify, hetzner, caddyui }, resources: number): void {
  const zone = hetzner.zone("example.com");
  for (let index = 0; index < resources / 10; index++) {
    const [name, ip] = [`node-${index}`, `198.18.${index >> 8}.${index & 255}`];
    hetzner.addServer({ name, ipv4: ip, status: index % 50 === 0 ? "off" : "running" });
    const server = coolify.addServer({ name, ip });
    for (const site of [0, 1, 2].map((offset) => `site-${index * 3 + offset}`)) {
      coolify.addApplication({ name: site, fqdn: `https://${site}.example.com`, server });
      hetzner.addRrset(zone, { name: site, records: [ip] });
    }
    caddyui.addProxyHost({ domains: `tool-${index}.example.com`, forward_host: ip, forward_port: 8080 });
    hetzner.addRrset(zone, { name: `tool-${index}`, records: [caddyui.primary.sim.publicIp] });
  }
}
