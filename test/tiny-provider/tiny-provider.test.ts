import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../../sandbox/kit/server.ts";
import { providers } from "../../src/providers/registry.ts";
import { configure, openStackIn } from "../support/stack.ts";
import { flags } from "./entry.ts";

const TOKEN = "flags-Zq81xKp42mWd";
const SALT = "T7vLb39nRc55aQ";
const ENABLE = { targets: ["new-cart"], action: "enable" };

async function setUp(options) {
  const flag = { name: "new-cart", enabled: false, salt: SALT };
  const replyTo = ({ method, path, headers, body }) => {
    if (headers.authorization !== `Bearer ${TOKEN}`) return { status: 401, body: "Who are you?" };
    if (path === "/v1/flags") return { status: 200, body: [flag] };
    if (path !== `/v1/flags/${flag.name}`) return { status: 404, body: "No such flag." };
    return { status: 200, body: method === "PUT" ? Object.assign(flag, body) : flag };
  };
  const upstream = await startServer((request) => ({
    route: request.path,
    mutating: request.method !== "GET",
    run: () => ({ reply: replyTo(request), handled: true }),
  }));
  onTestFinished(() => upstream.close());
  const env = configure({ site: { provider: "flags", url: upstream.url, token: TOKEN } }, options);
  return { ...openStackIn(env, [...providers, flags]), flag, upstream };
}

test("the guide shows this very provider", () => {
  const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
  const shown = [...read("../../docs/adding-a-provider.md").matchAll(/```ts\n(.*?)```/gs)].map(
    ([, code]) => code,
  );
  const files = ["entry.ts", "operations.ts", "provider.ts"];
  expect(shown).toEqual(files.map((file) => read(file).replaceAll("../../src/", "../../")));
});

test("it is found, searched and read, without its secret", async () => {
  const { call, read } = await setUp();
  expect((await call("find", { query: "cart" })).data.rows[0]).toContain("site/flag/new-cart");
  expect((await call("search_operations", { query: "turn a feature off" })).data.rows[0]).toContain(
    "flags.set_flag",
  );
  const results = [await call("get", { target: "new-cart", view: "full" }), await read("flags.list_flags")];
  for (const result of results) expect(JSON.stringify(result)).toMatch(/"outcome":"ok".*"\*\*\*"/);
  expect(JSON.stringify(results)).not.toContain(SALT);
});

test("its write is gated, confirmed, journalled and undone", async () => {
  expect((await (await setUp({ capability: "read" })).call("control", ENABLE)).reason).toBe("capability");

  const { call, flag } = await setUp();
  expect([(await call("control", { ...ENABLE, dry_run: true })).outcome, flag.enabled]).toEqual([
    "planned",
    false,
  ]);
  const { outcome, change } = await call("control", ENABLE);
  expect([outcome, flag.enabled]).toEqual(["ok", true]);
  expect([(await call("undo", { change })).outcome, flag.enabled]).toEqual(["ok", false]);
  expect((await call("changes", { target: "new-cart" })).total).toBe(2);
});

test.each([
  ["a lost reply", { kind: "drop", apply: true }, "ok"],
  ["a success that changed nothing", { kind: "reply", status: 200, body: {} }, "unverified"],
])("%s is told truly, and not sent again", async (_, fault, outcome) => {
  const { call, upstream } = await setUp();
  upstream.inject({ ...fault, mutating: true });
  expect((await call("control", ENABLE)).outcome).toBe(outcome);
  expect(upstream.requests.filter(({ mutating }) => mutating)).toHaveLength(1);
});
