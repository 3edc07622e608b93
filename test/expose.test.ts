import { describe, expect, test } from "vitest";
import { caddyPrograms, startBackend } from "./support/caddy.ts";
import { makeCertificate } from "./support/caddyui.ts";
import { IPS, openLiveStack } from "./support/live-stack.ts";
import { rowsOf } from "./support/stack.ts";

async function openStackToExpose(options) {
  const stack = await openLiveStack(options);
  const settle = (result) => (result.outcome === "planned" ? stack.apply(result) : result);
  return {
    ...stack,
    expose: (domain, to, more) => stack.call("expose", { domain, to, ...more }),
    undo: async ({ change }) => settle(await stack.call("undo", { change })),
    records: (name) =>
      stack.zone.rrsets
        .filter((set) => set.name === name)
        .flatMap(({ type, records }) => records.map(({ value }) => `${type} ${value}`)),
    findings: async (target) => rowsOf((await stack.call("diagnose", { target })).data.findings),
  };
}

describe.skipIf(caddyPrograms.length === 0)("expose", () => {
  test("writes the record and the route on Caddy, is safe to repeat, and undoes as one change", async () => {
    const { expose, undo, records, caddy, writes, findings } = await openStackToExpose();
    const { address } = await startBackend("blog");
    const result = await expose("Blog.example.com", address, { via: "edge" });
    expect(result, result.message).toMatchObject({ outcome: "ok", undoable: true });
    expect(result.unchecked).toBeUndefined();
    expect(records("blog")).toEqual([`A ${IPS.edge}`]);
    expect((await caddy.fetch("blog.example.com")).text).toBe("blog");
    expect(await findings("blog.example.com")).toEqual([]);

    const sent = writes().length;
    expect(await expose("blog.example.com", address, { via: "edge" })).toMatchObject({
      outcome: "ok",
      undoable: false,
    });
    expect(writes()).toHaveLength(sent);

    expect((await undo(result)).outcome).toBe("ok");
    expect(records("blog")).toEqual([]);
    expect((await caddy.fetch("blog.example.com")).text).toBe("");
  });

  test("writes the record for a CaddyUI host", async () => {
    const { expose, records, caddyui } = await openStackToExpose({ env: { STACKHAND_PROBES: "off" } });
    const result = await expose("blog.example.com", (await startBackend("blog")).address, { via: "tools" });
    expect(result.outcome, result.message).toBe("ok");
    expect(records("blog")).toEqual([`A ${IPS.edge}`]);
    expect(caddyui.liveDomains()).toContain("blog.example.com");
  });

  test("gives a Coolify application the domain, restarts it and visits it", async () => {
    const { expose, undo, records, coolify, writes } = await openStackToExpose();
    const result = await expose("store.example.com", "shop");
    expect(result, result.message).toMatchObject({
      outcome: "ok",
      data: { url: "https://store.example.com/", status: 200 },
    });
    expect(records("store")).toEqual([`A ${IPS.web}`]);

    const sent = writes().length;
    expect((await expose("store.example.com", "shop")).outcome).toBe("ok");
    expect(writes()).toHaveLength(sent);

    expect((await undo(result)).outcome).toBe("ok");
    expect(coolify.application("shop").fqdn).toBe("https://shop.example.com,https://www.example.com");
    expect(records("store")).toEqual([]);
  });

  test("gives the domain to a service's one public container, at its port", async () => {
    const { expose, coolify } = await openStackToExpose();
    coolify.addService({
      name: "stats",
      applications: [{ name: "umami", fqdn: "https://stats.example.com:3000" }],
    });
    const result = await expose("numbers.example.com", "stats");
    expect(result.outcome, result.message).toBe("ok");
    expect(coolify.service("stats").applications[0].fqdn).toContain("https://numbers.example.com:3000");
  });

  test("does not take a 404, which the proxy gives any name, for proof", async () => {
    const { expose, coolify } = await openStackToExpose();
    const umami = { name: "umami", fqdn: "https://stats.example.com:3000" };
    coolify.addService({ name: "stats", applications: [umami] }).applications[0].sim.answers = 404;
    expect(await expose("numbers.example.com", "stats")).toMatchObject({
      outcome: "accepted",
      verification: "unavailable",
      unchecked: [{ source: "probe", message: expect.stringContaining("404") }],
    });
  });

  test("waits for the certificate, and is not ok without one", async () => {
    const { expose, platformProxy, call } = await openStackToExpose({
      settings: { apps: { settleMs: 200 } },
    });
    platformProxy.present(makeCertificate("default.test"));
    const waiting = await expose("store.example.com", "shop", { wait: 3 });
    expect(waiting).toMatchObject({
      outcome: "accepted",
      message: expect.stringContaining("no valid certificate"),
    });
    platformProxy.present(makeCertificate("*.example.com"));
    expect((await call("changes", { change: waiting.change })).outcome).toBe("ok");

    platformProxy.present(makeCertificate("default.test"));
    expect(await expose("store.example.com", "shop")).toMatchObject({
      outcome: "unverified",
      next: [{ tool: "diagnose" }],
    });
  });

  test("adds the route only once DNS has the record", async () => {
    const { expose, dns, call, coolify } = await openStackToExpose({
      settings: { prod: { settleMs: 1000 } },
    });
    dns.overrides.set("store.example.com", []);
    const waiting = await expose("store.example.com", "shop", { wait: 1 });
    expect(waiting).toMatchObject({
      outcome: "accepted",
      message: expect.stringContaining("DNS does not give"),
    });
    expect(coolify.application("shop").fqdn).not.toContain("store");
    dns.overrides.clear();
    expect((await call("changes", { change: waiting.change })).outcome).toBe("ok");
  });

  test.each([
    ["another application", "api", []],
    ["an alias", "old", [{ type: "CNAME", records: ["wiki.example.com."] }]],
    ["records that lead elsewhere", "old", [{ records: [IPS.spare] }, { type: "AAAA", records: ["::1"] }]],
  ])("plans before taking a name from %s, and puts it back", async (_, name, sets) => {
    const { expose, apply, undo, records, hetzner, zone, writes, coolify, findings } =
      await openStackToExpose();
    for (const set of sets) hetzner.addRrset(zone, { name, ...set });
    const state = () => [records(name).sort(), coolify.state.applications.map(({ fqdn }) => fqdn)];
    const before = state();

    const plan = await expose(`${name}.example.com`, "shop");
    expect(plan, plan.message).toMatchObject({ outcome: "planned", data: { effect: "destructive" } });
    expect(writes()).toEqual([]);
    const result = await apply(plan);
    expect(result.outcome, result.message).toBe("ok");
    expect(await findings(`${name}.example.com`)).toEqual([]);

    const undone = await undo(result);
    expect(undone.outcome, undone.message).toBe("ok");
    expect(state()).toEqual(before);
  });

  test("plans a record that would stop a wildcard from answering for a site", async () => {
    const { expose, zone } = await openStackToExpose();
    Object.assign(
      zone.rrsets.find(({ name }) => name === "shop"),
      { id: "*/A", name: "*" },
    );
    const { data } = await expose("docs.shop.example.com", (await startBackend("docs")).address, {
      via: "edge",
    });
    expect(data.dangers.join()).toContain("no longer answers for shop.example.com");
  });

  test("goes through the load balancer that the application uses, or that alone reaches it", async () => {
    const { expose, records, hetzner } = await openStackToExpose();
    await expose("api2.example.com", "api");
    expect(records("api2")).toEqual([`A ${IPS.balancer}`]);
    hetzner.project.firewalls[0].rules.find(({ port }) => port === "443").source_ips = [`${IPS.balancer}/32`];
    await expose("notes2.example.com", "notes", { via: "apps" });
    expect(records("notes2")).toEqual([`A ${IPS.balancer}`]);
  });

  test("leaves alone an application that has only a path of the domain", async () => {
    const { expose, coolify, writes } = await openStackToExpose();
    coolify.application("api").fqdn = "https://shop.example.com/api";
    coolify.addProject({ name: "shop" });
    expect((await expose("shop.example.com", "shop")).outcome).toBe("ok");
    expect(writes()).toEqual([]);
  });

  test("leaves a record to a person where it may not write one", async () => {
    const { expose, records } = await openStackToExpose({ settings: { prod: { capability: "read" } } });
    const { data, outcome, message } = await expose("store.example.com", "shop");
    expect([outcome, message]).toEqual(["accepted", expect.stringContaining(`do not lead to ${IPS.web}`)]);
    expect(data.warnings.join()).toContain(`Make sure that the domain points at ${IPS.web}`);
    expect(records("store")).toEqual([]);
  });

  test("does not guess an address, or that a silent provider has no zone", async () => {
    const { expose, records, zone, hetzner, writes } = await openStackToExpose();
    const { address } = await startBackend("blog");
    zone.rrsets = zone.rrsets.filter(({ name }) => name !== "notes");
    expect(await expose("blog.example.com", address, { via: "edge" })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining('Pass it as "address"'),
    });
    hetzner.cloud.inject({ kind: "reply", status: 401, path: "/zones" });
    expect((await expose("blog.example.com", address, { via: "edge" })).reason).toBe("credential_rejected");
    expect(writes()).toEqual([]);

    expect((await expose("blog.example.com", address, { via: "edge", address: IPS.edge })).outcome).toBe(
      "ok",
    );
    expect(records("blog")).toEqual([`A ${IPS.edge}`]);
  });
});

