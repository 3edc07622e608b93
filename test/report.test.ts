import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, onTestFinished, test } from "vitest";
import { FIFTY_NAMES } from "../bench/names.ts";
import { startDemo } from "../sandbox/demo.ts";
import { resolveTarget } from "../src/engine/resolve/targets.ts";
import { CallScope } from "../src/engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../src/engine/runtime/caller.ts";
import { periodOf } from "../src/providers/coolify/report-hooks.ts";
import { caddyPrograms } from "./support/caddy.ts";
import { makeCertificate } from "./support/caddyui.ts";
import { openDemoStack } from "./support/demo-stack.ts";
import { hetznerConnection, openHetzner, startTestHetzner } from "./support/hetzner.ts";
import { openLiveStack } from "./support/live-stack.ts";
import { openStack, rowsOf } from "./support/stack.ts";

const DAY = 86_400_000;
const daysAgo = (days) => new Date(Date.now() - days * DAY).toISOString();
const byName = (table, column) => Object.fromEntries(rowsOf(table).map((row) => [row.name, row[column]]));

async function openDemo(settings = {}) {
  // These tests are about what Coolify's records say, which its servers' containers would overrule.
  const demo = await startDemo({ dockerOnServers: false });
  onTestFinished(() => demo.close());
  const connections = Object.entries(demo.connections).map(([name, { tokenEnv, ...connection }]) => [
    name,
    { ...connection, token: demo.env[tokenEnv], ...settings[name] },
  ]);
  const { call, apply, engine } = openStack(Object.fromEntries(connections), {
    env: { STACKHAND_PROBES: "off" },
  });
  return {
    ...demo.simulators,
    call,
    apply,
    engine,
    report: (topic, more) => call("report", { topic, ...more }),
  };
}

/** In whole units of 10^-16, so that the test shares no arithmetic with the product. */
function exact(text) {
  const [whole, fraction = ""] = text.split(".");
  return BigInt(whole + fraction.padEnd(16, "0"));
}

