import { expect } from "vitest";
import { startRobot } from "../../../../sandbox/robot/index.ts";
import { write } from "../world.ts";

const DB = { server_number: "2400001" };
const rule = (name, dst_port) => ({ name, ip_version: "ipv4", protocol: "tcp", dst_port, action: "accept" });

export async function start(options) {
  const sim = await startRobot({ processMs: 0, ...options });
  const filter = {
    filter_ipv6: false,
    whitelist_hos: true,
    rules: { input: [rule("ssh", "22")], output: [] },
  };
  const db = sim.addServer({
    name: "db",
    server_number: Number(DB.server_number),
    server_ip: "198.51.100.11",
    firewall: { status: "active", ...filter },
  });
  sim.addServer({ name: "standby", server_ip: "198.51.100.12" });
  sim.addIp(db, { ip: "198.51.100.21" });
  sim.addFailover(db, { ip: "198.51.100.100" });
  sim.addKey({ name: "ops" });
  sim.state.rdns["198.51.100.11"] = "db.example.com";
  return {
    sim,
    hosts: { "robot.test": { server: sim, authorization: `Basic ${btoa(`${sim.user}:${sim.password}`)}` } },
    connections: {
      metal: { provider: "robot", url: "http://robot.test", user: sim.user, token: sim.password },
    },
  };
}

const keyNames = (sim) => sim.state.keys.map(({ name }) => name);

export const cases = {
  "edit: rename a server": {
    call: write("robot.rename_server", { ...DB, server_name: "primary" }),
    read: (sim) => sim.state.servers[0].server_name,
    before: "db",
    after: "primary",
  },
  "edit: set reverse DNS": {
    call: write("robot.set_rdns", { ip: "198.51.100.11", ptr: "primary.example.com" }),
    read: (sim) => sim.state.rdns["198.51.100.11"],
    before: "db.example.com",
    after: "primary.example.com",
  },
  "edit: set a firewall": {
    call: write("robot.set_firewall", {
      ...DB,
      status: "active",
      rules: { input: [rule("ssh", "22"), rule("postgres", "5432")] },
    }),
    read: (sim) => sim.server("db").firewall.rules.input.map(({ dst_port }) => dst_port),
    before: ["22"],
    after: ["22", "5432"],
  },
  "edit: switch a failover IP": {
    call: write("robot.switch_failover", { ip: "198.51.100.100", active_server_ip: "198.51.100.12" }),
    read: (sim) => sim.state.failovers[0].active_server_ip,
    before: "198.51.100.11",
    after: "198.51.100.12",
  },
  "edit: generate a MAC address": {
    call: write("robot.create_ip_mac", { ip: "198.51.100.21" }),
    read: (sim) => sim.state.ips.find(({ ip }) => ip === "198.51.100.21").separate_mac,
    before: null,
    after: expect.stringMatching(/^(\w\w:){5}\w\w$/),
  },
  "edit: cancel a server": {
    call: write("robot.cancel_server", { ...DB, cancellation_date: "2027-06-30" }),
    read: (sim) => sim.server("db").cancellation_date,
    before: null,
    after: "2027-06-30",
  },
  "edit: delete a key": {
    call: (sim) => write("robot.delete_key", { fingerprint: sim.state.keys[0].fingerprint }),
    read: keyNames,
    before: ["ops"],
    after: [],
  },
  "create: a key": {
    call: (sim) => write("robot.create_key", { name: "deploy", data: sim.publicKey() }),
    read: keyNames,
    before: ["ops"],
    after: ["ops", "deploy"],
  },
  "create: a second firewall template of one name": {
    arrange: (sim) => sim.addFirewallTemplate({ name: "web" }),
    call: write("robot.create_firewall_template", { name: "web" }),
    read: (sim) => sim.state.firewallTemplates.length,
    before: 1,
    after: 2,
  },
  "create: an order": {
    call: write("robot.order_server", { product_id: "EX44", location: "FSN1", password: "{{generate}}" }),
    read: (sim) => sim.state.orders.map(({ product }) => product.id),
    before: [],
    after: ["EX44"],
    undoable: false,
  },
  "activate the rescue system": {
    call: write("robot.activate_rescue", { ...DB, os: "linux" }),
    read: (sim) => sim.server("db").armed !== null,
    before: false,
    after: true,
  },
  "reset a server into the rescue system": {
    arrange: (sim) => sim.arm(sim.server("db"), "rescue"),
    call: write("robot.reset_server", { ...DB, type: "hw" }),
    read: (sim) => sim.server("db").bootedFrom,
    before: "disk",
    after: "rescue",
    undoable: false,
  },
  "press the power button": {
    arrange: (sim) => Object.assign(sim.server("db"), { resetTypes: ["hw", "power"], reportsPower: true }),
    call: write("robot.reset_server", { ...DB, type: "power" }),
    read: (sim) => sim.server("db").running,
    before: true,
    after: false,
  },
  "wake a server": {
    arrange: (sim) => Object.assign(sim.server("db"), { running: false, reportsPower: true }),
    call: write("robot.wake_server", DB),
    read: (sim) => sim.server("db").running,
    before: false,
    after: true,
  },
};
