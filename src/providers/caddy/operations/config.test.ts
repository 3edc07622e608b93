import { describe, expect, test } from "vitest";
import {
  caddyPrograms,
  freePort,
  openCaddy,
  plainServer,
  ROUTES,
  ROUTES_URL,
  startBackend,
  textRoute,
} from "../../../../test/support/caddy.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

const A = { "@id": "site/a", ...textRoute("a", "a.test") };
const B = textRoute("b", "b.test");
const C = textRoute("c", "c.test");

describe.each(caddyPrograms)("raw config on Caddy $version", (program) => {
  const open = () => openCaddy(program, { json: plainServer([A, B]) });
  const routesOf = async (caddy) => (await caddy.config()).apps.http.servers.srv0.routes;

  test("reads by path or @id, and does not take a missing key for null", async () => {
    const { read } = await open();
    const { data } = await read("caddy.get_config", { id: "site/a", path: ["match", "0", "host"] });
    expect(data).toMatchObject({ value: ["a.test"], etag: expect.stringMatching(/^"\/config\/ \w+"$/) });
    const missing = await read("caddy.get_config", { path: ["apps", "htpp", "servers"] });
    expect(missing).toMatchObject({ reason: "not_found", message: expect.stringContaining('"http"') });
    expect((await read("caddy.get_config", { path: [...ROUTES, 9] })).reason).toBe("invalid_arguments");
  });

  test("sets, inserts and deletes, and undoes each exactly", async () => {
    const { caddy, run, undo } = await open();
    const before = await caddy.config();
    const cases = [
      ["caddy.insert_config", { path: ROUTES, value: C }, [A, B, C]],
      ["caddy.insert_config", { path: [...ROUTES, 2], value: C }, [A, B, C]],
      ["caddy.insert_config", { id: "site/a", value: C }, [C, A, B]],
      ["caddy.set_config", { id: "site/a", value: C }, [{ "@id": "site/a", ...C }, B]],
      ["caddy.set_config", { path: ROUTES, value: [C] }, [C]],
      ["caddy.set_config", { path: ["logging", "logs", "a/b", "level"], value: "ERROR" }, [A, B]],
      ["caddy.delete_config", { path: [...ROUTES, 0] }, [B]],
      ["caddy.delete_config", { path: ROUTES }, undefined],
    ];
    for (const [operation, args, routes] of cases) {
      const done = await run(operation, args);
      expect(done.outcome, done.message).toBe("ok");
      expect(await routesOf(caddy)).toEqual(routes);
      expect((await undo(done)).outcome).toBe("ok");
      expect(await caddy.config()).toEqual(before);
    }
  });

  test("does not write by an index that has shifted, or past a stale if_match", async () => {
    const { caddy, read, write, apply } = await open();
    const { etag } = (await read("caddy.get_config")).data;
    const plan = await write("caddy.delete_config", { path: [...ROUTES, 1], if_match: etag });
    const unguarded = await write("caddy.delete_config", { path: [...ROUTES, 1] });
    await caddy.admin("PUT", `${ROUTES_URL}/0`, C);
    expect((await apply(plan)).outcome).toBe("refused");
    expect((await apply(unguarded)).reason).toBe("stale");
    expect(await routesOf(caddy)).toEqual([C, A, B]);
  });

  test("reports a rejected config as bad input, and refuses null and a repeated @id", async () => {
    const { caddy, run, write } = await open();
    const rejected = await run("caddy.insert_config", {
      path: ROUTES,
      value: { handle: [{ handler: "nope" }] },
    });
    expect(rejected).toMatchObject({ outcome: "failed", reason: "invalid_arguments", undoable: false });
    expect(rejected.message).toContain("unknown module");
    expect((await write("caddy.insert_config", { path: ROUTES, value: null })).outcome).toBe("refused");
    expect((await write("caddy.insert_config", { path: ROUTES, value: A })).reason).toBe("invalid_arguments");
    expect(await routesOf(caddy)).toEqual([A, B]);
  });

  test("names a route that a catch-all would hide", async () => {
    const { write } = await openCaddy(program, { json: plainServer([textRoute("any")]) });
    const upstreams = [{ dial: `127.0.0.1:${await freePort()}` }];
    const value = { match: [{ host: ["a.test"] }], handle: [{ handler: "reverse_proxy", upstreams }] };
    const plan = await write("caddy.insert_config", { path: ROUTES, value });
    expect(plan.data.dangers.join()).toContain("No request will reach srv0/a.test");
  });

  test("loads JSON, keeping the admin block that it leaves out", async () => {
    const { caddy, write, apply, undo, page } = await open();
    const before = await caddy.config();
    const plan = await write("caddy.load_config", { config: plainServer([C])(caddy) });
    expect(plan.data.warnings.join()).toContain("present one is kept");
    expect(plan.data.affects).toEqual(["edge/site/srv0/a.test", "edge/site/srv0/b.test"]);
    const loaded = await apply(plan);
    expect([loaded.outcome, await page("c.test")]).toEqual(["ok", "c"]);
    await undo(loaded);
    expect(await caddy.config()).toEqual(before);
  });

  test("loads a Caddyfile, and fails on one that /load would answer with 200", async () => {
    const { caddy, run, undo, page } = await open();
    const before = await caddy.config();
    const site = (body) => ({ caddyfile: `${caddy.globalOptions}http://c.test:${caddy.port} {\n${body}\n}` });
    const broken = await run("caddy.load_config", site("@bad path_regexp (\nrespond @bad c"));
    expect(broken).toMatchObject({ outcome: "failed", reason: "invalid_arguments" });
    const loaded = await run("caddy.load_config", site("respond c"));
    expect([loaded.outcome, await page("c.test")]).toEqual(["ok", "c"]);
    await undo(loaded);
    expect(await caddy.config()).toEqual(before);
  });

  test("adapts only after the gate, and masks the result", async () => {
    const { caddy, run } = await open();
    const adapted = await run("caddy.adapt_config", {
      caddyfile: `:${caddy.port} {\nrespond in:{$XDG_DATA_HOME}\n}`,
    });
    expect(adapted.data.config.apps.http.servers.srv0.routes[0].handle[0].body).toBe("***");
    const broken = await run("caddy.adapt_config", { caddyfile: "a.test {\nnope\n}" });
    expect(broken).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("unrecognized directive"),
    });
  });

  test("names every way of losing the admin API in the plan", async () => {
    const { write } = await open();
    const cases = [
      ["caddy.set_config", { path: ["admin", "listen"], value: `127.0.0.1:${await freePort()}` }, "Moves"],
      ["caddy.set_config", { path: ["admin", "origins"], value: ["other.test"] }, "admin.origins"],
      ["caddy.set_config", { path: ["admin", "enforce_origin"], value: true }, "admin.enforce_origin"],
      ["caddy.delete_config", { path: ["admin"] }, "default address"],
      ["caddy.delete_config", { path: [] }, "default address"],
    ];
    for (const [operation, args, words] of cases) {
      expect((await write(operation, args)).data.dangers.join()).toMatch(new RegExp(`${words}.*locked out`));
    }
  });

  test("does not claim to have verified a write that closed the admin API", async () => {
    const { run, page } = await open();
    const closed = await run("caddy.set_config", { path: ["admin", "disabled"], value: true });
    expect(closed).toMatchObject({ outcome: "accepted", verification: "unavailable", undoable: false });
    expect(closed.message).toContain("no longer accepts this connection");
    expect(await page("a.test")).toBe("a");
  });

  test("says when a rejected config has moved the admin API all the same", async () => {
    const { caddy, run } = await open();
    const broken = plainServer([{ handle: [{ handler: "nope" }] }])(caddy);
    const config = { ...broken, admin: { listen: `127.0.0.1:${await freePort()}` } };
    const result = await run("caddy.load_config", { config });
    expect(result).toMatchObject({ outcome: "indeterminate", verification: "unavailable" });
    expect(result.message).toMatch(
      /unknown module.*does not roll them back.*no longer accepts this connection/,
    );
  });

  test("does not load a Caddyfile that would move the admin API unannounced", async () => {
    const { caddy, run } = await open();
    const before = await caddy.config();
    const options = caddy.globalOptions.replace(caddy.adminListen, `127.0.0.1:${await freePort()}`);
    const caddyfile = `${options}:${caddy.port} {\nrespond c\n}`;
    const refused = await run("caddy.load_config", { caddyfile });
    expect(refused).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("allow_admin_change"),
    });
    expect(await caddy.config()).toEqual(before);
    expect((await run("caddy.load_config", { caddyfile, allow_admin_change: true })).outcome).toBe(
      "accepted",
    );
  });

  test("reads the certificate authority and the metrics, and stops", async () => {
    const json = { apps: { pki: { certificate_authorities: { local: { install_trust: false } } } } };
    const { caddy, read, run, expose } = await openCaddy(program, { json });
    expect((await read("caddy.get_ca")).data.root_certificate).toContain("BEGIN CERTIFICATE");
    expect(rowsOf((await read("caddy.list_ca_certificates")).data)).toHaveLength(2);
    expect((await read("caddy.get_ca", { id: "nope" })).reason).toBe("not_found");
    expect((await read("caddy.get_metrics")).total).toBeGreaterThan(0);
    const first = await expose("a.test", (await startBackend("")).address);
    expect(first.outcome).toBe("planned");
    expect(JSON.stringify(first)).toContain("no HTTP server yet");
    expect(await run("caddy.stop_process")).toMatchObject({ outcome: "ok", undoable: false });
    expect((await caddy.exited)[0]).toBe(0);
  });
});
