import { describe, expect, test } from "vitest";
import { printZonefile } from "../../../../sandbox/hetzner/model/zonefile.ts";
import { openHetzner, seedSpares, spareAt } from "../../../../test/support/hetzner.ts";
import { providerFor } from "../provider.ts";

const NEW = { name: "new", labels: { team: "ops" } };
const PASSWORD = { password: "{{generate}}" };
const PTR = { dns_ptr: "Mail.Example.com." };
const ROUTE = { destination: "10.9.0.0/24", gateway: "10.0.0.9" };
const health_check = { protocol: "tcp", port: 80, interval: 15, timeout: 10, retries: 3 };
const RULE = { direction: "in", protocol: "tcp", port: "8080", source_ips: ["192.0.2.0/24"] };
const PRODUCTION = { type: "label_selector", label_selector: { selector: "env=production" } };

/** Arguments that first put the simulator into the state they need. */
const given = (prepare, args) => (sim) => {
  prepare(sim.project);
  return args;
};

/** Beside the path's, which name the spare resource. Without an entry an update sets labels, and the rest nothing. */
const WRITES = {
  create_server: {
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
  change_server_type: { id: "stopped", server_type: "cx33", upgrade_disk: false },
  rebuild_server: (sim) => ({ image: `prod/image/${sim.project.images.at(-1).id}` }),
  disable_server_backup: { id: "web-2" },
  poweron_server: { id: "stopped" },
  enable_server_rescue: { ssh_keys: ["deploy"] },
  disable_server_rescue: { id: "grouped" },
  attach_server_iso: { iso: "driver-disk.iso" },
  detach_server_iso: { id: "grouped" },
  change_server_dns_ptr: { ip: "203.0.113.30", ...PTR },
  attach_server_to_network: { network: "internal", ip: "10.0.0.50", alias_ips: ["10.0.0.51"] },
  detach_server_from_network: { id: "web-2", network: "internal" },
  change_server_alias_ips: { id: "web-2", network: "internal", alias_ips: ["10.0.0.51"] },
  add_server_to_placement_group: { id: "stopped", placement_group: "spare" },
  remove_server_from_placement_group: { id: "grouped" },
  create_placement_group: { ...NEW, type: "spread" },
  update_image: { description: "kept" },
  create_volume: { ...NEW, size: 20, server: "spare" },
  attach_volume: { server: "spare" },
  detach_volume: { id: "shop-data" },
  resize_volume: { size: 30 },
  create_floating_ip: { type: "ipv4", server: "spare" },
  update_floating_ip: { description: "100% ours" },
  change_floating_ip_dns_ptr: { ip: "203.0.113.31", ...PTR },
  assign_floating_ip: { id: "failover", server: "spare" },
  unassign_floating_ip: { id: "failover" },
  create_primary_ip: { ...NEW, type: "ipv4", assignee_id: "stopped" },
  update_primary_ip: { auto_delete: true },
  change_primary_ip_dns_ptr: given(
    ({ primary_ips }) => Object.assign(primary_ips.at(-1).dns_ptr[0], { dns_ptr: "old.example.com" }),
    { ip: "203.0.113.32", dns_ptr: null },
  ),
  assign_primary_ip: { assignee_id: "stopped" },
  unassign_primary_ip: (sim) => ({ id: `primary_ip-${sim.server("grouped").id}-ipv4` }),
  create_firewall: { ...NEW, rules: [RULE], apply_to: ["spare", PRODUCTION] },
  apply_firewall_to_resources: { apply_to: ["spare", PRODUCTION] },
  remove_firewall_from_resources: { id: "web", remove_from: [PRODUCTION] },
  set_firewall_rules: given(({ firewalls }) => firewalls.at(-1).rules.push(RULE), {
    rules: [{ ...RULE, description: "Only this is new" }],
  }),
  add_firewall_rule: { id: "web", port: 8080 },
  remove_firewall_rule: { id: "web", port: "22" },
  create_network: { ...NEW, ip_range: "10.1.0.0/16" },
  change_network_ip_range: { ip_range: "10.0.0.0/8" },
  add_network_route: { ...ROUTE, destination: "10.8.0.0/24" },
  delete_network_route: ROUTE,
  add_network_subnet: { type: "cloud", network_zone: "eu-central", ip_range: "10.0.5.0/24" },
  delete_network_subnet: { ip_range: "10.0.0.0/24" },
  create_load_balancer: { ...NEW, load_balancer_type: "lb11", location: "fsn1", network: "internal" },
  change_load_balancer_dns_ptr: { ip: "203.0.113.33", ...PTR },
  change_load_balancer_type: { load_balancer_type: "lb21" },
  change_load_balancer_algorithm: { type: "least_connections" },
  attach_load_balancer_to_network: { network: "internal" },
  detach_load_balancer_from_network: given(({ load_balancers }) => load_balancers[0].targets.pop(), {
    id: "edge",
    network: "internal",
  }),
  enable_load_balancer_public_interface: given(
    ({ load_balancers }) => Object.assign(load_balancers[0].public_net, { enabled: false }),
    { id: "edge" },
  ),
  disable_load_balancer_public_interface: { id: "edge" },
  add_load_balancer_service: {
    protocol: "http",
    listen_port: 80,
    destination_port: 81,
    proxyprotocol: false,
    health_check,
  },
  update_load_balancer_service: { id: "edge", listen_port: 80, destination_port: 81 },
  delete_load_balancer_service: { id: "edge", listen_port: 443 },
  add_load_balancer_target: { type: "server", server: "spare" },
  remove_load_balancer_target: { id: "edge", type: "server", server: "web-1" },
  create_certificate: { ...NEW, type: "managed", domain_names: ["example.com"] },
  retry_certificate: given(
    ({ certificates }) => Object.assign(certificates[0].status, { issuance: "failed" }),
    {},
  ),
  create_ssh_key: { ...NEW, public_key: `ssh-ed25519 ${"A".repeat(68)}` },
  create_zone: {
    name: "Bücher.example",
    rrsets: [{ name: "@", type: "TXT", records: [{ value: "hello" }] }],
  },
  change_zone_ttl: { ttl: 600 },
  change_zone_primary_nameservers: {
    id_or_name: "example.org",
    primary_nameservers: [
      { address: "192.0.2.53", tsig_key: "bmV3LWtleS1vbmx5", tsig_algorithm: "hmac-sha256" },
    ],
  },
  import_zone_zonefile: (sim) => ({
    zonefile: `${printZonefile(sim.zone("example.net"))}\nnew IN A 192.0.2.9\n`,
  }),
  create_zone_rrset: { name: "mail.example.net", type: "MX", records: ["10 mx.example.com"] },
  change_zone_rrset_protection: { change: true },
  change_zone_rrset_ttl: { ttl: null },
  set_zone_rrset_records: { records: [{ value: "192.0.2.1", comment: "Only this is new" }, "192.0.2.2"] },
  add_zone_rrset_records: { records: ["192.0.2.2", "192.0.2.3"] },
  remove_zone_rrset_records: { records: ["192.0.2.1", "192.0.2.2"] },
  update_zone_rrset_records: { records: [{ value: "192.0.2.2", comment: "second" }] },
  point_dns_name: { name: "www.example.net", values: ["192.0.2.9"] },
  set_labels: { target: "shop-data", set: { team: "ops" }, unset: ["env"] },
  create_storage_box: { ...NEW, location: "fsn1", storage_box_type: "bx11", ...PASSWORD },
  change_storage_box_type: { storage_box_type: "bx21" },
  reset_storage_box_password: PASSWORD,
  update_storage_box_access_settings: { ssh_enabled: true },
  enable_storage_box_snapshot_plan: { max_snapshots: 3, minute: 0, hour: 3, day_of_week: 1 },
  disable_storage_box_snapshot_plan: { id: "backups" },
  rollback_storage_box_snapshot: { snapshot: "monday" },
  create_storage_box_subaccount: { home_directory: "new", ...PASSWORD },
  change_storage_box_subaccount_home_directory: { home_directory: "other" },
  reset_storage_box_subaccount_password: PASSWORD,
  update_storage_box_subaccount_access_settings: { readonly: true },
};

/** Beside the deletion of anything but records. */
const FINAL = `rebuild_server disable_server_backup reboot_server reset_server reset_server_password
  request_server_console disable_server_rescue resize_volume change_network_ip_range retry_certificate
  import_zone_zonefile reset_storage_box_password reset_storage_box_subaccount_password
  rollback_storage_box_snapshot`.split(/\s+/);

/** The project, less the simulator's bookkeeping, the zones' serials, empty values, and the order of lists. */
function snapshot({ project: { actions: _, budget: __, ...rows } }) {
  const steady = (key, value) => {
    if (key === "sim" || value == null || value.length === 0 || value.type === "SOA") return undefined;
    if (!Array.isArray(value)) return value;
    return value.map((item) => JSON.parse(JSON.stringify(item, steady) ?? "null")).toSorted(byText);
  };
  const byText = (a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b));
  return JSON.parse(JSON.stringify(rows, steady));
}

