import { expect } from "vitest";
import { printZonefile } from "../../sandbox/hetzner/model/zonefile.ts";
import { seedDemo } from "../../sandbox/hetzner/seed.ts";
import { hetznerConnection, seedSpares, startTestHetzner } from "../support/hetzner.ts";
import { describeProvider, sortByJson } from "./harness.ts";

const SPARE = { id: "spare" };
const ZONE = { id_or_name: "example.net" };
const RRSET = { ...ZONE, rr_name: "www.example.net", rr_type: "A" };
const SUBACCOUNT = { ...SPARE, subaccount_id: "spare" };
const SNAPSHOT = { ...SPARE, snapshot_id: "monday" };
const LABELS = { labels: { team: "ops" } };
const NEW = { name: "new", ...LABELS };
const PASSWORD = { password: "{{generate}}" };
const PTR = { dns_ptr: "Mail.Example.com." };
const ROUTE = { destination: "10.9.0.0/24", gateway: "10.0.0.9" };
const HEALTH_CHECK = { protocol: "tcp", port: 80, interval: 15, timeout: 10, retries: 3 };
const RULE = { direction: "in", protocol: "tcp", port: "8080", source_ips: ["192.0.2.0/24"] };
const PRODUCTION = { type: "label_selector", label_selector: { selector: "env=production" } };

const planned = true;
const irreversible = true;
const stateless = true;

/** The arguments that name the spare resource of each type. */
const RESOURCES = {
  server: SPARE,
  placement_group: SPARE,
  image: SPARE,
  volume: SPARE,
  floating_ip: SPARE,
  primary_ip: SPARE,
  firewall: SPARE,
  network: SPARE,
  load_balancer: SPARE,
  certificate: SPARE,
  ssh_key: SPARE,
  zone: ZONE,
  storage_box: SPARE,
  storage_box_subaccount: SUBACCOUNT,
  storage_box_snapshot: SNAPSHOT,
};
const PROTECTABLE = "server image volume floating_ip primary_ip network load_balancer zone storage_box".split(
  " ",
);

