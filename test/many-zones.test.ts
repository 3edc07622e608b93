import { expect, test } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { openStack, rowsOf } from "./support/stack.ts";

const MACHINE = "203.0.113.10";

async function open() {
  const [coolify, hetzner] = await Promise.all([startTestCoolify({ seedData: "empty" }), startTestHetzner()]);
  const zones = Array.from({ length: 200 }, (_, index) => hetzner.addZone({ name: `zone-${index}.com` }));
  hetzner.addServer({ name: "machine", ipv4: MACHINE });
  hetzner.addRrset(zones[7], { name: "shop", type: "CNAME", records: ["edge.zone-9.com."] });
  hetzner.addRrset(zones[9], { name: "edge", records: [MACHINE] });
  hetzner.addRrset(zones[11], { name: "db", records: [MACHINE] });
  const server = coolify.addServer({ name: "host", ip: MACHINE });
  const shop = coolify.addApplication({ name: "shop", fqdn: "https://shop.zone-7.com", server });
  const connections = {
    apps: { provider: "coolify", url: coolify.url, token: coolify.token },
    prod: hetznerConnection(hetzner),
  };
  return {
    ...openStack(connections, { env: { STACKHAND_PROBES: "off" } }),
    coolify,
    hetzner,
    server,
    shop,
    zonesRead: () =>
      hetzner.cloud.requests.flatMap(({ path }) => /\/zones\/([^/]+)\/rrsets$/.exec(path)?.[1] ?? []).sort(),
  };
}

const namesIn = ({ data }) => rowsOf(data.neighbours).map(({ name }) => name);

test("get of an application reads the zones of its domain and of that one's alias", async () => {
  const { call, hetzner, zonesRead } = await open();
  const result = await call("get", { target: "shop" });
  expect(namesIn(result)).toEqual(expect.arrayContaining(["shop.zone-7.com CNAME", "edge.zone-9.com A"]));
  expect(result.unchecked).toBeUndefined();
  expect(zonesRead()).toEqual(["zone-7.com", "zone-9.com"]);
  expect(hetzner.cloud.requests.length + hetzner.account.requests.length).toBeLessThan(25);
});

test("a database that is dialled by a name in another zone is still found", async () => {
  const { call, coolify, server, shop, zonesRead } = await open();
  coolify.addDatabase({ name: "main", server, is_public: true, public_port: 5433 });
  coolify.addEnv(shop, { key: "DATABASE_URL", value: "postgres://db.zone-11.com:5433/shop" });
  expect(namesIn(await call("get", { target: "main" }))).toContain("shop");
  expect(zonesRead()).toEqual(["zone-11.com"]);
});

test.each(["edge.zone-9.com", "edge.zone-9.com A", "zone-9.com/edge/A"])(
  "the record %s is found in its zone alone",
  async (target) => {
    const { call, zonesRead } = await open();
    expect((await call("get", { target, view: "full" })).data.ref).toBe("prod/rrset/zone-9.com/edge/A");
    expect(zonesRead()).toEqual(["zone-9.com"]);
  },
);

test("expose reads the new domain's zone, and those of the domains that are served", async () => {
  const { call, zonesRead } = await open();
  const result = await call("expose", { domain: "www.zone-3.com", to: "shop", dry_run: true });
  expect(JSON.stringify(result)).toContain(MACHINE);
  expect([...new Set(zonesRead())]).toEqual(["zone-3.com", "zone-7.com", "zone-9.com"]);
});

test("a zone that cannot be read is named", async () => {
  const { call, hetzner } = await open();
  hetzner.cloud.inject({ kind: "reply", status: 403, path: "/zone-9.com/rrsets" });
  expect((await call("get", { target: "shop" })).unchecked).toMatchObject([{ source: "prod/rrset" }]);
});

test("a machine's records may be in any zone, so all are read", async () => {
  const { call, zonesRead } = await open();
  expect(namesIn(await call("get", { target: "machine" }))).toContain("db.zone-11.com A");
  expect(zonesRead()).toHaveLength(200);
});
