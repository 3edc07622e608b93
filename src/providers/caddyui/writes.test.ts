import { describe, expect, test } from "vitest";
import { hostArgs, openCaddyUi, textRoute } from "../../../test/support/caddyui.ts";

const TEXT = 'raw.test {\n  respond "from text"\n}';

async function openWithHost(init, options) {
  const stack = await openCaddyUi(options);
  stack.sim.addProxyHost({ domains: "other.test", forward_port: 9000 });
  const host = stack.sim.addProxyHost({ domains: "shop.test", ssl_enabled: true, ...init });
  await stack.sim.sync();
  const update = (change) => stack.write("update_proxy_host", { id: "shop.test", ...change });
  return { ...stack, host, update };
}

describe("control", () => {
  test.each([
    ["disable", { enabled: true }, { enabled: false }],
    ["enable", { enabled: false }, { enabled: true }],
    ["maintenance_on", { maintenance_mode: false }, { maintenance_mode: true }],
    ["maintenance_off", { maintenance_mode: true }, { maintenance_mode: false }],
  ])("%s sets a state, is safe to repeat and can be undone", async (action, before, after) => {
    const { host, control, undo } = await openWithHost(before);
    const first = await control(action, "shop.test");
    expect([first.outcome, (await control(action, "shop.test")).outcome]).toEqual(["ok", "ok"]);
    expect(host).toMatchObject({ ...after, ssl_enabled: true });
    expect((await undo(first)).outcome).toBe("ok");
    expect(host).toMatchObject(before);
  });

  test("taking several sites down is planned", async () => {
    const { sim, control, apply, writes } = await openWithHost();
    sim.addRedirection({ domains: "old.test", forward_domain: "shop.test" });
    sim.addRawRoute({ route: textRoute("raw.test") });
    const plan = await control("disable", "shop.test", "old.test", "raw.test");
    expect([plan.outcome, writes()]).toEqual(["planned", []]);
    expect((await apply(plan)).outcome).toBe("ok");
    expect(sim.liveDomains()).toEqual(["other.test"]);
  });

  test("a domain means its host, not the certificate that also names it", async () => {
    const { sim, control } = await openWithHost({ domains: "wiki.example.com" });
    sim.addCertificate({ name: "wiki" });
    expect((await control("disable", "wiki.example.com")).data.ref).toBe("edge/proxy_host/2");
  });
});

describe("what CaddyUI would store although it cannot work", () => {
  test.each([
    { notes: "" },
    { access_list: null },
    { tags: [] },
    { upstream_retries: 0 },
    { certificate_id: 0 },
  ])("clearing with %j is refused by name", async (change) => {
    const set = { notes: "n", access_list: "10.0.0.0/8", tags: "t", upstream_retries: 2, certificate_id: 1 };
    const { update, writes } = await openWithHost(set);
    expect(await update({ forward_port: 81, ...change })).toMatchObject({
      reason: "unsupported",
      message: expect.stringContaining(Object.keys(change)[0]),
    });
    expect(writes()).toEqual([]);
  });

  test("the two fields that can be cleared are", async () => {
    const set = { extra_upstreams: '["b:80"]', client_auth_mode: "require", client_auth_ca_files: "/ca.pem" };
    const { host, run } = await openWithHost(set);
    const change = { id: host.id, extra_upstreams: [], client_auth_mode: "off" };
    expect((await run("update_proxy_host", change)).outcome).toBe("ok");
    expect(host).toMatchObject({ extra_upstreams: "[]", client_auth_mode: "", client_auth_ca_files: "" });
  });

  test.each([
    ["create_proxy_host", hostArgs("https://a.test"), /domain/],
    ["create_proxy_host", hostArgs(" , "), /"domains" may not be empty/],
    ["create_proxy_host", hostArgs("a.test", { forward_host: "http://app" }), /bare name/],
    ["create_proxy_host", hostArgs("a.test", { forward_port: 70_000 }), /forward_port/],
    ["create_proxy_host", hostArgs("a.test", { access_list: "office" }), /"office" is neither/],
    ["create_proxy_host", hostArgs("a.test", { extra_upstreams: ["b"] }), /host:port/],
    ["create_proxy_host", hostArgs("a.test", { certificate_id: 7 }), /no certificate 7/],
    ["create_proxy_host", hostArgs("a.test", { basicauth_enabled: true }), /asks for no login/],
    ["create_proxy_host", hostArgs("a.test", { ssl_enabled: false, ssl_forced: true }), /ssl_forced/],
    ["create_redirection", { domains: "a.test", forward_domain: "https://b.test" }, /doubled/],
    ["create_raw_route", { json_data: "{oops" }, /must be JSON/],
    ["create_raw_route", { json_data: { match: [] } }, /"handle"/],
    ["create_raw_route", { label: "empty" }, /Give "json_data"/],
    ["create_certificate", { name: "a", source: "managed", domains: "*.a.test" }, /dns_provider/],
    ["update_proxy_host", { id: "shop.test" }, /at least one field/],
  ])("%s %j is refused", async (operation, args, message) => {
    const { write, writes } = await openWithHost();
    expect(await write(operation, args)).toMatchObject({
      outcome: "refused",
      message: expect.stringMatching(message),
    });
    expect(writes()).toEqual([]);
  });

  test.each([
    ["2.56.0", "create_proxy_host", hostArgs("shop.test"), "conflict"],
    ["2.63.0", "create_proxy_host", hostArgs("a.test", { client_auth_mode: "require" }), "unsupported"],
    [
      "2.16.9",
      "create_certificate",
      { name: "a", source: "managed", domains: "a.test", dns_provider: "hetzner" },
      "unsupported",
    ],
    ["2.68.12", "create_raw_route", { caddyfile_src: TEXT }, "unsupported"],
  ])("on %s, %s %j is refused", async (version, operation, args, reason) => {
    const { write } = await openWithHost({}, { version });
    expect(await write(operation, args)).toMatchObject({ outcome: "refused", reason });
  });
});