describe.skipIf(caddyPrograms.length === 0)("the topology", () => {
  test("shows in get as neighbours on every connection", async () => {
    const { call, coolify } = await openStackToExpose();
    const neighbours = async (target) =>
      rowsOf((await call("get", { target })).data.neighbours).map(
        ({ relation, ref }) => `${relation} ${ref}`,
      );
    const shop = `apps/application/${coolify.application("shop").uuid}`;
    expect(await neighbours(shop)).toEqual(
      expect.arrayContaining([
        "needs prod/rrset/example.com/shop/A",
        `needs apps/database/${coolify.database("shop-db").uuid}`,
      ]),
    );
    expect(await neighbours("shop-db")).toContain(`needed_by ${shop}`);
    expect((await neighbours("notes")).join()).toContain("needed_by edge/site/");
  });

  test("shows in a plan as what else would break", async () => {
    const { write } = await openStackToExpose();
    expect((await write("hetzner.delete_server", { id: "web" })).data.impact).toEqual([
      "These depend on web: 1 load balancer (balancer), 3 applications (api, notes, shop), 1 database (shop-db), " +
        "1 route (notes.example.com), 4 domains (api.example.com, notes.example.com, shop.example.com and 1 more).",
    ]);
    expect((await write("coolify.delete_database", { uuid: "shop-db" })).data.impact).toEqual([
      "These depend on shop-db: 1 application (shop), 2 domains (shop.example.com, www.example.com).",
    ]);
  });
});
