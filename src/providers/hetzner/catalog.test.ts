import { expect, test } from "vitest";
import { openHetzner, seedSpares, spareAt } from "../../../test/support/hetzner.ts";
import { propertiesOf } from "../../provider-api/schema.ts";
import { providerFor } from "./provider.ts";
import routes from "./routes.json" with { type: "json" };

const SAFE_EDITS = ["add_firewall_rule", "point_dns_name", "remove_firewall_rule", "set_labels"];
const operations = providerFor(undefined).operations.map((each) => ({ ...each, name: each.id.slice(8) }));
const namesWhere = (holds) =>
  operations
    .filter(holds)
    .map(({ name }) => name)
    .toSorted();
const words = (text) => text.trim().split(/\s+/);

test("the catalog is the route table and the safe edits", () => {
  expect(Object.keys(routes)).toHaveLength(220);
  expect(namesWhere(() => true)).toEqual([...Object.keys(routes), ...SAFE_EDITS].toSorted());
  for (const { name, method, path, effect, args } of operations.filter(({ name }) => routes[name])) {
    const route = routes[name];
    expect([name, method, path, effect === "read"]).toEqual([
      name,
      route.method,
      route.path,
      route.method === "GET",
    ]);
    const parameters = Object.keys({ ...route.params, ...route.query, ...route.body });
    expect(
      propertiesOf(args).map(([key]) => key),
      name,
    ).toEqual(expect.arrayContaining(parameters));
  }
});

test("no operation loses its effect or its billed flag", () => {
  const deletions = Object.keys(routes).filter((name) => routes[name].method === "DELETE");
  expect(deletions).toHaveLength(16);
  const others = words(`
    rebuild_server disable_server_backup rollback_storage_box_snapshot import_zone_zonefile
    remove_zone_rrset_records
    apply_firewall_to_resources remove_firewall_from_resources delete_load_balancer_service
    remove_load_balancer_target delete_network_route delete_network_subnet change_zone_primary_nameservers
    poweroff_server reset_server
    reset_server_password enable_server_rescue request_server_console reset_storage_box_password
    create_storage_box_subaccount reset_storage_box_subaccount_password update_storage_box_access_settings
    update_storage_box_subaccount_access_settings change_storage_box_subaccount_home_directory`);
  expect(namesWhere(({ effect }) => effect === "destructive")).toEqual([...deletions, ...others].toSorted());
  expect(namesWhere(({ billed }) => billed)).toEqual(
    words(`
      create_server create_volume create_load_balancer create_floating_ip create_primary_ip create_storage_box
      create_server_image enable_server_backup change_server_type change_load_balancer_type
      change_storage_box_type resize_volume update_image`).toSorted(),
  );
});

async function setUp() {
  const hetzner = await openHetzner();
  seedSpares(hetzner.sim);
  return hetzner;
}

const PLAN = { id: "backups", minute: 0, hour: 1 };
const ORDER = { name: "new", server_type: "cx23", image: "debian-13", ssh_keys: ["deploy"] };
const ALIASES = { id: "web-1", network: "internal" };
const SERVICE = { id: "edge", listen_port: 80 };

test.each([
  ["enable_storage_box_snapshot_plan", { ...PLAN, max_snapshots: 2 }, { ...PLAN, max_snapshots: 9 }],
  ["create_server_image", { id: "web-1", type: "backup" }, { id: "web-1" }],
  [
    "change_server_alias_ips",
    { ...ALIASES, alias_ips: [] },
    { ...ALIASES, alias_ips: ["10.0.0.7", "10.0.0.8"] },
  ],
  ["update_primary_ip", { id: "spare", auto_delete: true }, { id: "spare", name: "kept" }],
  ["update_volume", { id: "shop-data", labels: {} }, { id: "shop-data", labels: { env: "test" } }],
  ["create_server", { ...ORDER, user_data: "#!/bin/sh\nreboot" }, ORDER],
  ["create_firewall", { name: "new", apply_to: ["spare"] }, { name: "new" }],
  [
    "update_load_balancer_service",
    { ...SERVICE, destination_port: 5432 },
    { ...SERVICE, destination_port: 81 },
  ],
])("%s is destructive for some arguments only", async (name, dangerous, ordinary) => {
  const { write, sim, writes } = await setUp();
  sim.server("web-1").private_net[0].alias_ips = ["10.0.0.7"];
  expect((await write(name, dangerous)).data.effect).toBe("destructive");
  expect((await write(name, ordinary, { dry_run: true })).data.effect).toBe("write");
  expect(writes()).toEqual([]);
});

test("lifting any protection is destructive", async () => {
  const { write } = await setUp();
  const protections = operations.filter(({ name }) => name.endsWith("_protection"));
  expect(protections).toHaveLength(10);
  for (const { name, path } of protections) {
    const set = (on) => write(name, { ...spareAt(path), [name.includes("rrset") ? "change" : "delete"]: on });
    expect([name, (await set(true)).outcome, (await set(false)).data.effect]).toEqual([
      name,
      "ok",
      "destructive",
    ]);
  }
});

const PERIOD = { start: "2026-01-01T00:00:00+01:00", end: "2026-01-01T01:00:00+01:00" };
const READS = {
  get_server_type: { id: 102 },
  get_load_balancer_type: { id: 1 },
  get_storage_box_type: { id: 1333 },
  get_location: { id: 1 },
  get_iso: { id: 9001 },
  get_actions: { id: [7] },
  get_server_metrics: { type: ["cpu"], ...PERIOD },
  get_load_balancer_metrics: { type: ["bandwidth"], ...PERIOD },
};

test.each(operations.filter(({ effect }) => effect === "read"))("$id reads", async ({ name, path }) => {
  const { read, sim, requests, writes } = await setUp();
  const resources = Object.entries(sim.project).flatMap(([key, rows]) =>
    Array.isArray(rows) ? rows.map(({ id }) => ({ id, type: key.replace(/(?<=x)es$|s$/, "") })) : [],
  );
  const time = "2026-01-01T00:00:00Z";
  const ended = { status: "success", progress: 100, started: time, finished: time, error: null };
  sim.project.actions.push({ id: 7, command: "test", resources, ...ended });

  const args = path.endsWith("/actions/{id}") ? { id: 7 } : { ...spareAt(path), ...READS[name] };
  if (path.includes("{action_id}")) args.action_id = 7;
  expect(await read(name, args)).toMatchObject({ outcome: "ok", data: expect.anything() });
  expect(requests().map(({ route }) => route)).toContain(path);
  expect(writes()).toEqual([]);
});
