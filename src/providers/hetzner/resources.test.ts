import { expect, test } from "vitest";
import { seedDemo } from "../../../sandbox/hetzner/seed.ts";
import {
  hetznerConnection,
  openHetzner,
  seedSpares,
  startTestHetzner,
} from "../../../test/support/hetzner.ts";
import { openStack, openStackIn, rowsOf, scratchDir } from "../../../test/support/stack.ts";

async function twoProjects() {
  const sim = await startTestHetzner();
  seedDemo(sim);
  const lab = sim.addProject();
  lab.addServer({
    name: "web-1",
    ipv4: "203.0.113.101",
    ipv6: "2001:db8:aa:1::/64",
    labels: { role: "shop" },
  });
  const stack = openStack({ prod: hetznerConnection(sim), lab: hetznerConnection(sim, lab) });
  const find = async (args) =>
    rowsOf((await stack.call("find", { ...args, fields: ["name"] })).data).map(
      ({ ref, name }) => `${ref.split("/", 2).join(" ")} ${name}`,
    );
  return { ...stack, sim, lab, find };
}

test.each([
  [{ query: "web-1", kind: "server" }, ["prod server web-1", "lab server web-1"]],
  [{ query: "203.0.113.10", kind: "server" }, ["prod server web-1"]],
  [{ query: "203.0.113.77" }, ["prod primary_ip old-staging"]],
  [{ query: "2001:DB8:aa:1:0::5", kind: "server" }, ["lab server web-1"]],
  [{ query: "2001:db8:aa:2::5" }, []],
  [{ query: "Blog.example.com." }, ["prod rrset blog.example.com A"]],
  [{ labels: "role in (shop,db),env!=production" }, ["lab server web-1"]],
  [{ query: "coolify" }, ["prod storage_box_subaccount coolify"]],
])("find %j", async (args, found) => {
  expect(await (await twoProjects()).find(args)).toEqual(found);
});

test("find reads every page, and then nothing for a minute", async () => {
  const { sim, lab, call } = await twoProjects();
  for (let index = 0; index < 120; index++) {
    lab.addServer({ name: `node-${index}` });
    sim.addRrset(sim.zone("example.com"), { name: `node-${index}`, records: ["192.0.2.1"] });
  }
  expect((await call("find", { query: "node-" })).total).toBe(240);
  const { length } = sim.cloud.requests;
  await call("find", { query: "web" });
  expect(sim.cloud.requests).toHaveLength(length);
});

test("a write takes the connection from a ref, and never guesses between projects", async () => {
  const { call, write, lab, sim } = await twoProjects();
  expect(await call("control", { targets: ["web-1"], action: "stop" })).toMatchObject({
    reason: "ambiguous",
  });
  await write("hetzner.shutdown_server", { id: `lab/server/${lab.server("web-1").id}` });
  expect([lab.server("web-1").status, sim.server("web-1").status]).toEqual(["off", "running"]);
});

test("find over a project with one zone and one Storage Box takes 16 requests", async () => {
  const { call, requests } = await openHetzner();
  await call("find");
  expect(requests()).toHaveLength(16);
});

test("whatever find lists, get shows by its ref", async () => {
  const { call, sim } = await openHetzner();
  seedSpares(sim);
  const refs = rowsOf((await call("find", { limit: 200 })).data).map(({ ref }) => ref);
  expect(new Set(refs.map((ref) => ref.split("/")[1])).size).toBe(16);
  for (const target of refs) {
    expect(await call("get", { target })).toMatchObject({ outcome: "ok", data: { ref: target } });
  }
});

test("a Storage Box's child is named by its ref, but only in its own box", async () => {
  const { read, sim } = await openHetzner();
  seedSpares(sim);
  const [box] = sim.project.storage_boxes;
  const subaccount_id = `prod/storage_box_subaccount/${box.id}/${box.subaccounts[0].id}`;
  const readIn = (id) => read("get_storage_box_subaccount", { id, subaccount_id });
  expect((await readIn("backups")).data.name).toBe("coolify");
  expect((await readIn("spare")).reason).toBe("not_found");
});

test("records are filtered by their full name too", async () => {
  const { read } = await openHetzner();
  expect(
    (await read("list_zone_rrsets", { id_or_name: "example.com", name: "shop.example.com" })).total,
  ).toBe(1);
});

test("control stops, starts, restarts and backs up, and the history has it newest first", async () => {
  const { call, sim } = await openHetzner({ settings: { spendLimit: 5 } });
  const outcomes = [];
  for (const action of ["stop", "restart", "start", "start", "restart", "backup"]) {
    outcomes.push((await call("control", { targets: ["web-2"], action })).outcome);
  }
  expect(outcomes).toEqual(["ok", "refused", "ok", "ok", "accepted", "ok"]);
  expect(sim.server("web-2").sim.boots).toBe(2);
  const history = await call("get", { target: `prod/server/${sim.server("web-2").id}`, view: "history" });
  expect(JSON.stringify(history)).toMatch(/create_image.*reboot_server.*start_server.*shutdown_server/);
  expect((await call("control", { targets: ["web-1", "web-2"], action: "stop" })).outcome).toBe("planned");
});

test.each([
  ["web-1", "cpu"],
  ["edge", "open_connections"],
])("the metrics of %s are a summary and a short series", async (target, name) => {
  const { data } = await (await openHetzner()).call("get", { target, view: "metrics" });
  const { min, mean, peak, series } = rowsOf(data.metrics).find((row) => row.name === name);
  expect(min).toBeLessThan(mean);
  expect(mean).toBeLessThan(peak);
  expect(series).toHaveLength(12);
  expect(JSON.stringify(data).length).toBeLessThan(2000);
});

test("a Storage-Box-only connection reaches nothing else, and still has prices", async () => {
  const sim = await startTestHetzner();
  seedDemo(sim);
  const home = scratchDir();
  const { call, read, write } = openStackIn({
    HOME: home,
    STACKHAND_DATA_DIR: home,
    STACKHAND_CAPABILITY: "write",
    HETZNER_ACCOUNT_TOKEN: sim.token,
    HCLOUD_ENDPOINT: sim.cloudUrl,
    HETZNER_ENDPOINT: sim.accountUrl,
  });
  expect((await call("find")).total).toBe(5);
  expect((await call("control", { targets: ["backups"], action: "backup" })).outcome).toBe("ok");
  expect((await read("hetzner.list_servers")).outcome).toBe("refused");
  expect(sim.cloud.requests).toEqual([]);
  const plan = await write("hetzner.change_storage_box_type", { id: "backups", storage_box_type: "bx21" });
  expect(plan.data.price).toMatchObject({ currency: "EUR", monthly: { net: "7.70" } });
});

test("an unknown server type leads to a list of all that can be ordered, in one result", async () => {
  const { run, read, sim } = await openHetzner();
  sim.sellOut("cx23", "nbg1");
  const refusal = await run("create_server", { name: "db", server_type: "cx99", image: "debian-13" });
  expect(refusal.message).toContain("hetzner.list_server_types");
  const types = rowsOf((await read("list_server_types")).data);
  expect(types).toHaveLength(sim.catalogue.server_types.length);
  expect(types.find(({ name }) => name === "cx23").available_in).toEqual(["fsn1", "hel1"]);
});

test("a zone's name stands for the zone, though records at its apex have it as their domain", async () => {
  const { call } = await openHetzner();
  const { outcome, data } = await call("get", { target: "example.com" });
  expect(outcome).toBe("ok");
  expect(data.ref).toMatch(/^prod\/zone\//);
});
