import { describe, expect, test } from "vitest";
import { openHetzner } from "../../../../test/support/hetzner.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

const ORDER = { name: "front", load_balancer_type: "lb11", location: "fsn1" };

describe("a load balancer's primary IP", () => {
  async function setUp(facts) {
    const hetzner = await openHetzner();
    const ip = hetzner.sim.addPrimaryIp({ name: "kept", ip: "203.0.113.50", ...facts });
    const created = await hetzner.run("create_load_balancer", { ...ORDER, public_net: { ipv4: ip.id } });
    expect(created.outcome, created.message).toBe("ok");
    return { ...hetzner, ip, created, balancer: hetzner.sim.project.load_balancers.at(-1) };
  }

  test("is its address, and shows as its own", async () => {
    const { call, created, balancer } = await setUp();
    expect(created.data.addresses).toContain("203.0.113.50");
    const shown = JSON.stringify((await call("get", { target: "kept" })).data);
    expect(shown).toContain(`prod/load_balancer/${balancer.id}`);
    expect(shown).not.toContain("prod/server/");
  });

  test("is not mistaken for that of a server with the same id", async () => {
    const { write, sim, ip } = await setUp();
    ip.assignee_id = sim.server("web-2").id;
    expect(JSON.stringify(await write("delete_server", { id: "web-2" }))).not.toContain(
      `primary_ip/${ip.id}`,
    );
    expect((await write("assign_primary_ip", { id: "kept", assignee_id: "web-2" })).outcome).toBe("refused");
  });

  test.each(["unassign_primary_ip", "delete_primary_ip"])("refuses %s", async (name) => {
    expect(await (await setUp()).write(name, { id: "kept" })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("keeps its address until it is deleted"),
    });
  });

  test.each([false, true])(
    "meets the fate that the plan of a deletion gives (auto_delete: %s)",
    async (auto_delete) => {
      const { write, apply, sim, ip, balancer } = await setUp({ auto_delete });
      const plan = await write("delete_load_balancer", { id: "front" });
      const lost = [...(auto_delete ? [ip.ip] : []), balancer.public_net.ipv6.ip];
      expect(plan.data.dangers).toEqual([expect.stringContaining(`This releases ${lost.join(" and ")}.`)]);
      expect((await apply(plan)).outcome).toBe("ok");
      expect(sim.project.primary_ips.includes(ip)).toBe(!auto_delete);
    },
  );
});

test.each(["server", "assignee"])(
  "a volume takes its server as %s, and sends the form that lasts",
  async (form) => {
    const { run, undo, sim, writes } = await openHetzner();
    const assignee = { id: sim.server("web-1").id, type: "server" };
    const host = form === "server" ? { server: "web-1" } : { assignee };
    expect((await run("attach_volume", { id: "old-uploads", ...host })).outcome).toBe("ok");
    const created = await run("create_volume", { name: "new", size: 10, ...host });
    expect(writes().map(({ body }) => body)).toEqual([{ assignee }, { name: "new", size: 10, assignee }]);
    expect((await undo(created)).outcome).toBe("ok");
  },
);

test("the subnet type server is sent as cloud", async () => {
  const { run, sim } = await openHetzner();
  const subnet = { type: "server", network_zone: "eu-central" };
  await run("create_network", { name: "new", ip_range: "10.1.0.0/16", subnets: [subnet] });
  await run("add_network_subnet", { id: "new", ...subnet });
  expect(sim.project.networks.at(-1).subnets.map(({ type }) => type)).toEqual(["cloud", "cloud"]);
});

describe("history", () => {
  test("does not give a record set its zone's Actions", async () => {
    const { run, call } = await openHetzner();
    await run("point_dns_name", { name: "new.example.com", values: ["192.0.2.9"] });
    const result = await call("get", { target: "prod/rrset/example.com/shop/A", view: "history" });
    expect(result).toMatchObject({ outcome: "refused", reason: "unsupported" });
    const ofZone = result.next.find(({ tool }) => tool === "get");
    expect(rowsOf((await call("get", ofZone.args)).data)).toMatchObject([{ command: "create_rrset" }]);
  });

  test("gives a subaccount only its own", async () => {
    const { run, call, sim } = await openHetzner();
    await run("create_storage_box_snapshot", { id: "backups" });
    await run("update_storage_box_subaccount_access_settings", {
      id: "backups",
      subaccount_id: "coolify",
      readonly: true,
    });
    const [box] = sim.project.storage_boxes;
    const target = `prod/storage_box_subaccount/${box.id}/${box.subaccounts[0].id}`;
    expect(rowsOf((await call("get", { target, view: "history" })).data)).toMatchObject([
      { command: expect.stringContaining("access_settings") },
    ]);
  });
});