const operations = providerFor(undefined).operations.filter(({ effect }) => effect !== "read");

describe.each(operations)("$id", ({ id, method, path }) => {
  const name = id.slice(8);
  const undoable = !FINAL.includes(name) && (method !== "DELETE" || name === "delete_zone_rrset");
  // Hetzner cannot see whether a guest restarted.
  const outcome = name === "reboot_server" ? "accepted" : "ok";

  async function setUp() {
    const hetzner = await openHetzner();
    seedSpares(hetzner.sim);
    const usual = name.endsWith("_protection") ? { delete: true } : {};
    const example = WRITES[name] ?? (method === "PUT" ? { labels: NEW.labels } : usual);
    const args = { ...spareAt(path), ...(typeof example === "function" ? example(hetzner.sim) : example) };
    return { ...hetzner, args };
  }

  test.each(["a reply", "a lost reply"])(
    `is sent once and confirmed after %s${undoable ? ", and undone" : ""}`,
    async (reply) => {
      const { run, undo, args, sim, inject, writes } = await setUp();
      const before = snapshot(sim);
      if (reply === "a lost reply") inject({ kind: "drop", apply: true, mutating: true });
      const result = await run(name, args);
      expect(result, result.message).toMatchObject({ outcome, undoable });
      expect(writes()).toMatchObject([{ method, handled: true }]);
      if (!undoable) return;

      expect(snapshot(sim)).not.toEqual(before);
      sim.cloud.clearFaults();
      sim.account.clearFaults();
      const undone = await undo(result);
      expect(undone.outcome, undone.message).toBe("ok");
      expect(snapshot(sim)).toEqual(before);
    },
  );

  test("is not confirmed after a lost request", async () => {
    const { run, args, inject, writes } = await setUp();
    inject({ kind: "drop", mutating: true });
    expect(await run(name, args, { wait: 0 })).toMatchObject({ outcome: "indeterminate" });
    expect(writes()).toHaveLength(1);
  });
});