test.each([
  [{ forward_host: "db", forward_port: 5432 }, /PostgreSQL/i],
  [{ forward_host: "caddy", forward_port: 2019 }, /admin API/],
  [{ ssl_enabled: false }, /Lowers a protection/],
  [{ access_list: "10.0.0.0/8" }, /who may reach/],
  [{ maintenance_msg: "{env.NAME}" }, /placeholder/],
])("the update %j is planned, and sends nothing", async (change, danger) => {
  const { sim, update } = await openWithHost();
  expect((await update(change)).data.dangers.join()).toMatch(danger);
  expect(sim.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

test.each([
  [{ scope: "read_only" }, /scope "full"/],
  [{ scope: "proxy_write" }, /only proxy hosts/],
  [{ role: "view" }, /role "view"/],
])("a token with %j is told what it lacks", async (options, message) => {
  const { write } = await openCaddyUi(options);
  expect(await write("create_redirection", { domains: "a.test", forward_domain: "b.test" })).toMatchObject({
    outcome: "failed",
    reason: "permission_denied",
    message: expect.stringMatching(message),
  });
});

describe("a raw route's two forms", () => {
  test.each(["2.68.12", "dev"])(
    "on %s an edit of the JSON outlives old text, and undoes",
    async (version) => {
      const { sim, run, undo } = await openCaddyUi({ version });
      const adapted = await openCaddyUi({ version: "dev" });
      await adapted.run("create_raw_route", { caddyfile_src: TEXT });
      const { json_data } = adapted.sim.state.rawRoutes[0];
      const row = sim.addRawRoute({ json_data, caddyfile_src: TEXT });

      const edited = await run("update_raw_route", { id: row.id, json_data: textRoute("json.test") });
      expect([edited.outcome, sim.liveDomains()]).toEqual(["ok", ["json.test"]]);
      expect((await undo(edited)).outcome).toBe("ok");
      expect([row.caddyfile_src, sim.liveDomains()]).toEqual([TEXT, ["raw.test"]]);
    },
  );

  test("JSON that the text displaced is reported", async () => {
    const { run } = await openCaddyUi({ version: "dev" });
    expect(
      await run("create_raw_route", { caddyfile_src: TEXT, json_data: textRoute("a.test") }),
    ).toMatchObject({
      outcome: "unverified",
      message: expect.stringContaining('dropped "json_data"'),
    });
  });
});

describe("checks before a write", () => {
  test("a backend is tested by itself, and a dead one is a warning", async () => {
    const { sim, write } = await openCaddyUi();
    sim.state.upstreams["app:3000"] = { status: 200 };
    expect((await write("create_proxy_host", hostArgs("a.test"))).data.warnings).toBeUndefined();
    sim.state.upstreams["app:3000"] = { failure: "refused" };
    expect((await write("create_proxy_host", hostArgs("b.test"))).data.warnings).toEqual([
      expect.stringMatching(/failed its test.*refused/),
    ]);
  });

  test("a token that may not test still writes, and is told", async () => {
    const { write } = await openCaddyUi({ scope: "proxy_write" });
    expect(await write("create_proxy_host", hostArgs("a.test"))).toMatchObject({
      outcome: "ok",
      data: { warnings: [expect.stringContaining("not tested")] },
    });
  });

  test("a raw route that CaddyUI's check rejects inside a 200 is not saved", async () => {
    const { sim, write } = await openCaddyUi();
    sim.inject({ kind: "reply", path: "/validate", status: 200, body: { ok: false, error: "no good" } });
    expect(await write("create_raw_route", { json_data: textRoute("a.test") })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("no good"),
    });
  });

  test("test_upstream reports each finding, and plans a request to a database port", async () => {
    const { sim, write } = await openCaddyUi();
    Object.assign(sim.state.upstreams, { "app:80": { status: 404 }, "app:81": { status: 503 } });
    const outcomeAt = async (port) => (await write("test_upstream", { host: "app", port })).outcome;
    expect([await outcomeAt(80), await outcomeAt(81), await outcomeAt(82), await outcomeAt(5432)]).toEqual([
      "ok",
      "failed",
      "failed",
      "planned",
    ]);
  });

  test("JSON is validated as a read, and Caddyfile text behind a plan", async () => {
    const { read, write, run } = await openCaddyUi();
    const validate = async (json_data) => (await read("validate_raw_route", { json_data })).data;
    expect(await validate(textRoute("a&b=c.test"))).toMatchObject({ valid: true, warnings: [] });
    expect(await validate("[]")).toMatchObject({ valid: false });
    expect((await validate({ handle: [{ handler: "nope" }] })).warnings).toHaveLength(2);

    expect((await write("validate_caddyfile", { caddyfile_src: TEXT })).outcome).toBe("planned");
    expect((await run("validate_caddyfile", { caddyfile_src: TEXT })).outcome).toBe("ok");
    expect((await run("validate_caddyfile", { caddyfile_src: "a.test {\n nope\n}" })).outcome).toBe("failed");
  });
});

describe("undo", () => {
  test("restores what an update changed, and keeps other edits", async () => {
    const { host, update, apply, undo } = await openWithHost();
    const changed = await apply(await update({ forward_port: 81 }));
    host.compression_enabled = true;
    expect((await undo(changed)).outcome).toBe("ok");
    expect(host).toMatchObject({ forward_port: 8080, compression_enabled: true });
  });

  test("is refused once somebody has changed the same thing", async () => {
    const { sim, host, update, write, apply, undo } = await openWithHost();
    const changes = [
      await apply(await update({ forward_port: 81 })),
      await write("create_proxy_host", hostArgs("a.test")),
    ];
    host.forward_port = 82;
    sim.state.proxyHosts.at(-1).notes = "in use";
    for (const change of changes) {
      expect(await undo(change)).toMatchObject({
        outcome: "refused",
        message: expect.stringContaining("has changed since"),
      });
    }
  });

  test.each([
    ["redirection", "addRedirection", { domains: "a.test", forward_domain: "b.test", enabled: false }],
    ["raw_route", "addRawRoute", { route: textRoute("a.test"), label: "a", force_ssl: true }],
  ])("makes a deleted %s again, on its own server", async (kind, add, init) => {
    const { sim, run, undo } = await openCaddyUi();
    const { id: server_id } = sim.addServer({ name: "second" });
    sim.addProxyHost({ domains: "other.test", server_id });
    const { id, created_at, updated_at, ...settings } = sim[add]({ ...init, server_id });
    expect((await undo(await run(`delete_${kind}`, { id }))).outcome).toBe("ok");
    expect([...sim.state.redirections, ...sim.state.rawRoutes]).toMatchObject([settings]);
  });

  test("is not offered where the API could not restore the earlier state", async () => {
    const { update, write } = await openWithHost();
    expect(await update({ notes: "first note" })).toMatchObject({ outcome: "ok", undoable: false });
    expect(await write("delete_proxy_host", { id: "shop.test" })).toMatchObject({
      outcome: "planned",
      undoable: false,
    });
  });
});
