import { expect, test } from "vitest";
import { printZonefile } from "../../../../sandbox/hetzner/model/zonefile.ts";
import { openHetzner, seedSpares } from "../../../../test/support/hetzner.ts";

const RESIZE = { server_type: "cx33", upgrade_disk: false };
const ORDER = { name: "new", server_type: "cx23", image: "debian-13", location: "fsn1" };
const WWW = { id_or_name: "example.net", rr_name: "www", rr_type: "A" };
const addressOf = (sim, server) =>
  sim.project.primary_ips.find(({ assignee_id }) => assignee_id === sim.server(server).id);

function protectingWww(args) {
  return (sim) => {
    sim.zone("example.net").rrsets.find(({ id }) => id === "www/A").protection.change = true;
    return args ?? { id_or_name: "example.net", zonefile: printZonefile(sim.zone("example.net")) };
  };
}

async function setUp(example) {
  const hetzner = await openHetzner();
  seedSpares(hetzner.sim);
  return { ...hetzner, args: typeof example === "function" ? example(hetzner.sim) : example };
}

test.each([
  ["change_server_type", { id: "spare", ...RESIZE }],
  ["add_server_to_placement_group", { id: "spare", placement_group: "spare" }],
  ["add_server_to_placement_group", { id: "grouped", placement_group: "spare" }],
  ["reset_server_password", { id: "stopped" }],
  ["rebuild_server", { id: "web-1", image: "debian-13" }],
  ["delete_server", { id: "web-1" }],
  ["create_server_image", { id: "spare", type: "backup" }],
  ["create_server", { ...ORDER, volumes: ["shop-data"] }],
  ["create_server", (sim) => ({ ...ORDER, public_net: { ipv4: addressOf(sim, "grouped").id } })],
  ["delete_placement_group", { id: "spread" }],
  ["delete_firewall", { id: "web" }],
  ["delete_floating_ip", { id: "failover" }],
  ["delete_primary_ip", (sim) => ({ id: addressOf(sim, "grouped").name })],
  ["unassign_primary_ip", (sim) => ({ id: addressOf(sim, "spare").name })],
  ["assign_primary_ip", { id: "spare", assignee_id: "grouped" }],
  ["create_primary_ip", { name: "new", type: "ipv4", assignee_id: "grouped" }],
  ["attach_volume", { id: "shop-data", server: "spare" }],
  ["delete_volume", (sim) => ({ id: sim.addVolume({ name: "logs", server: sim.server("spare").id }).name })],
  ["delete_network_subnet", { id: "internal", ip_range: "10.0.0.0/24" }],
  ["set_zone_rrset_records", protectingWww({ ...WWW, records: ["192.0.2.9"] })],
  ["remove_zone_rrset_records", protectingWww({ ...WWW, records: ["192.0.2.1"] })],
  ["import_zone_zonefile", protectingWww()],
])(
  "%s is refused while it cannot run, and runs after the calls that it names (%#)",
  async (name, example) => {
    const { write, run, call, apply, writes, args } = await setUp(example);
    const refusal = await write(name, args);
    expect(refusal, refusal.message).toMatchObject({ outcome: "refused", reason: "conflict" });
    expect([refusal.change, writes()]).toEqual([undefined, []]);

    for (const { tool, args } of refusal.next) {
      const first = await call(tool, args);
      const helped = first.outcome === "planned" ? await apply(first) : first;
      expect(helped.outcome, helped.message).toBe("ok");
    }
    const result = await run(name, args);
    expect(result.outcome, result.message).toBe("ok");
  },
);

test("a certificate in use and a load balancer without a network are refused with the operation that helps", async () => {
  const { write, sim } = await setUp();
  const [service] = sim.project.load_balancers[0].services;
  Object.assign(service, { protocol: "https", http: { certificates: [sim.project.certificates[0].id] } });
  expect(await write("delete_certificate", { id: "spare" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("hetzner.update_load_balancer_service"),
  });
  expect(await write("disable_load_balancer_public_interface", { id: "spare" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("hetzner.attach_load_balancer_to_network"),
  });
});

test("HTTP settings for a TCP service are refused before anything is sent", async () => {
  const { write, writes } = await setUp();
  const args = { id: "edge", listen_port: 443, http: { timeout_idle: 120 } };
  expect(await write("update_load_balancer_service", args)).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("A TCP service has no"),
  });
  expect(writes()).toEqual([]);
});

test("a change of type shows that the server starts, and its undo leaves it off as it was", async () => {
  const { write, apply, undo, sim } = await setUp();
  const plan = await write("change_server_type", { id: "stopped", ...RESIZE });
  expect(JSON.stringify(plan.data)).toContain('"status","off","running"');
  const result = await apply(plan);
  expect(sim.server("stopped")).toMatchObject({ status: "running", server_type: "cx33" });
  expect((await undo(result)).outcome).toBe("ok");
  expect(sim.server("stopped")).toMatchObject({ status: "off", server_type: "cx23" });
});

test("a change to the type that a running server has sends nothing", async () => {
  const { write, writes } = await setUp();
  const result = await write("change_server_type", { id: "web-1", ...RESIZE });
  expect([result.outcome, writes()]).toEqual(["ok", []]);
});

test.each(["cx23", "cax21"])(
  "the type %s, which does not fit, is refused before the server is stopped for it",
  async (server_type) => {
    const { write } = await setUp();
    const result = await write("change_server_type", { id: "web-1", ...RESIZE, server_type });
    expect(result).toMatchObject({ outcome: "refused", message: expect.stringContaining("at least 80 GB") });
    expect(result.next).toBeUndefined();
  },
);