describe("cost and waste", () => {
  test("of 50 servers add up to the price list, within 1,500 tokens", async () => {
    const { sim, call } = await openHetzner({ empty: true });
    const headers = { authorization: `Bearer ${sim.token}` };
    const { pricing } = await (await fetch(`${sim.cloudUrl}/pricing`, { headers })).json();
    const monthly = (products, key, name, location) =>
      exact(
        products.find((each) => each[key] === name).prices.find((each) => each.location === location)
          .price_monthly.gross,
      );

    let [total, waste] = [0n, 0n];
    for (const [index, name] of FIFTY_NAMES.entries()) {
      const [server_type, location] = [["cx23", "cx33"][index % 2], ["fsn1", "nbg1", "hel1"][index % 3]];
      const [off, backups] = [index % 10 === 0, index % 4 === 0];
      const labels = { env: index < 35 ? "production" : "staging", team: `team-${index % 5}` };
      const status = off ? "off" : "running";
      sim.addServer({ name, server_type, location, labels, status, backup_window: backups ? "22-02" : null });
      const machine = monthly(pricing.server_types, "name", server_type, location);
      const price =
        machine + (backups ? machine / 5n : 0n) + monthly(pricing.primary_ips, "type", "ipv4", location);
      total += price;
      if (off) waste += price;
    }
    sim.addVolume({ name: "loose", size: 70 });
    sim.addImage({ description: "old", image_size: 12, created: daysAgo(90) });
    sim.addImage({ description: "new", image_size: 3, created: daysAgo(2) });
    const perGb = (kind) => exact(pricing[kind].price_per_gb_month.gross);
    waste += 70n * perGb("volume") + 12n * perGb("image");
    total += 70n * perGb("volume") + 15n * perGb("image");

    const [cost, unused] = [
      await call("report", { topic: "cost" }),
      await call("report", { topic: "unused" }),
    ];
    expect(rowsOf(cost.data.total).map(({ gross }) => exact(gross))).toEqual([total]);
    expect(rowsOf(unused.data.saving).map(({ gross }) => exact(gross))).toEqual([waste]);
    const envs = rowsOf(cost.data.by_label).filter(({ label }) => /^(env=|\(none)/.test(label));
    expect(envs.reduce((sum, { gross }) => sum + exact(gross), 0n)).toBe(total);
    expect(rowsOf(unused.data.unused)).toHaveLength(7);
    expect(countTokens(JSON.stringify(cost)) + countTokens(JSON.stringify(unused))).toBeLessThanOrEqual(1500);
  });

  test("keep currencies apart, and count once what two connections reach", async () => {
    const [euro, dollar] = await Promise.all([startTestHetzner(), startTestHetzner({ currency: "USD" })]);
    for (const sim of [euro, dollar]) sim.addVolume({ name: "data", size: 10 });
    const { call } = openStack({
      eu: hetznerConnection(euro),
      again: hetznerConnection(euro, { token: euro.readOnlyToken }),
      us: hetznerConnection(dollar),
    });
    const { data } = await call("report", { topic: "cost" });
    expect(rowsOf(data.total).map(({ currency }) => currency)).toEqual(["EUR", "USD"]);
    expect(rowsOf(data.by_connection)).toMatchObject([
      { connection: "eu", count: 1 },
      { connection: "us", count: 1 },
    ]);
  });

  test("name what has no price", async () => {
    const { report, hetzner, coolify } = await openDemo();
    hetzner.addImage({ description: "being taken", image_size: null });
    coolify.addServer({ name: "elsewhere", ip: "198.51.100.200" });
    const { data, message } = await report("cost");
    expect(Object.keys(byName(data.unpriced))).toEqual(["elsewhere", "being taken", "db-1", "db-2"]);
    expect(message).toContain("leaves out 4 unpriced items");
  });

  test("are partial without the price list, and an unknown saving is not zero", async () => {
    const { report } = await openDemo({ prod: { deny: ["hetzner.get_pricing"] } });
    const cost = await report("cost");
    expect(cost).toMatchObject({
      message: expect.stringMatching(/^Partial/),
      unchecked: [{ source: "prod prices" }],
    });
    expect(byName((await report("unused")).data.unused, "gross")).toEqual({
      "old-uploads": null,
      "old-staging": null,
      "wiki-import": "0.00",
      tools: "0.00",
    });
  });
});

test("unused lists certificates, records and routes that lead nowhere", async () => {
  const { report, hetzner, caddyui } = await openDemo();
  const zone = hetzner.zone("example.com");
  hetzner.addRrset(zone, { name: "staging", records: ["203.0.113.77"] });
  hetzner.addRrset(zone, { name: "old", type: "CNAME", records: ["gone.example.com."] });
  hetzner.addRrset(zone, { name: "mail", records: ["198.51.100.250"] });
  hetzner.addCertificate({ name: "spare" });
  hetzner.addLoadBalancer({ name: "empty" });
  caddyui.addCertificate({ name: "former", domains: "former.example.com" });
  caddyui.addProxyHost({ domains: "forgotten.example.com" });

  const { data, unchecked } = await report("unused");
  expect(Object.values(byName(data.unused, "why")).sort()).toEqual([
    "203.0.113.77 is assigned to no server",
    "an alias of gone.example.com, which has no record",
    "assigned to no server",
    "attached to no server",
    "forwards nothing",
    "it does not run, and no known route leads to it",
    "no record leads to it",
    expect.stringMatching(/pruning could free 391 MiB of images, 1.1 GiB of build cache/),
    "used by no load balancer",
    "used by no route",
  ]);
  expect(unchecked).toMatchObject([{ source: "prod/rrset/example.com/mail/A" }]);
});

test("exposure ranks what is open", async () => {
  const { report, hetzner, coolify, caddyui } = await openDemo();
  const everyone = (port) => ({ direction: "in", protocol: "tcp", port, source_ips: ["0.0.0.0/0"] });
  const docker = hetzner.addServer({ name: "docker", ipv4: "203.0.113.50" });
  hetzner.addFirewall({
    name: "lax",
    rules: [everyone("2000-2400")],
    applied_to: [{ type: "server", server: { id: docker.id } }],
  });
  const bare = coolify.addServer({ name: "bare", ip: "203.0.113.60" });
  hetzner.addServer({ name: "bare", ipv4: bare.ip });
  coolify.addDatabase({ name: "open-db", server: bare, is_public: true, public_port: 5433 });
  Object.assign(coolify.database("shop-db"), { is_public: true, public_port: 5432 });
  coolify.application("blog").fqdn = "http://blog.example.com";
  caddyui.addCertificate({ name: "soon", ...makeCertificate("soon.example.com", 5) });

  expect(byName((await report("exposure")).data.findings, "risk")).toEqual({
    docker: "high",
    bare: "high",
    "open-db": "high",
    "db-2": "high",
    "db-1": "medium",
    blog: "medium",
    soon: "medium",
    "shop-db": "low",
    photos: "low",
  });
});

describe("exposure of Coolify", () => {
  /** Coolify's own server is the machine web-1, whose firewall lets everyone reach `ports`. */
  async function openWith(ports, settings) {
    const demo = await openDemo(settings);
    const { hetzner, report } = demo;
    hetzner.addFirewall({
      name: "extra",
      rules: ports.map((port) => ({ direction: "in", protocol: "tcp", port, source_ips: ["0.0.0.0/0"] })),
      applied_to: [{ type: "server", server: { id: hetzner.server("web-1").id } }],
    });
    const findings = async (name) =>
      rowsOf((await report("exposure")).data.findings)
        .filter((row) => row.name === name)
        .map(({ risk, finding }) => `${risk}: ${finding}`);
    return { ...demo, findings };
  }
  const composeWith = (ports) => JSON.stringify({ services: { db: { image: "acme/db:17", ports } } });

  test.each([
    [
      ["8000", "6001-6002"],
      [expect.stringMatching(/^high: Coolify's admin ports 8000, 6001, 6002 are open/)],
    ],
    [["6002"], [expect.stringMatching(/^high: Coolify's admin port 6002 is open/)]],
    [["8080"], []],
  ])("names its admin ports if a firewall opens %j", async (ports, expected) => {
    const { coolify, findings } = await openWith(ports);
    expect(await findings(coolify.state.servers.find(({ id }) => id === 0).name)).toEqual(expected);
  });

  test.each([
    ["6543:5432", /^high: The port of PostgreSQL is published as 6543 .* open to everyone/],
    [{ target: 5432, published: "6543" }, /^high: The port of PostgreSQL is published as 6543/],
    ["[::]:6543:5432/tcp", /^high: The port of PostgreSQL/],
    ["6542-6543:5431-5432", /^high: The port of PostgreSQL is published as 6543/],
    ["7000:5432", /^low: .* Only the firewall/],
    ["6543:3000", /^medium: Its port 3000/],
    ["127.0.0.1:6543:5432", undefined],
    [{ target: 5432, published: 6543, host_ip: "::1" }, undefined],
    ["6543:5432/udp", undefined],
  ])("judges the port %j of a compose file", async (port, expected) => {
    const { coolify, findings } = await openWith(["6543"]);
    const docker_compose_raw = composeWith([port]);
    coolify.addService({ name: "crm", docker_compose_raw });
    coolify.addApplication({ name: "erp", build_pack: "dockercompose", docker_compose_raw });
    for (const name of ["crm", "erp"])
      expect(await findings(name)).toEqual(expected ? [expect.stringMatching(expected)] : []);
  });

  test.each([
    ["acme/events:3", /^high: The port of ClickHouse/],
    ["homeassistant/home-assistant:stable", /^medium: Its port 8123/],
  ])("takes 8123 of the image %s for ClickHouse's, unless it is a known web app", async (image, expected) => {
    const { coolify, findings } = await openWith(["8123"]);
    const docker_compose_raw = JSON.stringify({ services: { main: { image, ports: ["8123:8123"] } } });
    coolify.addService({ name: "crm", docker_compose_raw });
    expect(await findings("crm")).toEqual([expect.stringMatching(expected)]);
    expect(await findings("web-1")).toContainEqual(expect.stringMatching(/^high: .*ClickHouse/));
  });

  test.each(["8123", "8200"])("needs a plan to open the port %s to the internet", async (port) => {
    const { call, hetzner } = await openDemo();
    const id = String(hetzner.project.firewalls[0].id);
    const calls = {
      "hetzner.add_firewall_rule": { id, direction: "in", protocol: "tcp", port, source_ips: ["0.0.0.0/0"] },
      "coolify.update_application": { uuid: "shop", ports_mappings: `${port}:${port}` },
    };
    for (const [operation, args] of Object.entries(calls)) {
      const result = await call("write_operation", { operation, args });
      expect([result.outcome, JSON.stringify(result)]).toEqual([
        "planned",
        expect.stringMatching(/ClickHouse|Vault/),
      ]);
    }
  });

  test("judges a port mapping by the port inside the container", async () => {
    const { coolify, findings } = await openWith(["6543"]);
    coolify.addApplication({ name: "pool", ports_mappings: "6543:5432" });
    expect(await findings("pool")).toContainEqual(expect.stringMatching(/^high: The port of PostgreSQL/));
  });

  test.each([
    [composeWith(["$PORT:5432"]), "a variable"],
    [composeWith([5432]), "Docker chooses"],
    [composeWith([{ toString: 1 }]), "Docker chooses"],
    [composeWith(["1-65535:1-65535"]), "a range"],
    ["services: {db: {network_mode: host}}", "the host's network"],
    ["services: {db: {ports: [", "not valid"],
  ])("leaves the ports of %s unchecked", async (docker_compose_raw, why) => {
    const { coolify, report } = await openDemo();
    const { uuid } = coolify.addService({ name: "crm" });
    coolify.service("crm").docker_compose_raw = docker_compose_raw;
    expect((await report("exposure")).unchecked).toContainEqual({
      source: `apps/service/${uuid}`,
      message: expect.stringContaining(why),
    });
  });

  test("leaves a compose file unchecked that the token may not read", async () => {
    const { call } = await openDemoStack({ abilities: ["read"] });
    const { unchecked } = await call("report", { topic: "exposure" });
    expect(unchecked.map(({ message }) => message)).toContainEqual(expect.stringContaining("read:sensitive"));
  });
});

describe("an idle resource that something depends on", () => {
  test.each([undefined, "prod"])("is an outage and no saving, with connection %s", async (connection) => {
    const before = await (await openDemo()).report("unused", { connection });
    const { report, hetzner } = await openDemo();
    hetzner.server("web-1").status = "off";
    const { data, next } = await report("unused", { connection });
    expect([data.saving, data.unused]).toEqual([before.data.saving, before.data.unused]);
    expect(byName(data.outages, "why")).toEqual({
      "web-1": expect.stringMatching(/^off.*applications.*shop/),
    });
    expect(next[0]).toEqual({ tool: "diagnose", args: {} });
  });

  test("may be an unassigned address with a served domain, and its record", async () => {
    const { report, hetzner, coolify } = await openDemo();
    hetzner.addRrset(hetzner.zone("example.com"), { name: "crm", records: ["203.0.113.77"] });
    coolify.addApplication({ name: "crm", fqdn: "https://crm.example.com" });
    const { data } = await report("unused");
    expect(rowsOf(data.outages).map(({ ref }) => ref.split("/")[1])).toEqual([
      expect.stringMatching(/_ip$/),
      "rrset",
    ]);
  });

  test("is unchecked if the applications could not be listed", async () => {
    const { report, hetzner, coolify } = await openDemo();
    const { id } = hetzner.addServer({ name: "spare", status: "off" });
    expect(byName((await report("unused")).data.unused, "why")).toHaveProperty("spare");
    coolify.state.apiEnabled = false;
    const { call } = openStack({
      prod: hetznerConnection(hetzner),
      apps: { provider: "coolify", url: coolify.url, token: coolify.token },
    });
    const { data, unchecked } = await call("report", { topic: "unused" });
    expect(byName(data.unused, "why")).not.toHaveProperty("spare");
    expect(unchecked.map(({ source }) => source)).toContain(`prod/server/${id}`);
  });
});

test("a total is partial if priced resources could not be listed, and not for other gaps", async () => {
  const { report } = await openDemo({ prod: { deny: ["hetzner.list_storage_boxes"] } });
  for (const topic of ["cost", "unused", "overview"]) {
    const { data, unchecked } = await report(topic);
    expect(data.partial).toBe(true);
    expect(unchecked.filter(({ source }) => source === "prod/storage_box")).toHaveLength(1);
  }
  const other = await openDemo({ apps: { deny: ["coolify.list_services"] } });
  expect((await other.report("cost")).data).not.toHaveProperty("partial");
});

describe("a name that Hetzner and Coolify both have", () => {
  test("is the server for a read, if it is one machine", async () => {
    const { call, engine, hetzner, coolify } = await openDemo();
    const ref = `prod/server/${hetzner.server("web-2").id}`;
    const { data } = await call("get", { target: "web-2" });
    expect(data.ref).toBe(ref);
    expect(rowsOf(data.neighbours).map((each) => each.ref)).toContain(
      `apps/coolify_server/${coolify.server("web-2").uuid}`,
    );
    const scope = new CallScope(engine, { caller: LOCAL_AGENT });
    await expect(resolveTarget(scope, "web-2", { forWrite: true })).rejects.toThrow("matches 2 resources");
  });

  test.each([
    ["198.51.100.9", "ambiguous"],
    ["node.example.com", undefined],
  ])("with the address %s in Coolify gives %s", async (ip, reason) => {
    const { call, hetzner, coolify } = await openDemo();
    hetzner.addRrset(hetzner.zone("example.com"), { name: "node", records: [coolify.server("web-2").ip] });
    coolify.server("web-2").ip = ip;
    expect((await call("get", { target: "web-2" })).reason).toBe(reason);
  });
});

test.skipIf(caddyPrograms.length === 0)("probes show an expired certificate and a dead record", async () => {
  const { call, platformProxy, hetzner, zone } = await openLiveStack();
  platformProxy.present(makeCertificate("*.example.com", -1));
  hetzner.addRrset(zone, { name: "gone", records: ["127.0.0.99"] });
  const exposure = await call("report", { topic: "exposure" });
  expect(byName(exposure.data.findings, "finding").api).toContain(
    "The certificate of api.example.com expired",
  );
  expect(rowsOf((await call("report", { topic: "unused" })).data.unused)).toMatchObject([
    { ref: "prod/rrset/example.com/gone/A", why: expect.stringContaining("nothing answers") },
  ]);
});

test("backups tells none, failing and stale from current", async () => {
  const { report, hetzner, coolify } = await openDemo();
  const backedUp = (name, frequency, status, age) => {
    const executions = [{ uuid: name, status, created_at: daysAgo(age) }];
    coolify.addBackup(coolify.addDatabase({ name }), { frequency, executions });
  };
  backedUp("failing", "daily", "failed", 0.5);
  backedUp("stale", "0 3 * * *", "success", 3);
  backedUp("weekly", "0 3 * * 0", "success", 6);
  coolify.addDatabase({ name: "unscheduled" });
  hetzner.project.images.find(({ bound_to }) => bound_to === hetzner.server("web-2").id).created = daysAgo(4);

  const { data, unchecked } = await report("backups");
  expect(byName(data.findings, "state")).toEqual({
    failing: "failing",
    stale: "stale",
    "web-2": "stale",
    unscheduled: "none",
    tools: "none",
    "shop-data": "none",
    "old-uploads": "none",
  });
  expect(unchecked.map(({ source }) => source)).toEqual(["cache", "analytics", "db-1, db-2"]);
});

test("the fix for a server's stale backup clears the finding", async () => {
  const { report, call, apply, hetzner } = await openDemo();
  hetzner.project.images.find(({ bound_to }) => bound_to === hetzner.server("web-2").id).created = daysAgo(4);
  const fixOf = async () => byName((await report("backups")).data.findings, "fix")["web-2"];
  const { tool, args } = await fixOf();
  expect((await apply(await call(tool, args))).outcome).toBe("ok");
  expect(await fixOf()).toBeUndefined();
});

test("a domain without a record is taken for a slip only if its own label is close", async () => {
  const { call } = await openDemo();
  const evidence = async (target) => rowsOf((await call("diagnose", { target })).data.findings)[0].evidence;
  expect(await evidence("shpo.example.com")).toContain('Did you mean "shop.example.com"?');
  expect(await evidence("crm.example.com")).toBe(
    "There is no address for crm.example.com: the zone has no A or AAAA record for that name.",
  );
});

test("sources that failed alike are merged, and keep their reason", async () => {
  const { report } = await openDemo({ home: { deny: ["hub.list_app_backups"] } });
  const denied = (await report("backups")).unchecked.filter(({ source }) => source.startsWith("home/"));
  expect(denied.map(({ reason }) => reason)).toEqual(["capability"]);
});

test.each([
  ["@hourly", 1 / 24],
  ["*/15 * * * *", 1 / 24],
  ["0 */6 * * *", 1],
  ["0 3 * * 1-5", 7],
  ["0 3 1 * *", 31],
])("the schedule %j runs at least every %d days", (frequency, days) => {
  expect(periodOf(frequency)).toBeCloseTo(days * DAY);
});

test("a report is partial if a connection fails, and failed if all do", async () => {
  const { report, coolify, hetzner } = await openDemo();
  hetzner.server("web-2").status = "off";
  coolify.inject({ kind: "reply", status: 401, body: { message: "Unauthenticated." }, times: Infinity });
  const overview = await report("overview");
  expect(overview).toMatchObject({
    outcome: "ok",
    message: expect.stringMatching(/^Partial/),
    unchecked: [{ source: "apps" }],
  });
  expect(rowsOf(overview.data.holdings)).toContainEqual({
    connection: "prod",
    kind: "server",
    count: 3,
    states: "2 running, 1 off",
  });
  expect(rowsOf(overview.data.faults)).toMatchObject([
    { evidence: "The server web-2 is off." },
    { ref: "box/container/intranet-status-1" },
  ]);
  expect(await report("overview", { connection: "apps" })).toMatchObject({
    outcome: "failed",
    reason: "credential_rejected",
  });
});
