import { get } from "node:http";
import { describe, expect, test } from "vitest";
import { caddyPrograms, plainServer, startBackend, startCaddy } from "./support/caddy.ts";
import { openCdnStack } from "./support/cdn-stack.ts";
import { expectSameEndAfterEachKill, withForwardedPorts } from "./support/kill.ts";
import { IPS, openLiveStack, proxyRoute } from "./support/live-stack.ts";
import { openStack, rowsOf } from "./support/stack.ts";
import { openWholeDemo } from "./support/whole-demo.ts";

const ID = "stack.redirect";

/** The status and the Location that a real proxy gives. */
function ask({ port }, host, path = "/a?b=1") {
  return new Promise((resolve, reject) => {
    get({ host: "127.0.0.1", port, path, headers: { host }, agent: false }, (response) => {
      resolve([response.resume().statusCode, response.headers.location]);
    }).on("error", reject);
  });
}

function withRedirect(stack) {
  const plan = (from, to, more) => stack.write(ID, { from, to, ...more });
  const settle = (result) => (result.outcome === "planned" ? stack.apply(result) : result);
  const expectOutcome = (result, outcome) => {
    expect(result.outcome, result.message).toBe(outcome);
    return result;
  };
  return {
    ...stack,
    plan,
    redirect: async (from, to, more, outcome = "ok") =>
      expectOutcome(await settle(await plan(from, to, more)), outcome),
    undo: async ({ change }) => expectOutcome(await settle(await stack.call("undo", { change })), "ok"),
    addresses: (name) =>
      stack.zone.rrsets.find((set) => set.name === name)?.records.map(({ value }) => value),
  };
}

const open = async () => withRedirect(await openLiveStack());

describe("on Caddy", () => {
  test("a new name gets its record and the redirect on the destination's proxy", async () => {
    const { redirect, undo, plan, caddy, addresses } = await open();
    const result = await redirect("memo.example.com", "notes.example.com", { permanent: true });
    expect(await ask(caddy, "memo.example.com")).toEqual([301, "https://notes.example.com/a?b=1"]);
    expect(addresses("memo")).toEqual([IPS.edge]);
    expect(rowsOf(result.data.steps).at(-1).message).toContain("answers 301, to https://notes.example.com/");

    expect((await plan("notes.example.com", "memo.example.com")).message).toContain(
      "loop: notes.example.com to memo.example.com to notes.example.com",
    );
    await undo(result);
    expect([addresses("memo"), await ask(caddy, "memo.example.com")]).toEqual([undefined, [200, undefined]]);
  });

  test("taking a live site's name is planned, and the undo gives it back", async () => {
    const { plan, apply, undo, caddy, writes } = await open();
    const planned = await plan("https://notes.example.com/", "https://example.org/moved?from=notes");
    expect(planned.data.dangers.join(" ")).toContain("notes.example.com is served by edge/site/");
    const result = await apply(planned);
    expect(result.outcome, result.message).toBe("ok");
    expect(await ask(caddy, "notes.example.com")).toEqual([302, "https://example.org/moved?from=notes"]);
    expect(writes()).toEqual([]);
    await undo(result);
    expect(await ask(caddy, "notes.example.com")).toEqual([200, undefined]);
  });

  test("killed at each step, ends as if undisturbed", async () => {
    const kills = await expectSameEndAfterEachKill(async () => {
      const world = await open();
      world.hetzner.addRrset(world.zone, { name: "memo", ttl: 1, records: ["127.0.0.99"] });
      const plan = await world.plan("memo.example.com", "notes.example.com");
      const stateOf = async () => [world.addresses("memo"), await ask(world.caddy, "memo.example.com")];
      return { stack: withForwardedPorts(world), plan, stateOf };
    });
    expect(kills).toBeGreaterThanOrEqual(2);
  });
});

