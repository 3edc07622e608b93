import { describe, expect, test, vi } from "vitest";
import { caddyPrograms, ROUTES_URL, startBackend, startCaddy } from "../../../test/support/caddy.ts";
import { openCaddyUi, startTestCaddyUi, textRoute } from "../../../test/support/caddyui.ts";
import { cliJson, connectMcp } from "../../../test/support/program.ts";
import { configure } from "../../../test/support/stack.ts";

const probes = vi.hoisted(() => ({ port: 0, asked: [] }));

// A probe goes to port 80 or 443, which no test owns. Here it goes, in plain HTTP, to the test's own Caddy.
vi.mock("../../transport/probe.ts", async (importOriginal) => {
  const original = await importOriginal();
  const createProber = (ownHosts) => (target) => {
    probes.asked.push(target);
    return original.createProber(ownHosts)({ ...target, host: "127.0.0.1", port: probes.port, tls: false });
  };
  return { ...original, createProber };
});

describe.each(caddyPrograms)("with Caddy $version", (program) => {
  async function startBoth() {
    const [caddy, backend] = await Promise.all([startCaddy(program), startBackend("hello")]);
    const link = { adminUrl: caddy.adminUrl, listen: `127.0.0.1:${caddy.port}` };
    // The listeners of the earlier config can still answer for a moment after a reload.
    const visit = (host, path) => expect.poll(() => caddy.fetch(host, path));
    return { caddy, backend, link, visit };
  }

  async function open() {
    const both = await startBoth();
    Object.assign(probes, { port: both.caddy.port, asked: [] });
    const stack = await openCaddyUi({ caddy: both.link, env: {} });
    const expose = (domain, to, more) => stack.call("expose", { domain, to, ...more });
    return { ...both, ...stack, expose };
  }

  test("an MCP client and the CLI put a page online, in maintenance and away again", async () => {
    const { backend, link, visit } = await startBoth();
    const sim = await startTestCaddyUi({ caddy: link });
    const env = configure(
      {},
      { env: { CADDYUI_URL: sim.url, CADDYUI_TOKEN: sim.token, STACKHAND_PROBES: "off" } },
    );
    const { call } = await connectMcp(env);
    const { change, outcome } = await call("expose", { domain: "shop.test", to: backend.address });
    expect(outcome).toBe("ok");
    await visit("shop.test").toMatchObject({ status: 200, text: "hello" });

    const paused = await call("control", { action: "maintenance_on", targets: ["shop.test"] });
    await visit("shop.test").toMatchObject({ status: 503 });
    expect(await cliJson(["undo", paused.change], env)).toMatchObject({ code: 0, outcome: "ok" });
    await visit("shop.test").toMatchObject({ text: "hello" });

    expect((await call("undo", { change })).outcome).toBe("ok");
    await visit("shop.test").toMatchObject({ text: "" });
  });

  test("expose probes the new host, and a repeat makes no second one", async () => {
    const { sim, backend, expose } = await open();
    for (const _ of ["first", "repeat"]) {
      expect(await expose("shop.test", backend.address)).toMatchObject({
        outcome: "ok",
        data: { url: "https://shop.test:443/", status: 200, live: true },
      });
    }
    expect(probes.asked[0]).toEqual({ domain: "shop.test", host: "127.0.0.1", port: 443, tls: true });
    expect(sim.state.proxyHosts).toHaveLength(1);
  });

  test("expose is not ok with a dead backend, or behind a maintenance page", async () => {
    const { backend, expose, control } = await open();
    await expose("shop.test", backend.address);
    backend.stop();
    expect(await expose("shop.test", backend.address)).toMatchObject({
      outcome: "unverified",
      data: { status: 502 },
    });
    await control("maintenance_on", "shop.test");
    expect((await expose("shop.test", backend.address)).message).toContain("maintenance_off");
  });

  test("taking a domain over is planned, and can be undone", async () => {
    const { backend, expose, apply, undo, visit } = await open();
    await expose("shop.test", backend.address);
    const plan = await expose("shop.test", (await startBackend("newer")).address);
    expect(plan.data.dangers.join()).toContain("taken over");
    expect((await apply(plan)).outcome).toBe("ok");
    await visit("shop.test").toMatchObject({ text: "newer" });
    expect((await undo(plan)).outcome).toBe("ok");
    await visit("shop.test").toMatchObject({ text: "hello" });
  });

  test("with several servers, expose offers a call for each, then finds the host again", async () => {
    const { sim, backend, expose, call, visit } = await open();
    sim.addServer({ name: "second" });
    const { reason, next } = await expose("shop.test", backend.address);
    expect([reason, next.length]).toEqual(["ambiguous", 2]);
    expect((await call(next[0].tool, next[0].args)).outcome).toBe("ok");
    expect((await expose("shop.test", backend.address)).outcome).toBe("ok");
    await visit("shop.test").toMatchObject({ text: "hello" });
  });

  test("redirections and raw routes are served, and one that Caddy rejects is not live", async () => {
    const { run, visit } = await open();
    await run("create_redirection", { domains: "old.test", forward_domain: "new.test" });
    await run("create_raw_route", { json_data: textRoute("raw.test") });
    await visit("old.test", "/a").toMatchObject({ status: 301, headers: { location: "http://new.test/a" } });
    await visit("raw.test").toMatchObject({ text: "raw.test" });

    const json_data = { match: [{ host: ["raw.test"] }], handle: [{ handler: "nope" }] };
    expect(await run("update_raw_route", { id: "raw.test", json_data })).toMatchObject({
      outcome: "unverified",
      message: expect.stringMatching(/Saved, not live.*nope/),
    });
    await visit("raw.test").toMatchObject({ text: "raw.test" });
  });

  test("a route that was added to Caddy directly is dropped only by a plan that names it", async () => {
    const { caddy, backend, expose, write, apply, visit } = await open();
    await expose("shop.test", backend.address);
    const stray = await startBackend("stray");
    const handle = [{ handler: "reverse_proxy", upstreams: [{ dial: stray.address }] }];
    await caddy.admin("POST", ROUTES_URL, { match: [{ host: ["stray.test"] }], handle });
    await visit("stray.test").toMatchObject({ text: "stray" });

    const plan = await expose("blog.test", backend.address);
    expect(plan.data.dangers.join()).toContain(`stray.test (${stray.address})`);
    await visit("stray.test").toMatchObject({ text: "stray" });
    await apply(await write("sync_server"));
    await visit("stray.test").toMatchObject({ text: "" });
  });
});
