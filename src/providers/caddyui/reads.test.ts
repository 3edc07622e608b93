import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { seedDemo } from "../../../sandbox/caddyui/seed.ts";
import { openCaddyUi, textRoute } from "../../../test/support/caddyui.ts";
import { rowsOf } from "../../../test/support/stack.ts";
import { provider } from "./provider.ts";

async function openSeeded(options) {
  const stack = await openCaddyUi(options);
  stack.sim.addRawRoute({ route: textRoute("raw.example.com"), label: "raw" });
  await seedDemo(stack.sim);
  return { ...stack, rows: async (name, args) => rowsOf((await stack.read(name, args)).data) };
}

describe.each(["2.13.0", "2.20.1", "2.68.12", "dev"])("on %s", (version) => {
  test("a read-only token reads every kind of row, as a list and by name", async () => {
    const { read, rows, writes } = await openSeeded({ version, scope: "read_only" });
    for (const [kind, name, count, settings] of [
      ["proxy_host", "grafana.example.com", 3, { upstream: "grafana:3000", websocket_support: true }],
      ["redirection", "handbook.example.com", 1, { location: "https://wiki.example.com", code: 301 }],
      ["raw_route", "raw", 1, { domains: ["raw.example.com"] }],
      ["certificate", "wiki", 1, { status: "valid", expires_at: "2099-01-01T00:00:00.000Z" }],
    ]) {
      expect(await rows(`list_${kind}s`)).toHaveLength(count);
      expect((await read(`get_${kind}`, { id: name })).data).toMatchObject({ ...settings, server: "tools" });
    }
    expect(writes()).toEqual([]);
  });

  test("stats and running upstreams are those of the server asked for", async () => {
    const { sim, rows, read } = await openSeeded({ version });
    sim.addServer({ name: "second", sim: { down: true } });
    expect(await rows("get_system_stats")).toMatchObject([
      { server: "tools", total_upstreams: 3, upstreams_without_fails: 3 },
      { server: "second", caddy_error: expect.stringContaining("refused") },
    ]);
    expect(await rows("list_live_upstreams", { server_id: "tools" })).toHaveLength(3);
    expect((await read("list_live_upstreams", { server_id: "second" })).outcome).toBe("failed");
  });
});

test.each([
  ["2.20.2", "v2.68.12", true],
  ["2.68.12", "v2.68.12", false],
  ["2.68.12", "", null],
  ["dev", "v2.68.12", null],
])("%s beside the release %j has an update: %s", async (version, latest, has_update) => {
  const { sim, read } = await openCaddyUi({ version });
  sim.state.latest = latest;
  expect((await read("get_version")).data.has_update).toBe(has_update);
});

test("a version whose lookup of the newest release is broken is not called up to date", async () => {
  const { read } = await openCaddyUi({ version: "2.20.1" });
  expect((await read("get_version")).data).toEqual({ current: "v2.20.1", latest: null, has_update: null });
});

test("a Caddy that does not report its version is no error", async () => {
  const { sim, rows } = await openSeeded();
  sim.addServer({ name: "second", version: "v2.8.4" });
  expect(await rows("get_caddy_version")).toMatchObject([{ version: null }, { version: "v2.8.4" }]);
});

test("a backend is up only if a request showed it, since a dead one has no fails either", async () => {
  const { sim, rows } = await openSeeded();
  const [, wiki, status] = sim.state.proxyHosts;
  wiki.sim.app = undefined;
  status.sim.app = { app_status: "down", app_code: 502 };
  const health = (await rows("list_upstream_health")).map((row) => [row.domains, row.status, row.health]);
  expect(health.toSorted()).toEqual([
    ["grafana.example.com", "ok", "up"],
    ["status.example.com", "ok", "down"],
    ["wiki.example.com", "ok", "unknown"],
  ]);
});

test("deploy status claims no certificate that was not checked, and no error passes as a status", async () => {
  const { sim, read } = await openSeeded();
  const checkHost = async () => (await read("check_proxy_host_deployment", { id: 1 })).data;
  expect(await checkHost()).toMatchObject({ dns_ready: true, cert_ready: true });
  sim.state.proxyHosts[0].ssl_enabled = false;
  expect((await checkHost()).cert_ready).toBeNull();

  const { id: server_id } = sim.addServer({ name: "second", sim: { publicIp: "203.0.113.31" } });
  const checkRoute = (route) =>
    read("check_raw_route_deployment", { id: sim.addRawRoute({ route, server_id }).id });
  expect((await checkRoute(textRoute("wiki.example.com"))).data).toMatchObject({
    expected_ip: "203.0.113.31",
    dns_ready: false,
  });
  expect((await checkRoute({ handle: [{ handler: "file_server" }] })).outcome).toBe("failed");
});

test("the manual names every operation, and none that does not exist", () => {
  const page = readFileSync(new URL("../../../docs/providers/caddyui.md", import.meta.url), "utf8");
  const section = (title) => page.split("\n## ").find((text) => text.startsWith(title));
  const namesIn = (text, column) =>
    text
      .split("\n")
      .filter((line) => line.startsWith("| `"))
      .flatMap((line) => line.split("|")[column].match(/(?<=`)\w+(?=`)/g));
  const ids = provider.operations.map(({ id }) => id.replace("caddyui.", ""));
  expect(namesIn(section("Operations").split("\n### ")[0], 1).toSorted()).toEqual(ids.toSorted());
  expect(new Set(namesIn(section("Moving"), 1)).size).toBe(35);
  expect(ids).toEqual(expect.arrayContaining(namesIn(section("Moving"), 2)));
});
