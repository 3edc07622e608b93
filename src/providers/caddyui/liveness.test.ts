import { describe, expect, test } from "vitest";
import { hostArgs, makeCertificate, openCaddyUi, textRoute } from "../../../test/support/caddyui.ts";

const RELOAD = "/caddy/reload";

/** A server with a live row of each kind. */
async function openFilled(options) {
  const stack = await openCaddyUi(options);
  const { sim } = stack;
  sim.addProxyHost({ domains: "shop.test" });
  sim.addRedirection({ domains: "old.test", forward_domain: "shop.test" });
  sim.addRawRoute({ route: textRoute("raw.test") });
  sim.addCertificate({ name: "files", source: "path", cert_path: "/a.crt", key_path: "/a.key" });
  await sim.sync();
  return stack;
}

const WRITES = [
  ["create_proxy_host", hostArgs("new.test")],
  ["create_redirection", { domains: "new.test", forward_domain: "shop.test" }],
  ["create_raw_route", { json_data: textRoute("new.test") }],
  ["create_certificate", { name: "new", source: "path", cert_path: "/b.crt", key_path: "/b.key" }],
  ["update_proxy_host", { id: 1, forward_port: 81 }],
  ["update_redirection", { id: 1, forward_http_code: 302 }],
  ["update_raw_route", { id: 1, json_data: textRoute("new.test") }],
  ["update_certificate", { id: 1, cert_path: "/b.crt" }],
  ["set_maintenance", { id: 1, maintenance: true }],
  ["expose_domain", { domain: "new.test", to: "app:3000" }],
  ...["proxy_host", "redirection", "raw_route"].flatMap((kind) =>
    ["enable", "disable", "delete"].map((verb) => [`${verb}_${kind}`, { id: 1 }]),
  ),
  ["delete_certificate", { id: 1 }],
];

describe.each(WRITES)("%s", (operation, args) => {
  test.each(["2.13.0", "2.68.12"])("is ok on %s once Caddy has it", async (version) => {
    const { sim, run } = await openFilled({ version });
    expect(await run(operation, args)).toMatchObject({ outcome: "ok", data: { live: true } });
    const live = structuredClone(sim.primary.sim.live);
    await sim.sync();
    expect(sim.primary.sim.live).toEqual(live);
  });

  test("is not live when Caddy rejects the config", async () => {
    const { sim, run } = await openFilled();
    sim.primary.sim.rejects = true;
    expect(await run(operation, args)).toMatchObject({
      outcome: "unverified",
      message: expect.stringContaining("not live: caddy rejected proposed config"),
      data: { live: false },
    });
  });

  test("is never said to be live on an external server", async () => {
    const { sim, run, writes } = await openFilled();
    sim.primary.type = "external";
    expect(await run(operation, args)).toMatchObject(
      operation === "expose_domain"
        ? { outcome: "refused", reason: "unsupported" }
        : { outcome: "unverified", message: expect.stringContaining("Stored only"), data: { live: false } },
    );
    expect(writes().map(({ path }) => path)).not.toContain(RELOAD);
  });
});

test.each([
  ["down", /not live: fetch current config.*Check that Caddy runs/, false],
  ["failsChecks", /not live: sync held.*admin must release/, false],
  ["failsAfterLoad", /not live in full.*part of the config live/, null],
])("a sync that meets %s says why, and what is known", async (fault, message, live) => {
  const { sim, write } = await openFilled();
  sim.primary.sim[fault] = true;
  expect(await write("create_proxy_host", hostArgs("new.test"))).toMatchObject({
    outcome: "unverified",
    message: expect.stringMatching(message),
    data: { live },
  });
});

test("a repeat is not ok while the row is only saved, and the offered sync puts it live", async () => {
  const { sim, control, call } = await openFilled();
  sim.primary.sim.down = true;
  expect((await control("disable", "shop.test")).outcome).toBe("unverified");
  const repeat = await control("disable", "shop.test");
  expect(repeat.outcome).toBe("unverified");
  const { tool, args } = repeat.next.find((each) => each.args.operation === "caddyui.sync_server");
  expect((await call(tool, args)).outcome).toBe("failed");

  sim.primary.sim.down = false;
  expect((await call(tool, args)).outcome).toBe("ok");
  expect(sim.liveDomains()).not.toContain("shop.test");
});

