import { describe, expect, test } from "vitest";
import {
  caddyPrograms,
  openCaddy,
  plainServer,
  ROUTES,
  startBackend,
  textRoute,
} from "../../../test/support/caddy.ts";

/** `basicauth` is the spelling that both versions take. Nobody logs in, so any hash will do. */
const LOGIN = `basicauth {\nadmin $2a$04$${"a".repeat(53)}\n}`;
const OUTSIDERS = "@outside not remote_ip 10.0.0.0/8";

async function openSites(program, blocks) {
  const [old, app] = await Promise.all(["old", "app"].map(startBackend));
  const caddyfile = ({ port }) =>
    Object.entries(blocks(`reverse_proxy ${old.address}`))
      .map(([names, body]) => `${names.replace(/\S+/g, `http://$&:${port}`)} {\n${body}\n}`)
      .join("\n");
  return { old, app, ...(await openCaddy(program, { caddyfile })) };
}

describe.each(caddyPrograms)("protections on Caddy $version", (program) => {
  test("a new name keeps what protects its wildcard, and its undo is exact", async () => {
    const gate = await startBackend((_, response) => response.writeHead(401).end("sign in"));
    const { caddy, app, expose, undo, page } = await openSites(program, (proxy) => ({
      "*.login.test": `${LOGIN}\n${proxy}`,
      "*.nested.test": `@x host x.nested.test\nhandle @x {\nrespond x\n}\nhandle {\n${LOGIN}\n${proxy}\n}`,
      "*.sso.test": `forward_auth ${gate.address} {\nuri /\n}\n${proxy}`,
      "*.office.test": `${OUTSIDERS}\nrespond @outside "no" 403\n${proxy}`,
      "*.paths.test": `header X-Frame-Options DENY\nrespond /admin* "no" 403\n${proxy}`,
    }));
    const before = await caddy.config();
    const statuses = { login: 401, nested: 401, sso: 401, office: 403, paths: 200 };
    const changes = [];
    for (const [zone, status] of Object.entries(statuses)) {
      const added = await expose(`new.${zone}.test`, `127.0.0.1:${zone === "paths" ? app.port : 9}`);
      expect(added, added.message).toMatchObject({ outcome: "ok", data: { status } });
      changes.push(added);
      if (zone !== "paths") expect((await caddy.fetch(`new.${zone}.test`)).status).toBe(status);
    }
    expect(await caddy.fetch("new.paths.test")).toMatchObject({
      text: "app",
      headers: { "x-frame-options": "DENY" },
    });
    expect((await caddy.fetch("new.paths.test", "/admin")).status).toBe(403);
    expect([await page("other.paths.test"), await page("x.nested.test")]).toEqual(["old", "x"]);

    for (const change of changes) expect((await undo(change)).outcome).toBe("ok");
    expect(await caddy.config()).toEqual(before);
  });

  test("a protection that cannot be kept makes a plan that names it", async () => {
    const { caddy, app, expose } = await openSites(program, (proxy) => ({
      "*.office.test": `@inside remote_ip 10.0.0.0/8\nhandle @inside {\n${proxy}\n}\nhandle {\nabort\n}`,
      "*.api.test": `handle /public/* {\nrespond public\n}\nhandle {\n${LOGIN}\n${proxy}\n}`,
      "files.test": `${LOGIN}\nrespond files`,
    }));
    const before = await caddy.config();
    const lost = {
      "a.office.test": "only some visitors",
      "a.api.test": "the login",
      "files.test": "the login",
    };
    for (const [domain, protection] of Object.entries(lost)) {
      const plan = await expose(domain, app.address);
      expect(plan.outcome, domain).toBe("planned");
      expect(plan.data.dangers.join()).toContain(protection);
    }
    expect(await caddy.config()).toEqual(before);
  });

  test("none of a new name's requests stay with the backend of its wildcard", async () => {
    const { caddy, app, expose, page } = await openSites(program, (proxy) => ({
      "*.split.test": `header X-Frame-Options DENY\n@reads method GET\nhandle @reads {\n${proxy}\n}\nrespond rest`,
    }));
    expect((await expose("new.split.test", app.address)).outcome).toBe("ok");
    expect(await caddy.fetch("new.split.test")).toMatchObject({
      text: "app",
      headers: { "x-frame-options": "DENY" },
    });
    expect(await page("other.split.test")).toBe("old");
  });

  test("a wildcard that gives some addresses another answer makes a plan", async () => {
    const { app, expose } = await openSites(program, (proxy) => ({
      "*.lan.test": `@lan remote_ip 127.0.0.0/8\nhandle @lan {\n${proxy}\n}\nhandle {\n${LOGIN}\n${proxy}\n}`,
      "*.polite.test": `${OUTSIDERS}\nrespond @outside "staff only"\n${proxy}`,
    }));
    for (const domain of ["new.lan.test", "new.polite.test"]) {
      const plan = await expose(domain, app.address);
      expect.soft(plan.outcome, domain).toBe("planned");
      expect.soft(String(plan.data.dangers), domain).toContain("answers by the visitor's IP address");
    }
  });

  test("a second name for a backend that is behind a login is a plan", async () => {
    const { old, app, expose } = await openSites(program, (proxy) => ({
      "admin.test": `${LOGIN}\n${proxy}`,
    }));
    const plan = await expose("open.test", `localhost:${old.port}`);
    expect(plan.outcome).toBe("planned");
    expect(plan.data.dangers.join()).toContain("only reachable behind the login");
    for (const domain of ["a.test", "b.test"]) expect((await expose(domain, app.address)).outcome).toBe("ok");
  });

  test("a second name for a backend that is behind client certificates is a plan", async () => {
    const handle = [{ handler: "reverse_proxy", upstreams: [{ dial: "127.0.0.1:9" }] }];
    const policies = [{ match: { sni: ["*.mtls.test"] }, client_authentication: { mode: "require" } }, {}];
    const json = plainServer([{ match: [{ host: ["a.mtls.test"] }], handle }], {
      tls_connection_policies: policies,
    });
    const { expose } = await openCaddy(program, { json }, { env: { STACKHAND_PROBES: "off" } });
    expect((await expose("open.test", "127.0.0.1:9")).data.dangers.join()).toContain("client certificates");
    expect((await expose("b.mtls.test", "127.0.0.1:9")).outcome).toBe("ok");
  });

  test("moving a served name is the same plan through every call", async () => {
    const { app, expose, write, page } = await openSites(program, (proxy) => ({
      "a.test": proxy,
      "r.test": "redir https://a.test",
    }));
    const to = "https://b.test";
    const pairs = [
      [
        await expose("a.test", app.address),
        await write("caddy.update_proxy", { site: "a.test", to: app.address }),
      ],
      [
        await write("caddy.add_redirect", { domain: "r.test", to }),
        await write("caddy.update_redirect", { site: "r.test", to }),
      ],
    ];
    for (const [one, other] of pairs) {
      expect([one.outcome, other.outcome]).toEqual(["planned", "planned"]);
      expect(other.data.dangers).toEqual(one.data.dangers);
    }
    expect(await page("a.test")).toBe("old");
  });

  test("changing one name of a block says that the other stays, and offers its call", async () => {
    const { app, call, apply, expose, run, undo, page } = await openSites(program, (proxy) => ({
      "a.test b.test": proxy,
    }));
    const pages = async () => [await page("a.test"), await page("b.test")];
    const both = await run("caddy.update_proxy", { site: "a.test", to: app.address, all_names: true });
    expect([both.outcome, ...(await pages())]).toEqual(["ok", "app", "app"]);
    const undone = await undo(both);
    if (undone.outcome === "planned") await apply(undone);

    const plan = await expose("a.test", app.address);
    expect(plan.data.warnings.join()).toMatch(/b\.test.*all_names/);
    const one = await apply(plan);
    expect(one.message).toContain("also serves b.test");
    expect(await pages()).toEqual(["app", "old"]);
    const [{ tool, args }] = one.next;
    expect((await apply(await call(tool, args))).outcome).toBe("ok");
    expect(await pages()).toEqual(["app", "app"]);
  });

  test("raw config that can only answer 502 is refused before it is planned", async () => {
    const { write } = await openSites(program, (proxy) => ({ "a.test": proxy }));
    const handle = [{ handler: "reverse_proxy", upstreams: [{ dial: "http://app:3000" }] }];
    const value = { ...textRoute("", "b.test"), handle };
    expect(await write("caddy.insert_config", { path: ROUTES, value })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("host:port"),
    });
  });
});
