import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { exampledns } from "../examples/providers/exampledns/entry.ts";
import { exampleproxy } from "../examples/providers/exampleproxy/entry.ts";
import { startServer } from "../sandbox/kit/server.ts";
import { providers } from "../src/providers/registry.ts";
import { configure, openStackIn, rowsOf } from "./support/stack.ts";

const TOKEN = "example-Zq81xKp42mWd";
const TRANSFER_KEY = "T7vLb39nRc55aQ";
const SET_SHOP = { zone: "example.com", name: "shop.example.com", type: "A", values: ["203.0.113.7"] };
const ROUTE = { domain: "shop.example.com", backend: "10.0.0.5:3000" };

/** One server plays both APIs. */
async function setUp(options) {
  const zone = { name: "example.com", nameservers: [], transfer_key: TRANSFER_KEY, records: [] };
  const state = { zone, routes: [], loadsRoutes: true };
  const replyTo = ({ method, path, headers, body }) => {
    if (headers.authorization !== `Bearer ${TOKEN}`) return { status: 401, body: "Who are you?" };
    const [, , collection, id, , name, type] = path.split("/");
    if (method === "PUT") {
      zone.records = zone.records.filter((each) => each.name !== name || each.type !== type);
      if (body.values.length > 0) zone.records.push({ name, type, values: body.values });
    }
    if (method === "DELETE") state.routes = state.routes.filter((each) => each.id !== id);
    if (method !== "POST") return { status: 200, body: collection === "zones" ? [zone] : state.routes };
    state.routes.push({ ...body, id: `r${state.routes.length + 1}`, live: state.loadsRoutes });
    return { status: 201, body: state.routes.at(-1) };
  };
  const server = await startServer((request) => ({
    route: request.path,
    mutating: request.method !== "GET",
    run: () => ({ reply: replyTo(request), handled: true }),
  }));
  onTestFinished(() => server.close());
  const connections = {
    dns: { provider: "exampledns", url: server.url, token: TOKEN },
    edge: { provider: "exampleproxy", url: server.url, token: TOKEN },
  };
  const env = configure(connections, { env: { STACKHAND_PROBES: "off" }, ...options });
  return { ...openStackIn(env, [...providers, exampledns, exampleproxy]), state, server };
}

test("the guide shows these very providers", () => {
  const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
  const shown = [...read("../docs/adding-a-provider.md").matchAll(/```ts\n(.*?)```/gs)].map(
    ([, code]) => code,
  );
  const files = ["dns/entry", "dns/operations", "dns/provider", "proxy/operations", "proxy/provider"];
  const withoutImports = (code) => code.replace(/^(import .*\n)+\n/, "");
  expect(shown).toEqual(files.map((file) => withoutImports(read(`../examples/providers/example${file}.ts`))));
});

test("a zone is found, searched and read, without its secret", async () => {
  const { call, read } = await setUp();
  expect((await call("find", { query: "example" })).data.rows[0]).toContain("dns/zone/example.com");
  expect((await call("search_operations", { query: "set a dns record" })).data.rows[0]).toContain(
    "exampledns.set_record",
  );
  const results = [
    await call("get", { target: "example.com", view: "full" }),
    await read("exampledns.list_zones"),
  ];
  for (const result of results) expect(JSON.stringify(result)).toMatch(/"outcome":"ok".*"\*\*\*"/);
  expect(JSON.stringify(results)).not.toContain(TRANSFER_KEY);
  expect((await call("get", { target: "dns/zone/example.org" })).reason).toBe("not_found");
});

test("a write is gated, confirmed, journalled and undone", async () => {
  const reader = await setUp({ capability: "read" });
  expect((await reader.write("exampledns.set_record", SET_SHOP)).reason).toBe("capability");

  const { call, write, state } = await setUp();
  const dryRun = await write("exampledns.set_record", SET_SHOP, { dry_run: true });
  expect([dryRun.outcome, state.zone.records]).toEqual(["planned", []]);
  const { outcome, change } = await write("exampledns.set_record", SET_SHOP);
  expect([outcome, state.zone.records[0].values]).toEqual(["ok", ["203.0.113.7"]]);
  expect(
    (await write("exampledns.set_record", { ...SET_SHOP, values: [] }, { dry_run: true })).data.dangers,
  ).toEqual(["shop.example.com stops leading to 203.0.113.7."]);
  expect([(await call("undo", { change })).outcome, state.zone.records]).toEqual(["ok", []]);
  const { data } = await call("changes", { target: "dns/record/example.com/shop.example.com/A" });
  expect(rowsOf(data).map(({ outcome }) => outcome)).toEqual(["ok", "planned", "ok"]);
});

test("expose writes the record and the route as one change, which one undo reverses", async () => {
  const { call, state } = await setUp();
  const exposed = await call("expose", { domain: ROUTE.domain, to: ROUTE.backend, address: "203.0.113.7" });
  expect([exposed.outcome, state.zone.records, state.routes]).toMatchObject([
    "ok",
    [{ name: "shop.example.com", values: ["203.0.113.7"] }],
    [ROUTE],
  ]);
  const undone = await call("undo", { change: exposed.change });
  expect([undone.outcome, state.zone.records, state.routes]).toEqual(["ok", [], []]);
});

test("a route that is not loaded in time is unverified, and diagnose finds it behind its record", async () => {
  const { call, write, state } = await setUp();
  state.loadsRoutes = false;
  await write("exampledns.set_record", SET_SHOP);
  expect((await write("exampleproxy.create_route", ROUTE)).outcome).toBe("unverified");
  const { data } = await call("diagnose", { target: ROUTE.domain });
  expect(rowsOf(data.findings)).toMatchObject([{ hop: "route", ref: "edge/route/r1" }]);
});

test("a create whose request was lost does not claim an earlier route of the same domain", async () => {
  const { write, apply, server } = await setUp();
  await write("exampleproxy.create_route", ROUTE);
  const plan = await write("exampleproxy.create_route", ROUTE);
  server.inject({ kind: "drop", apply: false, mutating: true });
  expect(await apply(plan)).toMatchObject({ outcome: "indeterminate", undoable: false });
});

test.each([
  ["a lost reply", "exampledns.set_record", SET_SHOP, { kind: "drop", apply: true }, "ok"],
  ["a lost reply", "exampleproxy.create_route", ROUTE, { kind: "drop", apply: true }, "ok"],
  [
    "an empty success",
    "exampledns.set_record",
    SET_SHOP,
    { kind: "reply", status: 200, body: {} },
    "unverified",
  ],
])("%s to %s gives the true outcome, and is not sent again", async (_, operation, args, fault, outcome) => {
  const { write, server } = await setUp();
  server.inject({ ...fault, mutating: true });
  expect((await write(operation, args)).outcome).toBe(outcome);
  expect(server.requests.filter(({ mutating }) => mutating)).toHaveLength(1);
});
