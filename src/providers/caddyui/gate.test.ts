import { describe, expect, test } from "vitest";
import { hostArgs, makeCertificate, openCaddyUi, textRoute } from "../../../test/support/caddyui.ts";

const dangersOf = (result) => (result.outcome === "planned" ? result.data.dangers.join(" ") : result.outcome);
const proxyTo = (dial) => ({ handler: "reverse_proxy", upstreams: [{ dial }] });

describe("a sync that would drop routes", () => {
  async function openWithStray(route, options) {
    const opened = await openCaddyUi(options);
    const { sim, user } = opened;
    const host = sim.addProxyHost({ domains: "shop.test", owner_id: user?.id ?? 0 });
    await sim.sync();
    sim.state.servers[0].sim.live.routes.push(route);
    return { ...opened, id: String(host.id) };
  }

  test("makes every kind of write a plan, also for a route without a backend", async () => {
    const { sim, id, write, apply, writes } = await openWithStray(textRoute("direct.test"));
    const plans = [
      await write("create_proxy_host", hostArgs("new.test")),
      await write("expose_domain", { domain: "direct.test", to: "app:3000" }),
      await write("update_proxy_host", { id, notes: "even this syncs" }),
      await write("create_certificate", { name: "a", ...makeCertificate("a.test") }),
      await write("sync_server"),
    ];
    for (const plan of plans) expect(dangersOf(plan)).toContain("direct.test");
    expect(writes()).toEqual([]);

    expect((await apply(plans[0])).outcome).toBe("ok");
    expect(sim.liveDomains()).not.toContain("direct.test");
    expect((await write("sync_server")).outcome).toBe("ok");
  });

  test("is seen where a name of CaddyUI's was sent to another backend", async () => {
    const { write } = await openWithStray({
      match: [{ host: ["shop.test"] }],
      handle: [proxyTo("canary:80")],
    });
    expect(dangersOf(await write("sync_server"))).toContain("shop.test (canary:80)");
  });

  test("is a plan that says what it could not check, for a token that is not an admin's", async () => {
    const { write } = await openWithStray({ handle: [proxyTo("theirs:80")] }, { role: "user" });
    expect(dangersOf(await write("sync_server"))).toMatch(/theirs:80.*cannot distinguish/);
  });
});

test("moving a name is the same plan through expose and an update, also while its row is off", async () => {
  const { sim, call, write } = await openCaddyUi();
  const { id } = sim.addProxyHost(hostArgs("shop.test,www.shop.test"));
  const off = sim.addProxyHost(hostArgs("off.test", { enabled: false }));
  const redirection = sim.addRedirection({ domains: "old.test", forward_domain: "shop.test" });

  const exposed = await call("expose", { domain: "shop.test", to: "next:3000" });
  expect(dangersOf(exposed)).toMatch(/shop\.test is already in use.*www\.shop\.test is already in use/);
  expect(dangersOf(await write("update_proxy_host", { id, forward_host: "next" }))).toBe(dangersOf(exposed));
  expect(dangersOf(await write("update_proxy_host", { id: off.id, forward_port: 81 }))).toContain(
    "taken over",
  );
  expect(
    dangersOf(await write("update_redirection", { id: redirection.id, forward_domain: "b.test" })),
  ).toContain("taken over");
  expect(dangersOf(await write("update_proxy_host", { id, domains: "shop.test" }))).toContain(
    "Stops serving www.shop.test",
  );
});

test("a row that gets around another one's protection is a plan", async () => {
  const { sim, write, writes } = await openCaddyUi();
  sim.addProxyHost({ domains: "*.int.test", basicauth_enabled: true });
  sim.addProxyHost({ domains: "*.open.test" });
  sim.addProxyHost({
    domains: "admin.ops.test",
    forward_host: "admin",
    forward_port: 80,
    access_list: "10.0.0.0/8",
  });
  const login = { handler: "authentication", providers: {} };
  sim.addRawRoute({ route: { match: [{ host: ["*.raw.test"] }], handle: [login, proxyTo("raw:80")] } });
  const expose = async (domain, to = "new:3000") => dangersOf(await write("expose_domain", { domain, to }));

  expect(await expose("secret.int.test")).toContain("no longer go through the login");
  expect(await expose("secret.raw.test")).toContain("no longer go through the login");
  expect(await expose("a.open.test")).toContain("forward auth");
  expect(await expose("*.ops.test")).toContain("may take the requests for admin.ops.test");
  expect(await expose("side.test", "admin:80")).toContain("only reachable behind the allow-list");
  expect(await expose("side.test", "raw:80")).toContain("only reachable behind the login");
  expect(writes()).toEqual([]);
  expect(await expose("deep.er.int.test")).toBe("ok");
});

test("a certificate that would break its sites is a plan", async () => {
  const { sim, write } = await openCaddyUi();
  const { id } = sim.addCertificate({ name: "shop", ...makeCertificate("shop.test") });
  sim.addProxyHost({ domains: "shop.test", certificate_id: id });
  const replace = async (...args) =>
    dangersOf(await write("update_certificate", { id, ...makeCertificate(...args) }));
  expect(await replace("shop.test", -1)).toContain("expired");
  expect(await replace("other.test")).toContain("not valid for shop.test");
  expect(await replace("shop.test")).toBe("ok");
});

describe("what cannot work is refused", () => {
  test("a redirection to itself, a domain on an external server and a login that is not enforced", async () => {
    const { sim, write, writes } = await openCaddyUi({ version: "2.52.5" });
    const { id } = sim.addProxyHost({ domains: "shop.test" });
    const external = sim.addServer({ name: "theirs", type: "external" });
    const refusals = [
      [
        await write("create_redirection", { domains: "a.test,www.a.test", forward_domain: "A.test/new" }),
        "loop",
      ],
      [await write("expose_domain", { domain: "a.test", to: "app:80", server_id: external.id }), "external"],
      [await write("update_proxy_host", { id, basicauth_enabled: true }), "2.52.6"],
    ];
    for (const [result, cause] of refusals)
      expect(result).toMatchObject({ outcome: "refused", message: expect.stringContaining(cause) });
    expect(writes()).toEqual([]);
  });

  test("the delete of a last row that Caddy would go on serving, with the call that helps", async () => {
    const { sim, call, write, run } = await openCaddyUi({ version: "2.59.0" });
    const { id } = sim.addProxyHost({ domains: "shop.test" });
    await sim.sync();
    const refusal = await write("delete_proxy_host", { id });
    expect(refusal).toMatchObject({ outcome: "refused", reason: "conflict" });
    await call(refusal.next[0].tool, refusal.next[0].args);
    expect((await run("delete_proxy_host", { id })).outcome).toBe("ok");
    expect(sim.liveDomains()).toEqual([]);
  });
});

test("a login whose users cannot be seen is not reported as ok", async () => {
  const { sim, run } = await openCaddyUi();
  const { id } = sim.addProxyHost({ domains: "shop.test" });
  expect(await run("update_proxy_host", { id, basicauth_enabled: true })).toMatchObject({
    outcome: "accepted",
    message: expect.stringContaining("only asks for a login if it has users"),
  });
});
