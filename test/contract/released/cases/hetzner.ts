import { startHetzner } from "../../../../sandbox/hetzner/index.ts";
import { LOST_REPLY, write } from "../world.ts";

const SSH = { direction: "in", protocol: "tcp", port: "22", source_ips: ["192.0.2.0/28"] };
const WWW = { id_or_name: "example.com", rr_name: "www", rr_type: "A" };

export async function start(options) {
  const sim = await startHetzner({ actionMs: 20, ...options });
  sim.addServer({ name: "web", ipv4: "203.0.113.20", labels: { env: "test", team: "shop" } });
  sim.addVolume({ name: "data" });
  sim.addFirewall({ name: "office", rules: [SSH] });
  const www = { name: "www", ttl: 300, records: [{ value: "192.0.2.1", comment: "first" }] };
  sim.addZone({ name: "example.com", rrsets: [www] });
  sim.addSubaccount(sim.addStorageBox({ name: "backups" }), { name: "nightly", description: "Dumps" });
  const authorization = `Bearer ${sim.token}`;
  return {
    sim,
    hosts: {
      "cloud.test": { server: sim.cloud, authorization },
      "account.test": { server: sim.account, authorization },
    },
    connections: {
      prod: {
        provider: "hetzner",
        url: "http://cloud.test/v1",
        accountUrl: "http://account.test/v1",
        token: sim.token,
      },
    },
  };
}

const names = (rows) => rows.map(({ name }) => name);
const box = (sim) => sim.project.storage_boxes[0];
const recordSet = (sim, name) => sim.zone("example.com").rrsets.find((each) => each.name === name);
const succeeded = (command) => (sim) =>
  sim.project.actions.filter((each) => each.command === command && each.status === "success").length;

const resetPassword = {
  async arrange(sim) {
    const url = `${sim.cloudUrl}/servers/${sim.server("web").id}/actions/reset_password`;
    await fetch(url, { method: "POST", headers: { authorization: `Bearer ${sim.token}` } });
    sim.settle();
  },
  call: write("hetzner.reset_server_password", { id: "web" }),
  read: succeeded("reset_password"),
  before: 1,
  after: 2,
  undoable: false,
};

export const cases = {
  "edit: rename a server": {
    call: write("hetzner.update_server", { id: "web", name: "shop" }),
    read: (sim) => names(sim.project.servers),
    before: ["web"],
    after: ["shop"],
  },
  "edit: shut a server down": {
    call: write("hetzner.shutdown_server", { id: "web" }),
    read: (sim) => sim.server("web").status,
    before: "running",
    after: "off",
  },
  "edit: reboot a server": {
    call: write("hetzner.reboot_server", { id: "web" }),
    read: succeeded("reboot_server"),
    before: 0,
    after: 1,
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "edit: reset a root password again": resetPassword,
  "edit: reset a root password, with the reply lost": { ...resetPassword, fault: LOST_REPLY },
  "edit: an Action that fails": {
    arrange: (sim) => sim.failNext("reset_server"),
    call: write("hetzner.reset_server", { id: "web" }),
    read: succeeded("reset_server"),
    before: 0,
    after: 0,
    outcomes: { answered: "failed" },
  },
  "edit: add a firewall rule": {
    call: write("hetzner.add_firewall_rule", { id: "office", ...SSH, port: "8443" }),
    read: (sim) => sim.project.firewalls[0].rules.map(({ port }) => port),
    before: ["22"],
    after: ["22", "8443"],
  },
  "edit: point a new DNS name": {
    call: write("hetzner.point_dns_name", { name: "shop.example.com", values: ["203.0.113.20"] }),
    read: (sim) => recordSet(sim, "shop")?.records.map(({ value }) => value),
    before: undefined,
    after: ["203.0.113.20"],
  },
  "edit: replace DNS records": {
    call: write("hetzner.set_zone_rrset_records", { ...WWW, records: [{ value: "192.0.2.2" }] }),
    read: (sim) => recordSet(sim, "www").records.map(({ value, comment }) => [value, comment || null]),
    before: [["192.0.2.1", "first"]],
    after: [["192.0.2.2", null]],
  },
  "edit: open a Storage Box to SSH": {
    call: write("hetzner.update_storage_box_access_settings", { id: "backups", ssh_enabled: true }),
    read: (sim) => box(sim).access_settings.ssh_enabled,
    before: false,
    after: true,
  },
  "edit: describe a subaccount": {
    call: write("hetzner.update_storage_box_subaccount", {
      id: "backups",
      subaccount_id: "nightly",
      description: "Logs",
    }),
    read: (sim) => box(sim).subaccounts[0].description,
    before: "Dumps",
    after: "Logs",
  },
  "create: a server": {
    call: write("hetzner.create_server", {
      name: "worker",
      server_type: "cx23",
      image: "ubuntu-24.04",
      location: "fsn1",
    }),
    read: (sim) => names(sim.project.servers),
    before: ["web"],
    after: ["web", "worker"],
  },
  "create: an attached volume, with the reply lost": {
    fault: LOST_REPLY,
    call: write("hetzner.create_volume", { name: "uploads", size: 10, server: "web" }),
    read: (sim) => names(sim.project.volumes),
    before: ["data"],
    after: ["data", "uploads"],
  },
  "create: a volume": {
    call: write("hetzner.create_volume", { name: "uploads", size: 10, location: "fsn1" }),
    read: (sim) => names(sim.project.volumes),
    before: ["data"],
    after: ["data", "uploads"],
  },
  "create: a second Storage Box snapshot": {
    arrange: (sim) => sim.addBoxSnapshot(box(sim), { description: "weekly" }),
    call: write("hetzner.create_storage_box_snapshot", { id: "backups", description: "weekly" }),
    read: (sim) => box(sim).snapshots.length,
    before: 1,
    after: 2,
  },
  "remove: a record set": {
    call: write("hetzner.delete_zone_rrset", WWW),
    read: (sim) => recordSet(sim, "www") && [recordSet(sim, "www").ttl, recordSet(sim, "www").records],
    before: [300, [{ value: "192.0.2.1", comment: "first" }]],
    after: undefined,
  },
  "remove: a volume": {
    call: write("hetzner.delete_volume", { id: "data" }),
    read: (sim) => names(sim.project.volumes),
    before: ["data"],
    after: [],
    undoable: false,
  },
  "set labels": {
    call: (sim) =>
      write("hetzner.set_labels", {
        target: `prod/server/${sim.server("web").id}`,
        set: { env: "live", tier: "front" },
        unset: ["team"],
      }),
    read: (sim) => sim.server("web").labels,
    before: { env: "test", team: "shop" },
    after: { env: "live", tier: "front" },
  },
};
