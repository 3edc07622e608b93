import { expect, onTestFinished } from "vitest";
import { startHetzner } from "../../sandbox/hetzner/index.ts";
import { seedDemo } from "../../sandbox/hetzner/seed.ts";
import { specProblems } from "../../sandbox/hetzner/spec-corrections.ts";
import { openStack } from "./stack.ts";

/** A simulator for the length of one test, which fails if a request departs from Hetzner's OpenAPI files. */
export async function startTestHetzner(options) {
  const sim = await startHetzner({ actionMs: 10, ...options });
  onTestFinished(async () => {
    await sim.close();
    expect(specProblems(sim)).toEqual([]);
  });
  return sim;
}

export function hetznerConnection(sim, { token } = sim) {
  return { provider: "hetzner", url: sim.cloudUrl, accountUrl: sim.accountUrl, token };
}

/** The demo data behind a connection named `prod`. Operations are given without `hetzner.`. */
export async function openHetzner({ settings, capability, empty = false, ...options } = {}) {
  const sim = await startTestHetzner(options);
  if (!empty) seedDemo(sim);
  const stack = openStack({ prod: { ...hetznerConnection(sim), ...settings } }, { capability });
  const write = (name, args, more) => stack.write(`hetzner.${name}`, args, more);
  const settle = (result, more) => (result.outcome === "planned" ? stack.apply(result, more) : result);
  const requests = () => [...sim.cloud.requests, ...sim.account.requests];
  return {
    ...stack,
    sim,
    write,
    read: (name, args, more) => stack.read(`hetzner.${name}`, args, more),
    /** Writes, and applies the plan if there is one. */
    run: async (name, args, more) => settle(await write(name, args, more), more),
    undo: async ({ change }) => settle(await stack.call("undo", { change })),
    requests,
    writes: () => requests().filter(({ mutating }) => mutating),
    /** On both hosts. */
    inject: (fault) => [sim.cloud, sim.account].map((host) => host.inject(fault)),
  };
}

/** Adds to the demo data, so that every kind has a resource that is free to be changed or deleted. */
export function seedSpares(sim) {
  const group = sim.addPlacementGroup({ name: "spread" });
  sim.addPlacementGroup({ name: "spare" });
  sim.addServer({ name: "spare", ipv4: "203.0.113.30" });
  sim.addServer({ name: "stopped", status: "off", ipv4: null });
  sim.addServer({
    name: "grouped",
    status: "off",
    placement_group: group.id,
    iso: 9003,
    rescue_enabled: true,
  });
  sim.addImage({ description: "spare" });
  sim.addVolume({ name: "spare" });
  sim.addFloatingIp({ name: "spare", ip: "203.0.113.31" });
  sim.addFloatingIp({ name: "failover", server: sim.server("web-1").id });
  sim.addPrimaryIp({ name: "spare", ip: "203.0.113.32" });
  sim.addFirewall({ name: "spare" });
  sim.addNetwork({ name: "spare", routes: [{ destination: "10.9.0.0/24", gateway: "10.0.0.9" }] });
  const balancer = sim.addLoadBalancer({ name: "spare" });
  balancer.public_net.ipv4.ip = "203.0.113.33";
  sim.addCertificate({ name: "spare" });
  sim.addSshKey({ name: "spare" });
  const www = { name: "www", ttl: 300, records: [{ value: "192.0.2.1", comment: "first" }, "192.0.2.2"] };
  sim.addZone({ name: "example.net", rrsets: [www] });
  sim.addZone({
    name: "example.org",
    mode: "secondary",
    primary_nameservers: [{ address: "192.0.2.53", port: 53 }],
  });
  const box = sim.addStorageBox({ name: "spare" });
  sim.addSubaccount(box, { name: "spare" });
  sim.addBoxSnapshot(box, { name: "monday" });
}

const IN_ZONE = { id_or_name: "example.net" };

/** The path arguments that name the spare resource under a path. */
export function spareAt(path) {
  if (path.includes("{rr_name}")) return { ...IN_ZONE, rr_name: "www.example.net", rr_type: "A" };
  if (path.includes("{id_or_name}")) return IN_ZONE;
  if (path.includes("{subaccount_id}")) return { id: "spare", subaccount_id: "spare" };
  if (path.includes("{snapshot_id}")) return { id: "spare", snapshot_id: "monday" };
  return path.includes("{id}") ? { id: "spare" } : {};
}

export async function cloudSubject(secret) {
  const sim = await startTestHetzner();
  const server = sim.addServer({ name: "db" });
  const primary_nameservers = [{ address: "192.0.2.53", tsig_key: secret, tsig_algorithm: "hmac-sha256" }];
  sim.addZone({ name: "example.org", mode: "secondary", primary_nameservers });
  const ref = `up/server/${server.id}`;
  return {
    sim: sim.cloud,
    connection: hetznerConnection(sim),
    kind: "server",
    read: ["find", { kind: "server" }],
    write: ["control", { targets: [ref], action: "stop" }],
    applied: async () => sim.server("db").status === "off",
    showSecret: [
      ["get", { target: "up/zone/example.org", view: "full" }],
      ["read_operation", { operation: "hetzner.list_zones" }],
    ],
    withId: (id) => ["get", { target: `up/volume/${id}` }],
    readWhole: ["read_operation", { operation: "hetzner.get_location", args: { id: 1 } }],
    hugeBody: (text) => ({ location: { id: 1, description: text } }),
    grow: async (count) => {
      for (let index = 0; index < count; index++) sim.addServer({ name: `node-${index}` });
    },
  };
}

export async function storageBoxSubject(secret) {
  const sim = await startTestHetzner();
  const box = sim.addStorageBox({ name: "backups" });
  // Hetzner returns no secret of a Storage Box, but people write them down.
  const login = sim.addSubaccount(box, { description: `sftp://backup:${secret}@box.example.net` });
  const ref = `up/storage_box/${box.id}`;
  return {
    sim: sim.account,
    // One address for both hosts, so that a test which moves `url` moves this one.
    connection: { provider: "hetzner", url: sim.accountUrl, token: sim.token },
    kind: "storage_box",
    read: ["find", { kind: "storage_box" }],
    write: ["control", { targets: [ref], action: "backup" }],
    applied: async () => box.snapshots.length === 1,
    showSecret: [["get", { target: `up/storage_box_subaccount/${box.id}/${login.id}`, view: "full" }]],
    withId: (id) => ["get", { target: `up/storage_box/${id}` }],
    readWhole: ["read_operation", { operation: "hetzner.get_storage_box_type", args: { id: 1333 } }],
    hugeBody: (text) => ({ storage_box_type: { id: 1333, description: text } }),
    grow: async (count) => {
      for (let index = 0; index < count; index++) sim.addStorageBox({ name: `box-${index}` });
    },
  };
}
