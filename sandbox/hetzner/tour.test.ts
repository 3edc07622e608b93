import { expect, it } from "vitest";
import { isRecord } from "../kit/exchange.ts";
import { printZonefile } from "./model/zonefile.ts";
import { accountRoutes, cloudRoutes } from "./routes/index.ts";
import { setUp } from "./test-client.ts";

const PASSWORD = "Not-a-secret-1";
const KEY = `ssh-ed25519 ${"A".repeat(68)}`;

it("serves every route, and shows each change on the next read", async () => {
  const { sim, call, get } = await setUp();
  const rows: string[] = [];

  async function write(line: string, body?: object) {
    const reply = await call(line, body);
    expect(reply.body.error, line).toBeUndefined();
    sim.settle();
    return reply.body;
  }
  async function create(path: string, body: object, key = path.slice(1, -1)) {
    const row = (await write(`POST ${path}`, body))[key];
    const id = isRecord(row) ? row.id : undefined;
    rows.push(`${path}/${id}`);
    return { id, path: `${path}/${id}`, key };
  }
  async function act(row: { path: string; key: string }, name: string, body?: object, then: object = {}) {
    await write(`POST ${row.path}/actions/${name}`, body);
    expect((await get(row.path))[row.key], name).toMatchObject(then);
  }

  await create("/ssh_keys", { name: "key", public_key: KEY });
  const group = await create("/placement_groups", { name: "spread", type: "spread" });
  const network = await create("/networks", { name: "net", ip_range: "10.0.0.0/16" });
  const subnet = { type: "cloud", network_zone: "eu-central" };
  const route = { destination: "10.9.0.0/24", gateway: "10.0.0.9" };
  await act(network, "add_subnet", subnet, { subnets: [{ ip_range: "10.0.0.0/24" }] });
  await act(network, "add_subnet", subnet);
  await act(network, "delete_subnet", { ip_range: "10.0.1.0/24" }, { subnets: [subnet] });
  await act(network, "add_route", route, { routes: [route] });
  await act(network, "delete_route", route, { routes: [] });
  await act(network, "change_ip_range", { ip_range: "10.0.0.0/8" }, { ip_range: "10.0.0.0/8" });
  const firewall = await create("/firewalls", { name: "wall" });

  const order = { name: "one", server_type: "cx23", image: "debian-13", public_net: { enable_ipv6: false } };
  const server = await create("/servers", order);
  const target = { type: "server", server: { id: server.id } };
  const inNetwork = { network: network.id };
  await act(server, "shutdown", undefined, { status: "off" });
  await act(
    server,
    "add_to_placement_group",
    { placement_group: group.id },
    { placement_group: { id: group.id } },
  );
  await act(server, "remove_from_placement_group", undefined, { placement_group: null });
  const primary = await create("/primary_ips", { name: "six", type: "ipv6", location: "fsn1" });
  await act(
    primary,
    "assign",
    { assignee_type: "server", assignee_id: server.id },
    { assignee_id: server.id },
  );
  const pointer = { ip: "2001:db8:1:1::1", dns_ptr: "one.example.com" };
  await act(primary, "change_dns_ptr", pointer, { dns_ptr: [pointer] });
  await act(
    server,
    "change_dns_ptr",
    { ...pointer, dns_ptr: null },
    { public_net: { ipv6: { dns_ptr: [] } } },
  );
  await act(primary, "unassign", undefined, { assignee_type: "unassigned" });
  await act(server, "change_type", { server_type: "cx33", upgrade_disk: false }, { primary_disk_size: 40 });
  await act(server, "poweroff", undefined, { status: "off", server_type: { name: "cx33" } });
  await act(server, "poweron", undefined, { status: "running" });
  await act(server, "enable_rescue", {}, { rescue_enabled: true });
  await act(server, "reboot", undefined, { rescue_enabled: false });
  for (const name of ["disable_rescue", "reset", "reset_password", "request_console"])
    await act(server, name);
  await act(server, "rebuild", { image: "debian-12" }, { image: { name: "debian-12" } });
  await act(server, "attach_iso", { iso: "driver-disk.iso" }, { iso: { id: 9003 } });
  await act(server, "detach_iso", undefined, { iso: null });
  await act(server, "enable_backup", undefined, { backup_window: "22-02" });
  await act(server, "disable_backup", undefined, { backup_window: null });
  await act(server, "create_image", {});
  rows.push(`/images/${sim.project.images[0]?.id}`);
  await act(server, "attach_to_network", inNetwork, { private_net: [{ ip: "10.0.0.2" }] });
  const aliases = { ...inNetwork, alias_ips: ["10.0.0.7"] };
  await act(server, "change_alias_ips", aliases, { private_net: [aliases] });
  expect(await get(`${network.path}/members`)).toMatchObject({ members: [{ id: server.id, status: "ok" }] });
  await act(server, "detach_from_network", inNetwork, { private_net: [] });

  const rules = [{ direction: "in", protocol: "tcp", port: "22", source_ips: ["::/0"] }];
  await act(firewall, "set_rules", { rules }, { rules });
  await act(firewall, "apply_to_resources", { apply_to: [target] }, { applied_to: [target] });
  await act(firewall, "remove_from_resources", { remove_from: [target] }, { applied_to: [] });

  const volume = await create("/volumes", { name: "data", size: 10, location: "fsn1" });
  await act(volume, "attach", { server: server.id }, { assignee: { id: server.id } });
  await act(volume, "resize", { size: 20 }, { size: 20 });
  await act(volume, "detach", undefined, { server: null });

  const floating = await create("/floating_ips", { type: "ipv4", home_location: "fsn1" });
  await act(floating, "assign", { server: server.id }, { server: server.id });
  await act(floating, "change_dns_ptr", { ...pointer, ip: sim.project.floating_ips[0]?.ip });
  await act(floating, "unassign", undefined, { server: null });

  const balancer = await create("/load_balancers", {
    name: "lb",
    load_balancer_type: "lb11",
    location: "fsn1",
  });
  const health_check = { protocol: "tcp", port: 80, interval: 15, timeout: 10, retries: 3 };
  const service = {
    protocol: "http",
    listen_port: 80,
    destination_port: 80,
    proxyprotocol: false,
    health_check,
  };
  await act(balancer, "add_service", service, { services: [{ listen_port: 80 }] });
  const moved = { listen_port: 80, destination_port: 81 };
  await act(balancer, "update_service", moved, { services: [moved] });
  await act(balancer, "add_target", target, { targets: [{ health_status: [{ status: "healthy" }] }] });
  await act(balancer, "remove_target", target, { targets: [] });
  await act(balancer, "delete_service", { listen_port: 80 }, { services: [] });
  await act(balancer, "change_algorithm", { type: "least_connections" });
  await act(
    balancer,
    "change_type",
    { load_balancer_type: "lb21" },
    { load_balancer_type: { name: "lb21" } },
  );
  await act(balancer, "change_dns_ptr", {
    ...pointer,
    ip: sim.project.load_balancers[0]?.public_net.ipv4.ip,
  });
  await act(balancer, "attach_to_network", inNetwork, { private_net: [inNetwork] });
  await act(balancer, "disable_public_interface", undefined, { public_net: { enabled: false } });
  await act(balancer, "enable_public_interface", undefined, { public_net: { enabled: true } });
  await act(balancer, "detach_from_network", inNetwork, { private_net: [] });
  const period = "start=2026-01-01T00:00:00Z&end=2026-01-02T00:00:00Z";
  expect(await get(`${server.path}/metrics?type=cpu,disk&${period}`)).toHaveProperty(
    "metrics.time_series.cpu",
  );
  expect(await get(`${balancer.path}/metrics?type=bandwidth&${period}&step=1`)).toHaveProperty(
    "metrics.step",
    174,
  );

  const certificate = await create("/certificates", {
    name: "tls",
    type: "managed",
    domain_names: ["example.com"],
  });
  const primary_nameservers = [{ address: "192.0.2.53" }];
  const secondary = await create("/zones", { name: "example.org", mode: "secondary", primary_nameservers });
  await act(secondary, "change_primary_nameservers", { primary_nameservers }, { primary_nameservers });
  const zone = await create("/zones", { name: "example.com", mode: "primary" });
  await act(certificate, "retry", undefined, { status: { issuance: "completed" } });
  await act(zone, "change_ttl", { ttl: 600 }, { ttl: 600 });
  const [first, second] = [{ value: "192.0.2.1" }, { value: "192.0.2.2", comment: "new" }];
  const rrset = await create(`${zone.path}/rrsets`, { name: "*", type: "A", records: [first] }, "rrset");
  await act(rrset, "add_records", { records: [second] }, { records: [first, second] });
  await act(rrset, "remove_records", { records: [first] }, { records: [second] });
  await act(rrset, "set_records", { records: [first] }, { records: [first] });
  await act(
    rrset,
    "update_records",
    { records: [{ ...first, comment: "a" }] },
    { records: [{ comment: "a" }] },
  );
  await act(rrset, "change_ttl", { ttl: 60 }, { ttl: 60 });
  await act(rrset, "change_protection", { change: false });
  const { zonefile } = await get(`${zone.path}/zonefile`);
  await act(zone, "import_zonefile", { zonefile });
  expect(printZonefile(sim.zone("example.com"))).toBe(String(zonefile).replace(" ; a", ""));

  const boxOrder = { name: "box", location: "fsn1", storage_box_type: "bx11", password: PASSWORD };
  const box = await create("/storage_boxes", boxOrder, "storage_box");
  const open = { access_settings: { ssh_enabled: true, samba_enabled: false } };
  await act(box, "change_type", { storage_box_type: "bx21" }, { storage_box_type: { name: "bx21" } });
  await act(box, "reset_password", { password: PASSWORD });
  await act(box, "update_access_settings", { ssh_enabled: true }, open);
  await act(
    box,
    "enable_snapshot_plan",
    { max_snapshots: 2, minute: 0, hour: 3 },
    { snapshot_plan: { hour: 3 } },
  );
  await act(box, "disable_snapshot_plan", undefined, { snapshot_plan: null });
  const snapshot = await create(`${box.path}/snapshots`, {}, "snapshot");
  await act(box, "rollback_snapshot", { snapshot: String(snapshot.id) });
  const account = await create(
    `${box.path}/subaccounts`,
    { home_directory: "a", password: PASSWORD },
    "subaccount",
  );
  await act(account, "change_home_directory", { home_directory: "b/c" }, { home_directory: "b/c" });
  await act(account, "reset_subaccount_password", { password: PASSWORD });
  await act(account, "update_access_settings", { ssh_enabled: true }, open);
  expect(await get(`${box.path}/folders?path=b`)).toEqual({ folders: ["c"] });

  const routes = [...cloudRoutes, ...accountRoutes].filter(({ path }) => !path.startsWith("/datacenters"));
  const has = (row: string, suffix: string) =>
    routes.some(({ path }) => path.replace(/\{\w+\}/, "") === `${row.replace(/\d+$/, "")}${suffix}`);
  for (const row of rows.toReversed()) {
    const list = row.replace(/\/(\d+|\*\/A)$/, "");
    await write(`PUT ${row}`, { labels: { seen: "yes" } });
    expect(await get(`${list}?label_selector=seen`), row).toHaveProperty(
      `${list.split("/").at(-1)}.length`,
      1,
    );
    if (has(row, "/actions/change_protection"))
      await write(`POST ${row}/actions/change_protection`, { delete: false });
    if (has(row, "/actions")) {
      const id = sim.project.actions.find(({ resources }) => row.endsWith(`/${resources.at(-1)?.id}`))?.id;
      for (const path of [row, list]) await write(`GET ${path}/actions`);
      for (const path of [row, list, ""]) await write(`GET ${path}/actions/${id}`);
      await write(`GET /actions?id=${id}`);
    }
    await write(`DELETE ${row}`);
    expect(await get(row), row).toHaveProperty("error.code", "not_found");
  }
  for (const key of [
    "locations",
    "isos",
    "server_types",
    "load_balancer_types",
    "storage_box_types",
  ] as const) {
    await write(`GET /${key}`);
    await write(`GET /${key}/${sim.catalogue[key][0]?.id}`);
  }
  await write("GET /pricing");

  const visited = new Set(
    [...sim.cloud.requests, ...sim.account.requests].map((r) => `${r.method} ${r.route}`),
  );
  expect(routes.map(({ method, path }) => `${method} ${path}`).filter((line) => !visited.has(line))).toEqual(
    [],
  );
  expect(routes).toHaveLength(188 + 32);
  expect(sim.project.actions.filter(({ status }) => status !== "success")).toMatchObject([
    { command: "create_certificate", error: { code: "dns_zone_not_found" } },
  ]);
});