test("one bad row fails every later write, until it is undone", async () => {
  const { sim, run, undo } = await openFilled();
  const bad = await run("create_raw_route", { json_data: { handle: [{ handler: "nope" }] } });
  expect(bad.outcome).toBe("unverified");
  expect(bad.data.warnings.join()).toContain("no handler nope");
  expect((await run("create_proxy_host", hostArgs("new.test"))).message).toMatch(/nope.*an older one/);
  expect((await undo(bad)).outcome).toBe("ok");
  expect(sim.liveDomains()).toContain("new.test");
});

test("a raw route that a sync skips is not live, though the sync went well", async () => {
  const { sim, write } = await openFilled();
  const { id } = sim.addRawRoute({ json_data: "{oops", enabled: false });
  expect(await write("enable_raw_route", { id })).toMatchObject({
    outcome: "unverified",
    message: expect.stringMatching(/not live.*json_data/),
  });
  expect((await write("disable_raw_route", { id })).outcome).toBe("ok");
});

test("a skipped raw route is not live either when its step is checked again from the journal", async () => {
  const { sim, write, call } = await openFilled();
  const { id } = sim.addRawRoute({ json_data: "{oops", enabled: false });
  const failReadBack = () => sim.inject({ kind: "reply", status: 403, path: `/raw-routes/${id}` });
  sim.inject({ kind: "delay", ms: 1, path: RELOAD }).hit.then(failReadBack);
  const { change, outcome, message } = await write("enable_raw_route", { id });
  expect([outcome, message]).toEqual(["unverified", expect.stringContaining("403")]);
  expect(await call("changes", { change })).toMatchObject({
    outcome: "unverified",
    message: expect.stringMatching(/not live.*json_data/),
  });
});

test("a write is one store and one sync, and a note needs no sync", async () => {
  const { run, write, writes } = await openFilled();
  await run("update_proxy_host", { id: 1, forward_port: 81 });
  await write("update_proxy_host", { id: 1, notes: "moved" });
  expect(writes().map(({ method, path }) => (path === RELOAD ? "sync" : method))).toEqual([
    "PUT",
    "sync",
    "PUT",
  ]);
});

test("a renewed certificate, for which CaddyUI starts no sync, is put into service", async () => {
  const { sim, write } = await openFilled();
  const { id } = sim.addCertificate({ name: "shop", ...makeCertificate("shop.test", 5) });
  await sim.sync();
  const renewed = makeCertificate("shop.test");
  expect((await write("update_certificate", { id, ...renewed })).outcome).toBe("ok");
  expect(sim.primary.sim.live.certificates.find((each) => each.id === id)).toMatchObject(renewed);
});

test("a write that times out may have been stored, and is read back instead of sent again", async () => {
  const { sim, write, writes } = await openFilled({ settings: { timeoutMs: 1000 } });
  sim.inject({ kind: "hang", method: "POST", path: "/redirection-hosts", apply: true });
  const args = { domains: "new.test", forward_domain: "shop.test" };
  expect(await write("create_redirection", args, { wait: 0 })).toMatchObject({
    outcome: "accepted",
    data: { ref: "edge/redirection/2", live: null },
  });
  expect(writes()).toHaveLength(1);
});

test.each([
  [{ status: 204 }, "ok"],
  [{ status: 303, headers: { location: "/" } }, "ok"],
  [{ status: 303, headers: { location: "/login" } }, "accepted"],
  [{ status: 502, body: "<html><body>Bad Gateway</body></html>" }, "accepted"],
  [{ status: 502, body: "syncCaddy: unknown server 1" }, "unverified"],
])("the sync's reply %j makes a write %s", async (reply, outcome) => {
  const { sim, write } = await openFilled();
  sim.inject({ kind: "reply", path: RELOAD, ...reply });
  expect((await write("disable_redirection", { id: 1 })).outcome).toBe(outcome);
});

