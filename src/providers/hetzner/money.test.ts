import { expect, test } from "vitest";
import { openHetzner } from "../../../test/support/hetzner.ts";
import { openStackIn, rowsOf } from "../../../test/support/stack.ts";

/** 4.49 net and 5.3431 gross, with its IPv4 address. */
const order = (name = "db") => ({
  name,
  server_type: "cx23",
  image: "debian-13",
  location: "fsn1",
  ssh_keys: ["deploy"],
});
const limited = (spendLimit) => openHetzner({ capability: "write", settings: { spendLimit } });

test("a plan has the price net and gross, in the account's currency", async () => {
  const { write, writes } = await openHetzner({ currency: "USD", vatRate: 10 });
  const { outcome, data } = await write("create_server", order());
  expect([outcome, writes()]).toEqual(["planned", []]);
  expect(data.price).toMatchObject({
    currency: "USD",
    monthly: { net: "4.49", gross: "4.939" },
    hourly: { net: expect.stringMatching(/^0\.007/) },
  });
  expect(rowsOf(data.price.items).map(({ item }) => item)).toEqual([
    "server cx23 in fsn1",
    "primary ip ipv4 in fsn1",
  ]);
});

test.each([
  ["create_server", { ...order(), public_net: { enable_ipv4: false } }, "3.99"],
  ["create_server", { ...order(), server_type: "114", location: "6" }, "24.48"],
  ["create_server", { ...order(), server_type: "ccx13", location: undefined }, "24.48"],
  ["change_server_type", { id: "web-2", server_type: "cx33", upgrade_disk: false }, "3.00"],
  ["enable_server_backup", { id: "bare" }, "0.798"],
  ["create_server_image", { id: "web-2" }, "0.572"],
  ["update_image", { id: "Backup of web-2", type: "snapshot" }, "0.0715"],
  ["create_volume", { name: "new", size: 100, location: "fsn1" }, "5.72"],
  ["resize_volume", { id: "shop-data", size: 60 }, "0.572"],
  ["create_floating_ip", { type: "ipv4", server: "web-1" }, "3.00"],
  ["create_primary_ip", { name: "new", type: "ipv4", location: "fsn1" }, "0.50"],
  ["create_load_balancer", { name: "new", load_balancer_type: "lb11", location: "fsn1" }, "7.49"],
  ["change_load_balancer_type", { id: "edge", load_balancer_type: "lb21" }, "14.00"],
  [
    "create_storage_box",
    { name: "new", storage_box_type: "bx11", location: "fsn1", password: "{{generate}}" },
    "3.20",
  ],
])("%s %j is planned at %s a month", async (name, args, net) => {
  const { sim, write } = await openHetzner();
  sim.addServer({ name: "bare" });
  sim.server("web-2").status = "off";
  expect(await write(name, args)).toMatchObject({
    outcome: "planned",
    data: { price: { monthly: { net } } },
  });
});

test("spendLimit lets write order until it is used up, and a dry run uses none", async () => {
  const { write, sim } = await limited(6);
  for (const name of ["a", "b"]) {
    const { data, change } = await write("create_server", order(name), { dry_run: true });
    expect([data.over_limit, change]).toEqual([undefined, undefined]);
  }
  expect(await write("create_server", order())).toMatchObject({
    outcome: "ok",
    data: { price: { currency: "EUR" } },
  });
  const second = await write("create_server", order("other"));
  expect(second).toMatchObject({
    outcome: "planned",
    data: { over_limit: expect.stringContaining("5.3431 is used") },
  });
  expect(sim.project.servers).toHaveLength(3);
});

test("the limit holds under concurrent calls from two engines", async () => {
  const first = await limited(17);
  const engines = [first, openStackIn(first.env)];
  const results = await Promise.all(
    Array.from({ length: 12 }, (_, index) =>
      engines[index % 2].call("write_operation", {
        operation: "hetzner.create_server",
        args: order(`n${index}`),
      }),
    ),
  );
  expect(results.map(({ outcome }) => outcome).toSorted()).toEqual([
    ...Array(3).fill("ok"),
    ...Array(9).fill("planned"),
  ]);
  expect(first.writes()).toHaveLength(3);
});

test.each([
  ["is given back when Hetzner refuses", { kind: "reply", status: 412 }, "ok"],
  ["stays used while the order is in doubt", { kind: "drop" }, "planned"],
])("the limit %s", async (_, fault, next) => {
  const { write, sim } = await limited(6);
  sim.cloud.inject({ ...fault, mutating: true });
  await write("create_server", order());
  expect((await write("create_server", order())).outcome).toBe(next);
});

test.each([
  ["missing", (sim) => sim.dropPrice("cx23", "fsn1")],
  ["unreadable", (sim) => sim.cloud.inject({ kind: "reply", status: 403, path: "/pricing" })],
])("a price that is %s is planned under any limit, with no total", async (_, spoil) => {
  const { write, sim } = await limited(1000);
  spoil(sim);
  const { outcome, data } = await write("create_server", order());
  expect([outcome, data.price.monthly, data.price.unknown.length]).toEqual(["planned", undefined, 1]);
});

test("a changed price makes a plan stale", async () => {
  const { write, apply, sim, writes } = await openHetzner();
  const plan = await write("create_server", order());
  sim.catalogue.rates.primary_ip.ipv4 = 0.6;
  expect(await apply(plan)).toMatchObject({ outcome: "refused", reason: "stale" });
  expect(writes()).toEqual([]);
});

test("prices are read by type and location", async () => {
  const { read } = await openHetzner();
  const { data } = await read("get_pricing", { type: "CX23", location: "fsn1" });
  expect(rowsOf(data.prices)).toMatchObject([{ type: "cx23", monthly_net: "3.99", monthly_gross: "4.7481" }]);
  expect(
    rowsOf((await read("get_pricing", { category: "volume", location: "fsn1" })).data.prices),
  ).toHaveLength(1);
  expect((await read("get_pricing", { type: "cx32" })).message).toContain("cx33");
});
