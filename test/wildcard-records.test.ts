import { expect, test } from "vitest";
import { seedDemo } from "../sandbox/hetzner/seed.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { openStack } from "./support/stack.ts";

/** Only a wildcard answers for the shop. */
async function setUp() {
  const [coolify, hetzner] = await Promise.all([startTestCoolify(), startTestHetzner()]);
  seedDemo(hetzner);
  const shop = hetzner.zone("example.com").rrsets.find(({ name }) => name === "shop");
  Object.assign(shop, { id: "*/A", name: "*" });
  const apps = { provider: "coolify", url: coolify.url, token: coolify.token };
  return { coolify, ...openStack({ apps, prod: hetznerConnection(hetzner) }) };
}

const ZONE = { id_or_name: "example.com" };

test.each([
  ["point_dns_name", { name: "shop.example.com", values: ["192.0.2.9"] }, "shop.example.com is in use"],
  [
    "create_zone_rrset",
    { ...ZONE, name: "shop", type: "TXT", records: ["site=1"] },
    "shop.example.com is in use",
  ],
  [
    "add_zone_rrset_records",
    { ...ZONE, rr_name: "_acme-challenge.shop", rr_type: "TXT", records: ["proof"] },
    "no longer answers for shop.example.com",
  ],
])("%s is planned where it takes a site from a wildcard", async (name, args, danger) => {
  const { outcome, data } = await (await setUp()).write(`hetzner.${name}`, args);
  expect([outcome, data.dangers]).toEqual(["planned", [expect.stringContaining(danger)]]);
});

test("it is planned too where nobody can tell whether the name is in use", async () => {
  const { write, coolify } = await setUp();
  coolify.inject({ kind: "reply", status: 403, body: { message: "No." }, times: Infinity });
  const { data } = await write("hetzner.point_dns_name", { name: "shop.example.com", values: ["192.0.2.9"] });
  expect(data.dangers).toEqual([expect.stringContaining("may be in use on apps")]);
});

test("a record is not planned if its name is unused, or keeps its address", async () => {
  const { write } = await setUp();
  const point = async (name, address) =>
    (await write("hetzner.point_dns_name", { name, values: [address] })).outcome;
  expect(await point("unused.example.com", "192.0.2.9")).toBe("ok");
  expect(await point("shop.example.com", "203.0.113.10")).toBe("ok");
});
