import { expect, test } from "vitest";
import { openHetzner } from "../../../test/support/hetzner.ts";

const serverRef = (sim, name) => `prod/server/${sim.server(name).id}`;
const ports = (sim) => sim.project.firewalls[0].rules.flatMap(({ port }) => port ?? []).toSorted();

test("labels are merged, and undo leaves later ones alone", async () => {
  const { sim, write, undo } = await openHetzner();
  const result = await write("set_labels", { target: "web-1", set: { team: "ops" }, unset: ["role"] });
  expect(sim.server("web-1").labels).toEqual({ env: "production", team: "ops" });
  sim.server("web-1").labels.password = "later";
  expect((await undo(result)).outcome).toBe("ok");
  expect(sim.server("web-1").labels).toEqual({ env: "production", role: "shop", password: "later" });
});

test("a label that changes a firewall's or a load balancer's selection says so", async () => {
  const { sim, write } = await openHetzner();
  sim.project.load_balancers[0].targets.push({
    type: "label_selector",
    label_selector: { selector: "pool" },
  });
  expect(await write("set_labels", { target: "web-2", unset: ["env"] })).toMatchObject({
    outcome: "planned",
    data: { dangers: [expect.stringContaining('firewall "web" stops')] },
  });
  expect(await write("set_labels", { target: serverRef(sim, "web-2"), set: { pool: "" } })).toMatchObject({
    outcome: "ok",
    data: { warnings: [expect.stringContaining('load balancer "edge" starts')] },
  });
});

test("concurrent edits are all kept", async () => {
  const { sim, write } = await openHetzner({ actionMs: 50, latencyMs: 10 });
  const target = serverRef(sim, "web-1");
  const results = await Promise.all([
    ...["81", "82", "83"].map((port) => write("add_firewall_rule", { id: "web", port })),
    ...["a", "b", "c"].map((key) => write("set_labels", { target, set: { [key]: "" } })),
  ]);
  expect(results.map(({ outcome }) => outcome)).toEqual(Array(6).fill("ok"));
  expect(ports(sim)).toEqual(["22", "443", "80", "81", "82", "83"]);
  expect(Object.keys(sim.server("web-1").labels).toSorted()).toEqual(["a", "b", "c", "env", "role"]);
});

test("a rule is not sent while the firewall stays busy", async () => {
  const { sim, write, writes } = await openHetzner({ settings: { timeoutMs: 1500 } });
  sim.holdNext("set_firewall_rules");
  await write("add_firewall_rule", { id: "web", port: "81" }, { wait: 0 });
  expect(await write("add_firewall_rule", { id: "web", port: "82" })).toMatchObject({ outcome: "refused" });
  expect(writes()).toHaveLength(1);
});

test.each([
  ["add", { port: "443" }, { outcome: "ok", undoable: false }],
  ["add", { port: "5000-6000" }, { outcome: "planned" }],
  ["add", { direction: "out", port: "443" }, { outcome: "planned" }],
  ["add", { port: "81", source_ips: ["192.0.2.7/24"] }, { reason: "invalid_arguments" }],
  ["add", { protocol: "icmp", port: "81" }, { reason: "invalid_arguments" }],
  ["remove", { port: "443" }, { outcome: "planned" }],
  ["remove", { port: "81" }, { reason: "not_found", message: expect.stringContaining("in tcp 443") }],
])("to %s the rule %j sends nothing", async (verb, rule, result) => {
  const { write, writes } = await openHetzner();
  expect(await write(`${verb}_firewall_rule`, { id: "web", ...rule })).toMatchObject(result);
  expect(writes()).toEqual([]);
});

const IP = ["192.0.2.9"];
const inZone = (name, values, type) => ({ zone: "example.com", name, values, type });
const recordsOf = (sim) =>
  Object.fromEntries(
    sim.project.zones
      .flatMap(({ rrsets }) => rrsets.filter(({ type }) => type !== "SOA"))
      .map(({ id, records }) => [id, records.map(({ value }) => value)]),
  );

test.each([
  [{ name: "New.Example.com.", values: IP }, "new/A", IP],
  [{ name: "shop.example.com", values: IP }, "shop/A", IP],
  [{ name: "example.com", values: IP }, "@/A", IP],
  [inZone("@", ["2001:DB8:0::1"]), "@/AAAA", ["2001:db8::1"]],
  [inZone("a.b", IP), "a.b/A", IP],
  [{ name: "*.example.com", values: IP }, "*/A", IP],
  [{ name: "*.Bücher.example.com", values: IP }, "*.xn--bcher-kva/A", IP],
  [{ name: "größe.münchen.example", values: IP }, "xn--gre-6ka8i/A", IP],
  [inZone("www", ["bücher.example"]), "www/CNAME", ["xn--bcher-kva.example."]],
  [
    inZone("@", ["10 mx.example.org", "20 mx2.example.org."], "MX"),
    "@/MX",
    ["10 mx.example.org.", "20 mx2.example.org."],
  ],
  [inZone("_t", ['say "100%" \\'], "TXT"), "_t/TXT", ['"say \\"100%\\" \\\\"']],
  [inZone("_t", ['"one" "two"'], "TXT"), "_t/TXT", ['"one" "two"']],
  [inZone("_t", ["é".repeat(130)], "TXT"), "_t/TXT", [`"${"é".repeat(127)}" "ééé"`]],
  [inZone("_t", [`"${"k".repeat(300)}"`], "TXT"), "_t/TXT", [`"${"k".repeat(255)}" "${"k".repeat(45)}"`]],
])("pointing $name is done and undone", async (args, id, values) => {
  const { sim, run, undo } = await openHetzner();
  sim.addZone({ name: "xn--mnchen-3ya.example", rrsets: [] });
  const before = recordsOf(sim);
  const result = await run("point_dns_name", args);
  expect(result.outcome, result.message).toBe("ok");
  expect(recordsOf(sim)).toEqual({ ...before, [id]: values });
  expect((await undo(result)).outcome).toBe("ok");
  expect(recordsOf(sim)).toEqual(before);
});

test.each([
  [inZone("new", ["203.0.113.300"]), "takes an IPv4 address"],
  [inZone("new", ["2001:db8:1::/64"]), "answers at 2001:db8:1::1"],
  [inZone("new", ["192.0.2.1", "2001:db8::1"]), "once for each type"],
  [inZone("new.example.org.", IP), "not in the zone"],
  [inZone("www", IP), "prod/rrset/example.com/www/CNAME"],
  [inZone("@", ["shop.example.com"]), "Point the apex at an address"],
  [{ name: "notexample.com", values: IP }, "in no zone"],
])("pointing %j is refused", async (args, message) => {
  const result = await (await openHetzner()).write("point_dns_name", args);
  expect(result).toMatchObject({ outcome: "refused", message: expect.stringContaining(message) });
});

test("a new name needs no plan, and a plan names its set whatever the values hold", async () => {
  const { write } = await openHetzner();
  const records = ["v=spf1 exists:%{i}.example.org -all"];
  expect((await write("point_dns_name", inZone("spf", records, "TXT"))).outcome).toBe("ok");
  const plan = await write("remove_zone_rrset_records", {
    id_or_name: "example.com",
    rr_name: "spf",
    rr_type: "TXT",
    records,
  });
  expect(plan.confirm).toBe(`remove from DNS record set "spf.example.com TXT": "${records[0]}"`);
});
