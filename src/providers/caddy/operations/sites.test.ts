import { describe, expect, test } from "vitest";
import {
  caddyPrograms,
  freePort,
  openCaddy,
  plainServer,
  ROUTES_URL,
  startBackend,
  textRoute,
} from "../../../../test/support/caddy.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

async function openSeeded(program) {
  const [app, api, next] = await Promise.all(["app", "api", "next"].map(startBackend));
  const caddyfile = ({ port }) => `
    http://a.test:${port}, http://b.test:${port} {
      handle_path /api/* {
        reverse_proxy ${api.address}
      }
      handle {
        reverse_proxy ${app.address}
      }
    }
    http://old.test:${port} {
      redir https://a.test{uri} permanent
    }
    http://*.w.test:${port} {
      @x host x.w.test
      handle @x {
        reverse_proxy ${app.address}
      }
      @y host y.w.test
      handle @y {
        reverse_proxy ${api.address}
      }
      handle {
        respond wild
      }
    }
    :${port} {
      respond fallback
    }`;
  return { app, api, next, ...(await openCaddy(program, { caddyfile })) };
}

describe.each(caddyPrograms)("sites on Caddy $version", (program) => {
  test("finds the sites of a Caddyfile, nested ones included, and their upstreams", async () => {
    const { app, api, read, call } = await openSeeded(program);
    const sites = rowsOf((await read("caddy.list_sites")).data);
    expect(
      Object.fromEntries(sites.map((site) => [site.ref.slice(10), [site.type, site.upstreams]])),
    ).toEqual({
      "srv0/a.test": ["proxy", [api.address, app.address]],
      "srv0/b.test": ["proxy", [api.address, app.address]],
      "srv0/old.test": ["redirect", null],
      "srv0/*.w.test": ["static", null],
      "srv0/x.w.test": ["proxy", [app.address]],
      "srv0/y.w.test": ["proxy", [api.address]],
      "srv0/_any": ["static", null],
    });
    expect(sites.every(({ status }) => status === "active")).toBe(true);
    expect(JSON.stringify(await call("get", { target: "b.test" }))).toContain(`edge/upstream/${app.address}`);
    expect(JSON.stringify(await call("get", { target: app.address }))).toContain("edge/site/srv0/x.w.test");
  });

  test("marks unreachable routes, and keeps ids unique and stable", async () => {
    const docs = { ...textRoute("docs"), match: [{ host: ["A.test"], path: ["/docs"] }] };
    const twice = textRoute("2", "a.test");
    const routes = [
      null,
      docs,
      textRoute("1", "a.test"),
      twice,
      twice,
      textRoute("any"),
      textRoute("z", "z.test"),
    ];
    const { caddy, read, call } = await openCaddy(program, { json: plainServer(routes) });
    const list = async () => rowsOf((await read("caddy.list_sites")).data);
    const sites = await list();
    expect(sites.map(({ status }) => status)).toEqual([
      "active",
      "active",
      "shadowed",
      "shadowed",
      "active",
      "shadowed",
    ]);
    expect(new Set(sites.map(({ ref }) => ref)).size).toBe(6);
    expect(sites[1].ref).toBe("edge/site/srv0/a.test");
    expect((await call("get", { target: "a.test" })).reason).toBe("ambiguous");

    await caddy.admin("PUT", `${ROUTES_URL}/0`, textRoute("new", "new.test"));
    expect((await list()).slice(1)).toEqual(sites);
  });

  test("a host name matches its site and not an upstream of that name", async () => {
    const handle = [{ handler: "reverse_proxy", upstreams: [{ dial: `localhost:${await freePort()}` }] }];
    const { call } = await openCaddy(program, {
      json: plainServer([{ match: [{ host: ["localhost"] }], handle }]),
    });
    const found = await call("get", { target: "localhost" });
    expect(JSON.stringify(found.data), found.message).toContain("edge/site/srv0/localhost");
    expect(found.outcome).toBe("ok");
  });

  test("changes one upstream of one name, and no other", async () => {
    const { caddy, app, next, write, run, undo, page } = await openSeeded(program);
    const before = await caddy.config();
    expect((await write("caddy.update_proxy", { site: "a.test", to: next.address })).reason).toBe(
      "ambiguous",
    );
    const changed = await run("caddy.update_proxy", {
      site: "a.test",
      to: next.address,
      from: app.address,
    });
    expect(changed.outcome, changed.message).toBe("ok");
    expect([await page("a.test"), await page("a.test", "/api/x"), await page("b.test")]).toEqual([
      "next",
      "api",
      "app",
    ]);
    await undo(changed);
    expect(await caddy.config()).toEqual(before);
  });

  test("undoes a change inside a wildcard site after its neighbour there has changed too", async () => {
    const { next, run, undo, page } = await openSeeded(program);
    const first = await run("caddy.update_proxy", { site: "x.w.test", to: next.address });
    await run("caddy.update_proxy", { site: "edge/site/srv0/y.w.test", to: next.address });
    expect((await undo(first)).outcome).toBe("ok");
    expect([await page("x.w.test"), await page("y.w.test")]).toEqual(["app", "next"]);
  });

  test("removes one name of several, or a nested site, and puts each back", async () => {
    const { caddy, write, run, undo, page } = await openSeeded(program);
    const before = await caddy.config();
    const removed = [];
    for (const site of ["a.test", "x.w.test"]) removed.push(await run("caddy.remove_site", { site }));
    expect(removed[1].data.warnings.join()).toContain("answered by srv0/*.w.test");
    expect([await page("a.test"), await page("b.test"), await page("x.w.test")]).toEqual([
      "fallback",
      "app",
      "wild",
    ]);
    expect((await write("caddy.remove_site", { site: "*.w.test" })).data.affects).toEqual([
      "edge/site/srv0/y.w.test",
    ]);
    for (const change of removed) expect((await undo(change)).outcome).toBe("ok");
    expect(await caddy.config()).toEqual(before);
  });

  test("restores a removed route at its place with its @id, unless the name was taken since", async () => {
    const routes = [textRoute("a", "a.test"), { "@id": "b", ...textRoute("b", "b.test") }, textRoute("any")];
    const { caddy, write, apply, run, undo } = await openCaddy(program, { json: plainServer(routes) });
    const plan = await write("caddy.remove_site", { site: "b.test" });
    await caddy.admin("PUT", `${ROUTES_URL}/0`, textRoute("z", "z.test"));
    await undo(await apply(plan));
    expect((await caddy.config()).apps.http.servers.srv0.routes).toEqual([
      textRoute("z", "z.test"),
      ...routes,
    ]);

    const removed = await run("caddy.remove_site", { site: "b.test" });
    await caddy.admin("PUT", `${ROUTES_URL}/0`, textRoute("theirs", "b.test"));
    expect(await undo(removed)).toMatchObject({ outcome: "refused", reason: "stale" });
  });

  test("adds and changes redirects", async () => {
    const { caddy, write, run } = await openSeeded(program);
    expect((await write("caddy.add_redirect", { domain: "www.a.test", to: "https://a.test" })).outcome).toBe(
      "ok",
    );
    expect(await caddy.fetch("www.a.test", "/x?y=1")).toMatchObject({
      status: 302,
      headers: { location: "https://a.test/x?y=1" },
    });
    expect((await run("caddy.update_redirect", { site: "old.test", to: "https://b.test/new" })).outcome).toBe(
      "ok",
    );
    expect(await caddy.fetch("old.test", "/x")).toMatchObject({
      status: 301,
      headers: { location: "https://b.test/new/x" },
    });
    expect((await write("caddy.update_redirect", { site: "a.test", status: 308 })).message).toContain(
      "is not a redirect",
    );
  });

  test("plans before it hands a proxy's credentials to another backend", async () => {
    const [app, next] = await Promise.all(["app", "next"].map(startBackend));
    const { write } = await openCaddy(program, {
      caddyfile: ({ port }) =>
        `http://a.test:${port} {\nreverse_proxy ${app.address} {\nheader_up Authorization "Basic plain"\n}\n}`,
    });
    const plan = await write("caddy.update_proxy", { site: "a.test", to: next.address });
    expect(plan.data.dangers.join()).toContain("sends credentials");
  });

  test("knows an upstream's health only where Caddy checks it", async () => {
    const [unchecked, passive] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const active = await startBackend("up");
    const { caddy, read } = await openCaddy(program, {
      caddyfile: ({ port }) => `
        http://unchecked.test:${port} {\nreverse_proxy ${unchecked}\n}
        http://passive.test:${port} {\nreverse_proxy ${passive} {\nfail_duration 1m\n}\n}
        http://active.test:${port} {\nreverse_proxy ${active.address} {\nhealth_uri /\n}\n}`,
    });
    for (const host of ["unchecked.test", "passive.test"]) expect((await caddy.fetch(host)).status).toBe(502);
    const rows = rowsOf((await read("caddy.list_upstreams")).data);
    expect(Object.fromEntries(rows.map(({ address, health }) => [address, health]))).toEqual({
      [unchecked]: "unknown",
      [passive]: "failing",
      [active.address]: "healthy",
    });
  });
});