test("a sync that would send nothing is not ok, though CaddyUI calls it a success", async () => {
  const { sim, write } = await openCaddyUi();
  expect((await write("sync_server")).outcome).toBe("accepted");
  sim.primary.type = "external";
  expect(await write("sync_server")).toMatchObject({ outcome: "refused", reason: "unsupported" });
});

test("a token that may not sync learns what it can from Caddy's upstreams", async () => {
  const { sim, run } = await openFilled({ scope: "proxy_write" });
  const update = (change) => run("update_proxy_host", { id: 1, ...change });
  expect(await update({ forward_port: 81 })).toMatchObject({
    outcome: "ok",
    unchecked: [{ source: "sync" }],
  });
  expect(await update({ compression_enabled: true })).toMatchObject({
    outcome: "accepted",
    data: { live: null },
  });
  sim.primary.sim.rejects = true;
  expect(await update({ forward_port: 82 })).toMatchObject({ outcome: "unverified", data: { live: false } });
});

describe("a server's last row", () => {
  async function openWithOneHost(options) {
    const stack = await openCaddyUi(options);
    const created = await stack.write("create_proxy_host", hostArgs("shop.test"));
    expect(stack.sim.liveDomains()).toEqual(["shop.test"]);
    return { ...stack, created };
  }

  test("goes from 2.59.1", async () => {
    const { sim, run } = await openWithOneHost({ version: "2.59.1" });
    expect((await run("delete_proxy_host", { id: 1 })).outcome).toBe("ok");
    expect(sim.liveDomains()).toEqual([]);
  });

  test.each(["2.59.0", "2.59.1", "dev"])("goes when its create is undone on %s", async (version) => {
    const { sim, undo, created } = await openWithOneHost({ version });
    expect((await undo(created)).outcome).toBe("ok");
    expect([sim.state.proxyHosts, sim.liveDomains()]).toEqual([[], []]);
  });

  test("is not confirmed if it is a certificate, which Caddy keeps", async () => {
    const { sim, run } = await openCaddyUi();
    const { id } = sim.addCertificate({ name: "wiki" });
    await sim.sync();
    expect(await run("delete_certificate", { id })).toMatchObject({ outcome: "accepted" });
    expect(sim.primary.sim.live.certificates).toHaveLength(1);
  });

  test("is not confirmed just because it is stored as disabled", async () => {
    const { sim, run } = await openCaddyUi({ version: "2.59.0" });
    const row = sim.addRedirection({ domains: "old.test", forward_domain: "shop.test" });
    await sim.sync();
    row.enabled = false;
    expect((await run("delete_redirection", { id: row.id })).outcome).toBe("accepted");
    expect(sim.liveDomains()).toEqual(["old.test"]);
  });

  test("is not said to stay served when other users' rows may be hidden", async () => {
    const { sim, user, run } = await openFilled({ version: "2.59.0", role: "user" });
    const { id } = sim.addRedirection({ domains: "own.test", forward_domain: "a.test", owner_id: user.id });
    await run("disable_redirection", { id });
    expect(await run("delete_redirection", { id })).toMatchObject({
      outcome: "accepted",
      data: { live: null },
    });
  });
});

test("a write stays on its server, and a delete warns that it may not", async () => {
  const { sim, write } = await openFilled();
  const second = sim.addServer({ name: "second" });
  const twin = sim.addProxyHost({ domains: "shop.test", server_id: second.id });
  expect((await write("disable_proxy_host", { id: "shop.test" })).reason).toBe("ambiguous");
  expect((await write("disable_proxy_host", { id: 1 })).data.server).toBe("primary");
  expect(twin.enabled).toBe(true);
  expect((await write("delete_proxy_host", { id: 1 })).data.warnings.join()).toContain("paired copies");
});
