import { describe, expect, test } from "vitest";
import { printZonefile } from "../../../../sandbox/hetzner/model/zonefile.ts";
import { openHetzner } from "../../../../test/support/hetzner.ts";
import { mergeSpf } from "./spf.ts";
import { setsInZoneFile } from "./zone-file.ts";

const ZONE = { id_or_name: "example.com" };
const at = (rr_name, rr_type) => ({ ...ZONE, rr_name, rr_type });
const SPF = "v=spf1 include:mail.example.net -all";
const OTHER_SPF = "v=spf1 include:news.example.org ~all";
const MERGED = "v=spf1 include:mail.example.net include:news.example.org -all";
const DMARC = ["v=DMARC1; p=none", "v=DMARC1; p=reject"];

const setOf = (sim, id) => sim.zone("example.com").rrsets.find((set) => set.id === id);
const valuesOf = (sim, id) => setOf(sim, id)?.records.map(({ value }) => value);
const fileWith = (lines) => (sim) => ({
  ...ZONE,
  zonefile: `${printZonefile(sim.zone("example.com"))}${lines}\n`,
});
const newZone = (...sets) => ({
  name: "example.org",
  rrsets: sets.map(([name, type, ...values]) => ({
    name,
    type,
    records: values.map((value) => ({ value })),
  })),
});

async function refusalOf(name, example) {
  const hetzner = await openHetzner();
  hetzner.sim.addRrset(hetzner.sim.zone("example.com"), {
    name: "_dmarc",
    type: "TXT",
    records: [`"${DMARC[0]}"`],
  });
  const result = await hetzner.write(name, typeof example === "function" ? example(hetzner.sim) : example);
  expect(result, result.message).toMatchObject({ outcome: "refused", reason: "conflict" });
  expect(hetzner.writes()).toEqual([]);
  return { ...hetzner, result };
}

describe("a second SPF record", () => {
  test.each([
    ["add_zone_rrset_records", { ...at("@", "TXT"), records: [OTHER_SPF] }],
    ["set_zone_rrset_records", { ...at("@", "TXT"), records: [OTHER_SPF, SPF] }],
    ["create_zone_rrset", { ...ZONE, name: "@", type: "TXT", records: [OTHER_SPF] }],
    ["point_dns_name", { name: "example.com", type: "TXT", values: [SPF, OTHER_SPF] }],
  ])("is refused by %s, with a call that sets the merged one", async (name, args) => {
    const { result, call, apply, sim } = await refusalOf(name, args);
    const [fix] = result.next;
    expect((await apply(await call(fix.tool, fix.args))).outcome).toBe("ok");
    expect(valuesOf(sim, "@/TXT")).toEqual([`"${MERGED}"`]);
  });

  test.each([
    [
      "import_zone_zonefile",
      fileWith('example.com. 300 IN TXT ( "V=SPF1 include:news" ; why\n ".example.org ~all" )'),
    ],
    ["create_zone", newZone(["@", "TXT", SPF, OTHER_SPF])],
    ["create_zone", { name: "example.org", zonefile: `@ TXT "${SPF}"\n  TXT "${OTHER_SPF}"` }],
  ])("is refused by %s, with the merged value", async (name, args) => {
    expect((await refusalOf(name, args)).result.message).toContain(MERGED);
  });

  test("keeps the set's other values in its fix", async () => {
    const { write, sim } = await openHetzner();
    setOf(sim, "@/TXT").records.push({ value: '"site=1"', comment: "" });
    const { next } = await write("add_zone_rrset_records", { ...at("@", "TXT"), records: [OTHER_SPF] });
    expect(next[0].args.args.values).toEqual(['"site=1"', `"${MERGED}"`]);
  });

  test("that already exists blocks neither other values nor its own removal", async () => {
    const { run, sim } = await openHetzner();
    setOf(sim, "@/TXT").records.push({ value: `"${OTHER_SPF}"`, comment: "" });
    expect((await run("add_zone_rrset_records", { ...at("@", "TXT"), records: ["v=spf10"] })).outcome).toBe(
      "ok",
    );
    expect((await run("remove_zone_rrset_records", { ...at("@", "TXT"), records: [SPF] })).outcome).toBe(
      "ok",
    );
  });
});

