import { expect, test } from "vitest";
import { openPlatform, SECRET } from "../../../../test/support/coolify-platform.ts";
import { dropletPrice, hetznerPrice, vultrPrice } from "./prices.ts";

const COMMON = { name: "Web-3", private_key_uuid: "localhost's key" };
const ORDERS = {
  hetzner: { ...COMMON, location: "fsn1", server_type: "cax11", image: "ubuntu-24.04", enable_ipv4: false },
  digitalocean: { ...COMMON, region: "ams3", size: "s-1vcpu-2gb", image: "debian-12-x64" },
  vultr: {
    ...COMMON,
    region: "ams",
    plan: "vc2-1c-1gb",
    os_id: "Debian 12 x64",
    vultr_ssh_key_ids: ["laptop"],
  },
};
const HETZNER = "create_hetzner_server";

test.each([
  ["hetzner", "5.3431", { image: 161_547_270 }],
  ["digitalocean", "12.00", { image: "debian-12-x64" }],
  ["vultr", "5.00", { os_id: 2136, vultr_ssh_key_ids: [expect.stringMatching(/7003$/)] }],
])("a server at %s is planned at %s a month, and bought with ids for names", async (cloud, gross, order) => {
  const { write, finish, call, sim } = await openPlatform({}, [cloud]);
  const plan = await write(`create_${cloud}_server`, ORDERS[cloud]);
  expect(plan).toMatchObject({
    outcome: "planned",
    undoable: false,
    data: { price: { monthly: { gross } } },
  });
  expect(sim.state.purchases).toEqual([]);

  const bought = await finish(plan);
  expect(bought).toMatchObject({ outcome: "ok", data: { ip: sim.server("web-3").ip } });
  expect(sim.state.purchases).toMatchObject([{ order }]);
  expect(await call(bought.next[0].tool, bought.next[0].args)).toMatchObject({ outcome: "ok" });
});

test("a spend limit covers only a purchase whose whole price is known, and that runs no script", async () => {
  const { write, sim } = await openPlatform({ spendLimit: 100 }, ["hetzner"]);
  for (const extra of [{ enable_ipv4: true }, { enable_backups: true }]) {
    const plan = await write(HETZNER, { ...ORDERS.hetzner, ...extra });
    expect(plan).toMatchObject({ outcome: "planned", data: { price: { unknown: [expect.any(String)] } } });
    expect(plan.data.price.monthly).toBeUndefined();
  }
  const cloud_init_script = `#cloud-config\npassword: ${SECRET}`;
  expect((await write(HETZNER, { ...ORDERS.hetzner, cloud_init_script })).outcome).toBe("planned");
  expect(sim.state.purchases).toEqual([]);
  expect((await write(HETZNER, ORDERS.hetzner)).outcome).toBe("ok");
});

test("a catalogue that cannot be read leaves the price unknown, and the token test says why", async () => {
  const { write, read, sim } = await openPlatform({ spendLimit: 100 }, ["hetzner"]);
  sim.state.cloudTokens[0].sim.behaviour = "rejected";
  expect(await write(HETZNER, { ...ORDERS.hetzner, image: 161_547_270 })).toMatchObject({
    outcome: "planned",
    data: { price: { unknown: [expect.stringContaining("cax11")] } },
  });
  expect((await read("validate_cloud_token", { uuid: "hetzner account" })).data.valid).toBe(false);
});

test("a 500 may follow the purchase, so it is neither repeated nor reported as nothing", async () => {
  const { run, sim } = await openPlatform({}, ["hetzner"]);
  sim.state.cloudTokens[0].sim.behaviour = "fails_after_purchase";
  expect(await run(HETZNER, ORDERS.hetzner)).toMatchObject({
    outcome: "indeterminate",
    message: expect.stringContaining("Look for it at Hetzner"),
  });
  expect(sim.state.purchases).toHaveLength(1);
});

test.each([
  [["hetzner"], { server_type: "cx99" }, "cx23"],
  [["hetzner"], { location: "ash" }, "fsn1"],
  [["hetzner"], { image: "debian-12" }, "ubuntu-24.04"],
  [["hetzner", "hetzner"], {}, "cloud_provider_token_uuid"],
  [["vultr"], {}, "create_cloud_token"],
])("with tokens for %j, %j is refused with a pointer to %s", async (tokens, change, hint) => {
  const { write } = await openPlatform({}, tokens);
  expect(await write(HETZNER, { ...ORDERS.hetzner, ...change })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining(hint),
  });
});

test.each([
  [hetznerPrice, { prices: [{ location: "a", price_monthly: { net: null, gross: "" } }] }],
  [dropletPrice, { price_monthly: null }],
  [vultrPrice, { monthly_cost: 5, location_cost: { a: {} } }],
])("a missing figure is unknown, not zero (case %#)", (price, machine) => {
  const args = { location: "a", region: "a", enable_ipv4: false };
  expect(price(machine, args)).toEqual({ items: [], unknown: [expect.any(String)] });
});

test("Vultr's dearer regions have their own price", () => {
  const plan = { monthly_cost: 5, location_cost: { sao: { monthly_cost: 7.5 } } };
  expect(vultrPrice(plan, { region: "sao" }).items).toMatchObject([{ monthly: { gross: "7.50" } }]);
});
