import { describe, expect, test } from "vitest";
import { hostArgs, openCaddyUi, textRoute } from "../../../test/support/caddyui.ts";
import { openStack, rowsOf } from "../../../test/support/stack.ts";

describe("where CaddyUI's documentation and its code disagree", () => {
  test("a bad token gets a redirect, which is neither followed nor taken for a done delete", async () => {
    const { sim, read, write, apply } = await openCaddyUi();
    const { id } = sim.addProxyHost({ domains: "shop.test" });
    const plan = await write("delete_proxy_host", { id });
    sim.inject({ kind: "reply", method: "DELETE", status: 303, headers: { location: "/login" } });
    expect(await apply(plan)).toMatchObject({ outcome: "failed", reason: "credential_rejected" });

    sim.state.tokens = [];
    expect(await read("list_proxy_hosts")).toMatchObject({
      outcome: "failed",
      reason: "credential_rejected",
      message: expect.stringContaining("/api-tokens"),
    });
    expect(sim.requests.map(({ path }) => path)).not.toContain("/login");
  });

  test.each([
    ["proxy_host", "addProxyHost", { domains: "a.test", ssl_enabled: true }, { forward_port: 81 }],
    [
      "redirection",
      "addRedirection",
      { domains: "a.test", forward_domain: "b.test", preserve_path: true },
      { forward_http_code: 302 },
    ],
    ["raw_route", "addRawRoute", { route: textRoute("a.test"), force_ssl: true }, { label: "new" }],
  ])("an update of a %s keeps the flags that PUT would switch off", async (kind, add, init, change) => {
    const { sim, run } = await openCaddyUi();
    const row = sim[add](init);
    const before = structuredClone(row);
    expect((await run(`update_${kind}`, { id: row.id, ...change })).outcome).toBe("ok");
    expect(row).toEqual({ ...before, ...change, updated_at: expect.any(String) });
  });

  test("three arguments make a host that is enabled, has TLS and is served", async () => {
    const { sim, write } = await openCaddyUi();
    expect(await write("create_proxy_host", hostArgs("shop.test"))).toMatchObject({
      outcome: "ok",
      data: { ref: "edge/proxy_host/1", live: true },
    });
    expect(sim.state.proxyHosts).toMatchObject([{ enabled: true, ssl_enabled: true, ssl_forced: true }]);
    expect(sim.liveDomains()).toEqual(["shop.test"]);
  });

  test("a delete answers 200 with a body, and counts only once the row is gone", async () => {
    const { sim, run } = await openCaddyUi();
    sim.addProxyHost({ domains: "other.test" });
    const { id } = sim.addProxyHost({ domains: "shop.test" });
    sim.inject({ kind: "reply", method: "DELETE", status: 200, body: { deleted: true, id } });
    expect((await run("delete_proxy_host", { id })).outcome).toBe("unverified");
    expect((await run("delete_proxy_host", { id })).outcome).toBe("ok");
    expect(sim.liveDomains()).toEqual(["other.test"]);
  });

  test("a field that only the database has is refused, where CaddyUI would drop it", async () => {
    const { write, writes } = await openCaddyUi();
    expect(await write("create_proxy_host", hostArgs("shop.test", { rate_limit: 5 }))).toMatchObject({
      reason: "invalid_arguments",
      message: expect.stringContaining("rate_limit"),
    });
    expect(writes()).toEqual([]);
  });

  test.each([["a.test b.test"], ["A.test, b.test,a.test"], [["a.test", "b.test"]]])(
    "the domains %j are sent with commas",
    async (domains) => {
      const { sim, write } = await openCaddyUi();
      await write("create_proxy_host", hostArgs(domains));
      expect(sim.liveDomains()).toEqual(["a.test", "b.test"]);
    },
  );

  test("a search filters by its query and covers every server", async () => {
    const { sim, read } = await openCaddyUi();
    const { id: server_id } = sim.addServer({ name: "second" });
    sim.addProxyHost({ domains: "shop.test" });
    sim.addProxyHost({ domains: "blog.test" });
    sim.addRedirection({ domains: "store.test", forward_domain: "shop.test", server_id });
    expect(rowsOf((await read("search_hosts", { query: "SHOP" })).data)).toMatchObject([
      { name: "shop.test", server: "primary" },
      { name: "store.test", server: "second" },
    ]);
  });

  test("a validation error is a 400, and its text is passed on with the fix", async () => {
    const { sim, run } = await openCaddyUi();
    // Without its version, the text cannot be refused beforehand.
    sim.inject({
      kind: "reply",
      path: "/api/version-check",
      status: 200,
      body: { current: "dev" },
      times: 9,
    });
    expect(await run("create_raw_route", { caddyfile_src: 'a.test {\n respond "a"\n}' })).toMatchObject({
      outcome: "failed",
      message: expect.stringMatching(/json_data is required.*Pass "json_data"/),
    });
  });

  test("a token starts with cadu_, by which even that of another user is masked", async () => {
    const { sim, read } = await openCaddyUi();
    const { id } = sim.addProxyHost({ domains: "shop.test", notes: `deploy with ${sim.token}` });
    expect(sim.token).toMatch(/^cadu_/);
    expect((await read("get_proxy_host", { id })).data.notes).toBe("deploy with ***");
  });
});

