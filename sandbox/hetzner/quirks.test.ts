import { describe, expect, it } from "vitest";
import { seedDemo } from "./seed.ts";
import { ACTION_MS, setUp } from "./test-client.ts";

const ORDER = { name: "new", server_type: "cx23", image: "debian-13", location: "fsn1" };

describe("access", () => {
  it("tells a wrong token from a read-only one, and keeps projects apart", async () => {
    const { sim, outcome } = await setUp();
    const { id } = sim.addServer({ name: "web" });
    expect(await outcome("GET /servers", undefined, "wrong")).toBe("401 unauthorized");
    expect(await outcome(`DELETE /servers/${id}`, undefined, sim.readOnlyToken)).toBe("401 token_readonly");
    expect(await outcome(`GET /servers/${id}`, undefined, sim.addProject().token)).toBe("404 not_found");
  });

  it("quotes half the token when the budget is spent, and refills steadily", async () => {
    const { sim, call, outcome } = await setUp({ hourlyBudget: 2 });
    await call("GET /servers");
    await call("GET /storage_boxes");
    const { status, headers, body } = await call("GET /servers");
    expect(status).toBe(429);
    expect(body.error?.message).toContain(`'${sim.token.slice(0, 32)}...'`);
    expect(Number(headers.get("ratelimit-reset")) - Date.now() / 1000).toBeGreaterThan(3500);
    sim.advance(1_800_000);
    expect(await outcome("GET /servers")).toBe("200");
  });

  it("answers removed routes and malformed requests", async () => {
    const { outcome } = await setUp({}, { checkSpec: false });
    expect(await outcome("GET /datacenters")).toBe("410 deprecated_api_endpoint");
    expect(await outcome("GET /actions")).toBe("410 deprecated_api_endpoint");
    expect(await outcome("PATCH /servers/1")).toBe("405 method_not_allowed");
    expect(await outcome("POST /servers", "text")).toBe("400 json_error");
  });
});

describe("lists", () => {
  it("sorts, and caps a page at 50", async () => {
    const { sim, get } = await setUp();
    for (let index = 10; index < 61; index += 1) sim.addVolume({ name: `v${index}` });
    expect(await get("/volumes?per_page=500&page=2&sort=name:desc")).toMatchObject({
      volumes: [{ name: "v10" }],
      meta: { pagination: { per_page: 50, previous_page: 1, next_page: null, total_entries: 51 } },
    });
  });

  it.each([
    ["env=prod", ["a"]],
    ["env!=prod", ["b", "c"]],
    ["!env", ["c"]],
    ["env in (prod, test),env notin (prod)", ["b"]],
  ])("selects %s", async (selector, names) => {
    const { sim, get } = await setUp();
    sim.addVolume({ name: "a", labels: { env: "prod" } });
    sim.addVolume({ name: "b", labels: { env: "test" } });
    sim.addVolume({ name: "c" });
    const { volumes } = await get(`/volumes?label_selector=${encodeURIComponent(selector)}`);
    expect(volumes).toMatchObject(names.map((name) => ({ name })));
  });

  it("prices in the owner's currency, as strings", async () => {
    const { sim, get } = await setUp({ currency: "USD", vatRate: 10 });
    sim.dropPrice("cx23");
    expect((await get("/pricing")).pricing).toMatchObject({
      currency: "USD",
      floating_ip: { price_monthly: { net: "3.0000000000", gross: "3.3000000000000000" } },
    });
    expect(await get("/server_types?name=cx23")).toMatchObject({ server_types: [{ prices: [] }] });
  });
});

