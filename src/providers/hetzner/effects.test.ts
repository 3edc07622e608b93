import { describe, expect, test, vi } from "vitest";
import { openHetzner, seedSpares } from "../../../test/support/hetzner.ts";
import { CallScope } from "../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import { providerFor } from "./provider.ts";

const SHOP = { id_or_name: "example.com", rr_name: "shop", rr_type: "A" };
const WWW = { id_or_name: "example.net", rr_name: "www", rr_type: "A" };
const ORDER = { name: "new", server_type: "cx23", image: "debian-13", ssh_keys: ["deploy"] };
const BOX = { name: "new", location: "fsn1", storage_box_type: "bx11", password: "{{generate}}" };
const POOL = { type: "label_selector", label_selector: { selector: "pool" } };
const PRODUCTION = { type: "label_selector", label_selector: { selector: "env=production" } };
const open = (port) => ({ direction: "in", protocol: "tcp", port, source_ips: ["0.0.0.0/0", "::/0"] });

async function setUp(options) {
  const hetzner = await openHetzner(options);
  seedSpares(hetzner.sim);
  const effectOf = async ([name, args]) => {
    const result = await hetzner.write(name, args, { dry_run: true });
    return result.data?.effect ?? result.message;
  };
  return { ...hetzner, effectOf };
}

const adding = (port) => (sim) => [
  ["add_firewall_rule", { id: "web", port }],
  ["set_firewall_rules", { id: "web", rules: [...sim.project.firewalls[0].rules, open(port)] }],
];

const joining = (port) => (sim) => {
  const [edge] = sim.project.load_balancers;
  edge.services[0].destination_port = port;
  edge.targets.push(POOL);
  return [
    ["add_load_balancer_target", { id: "edge", type: "server", server: "web-2" }],
    ["set_labels", { target: "web-2", set: { pool: "" } }],
    ["create_server", { ...ORDER, labels: { pool: "" } }],
  ];
};

test.each([
  ["opening a web port", "write", adding("8080")],
  ["opening a database port", "destructive", adding("5432")],
  [
    "deleting a rule of a firewall that is not in use",
    "destructive",
    (sim) => {
      sim.addFirewall({ name: "kept", rules: [open("80")] });
      return [
        ["remove_firewall_rule", { id: "kept", port: "80" }],
        ["set_firewall_rules", { id: "kept", rules: [] }],
      ];
    },
  ],
  [
    "taking a firewall off a server",
    "destructive",
    () => [
      ["remove_firewall_from_resources", { id: "web", remove_from: [PRODUCTION] }],
      ["set_labels", { target: "web-2", unset: ["env"] }],
      ["update_server", { id: "web-2", labels: { env: "test", role: "content" } }],
    ],
  ],
  [
    "taking a server from a load balancer",
    "destructive",
    (sim) => {
      sim.server("web-2").labels.pool = "";
      sim.project.load_balancers[0].targets.push(POOL);
      return [
        ["remove_load_balancer_target", { id: "edge", ...POOL }],
        ["set_labels", { target: "web-2", unset: ["pool"] }],
      ];
    },
  ],
  ["giving a load balancer a web server", "write", joining(80)],
  ["giving a load balancer a database server", "destructive", joining(5432)],
  [
    "adding a record",
    "write",
    () => [
      ["add_zone_rrset_records", { ...SHOP, records: ["192.0.2.9"] }],
      ["set_zone_rrset_records", { ...SHOP, records: ["203.0.113.10", "192.0.2.9"] }],
      ["point_dns_name", { name: "shop.example.com", values: ["203.0.113.10", "192.0.2.9"] }],
    ],
  ],
  [
    "deleting a record",
    "destructive",
    () => [
      ["remove_zone_rrset_records", { ...WWW, records: ["192.0.2.2"] }],
      ["set_zone_rrset_records", { ...WWW, records: ["192.0.2.1"] }],
      ["point_dns_name", { name: "www.example.net", values: ["192.0.2.1"] }],
      ["delete_zone_rrset", WWW],
    ],
  ],
  [
    "tying an address to its server's life",
    "destructive",
    () => [
      ["update_primary_ip", { id: "spare", auto_delete: true }],
      ["create_primary_ip", { name: "new", type: "ipv4", location: "fsn1", auto_delete: true }],
    ],
  ],
  [
    "opening a Storage Box",
    "destructive",
    () => [
      ["update_storage_box_access_settings", { id: "spare", reachable_externally: true }],
      ["create_storage_box", { ...BOX, access_settings: { reachable_externally: true } }],
    ],
  ],
])("%s is %s, whichever operation does it", async (_, effect, callsOn) => {
  const { sim, effectOf, writes } = await setUp();
  for (const call of callsOn(sim)) expect(await effectOf(call), call[0]).toBe(effect);
  expect(writes()).toEqual([]);
});

const given = (name, facts, args) => (sim) => {
  Object.assign(sim.server(name), facts);
  return args;
};