describe("choosing the Caddy server", () => {
  async function openFleet(options) {
    const stack = await openCaddyUi(options);
    return { ...stack, second: stack.sim.addServer({ id: 4, name: "second" }) };
  }

  test.each([4, "second", "edge/caddy_server/4"])("server_id %j travels as the cookie", async (server_id) => {
    const { sim, second, write, writes } = await openFleet();
    expect((await write("create_proxy_host", hostArgs("shop.test", { server_id }))).outcome).toBe("ok");
    expect(writes().map(({ headers }) => headers.cookie)).toEqual(["caddyui_server=4", "caddyui_server=4"]);
    expect([sim.liveDomains(), sim.liveDomains(second)]).toEqual([[], ["shop.test"]]);
  });

  test("server 1 is never assumed", async () => {
    const { sim, second, write, writes } = await openFleet();
    const refused = await write("create_proxy_host", hostArgs("shop.test"));
    expect(refused.reason).toBe("ambiguous");
    expect(rowsOf(refused.data).map(({ name }) => name)).toEqual(["primary", "second"]);
    expect(writes()).toEqual([]);

    sim.removeServer(sim.primary);
    expect((await write("create_proxy_host", hostArgs("shop.test"))).outcome).toBe("ok");
    expect(sim.liveDomains(second)).toEqual(["shop.test"]);
  });

  test.each([99, 0, "edge/caddy_server/x"])("the unknown server %j is an error", async (server_id) => {
    const { read, write, writes } = await openFleet();
    expect((await read("list_proxy_hosts", { server_id })).reason).toBe("not_found");
    expect((await write("create_proxy_host", hostArgs("a.test", { server_id }))).reason).toBe("not_found");
    expect(writes()).toEqual([]);
  });

  test("lists cover every server, and each row names its own", async () => {
    const { sim, read, call } = await openFleet();
    sim.addRedirection({ domains: "a.test", forward_domain: "c.test" });
    sim.addRedirection({ domains: "b.test", forward_domain: "c.test", server_id: 4 });
    const servers = async (args) =>
      rowsOf((await read("list_redirections", args)).data).map(({ server }) => server);
    expect(await servers()).toEqual(["primary", "second"]);
    expect(await servers({ server_id: "second" })).toEqual(["second"]);
    expect((await call("get", { target: "b.test" })).data).toMatchObject({ server_id: 4 });
  });

  test.each([
    ["redirection", "addRedirection", { domains: "a.test", forward_domain: "b.test" }],
    ["raw_route", "addRawRoute", { route: textRoute("a.test") }],
  ])("a change to a %s syncs the row's server, and no other", async (kind, add, init) => {
    const { sim, second, run } = await openFleet();
    sim.addProxyHost({ domains: "other.test", server_id: 4 });
    const { id } = sim[add]({ ...init, server_id: 4, enabled: false });
    expect((await run(`enable_${kind}`, { id })).outcome).toBe("ok");
    expect(sim.liveDomains(second)).toContain("a.test");
    expect((await run(`delete_${kind}`, { id })).outcome).toBe("ok");
    expect(sim.liveDomains(second)).toEqual(["other.test"]);
    expect(sim.state.syncs.filter(({ server_id }) => server_id !== 4)).toEqual([]);
  });

  test("a row cannot be changed in the name of another server", async () => {
    const { sim, write, writes } = await openFleet();
    const { id } = sim.addRedirection({ domains: "a.test", forward_domain: "b.test", server_id: 4 });
    expect(await write("disable_redirection", { id, server_id: 1 })).toMatchObject({
      reason: "invalid_arguments",
      message: expect.stringContaining("edge/caddy_server/4"),
    });
    expect(writes()).toEqual([]);
  });

  test("a domain is a duplicate only on the row's own server", async () => {
    const { sim, write } = await openFleet();
    sim.addProxyHost({ domains: "first.test" });
    sim.addProxyHost({ domains: "second.test", server_id: 4 });
    const { id } = sim.addRedirection({ domains: "a.test", forward_domain: "b.test", server_id: 4 });
    expect((await write("update_redirection", { id, domains: "second.test" })).reason).toBe("conflict");
    expect((await write("update_redirection", { id, domains: "a.test,first.test" })).outcome).toBe("ok");
  });

  test("a peer's row, which no list shows, needs server_id and is not confirmed", async () => {
    const { sim, write } = await openFleet({ role: "user" });
    const owner_id = sim.addUser({ groups: ["team"] }).id;
    const { id } = sim.addRedirection({ domains: "a.test", forward_domain: "b.test", owner_id });
    expect((await write("disable_redirection", { id })).reason).toBe("ambiguous");
    expect((await write("disable_redirection", { id, server_id: 1 })).outcome).toBe("accepted");
  });

  test("rows of every kind that a deleted server left are found, marked and can be deleted", async () => {
    const { sim, second, read, write, run } = await openFleet();
    const { id } = sim.addRawRoute({ route: textRoute("left.test"), server_id: 4 });
    sim.addCertificate({ name: "far", server_id: 40 });
    sim.removeServer(second);
    const orphans = async (args) =>
      rowsOf((await read("list_servers", args)).data).flatMap(({ id, orphaned }) => (orphaned ? [id] : []));
    expect(await orphans()).toEqual([4]);
    expect((await orphans({ probe_max: 40 })).toSorted()).toEqual([4, 40]);
    expect(rowsOf((await read("list_raw_routes")).data)).toMatchObject([{ status: "orphaned" }]);

    expect((await write("create_proxy_host", hostArgs("a.test", { server_id: 4 }))).reason).toBe("not_found");
    expect((await write("sync_server", { server_id: 4 })).reason).toBe("unsupported");
    expect((await write("disable_raw_route", { id })).message).toMatch(/Stored only.*deleted/);
    expect((await run("delete_raw_route", { id })).outcome).toBe("ok");
  });

  test("without the server list, orphan status is unknown and the list is not called empty", async () => {
    const { sim, user, read } = await openFleet({ version: "2.16.9", role: "user" });
    expect(await read("list_servers")).toMatchObject({
      reason: "permission_denied",
      message: expect.stringContaining("admin"),
    });
    sim.addProxyHost({ domains: "a.test", server_id: 4, owner_id: user.id });
    expect(rowsOf((await read("list_servers")).data)).toMatchObject([
      { id: 4, orphaned: null, note: expect.stringContaining("could not be read") },
    ]);
  });

  test("admin_url may be withheld, or be a socket", async () => {
    const { sim, second, read } = await openFleet();
    second.admin_url = "unix:///run/caddy/admin.sock";
    expect(rowsOf((await read("list_servers")).data)[1].admin_url).toBe(second.admin_url);

    const token = sim.addToken("full", sim.addUser());
    const asUser = openStack({ edge: { provider: "caddyui", url: sim.url, token } });
    const { data } = await asUser.read("caddyui.list_servers");
    expect(data.columns).not.toContain("admin_url");
    expect(rowsOf(data)[0].note).toContain("other users' rows may be missing");
  });

  test.each(["2.13.0", "2.16.9", "2.20.1", "2.20.2", "2.68.12"])("%s lists its servers", async (version) => {
    const { sim, read, call } = await openCaddyUi({ version });
    const name = `R&D <b>"edge"</b>`;
    sim.addServer({ id: 9, name, type: "external", status: "offline", version: "v2.8.4", tags: ["eu", "b"] });
    expect(rowsOf((await read("list_servers")).data)).toMatchObject([
      { id: 1, name: "primary", type: "managed", status: "online", admin_url: sim.primary.admin_url },
      { id: 9, name, type: "external", status: "offline", version: "v2.8.4" },
    ]);
    expect((await call("find", { kind: "caddy_server", labels: "eu" })).total).toBe(1);
  });

  test.each([
    [{ status: 303, headers: { location: "/login" } }, "credential_rejected"],
    [{ status: 403, body: "not on the admin allowlist" }, "permission_denied"],
    [{ status: 500, body: { error: "database is locked" } }, "upstream_error"],
  ])("only a 404 means an old version, not %j", async (reply, reason) => {
    const { sim, read } = await openCaddyUi();
    sim.inject({ kind: "reply", path: "/api/v1/servers", times: Number.POSITIVE_INFINITY, ...reply });
    expect(await read("list_servers")).toMatchObject({ outcome: "failed", reason });
    expect(sim.requests.map(({ path }) => path)).not.toContain("/servers");
  });

  test("a server page in an unknown layout makes no row an orphan", async () => {
    const { sim, read } = await openCaddyUi({ version: "2.18.0" });
    sim.addProxyHost({ domains: "a.test" });
    const body = '<table><tr><td><a href="/servers/1/edit">primary</a></td></tr></table>';
    sim.inject({ kind: "reply", path: /^\/servers$/, status: 200, body });
    expect(rowsOf((await read("list_servers")).data)).toMatchObject([{ id: 1, orphaned: null }]);
  });
});