describe("Actions", () => {
  it("locks the resource, and changes it only at the end", async () => {
    const { sim, outcome } = await setUp();
    const server = sim.addServer({ name: "web" });
    const hold = sim.holdNext("enable_backup");
    await outcome(`POST /servers/${server.id}/actions/enable_backup`);
    sim.settle();
    expect(await outcome(`POST /servers/${server.id}/actions/poweroff`)).toBe("423 locked");
    expect(server.backup_window).toBeNull();
    hold.release();
    expect(server.backup_window).toBe("22-02");
  });

  it("leaves the server of a failed create", async () => {
    const { sim, outcome } = await setUp();
    sim.failNext("create_server");
    expect(await outcome("POST /servers", ORDER)).toBe("201");
    sim.settle();
    expect(sim.project.actions.map(({ status }) => status)).toEqual(["error", "error"]);
    expect(await outcome("POST /servers", ORDER)).toBe("409 uniqueness_error");
  });

  it("can succeed before the server is up, or without the guest stopping", async () => {
    const { sim, call } = await setUp();
    sim.stayInitializing(5 * ACTION_MS);
    expect((await call("POST /servers", ORDER)).body.root_password).toHaveLength(20);
    sim.advance(3 * ACTION_MS);
    const server = sim.server("new");
    expect(server.status).toBe("initializing");
    sim.settle();
    sim.ignoreShutdown(server);
    await call(`POST /servers/${server.id}/actions/shutdown`);
    sim.settle();
    expect(server.status).toBe("running");
    expect(sim.project.actions.every(({ status }) => status === "success")).toBe(true);
  });

  it("shows a Storage Box's Action on the Cloud host", async () => {
    const { sim, call, get } = await setUp();
    const { body } = await call(`DELETE /storage_boxes/${sim.addStorageBox({ name: "box" }).id}`);
    expect(await get(`/actions?id=${body.action?.id}`)).toEqual({ actions: [body.action] });
  });
});

describe("servers", () => {
  it("refuses what is sold out or protected, and keeps billing what a deletion leaves", async () => {
    const { sim, outcome } = await setUp();
    seedDemo(sim);
    sim.sellOut("cx23", "fsn1");
    expect(await outcome("POST /servers", ORDER)).toBe("412 resource_unavailable");
    const shop = sim.server("web-1");
    expect(await outcome(`DELETE /servers/${shop.id}`)).toBe("423 protected");
    shop.protection.delete = false;
    expect(await outcome(`DELETE /servers/${shop.id}`)).toBe("200");
    sim.settle();
    expect(sim.project.volumes.map(({ server }) => server)).toEqual([null, null]);
    expect(sim.project.images.map(({ type }) => type)).toEqual(["snapshot", "backup"]);
  });

  it("is locked for a while after new labels move it out of a firewall", async () => {
    const { sim, outcome } = await setUp();
    seedDemo(sim);
    const { id } = sim.server("web-2");
    expect(await outcome(`PUT /servers/${id}`, { labels: {} })).toBe("200");
    expect(await outcome(`POST /servers/${id}/actions/reboot`)).toBe("423 locked");
  });
});

describe("DNS", () => {
  it.each([
    ["www.example.com", "A", "192.0.2.1", "422 invalid_input"],
    ["www", "TXT", "unquoted", "422 invalid_input"],
    ["www", "TXT", `"${"x".repeat(256)}"`, "422 invalid_input"],
    ["@", "CNAME", "other.example.net.", "422 invalid_input"],
    ["www", "TXT", String.raw`"say \"hi\"" "twice"`, "201"],
  ])("checks %s %s (%#)", async (name, type, value, expected) => {
    const { sim, outcome } = await setUp();
    sim.addZone({ name: "example.com" });
    expect(await outcome("POST /zones/example.com/rrsets", { name, type, records: [{ value }] })).toBe(
      expected,
    );
  });

  it("shows TSIG keys in a plain list, and has no records for a secondary zone", async () => {
    const { sim, get, outcome } = await setUp();
    const primary_nameservers = [{ address: "192.0.2.53", port: 53, tsig_key: "shared" }];
    sim.addZone({ name: "example.org", mode: "secondary", primary_nameservers });
    expect(await get("/zones")).toMatchObject({ zones: [{ primary_nameservers }] });
    expect(await outcome("GET /zones/example.org/rrsets")).toBe("422 incorrect_zone_mode");
  });
});