test.each([
  ["create_server", { ...ORDER, ssh_keys: undefined }, "with a password"],
  ["reboot_server", given("spare", { rescue_enabled: true }, { id: "spare" }), "boots the rescue system"],
  [
    "poweron_server",
    given("stopped", { iso: 9003 }, { id: "stopped" }),
    "tried before the server's own disk",
  ],
  [
    "change_server_type",
    { id: "grouped", server_type: "cx33", upgrade_disk: false },
    "boots the rescue system",
  ],
  ["attach_server_iso", { id: "spare", iso: "driver-disk.iso" }, "boots from the ISO"],
  ["detach_volume", { id: "shop-data" }, "writes in progress are lost"],
  ["assign_floating_ip", { id: "failover", server: "stopped" }, "nothing will answer"],
  ["disable_storage_box_snapshot_plan", { id: "backups" }, "Lowers a protection"],
  [
    "assign_primary_ip",
    (sim) => ({
      id: "spare",
      assignee_id: sim.addServer({ name: "inner", status: "off", ipv4: null, ipv6: null }).name,
    }),
    "all its ports become public",
  ],
  [
    "enable_load_balancer_public_interface",
    (sim) => {
      sim.project.load_balancers[0].public_net.enabled = false;
      return { id: "edge" };
    },
    "everyone can then reach them",
  ],
])("%s is planned for what it would lose or open", async (name, example, danger) => {
  const { write, sim } = await setUp();
  const { outcome, data } = await write(name, typeof example === "function" ? example(sim) : example);
  expect([outcome, data.dangers.join()]).toEqual(["planned", expect.stringContaining(danger)]);
});

test("a volume leaves a server that is off without a plan", async () => {
  const { write, sim } = await setUp();
  sim.addVolume({ name: "logs", server: sim.server("stopped").id });
  expect((await write("detach_volume", { id: "logs" })).outcome).toBe("ok");
});

describe("a plan", () => {
  test.each([
    ["assign_floating_ip", { id: "failover", server: "web-2" }, 'server "web-2"'],
    ["attach_volume", { id: "spare", server: "web-1" }, 'server "web-1"'],
    ["create_volume", { name: "new", size: 10, server: "web-1" }, 'server "web-1"'],
    ["create_floating_ip", { type: "ipv4", server: "web-1" }, 'server "web-1"'],
    ["apply_firewall_to_resources", { id: "spare", apply_to: ["web-2"] }, 'server "web-2"'],
    ["remove_load_balancer_target", { id: "edge", type: "server", server: "web-1" }, 'server "web-1"'],
    ["detach_server_from_network", { id: "web-2", network: "internal" }, 'network "internal"'],
    ["create_storage_box_snapshot", { id: "backups" }, 'Storage Box "backups"'],
  ])("of %s names what it works on", async (name, args, words) => {
    const { write, engine } = await setUp();
    const { change } = await write(name, args);
    expect((await (await engine.journal()).get(change)).title).toContain(words);
  });

  test.each([
    ["create_server", ORDER],
    ["rebuild_server", { id: "spare", image: "debian-13" }],
  ])("of %s shows user_data to a person, and not to an agent", async (name, args) => {
    const { write, call } = await setUp({ settings: { approval: "human" } });
    const plan = await write(name, { ...args, user_data: "#!/bin/sh\napt-get install nginx" });
    expect(JSON.stringify(plan)).not.toContain("apt-get install nginx");
    const askPerson = vi.fn(async () => false);
    await call("apply", { change: plan.change, confirm: plan.confirm }, { askPerson });
    expect(askPerson).toHaveBeenCalledWith(plan.change, expect.stringContaining("apt-get install nginx"));
  });

  test("shows a service's health check", async () => {
    const health_check = {
      protocol: "http",
      port: 81,
      interval: 15,
      timeout: 10,
      retries: 3,
      http: { domain: null, path: "/ready" },
    };
    const service = { protocol: "tcp", listen_port: 81, destination_port: 5432, proxyprotocol: false };
    const { write, apply } = await setUp();
    const plan = await write("add_load_balancer_service", { id: "edge", ...service, health_check });
    expect(JSON.stringify(plan.data)).toContain("/ready");
    expect((await apply(plan)).outcome).toBe("ok");
  });
});

test.each([
  ["shutdown_server", "server", {}],
  ["poweroff_server", "server", {}],
  ["reboot_server", "server", {}],
  ["reset_server", "server", {}],
  ["enable_server_rescue", "server", {}],
  ["rebuild_server", "server", { image: "debian-13" }],
  ["delete_server", "server", {}],
  ["detach_server_from_network", "server", (sim) => ({ network: String(sim.project.networks[0].id) })],
  [
    "detach_load_balancer_from_network",
    "load_balancer",
    (sim) => ({ network: String(sim.project.networks[0].id) }),
  ],
  ["disable_load_balancer_public_interface", "load_balancer", {}],
  ["update_load_balancer_service", "load_balancer", { listen_port: 80, destination_port: 81 }],
  ["delete_load_balancer_service", "load_balancer", { listen_port: 80 }],
  [
    "remove_load_balancer_target",
    "load_balancer",
    (sim) => ({ type: "server", server: String(sim.server("web-1").id) }),
  ],
  ["delete_load_balancer", "load_balancer", {}],
  ["assign_floating_ip", "floating_ip", (sim) => ({ server: String(sim.server("web-2").id) })],
  ["unassign_floating_ip", "floating_ip", {}],
  ["unassign_primary_ip", "primary_ip", {}],
  ["detach_volume", "volume", {}],
])("%s interrupts its %s", async (name, kind, more) => {
  const { engine, sim } = await setUp();
  const { load_balancers, floating_ips, primary_ips, volumes } = sim.project;
  const rows = {
    server: sim.server("web-2"),
    load_balancer: load_balancers[0],
    floating_ip: floating_ips[1],
    primary_ip: primary_ips[0],
    volume: volumes[0],
  };
  const id = String(rows[kind].id);
  const scope = new CallScope(engine, { caller: LOCAL_AGENT });
  const { prepare } = providerFor(undefined).operations.find((each) => each.id === `hetzner.${name}`);
  const args = { id, ...(typeof more === "function" ? more(sim) : more) };
  expect(await prepare(scope.context(await scope.connect("prod")), args)).toMatchObject({
    interrupts: true,
    target: `prod/${kind}/${id}`,
  });
});