const cases = [
  ...Object.entries(RESOURCES).flatMap(([type, target]) => [
    [`update_${type}`, { ...target, ...LABELS }],
    [`delete_${type}`, target, { planned, irreversible }],
  ]),
  ...PROTECTABLE.map((type) => [`change_${type}_protection`, { ...RESOURCES[type], delete: true }]),
  ["set_labels", { target: "shop-data", set: { team: "ops" }, unset: ["env"] }],

  [
    "create_server",
    {
      ...NEW,
      server_type: "cx23",
      image: "debian-13",
      location: "fsn1",
      ssh_keys: ["deploy"],
      networks: ["internal"],
      volumes: ["spare"],
      firewalls: ["spare"],
      placement_group: "spare",
    },
    { planned },
  ],
  ["change_server_type", { id: "stopped", server_type: "cx33", upgrade_disk: false }, { planned }],
  [
    "rebuild_server",
    (sim) => ({ ...SPARE, image: `main/image/${sim.project.images.at(-1).id}` }),
    { planned, irreversible },
  ],
  ["enable_server_backup", SPARE, { planned }],
  ["disable_server_backup", { id: "web-2" }, { planned, irreversible }],
  ["create_server_image", SPARE, { planned, repeat: "acts again" }],
  ["poweron_server", { id: "stopped" }],
  ["shutdown_server", SPARE],
  ["poweroff_server", SPARE, { planned }],
  // Hetzner cannot see whether the guest restarted.
  ["reboot_server", SPARE, { outcome: "accepted", irreversible, stateless }],
  ["reset_server", SPARE, { planned, irreversible, stateless }],
  ["reset_server_password", SPARE, { planned, irreversible, stateless }],
  ["request_server_console", SPARE, { planned, irreversible, stateless }],
  ["enable_server_rescue", { ...SPARE, ssh_keys: ["deploy"] }, { planned }],
  ["disable_server_rescue", { id: "grouped" }, { irreversible }],
  ["attach_server_iso", { ...SPARE, iso: "driver-disk.iso" }, { planned }],
  ["detach_server_iso", { id: "grouped" }],
  ["change_server_dns_ptr", { ...SPARE, ip: "203.0.113.30", ...PTR }],
  ["attach_server_to_network", { ...SPARE, network: "internal", ip: "10.0.0.50", alias_ips: ["10.0.0.51"] }],
  ["detach_server_from_network", { id: "web-2", network: "internal" }],
  ["change_server_alias_ips", { id: "web-2", network: "internal", alias_ips: ["10.0.0.51"] }],
  ["add_server_to_placement_group", { id: "stopped", placement_group: "spare" }],
  ["remove_server_from_placement_group", { id: "grouped" }],
  ["create_placement_group", { ...NEW, type: "spread" }],
  ["update_image", { ...SPARE, description: "kept" }],

  ["create_volume", { ...NEW, size: 20, server: "spare" }, { planned }],
  ["attach_volume", { ...SPARE, server: "spare" }],
  ["detach_volume", { id: "shop-data" }, { planned }],
  ["resize_volume", { ...SPARE, size: 30 }, { planned, irreversible }],

  ["create_floating_ip", { type: "ipv4", server: "spare" }, { planned, repeat: "acts again" }],
  ["update_floating_ip", { ...SPARE, description: "100% ours" }],
  ["change_floating_ip_dns_ptr", { ...SPARE, ip: "203.0.113.31", ...PTR }],
  ["assign_floating_ip", { id: "failover", server: "spare" }],
  ["unassign_floating_ip", { id: "failover" }],
  ["create_primary_ip", { ...NEW, type: "ipv4", assignee_id: "stopped" }, { planned }],
  ["update_primary_ip", { ...SPARE, auto_delete: true }, { planned }],
  // Only Hetzner knows the default name, so a reset is always sent.
  [
    "change_primary_ip_dns_ptr",
    { ...SPARE, ip: "203.0.113.32", dns_ptr: null },
    { given: setSparePtr, repeat: "resends" },
  ],
  ["assign_primary_ip", { ...SPARE, assignee_id: "stopped" }],
  ["unassign_primary_ip", (sim) => ({ id: `primary_ip-${sim.server("grouped").id}-ipv4` })],

  ["create_firewall", { ...NEW, rules: [RULE], apply_to: ["spare", PRODUCTION] }, { planned }],
  ["apply_firewall_to_resources", { ...SPARE, apply_to: ["spare", PRODUCTION] }, { planned }],
  ["remove_firewall_from_resources", { id: "web", remove_from: [PRODUCTION] }, { planned }],
  [
    "set_firewall_rules",
    { ...SPARE, rules: [{ ...RULE, description: "Only this is new" }] },
    { given: addSpareRule },
  ],
  ["add_firewall_rule", { id: "web", port: 8080 }],
  ["remove_firewall_rule", { id: "web", port: "22" }, { planned }],

  ["create_network", { ...NEW, ip_range: "10.1.0.0/16" }],
  ["change_network_ip_range", { ...SPARE, ip_range: "10.0.0.0/8" }, { irreversible }],
  ["add_network_route", { ...SPARE, ...ROUTE, destination: "10.8.0.0/24" }],
  ["delete_network_route", { ...SPARE, ...ROUTE }, { planned }],
  ["add_network_subnet", { ...SPARE, type: "cloud", network_zone: "eu-central", ip_range: "10.0.5.0/24" }],
  ["delete_network_subnet", { ...SPARE, ip_range: "10.0.0.0/24" }, { planned }],

  [
    "create_load_balancer",
    { ...NEW, load_balancer_type: "lb11", location: "fsn1", network: "internal" },
    { planned },
  ],
  ["change_load_balancer_dns_ptr", { ...SPARE, ip: "203.0.113.33", ...PTR }],
  ["change_load_balancer_type", { ...SPARE, load_balancer_type: "lb21" }, { planned }],
  ["change_load_balancer_algorithm", { ...SPARE, type: "least_connections" }],
  ["attach_load_balancer_to_network", { ...SPARE, network: "internal" }],
  ["detach_load_balancer_from_network", { id: "edge", network: "internal" }, { given: removeEdgeTarget }],
  ["enable_load_balancer_public_interface", { id: "edge" }, { given: makeEdgePrivate, planned }],
  ["disable_load_balancer_public_interface", { id: "edge" }],
  [
    "add_load_balancer_service",
    {
      ...SPARE,
      protocol: "http",
      listen_port: 80,
      destination_port: 81,
      proxyprotocol: false,
      health_check: HEALTH_CHECK,
    },
  ],
  ["update_load_balancer_service", { id: "edge", listen_port: 80, destination_port: 81 }],
  ["delete_load_balancer_service", { id: "edge", listen_port: 443 }, { planned }],
  ["add_load_balancer_target", { ...SPARE, type: "server", server: "spare" }],
  ["remove_load_balancer_target", { id: "edge", type: "server", server: "web-1" }, { planned }],

  ["create_certificate", { ...NEW, type: "managed", domain_names: ["example.com"] }],
  ["retry_certificate", SPARE, { given: failIssuance, irreversible }],
  ["create_ssh_key", { ...NEW, public_key: `ssh-ed25519 ${"A".repeat(68)}` }],

  [
    "create_zone",
    { name: "Bücher.example", rrsets: [{ name: "@", type: "TXT", records: [{ value: "hello" }] }] },
  ],
  ["change_zone_ttl", { ...ZONE, ttl: 600 }],
  [
    "change_zone_primary_nameservers",
    {
      id_or_name: "example.org",
      primary_nameservers: [
        { address: "192.0.2.53", tsig_key: "bmV3LWtleS1vbmx5", tsig_algorithm: "hmac-sha256" },
      ],
    },
    { planned, repeat: "resends" },
  ],
  [
    "import_zone_zonefile",
    (sim) => ({ ...ZONE, zonefile: `${printZonefile(sim.zone("example.net"))}\nnew IN A 192.0.2.9\n` }),
    { planned, irreversible },
  ],
  ["create_zone_rrset", { ...ZONE, name: "mail.example.net", type: "MX", records: ["10 mx.example.com"] }],
  ["update_zone_rrset", { ...RRSET, ...LABELS }],
  ["delete_zone_rrset", RRSET, { planned }],
  ["change_zone_rrset_protection", { ...RRSET, change: true }],
  ["change_zone_rrset_ttl", { ...RRSET, ttl: null }],
  [
    "set_zone_rrset_records",
    { ...RRSET, records: [{ value: "192.0.2.1", comment: "Only this is new" }, "192.0.2.2"] },
  ],
  ["add_zone_rrset_records", { ...RRSET, records: ["192.0.2.2", "192.0.2.3"] }],
  ["remove_zone_rrset_records", { ...RRSET, records: ["192.0.2.1", "192.0.2.2"] }, { planned }],
  ["update_zone_rrset_records", { ...RRSET, records: [{ value: "192.0.2.2", comment: "second" }] }],
  ["point_dns_name", { name: "www.example.net", values: ["192.0.2.9"] }, { planned }],

  ["create_storage_box", { ...NEW, location: "fsn1", storage_box_type: "bx11", ...PASSWORD }, { planned }],
  ["change_storage_box_type", { ...SPARE, storage_box_type: "bx21" }, { planned }],
  ["reset_storage_box_password", { ...SPARE, ...PASSWORD }, { planned, irreversible, stateless }],
  ["update_storage_box_access_settings", { ...SPARE, ssh_enabled: true }, { planned }],
  [
    "enable_storage_box_snapshot_plan",
    { ...SPARE, max_snapshots: 3, minute: 0, hour: 3, day_of_week: 1 },
    { planned },
  ],
  ["disable_storage_box_snapshot_plan", { id: "backups" }, { planned }],
  ["create_storage_box_snapshot", SPARE, { repeat: "acts again" }],
  ["rollback_storage_box_snapshot", { ...SPARE, snapshot: "monday" }, { planned, irreversible, stateless }],
  [
    "create_storage_box_subaccount",
    { ...SPARE, home_directory: "new", ...PASSWORD },
    { planned, repeat: "acts again" },
  ],
  ["change_storage_box_subaccount_home_directory", { ...SUBACCOUNT, home_directory: "other" }, { planned }],
  [
    "reset_storage_box_subaccount_password",
    { ...SUBACCOUNT, ...PASSWORD },
    { planned, irreversible, stateless },
  ],
  ["update_storage_box_subaccount_access_settings", { ...SUBACCOUNT, readonly: true }, { planned }],
];