describe("on CaddyUI", () => {
  test("a host gives its name to the redirection, and gets it back", async () => {
    const { redirect, undo, toolsCaddy, caddyui } = await open();
    const result = await redirect("wiki.example.com", "https://example.org/wiki", { keep_path: true });
    expect(await ask(toolsCaddy, "wiki.example.com")).toEqual([302, "https://example.org/wiki/a?b=1"]);

    const changed = await redirect("wiki.example.com", "example.net", { keep_path: false, permanent: true });
    expect(await ask(toolsCaddy, "wiki.example.com")).toEqual([301, "https://example.net/"]);
    await undo(changed);
    await undo(result);
    expect(await ask(toolsCaddy, "wiki.example.com")).toEqual([200, undefined]);
    expect(caddyui.state.redirections).toEqual([]);
  });

  test("killed at each step, ends as if undisturbed", async () => {
    const kills = await expectSameEndAfterEachKill(async () => {
      const world = await open();
      const plan = await world.plan("wiki.example.com", "example.org");
      const { redirections } = world.caddyui.state;
      const stateOf = async () => [redirections.length, await ask(world.toolsCaddy, "wiki.example.com")];
      return { stack: withForwardedPorts(world), plan, stateOf };
    });
    expect(kills).toBeGreaterThanOrEqual(2);
  });
});

describe("behind Cloudflare", () => {
  test("a new name goes through the tunnel of its proxy's other names", async () => {
    const { cloudflare, dns, addTunnel, zone } = await openCdnStack({ connected: ["cf"] });
    const json = plainServer([proxyRoute("notes.example.com", (await startBackend("notes")).address)]);
    const caddy = await startCaddy(caddyPrograms.at(-1), { json });
    const rule = { hostname: "notes.example.com", service: `http://127.0.0.1:${caddy.port}` };
    const tunnel = addTunnel([rule, { service: "http_status:404" }], "notes");
    const connections = {
      cf: cloudflare.connection,
      edge: { provider: "caddy", persist: "resume", url: caddy.adminUrl },
    };
    const { redirect } = withRedirect(
      openStack(connections, { env: { STACKHAND_DNS_SERVERS: dns.address } }),
    );

    const result = await redirect("memo.example.com", "notes.example.com");
    expect(result.data).toMatchObject({ url: "https://memo.example.com/stackhand-probe", status: 302 });
    expect(zone.records.at(-1)).toMatchObject({
      name: "memo.example.com",
      content: `${tunnel.id}.cfargotunnel.com`,
    });
  });

  test("the origin's proxy gets the redirect, and an answer with another Location is not ok", async () => {
    const { redirect, origin, point, coolify } = withRedirect(await openCdnStack());
    point("old", "127.0.0.10");
    // This origin does not read labels, and drops the visitor's path.
    Object.assign(origin, { https: "redirect", location: "https://example.org/" });
    const result = await redirect("old.example.com", "example.org", { via: "shop" }, "unverified");
    expect(coolify.application("shop").fqdn).toContain("https://old.example.com");
    expect(result.message).toContain("redirects to https://example.org/, which is not the address");
  });

  test("a destination that itself sends visitors back is a loop", async () => {
    const { plan, origin } = withRedirect(await openCdnStack());
    origin.location = "https://old.example.com/";
    origin.https = "redirect";
    expect((await plan("old.example.com", "shop.example.com")).message).toContain("would be a redirect loop");
  });
});

test("on the demo, each name is redirected on the proxy that it reaches, and no request is claimed", async () => {
  const { redirect, plan, coolify, caddyui } = withRedirect(await openWholeDemo());
  const result = await redirect("blog.example.com", "docs.example.com", {}, "accepted");
  expect(result.unchecked).toContainEqual({ source: "probe", message: "Probes are turned off." });
  expect((await coolify.visit("https://blog.example.com/a")).headers.location).toBe(
    "https://docs.example.com/a",
  );
  expect(coolify.application("blog").fqdn).toBeNull();

  await redirect("kb.example.com", "wiki.example.com", {}, "accepted");
  expect(caddyui.state.redirections.map(({ domains }) => domains)).toContain("kb.example.com");

  const refusals = [
    ["wiki.example.com", "handbook.example.com", "loop"],
    ["docs.example.com", "blog.example.com", "loop"],
    ["shop.example.com", "https://shop.example.com/new", "loop"],
    [
      "analytics.example.com",
      "example.org",
      "is a service, whose labels come from its compose file. Coolify can only",
    ],
    ["*.example.com", "example.org", "must be one name"],
    ["old.example.com", "ftp://example.org", "http or https URL"],
  ];
  for (const [from, to, cause] of refusals)
    expect(await plan(from, to)).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining(cause),
    });
});