test.each([
  [["v=spf1 a mx ~all", "v=spf1 +MX ip4:192.0.2.1 -all"], "v=spf1 a mx ip4:192.0.2.1 ~all"],
  [["v=spf1 redirect=a.example", "v=spf1 mx -all"], "v=spf1 mx redirect=a.example"],
  [["v=spf1 -all", "v=spf1 redirect=b.example"], "v=spf1 include:b.example -all"],
  [
    ["v=spf1 a -all mx exp=why.example", "v=spf1 ip6:2001:db8::/32"],
    "v=spf1 a ip6:2001:db8::/32 -all exp=why.example",
  ],
])("%j merge into %s", (records, merged) => {
  expect(mergeSpf(records)).toBe(merged);
});

test.each([
  ["add_zone_rrset_records", { ...at("_dmarc", "TXT"), records: [DMARC[1]] }],
  ["set_zone_rrset_records", { ...at("_dmarc", "TXT"), records: DMARC }],
  ["create_zone_rrset", { ...ZONE, name: "_dmarc.shop", type: "TXT", records: DMARC }],
  ["point_dns_name", { name: "_dmarc.example.com", type: "TXT", values: DMARC }],
  ["import_zone_zonefile", fileWith(`_DMARC TXT "${DMARC[1]}"`)],
  ["create_zone", newZone(["_dmarc", "TXT", ...DMARC])],
])("a second DMARC record is refused by %s", async (name, args) => {
  expect((await refusalOf(name, args)).result.message).toContain("2 DMARC records");
});

test.each([
  ["create_zone_rrset", { ...ZONE, name: "shop", type: "CNAME", records: ["example.net"] }],
  ["create_zone_rrset", { ...ZONE, name: "www", type: "TXT", records: ["hello"] }],
  ["add_zone_rrset_records", { ...at("www", "A"), records: ["192.0.2.1"] }],
  ["add_zone_rrset_records", { ...at("www", "CNAME"), records: ["example.net"] }],
  ["set_zone_rrset_records", { ...at("www", "CNAME"), records: ["example.net", "example.org"] }],
  ["point_dns_name", { name: "shop.example.com", values: ["example.net"] }],
  ["import_zone_zonefile", fileWith("www IN MX 10 mail")],
  ["create_zone", newZone(["www", "CNAME", "example.net"], ["www.example.org", "A", "192.0.2.1"])],
  ["create_zone", newZone(["@", "CNAME", "example.net"])],
])("a CNAME beside other records is refused by %s %j", async (name, args) => {
  expect((await refusalOf(name, args)).result.message).toMatch(/CNAME cannot share|alias of one name/);
});

test("a zone file's names follow its origin, and an indented entry has the name before it", () => {
  const text = '$TTL 1h\n$ORIGIN sub\nwww 1h IN A 192.0.2.1 ; TXT "no"\n\tIN 60 txt "a;(b"\n@ CNAME www';
  expect(setsInZoneFile(text, "example.com")).toEqual([
    { name: "www.sub.example.com", type: "A", values: ["192.0.2.1"] },
    { name: "www.sub.example.com", type: "TXT", values: ['"a;(b"'] },
    { name: "sub.example.com", type: "CNAME", values: ["www"] },
  ]);
});

test("pointing a set that exists gives it the TTL that was asked for", async () => {
  const { run, undo, sim } = await openHetzner();
  const result = await run("point_dns_name", { name: "shop.example.com", values: ["192.0.2.9"], ttl: 60 });
  expect(result.outcome, result.message).toBe("ok");
  expect(setOf(sim, "shop/A")).toMatchObject({ ttl: 60, records: [{ value: "192.0.2.9" }] });
  expect((await undo(result)).outcome).toBe("ok");
  expect(setOf(sim, "shop/A")).toMatchObject({ ttl: null, records: [{ value: "203.0.113.10" }] });
});

test("setting a bare value keeps its comment", async () => {
  const { run, sim } = await openHetzner();
  setOf(sim, "shop/A").records[0].comment = "the old machine";
  await run("set_zone_rrset_records", { ...at("shop", "A"), records: ["203.0.113.10", "192.0.2.9"] });
  expect(setOf(sim, "shop/A").records.map(({ comment }) => comment)).toEqual(["the old machine", ""]);
});

test("of two SPF records that are added at once, one is refused", async () => {
  const { write, sim } = await openHetzner({ actionMs: 50 });
  const results = await Promise.all(
    [SPF, OTHER_SPF].map((value) =>
      write("add_zone_rrset_records", { ...at("shop", "TXT"), records: [value] }),
    ),
  );
  expect(results.map(({ outcome }) => outcome).toSorted()).toEqual(["ok", "refused"]);
  expect(valuesOf(sim, "shop/TXT")).toHaveLength(1);
});