function setSparePtr({ project }) {
  project.primary_ips.at(-1).dns_ptr[0].dns_ptr = "old.example.com";
}

function addSpareRule({ project }) {
  project.firewalls.at(-1).rules.push(RULE);
}

function removeEdgeTarget({ project }) {
  project.load_balancers[0].targets.pop();
}

function makeEdgePrivate({ project }) {
  project.load_balancers[0].public_net.enabled = false;
}

function failIssuance({ project }) {
  project.certificates[0].status.issuance = "failed";
}

/** Hetzner keeps no list in order, and treats an empty value as none. A zone's SOA record holds a serial. */
function normalize(_, value) {
  if (value === null || value.length === 0 || value.type === "SOA") return undefined;
  return Array.isArray(value) ? sortByJson(value) : value;
}

await describeProvider("hetzner", {
  async start() {
    const hetzner = await startTestHetzner();
    seedDemo(hetzner);
    seedSpares(hetzner);
    const hosts = [hetzner.cloud, hetzner.account];
    const sim = Object.create(hetzner, {
      requests: { get: () => hosts.flatMap(({ requests }) => requests) },
      inject: { value: (fault) => hosts.map((host) => host.inject(fault)) },
      clearFaults: { value: () => hosts.map((host) => host.clearFaults()) },
    });
    return { sim, connection: hetznerConnection(hetzner) };
  },
  state: ({ project }) => project,
  normalize,
  volatile: ["actions", "budget", "sim"],
  checkRequests: (requests, { method }) =>
    expect(requests.filter(({ mutating }) => mutating)).toMatchObject([{ method, handled: true }]),
  testLostMessages: true,
  cases,
});
