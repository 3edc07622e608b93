import { existsSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { caddyPrograms, freePort, ROUTES, textRoute } from "../../../test/support/caddy.ts";
import { openSites } from "../../../test/support/caddy-routes.ts";
import { openStack, rowsOf } from "../../../test/support/stack.ts";
import { checkConnection } from "../../engine/queries/health-check.ts";
import { CallScope } from "../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import { revealChange } from "../../engine/secrets/reveal.ts";

const login = { user: "ann", password: "correct-horse-battery" };

describe.each(caddyPrograms)("Caddy $version", (program) => {
  async function open() {
    const stack = await openSites(
      { program, mode: "API" },
      ({ port, app }) => `http://shop.test:${port} {\n\treverse_proxy ${app}\n}\n`,
    );
    const { caddy, call, engine, settle } = stack;
    const doctor = async () => {
      const handle = await engine.connect(engine.config.connections[0]);
      const { findings } = await checkConnection(new CallScope(engine, { caller: LOCAL_AGENT }), handle);
      return findings.filter(({ message }) => message.includes("no longer in effect"));
    };
    const lostIds = async (request) => {
      const rows = rowsOf((await call("changes", {}, request)).data);
      return rows.flatMap(({ change, lost }) => (lost ? [change] : [])).reverse();
    };
    const reloadWith = (edit) => {
      writeFileSync(caddy.file, edit(stack.text()));
      return caddy.reload();
    };
    const follow = async ({ next: [{ tool, args }] }) => settle(await call(tool, args));
    return { ...stack, doctor, lostIds, reloadWith, follow };
  }

  test("doctor, diagnose and changes name a site that a restart took away, and one call brings it back", async () => {
    const { caddy, call, expose, api, doctor, lostIds, follow, visit } = await open();
    const { change } = await expose("new.test", api);
    expect([await lostIds(), await doctor()]).toEqual([[], []]);
    await caddy.restart();

    expect(await lostIds()).toEqual([change]);
    expect(await doctor()).toMatchObject([
      { level: "warning", fix: expect.stringContaining(`change=${change}`) },
    ]);
    expect((await call("changes", { change })).data.lost).toBe(true);
    for (const target of ["new.test", "edge/site/srv0/new.test", undefined]) {
      const [first] = rowsOf((await call("diagnose", { target })).data.findings);
      expect(first).toMatchObject({ weight: "cause", evidence: expect.stringContaining(change) });
    }
    expect((await call("diagnose", { target: "shop.test" })).message).toContain("No fault");

    const again = await follow(await call("diagnose", { target: "new.test" }));
    expect([await visit("new.test"), await lostIds()]).toEqual(["api /", []]);
    await caddy.reload();
    expect(await lostIds()).toEqual([again.change]);
  });

  test("a site comes back with its later changes and the same generated password", async () => {
    const { caddy, call, engine, change, app, api, lostIds, follow, visit } = await open();
    const site = "new.test";
    const added = await change("add_proxy", { domain: site, to: app });
    await change("set_maintenance", { site, maintenance: true });
    const locked = await change("set_login", { site, user: "ann", password: "{{generate}}" });
    const moved = await change("update_proxy", { site, to: api });
    await change("set_maintenance", { site, maintenance: false });
    const person = new CallScope(engine, { caller: { ...LOCAL_AGENT, person: true } });
    const { password } = await revealChange(person, locked.change);

    let lost = [added, locked, moved];
    for (const _ of ["the changes", "their repetition"]) {
      await caddy.reload();
      expect(await lostIds()).toEqual(lost.map((each) => each.change));
      const offer = await call("changes", { change: lost.at(-1).change });
      lost = [await follow(offer)];
      expect(JSON.stringify([offer, lost])).not.toContain(password);
      expect([await visit(site), await visit(site, "/", { auth: `ann:${password}` })]).toEqual([
        401,
        "api /",
      ]);
      expect(await lostIds()).toEqual([]);
    }
  });

  test("a site whose backend is down is noticed as lost, and comes back with its login", async () => {
    const { caddy, call, write, apply, undo, change, lostIds, visit } = await open();
    const added = await write("caddy.add_proxy", { domain: "new.test", to: `127.0.0.1:${await freePort()}` });
    expect(added.outcome).toBe("unverified");
    const locked = await change("set_login", { site: "new.test", ...login });
    await caddy.reload();
    expect(await lostIds()).toEqual([added.change, locked.change]);

    const [{ tool, args }] = (await call("changes", { change: added.change })).next;
    const again = await apply(await call(tool, args));
    expect([again.outcome, await visit("new.test")]).toEqual(["ok", 401]);
    const undone = await undo(again);
    expect(undone.outcome, undone.message).toBe("ok");
    expect([await visit("new.test"), await lostIds()]).toEqual(["", []]);
  });

  test("changes that are made again in a Caddyfile last, and are undone together", async () => {
    const { caddy, env, change, api, visit, text } = await open();
    const original = text();
    const added = await change("add_proxy", { domain: "new.test", to: api });
    await change("set_login", { site: "new.test", ...login });
    await caddy.reload();

    const edge = { provider: "caddy", url: caddy.adminUrl, caddyfile: caddy.file };
    const { write, apply, undo } = openStack(
      { edge },
      { env: { STACKHAND_DATA_DIR: env.STACKHAND_DATA_DIR } },
    );
    const again = await apply(await write("stack.redo_change", { change: added.change }));
    await caddy.reload();
    expect([again.outcome, await visit("new.test")]).toEqual(["ok", 401]);
    const undone = await undo(again);
    expect([undone.outcome, text()], undone.message).toEqual(["ok", original]);
  });

  test("a site comes back behind the lost login of its wildcard", async () => {
    const { caddy, call, change, api, reloadWith, follow, visit, lostIds } = await open();
    await reloadWith((text) => `${text}http://*.test:${caddy.port} {\n\trespond other\n}\n`);
    await change("set_login", { site: "srv0/*.test", ...login });
    const added = await change("add_proxy", { domain: "new.test", to: api });
    await caddy.reload();
    await follow(await call("changes", { change: added.change }));
    const member = await visit("new.test", "/", { auth: `ann:${login.password}` });
    expect([await visit("new.test"), member, await lostIds()]).toEqual([401, "api /", []]);
  });

  test("two paths to one backend are two lost changes", async () => {
    const { caddy, change, api, lostIds } = await open();
    const ids = [];
    for (const path of ["/v1", "/v2"])
      ids.push((await change("set_path_proxy", { site: "shop.test", path, to: api })).change);
    await caddy.reload();
    expect(await lostIds()).toEqual(ids);
  });

  test("a lost login is noticed although the site was edited, renumbered and changed again", async () => {
    const { call, change, api, lostIds, reloadWith, follow, visit, caddy } = await open();
    const locked = await change("set_login", { site: "shop.test", ...login });
    const other = await freePort();
    // Servers are numbered in the order of their addresses.
    const [low, high] = [caddy.port, other].sort();
    await reloadWith(
      (text) =>
        `${text.replace("\treverse_proxy", "\tencode gzip\n\treverse_proxy").replace(`:${caddy.port} `, `:${high} `)}http://first.test:${low} {\n\trespond first\n}\n`,
    );
    caddy.port = high;
    await change("set_path_proxy", { site: "srv1/shop.test", path: "/api", to: api });
    expect(await lostIds()).toEqual([locked.change]);
    await follow(await call("diagnose", { target: "shop.test" }));
    expect(await visit("shop.test", "/api")).toBe(401);
  });

  test("nothing is lost that was undone, replaced, or moved into the Caddyfile by hand", async () => {
    const { caddy, change, undo, app, api, lostIds, reloadWith } = await open();
    await undo(await change("add_proxy", { domain: "undone.test", to: app }));
    await change("add_proxy", { domain: "removed.test", to: app });
    await change("set_login", { site: "removed.test", ...login });
    await change("remove_site", { site: "removed.test" });
    await change("add_proxy", { domain: "raw.test", to: app });
    await change("delete_config", { path: [...ROUTES, 1] });
    await change("set_maintenance", { site: "shop.test", maintenance: true });
    await change("set_maintenance", { site: "shop.test", maintenance: false });
    await change("add_proxy", { domain: "moved.test", to: app });
    await change("update_proxy", { site: "moved.test", to: api });
    await change("set_allow_list", { site: "moved.test", addresses: ["127.0.0.1"] });
    expect(await lostIds()).toEqual([]);

    const lines = ["encode gzip", "@out not remote_ip 127.0.0.1/32", "abort @out", `reverse_proxy ${api}`];
    await reloadWith((text) => `${text}http://moved.test:${caddy.port} {\n${lines.join("\n")}\n}\n`);
    expect(await lostIds()).toEqual([]);
  });

  test("a lost removal and lost raw config are made again", async () => {
    const { caddy, call, change, lostIds, follow, visit } = await open();
    for (const [operation, args, host, answer] of [
      ["insert_config", { path: ROUTES, value: textRoute("raw", "raw.test") }, "raw.test", "raw"],
      ["remove_site", { site: "shop.test" }, "shop.test", ""],
    ]) {
      const result = await change(operation, args);
      await caddy.reload();
      expect(await lostIds()).toContain(result.change);
      await follow(await call("changes", { change: result.change }));
      expect(await visit(host)).toBe(answer);
    }
  });

  test("undo of a lost change changes nothing, and ends the reports", async () => {
    const { caddy, call, write, expose, api, lostIds, doctor } = await open();
    const { change } = await expose("new.test", api);
    await caddy.reload();
    const config = await caddy.config();
    expect((await call("undo", { change, dry_run: true })).message).toContain("nothing to undo");
    expect(await lostIds()).toEqual([change]);

    expect(await call("undo", { change })).toMatchObject({
      outcome: "ok",
      message: expect.stringContaining("nothing to undo"),
    });
    expect([await lostIds(), await doctor(), await caddy.config()]).toEqual([[], [], config]);
    expect(await call("changes", { change })).toMatchObject({ undoable: false, data: { dismissed: true } });
    expect((await write("stack.redo_change", { change })).reason).toBe("conflict");
  });

  test("a key that may not see a change is not told of its loss", async () => {
    const { caddy, call, expose, api } = await open();
    const { change } = await expose("new.test", api);
    await caddy.reload();
    const sweepAs = async (allow) => {
      const caller = { id: "key:reader", permissions: { capability: "read", allow } };
      return JSON.stringify(await call("diagnose", {}, { caller }));
    };
    expect(await sweepAs(["caddy.*"])).toContain(change);
    expect(await sweepAs(["caddy.list_*"])).not.toContain("new.test");
  });

  test("reads create no store, and go on when Caddy is down", async () => {
    const { caddy, call, env, expose, api, doctor, lostIds } = await open();
    await Promise.all([call("diagnose", {}), doctor()]);
    expect(existsSync(`${env.STACKHAND_DATA_DIR}/journal.db`)).toBe(false);

    const { change } = await expose("new.test", api);
    await caddy.stop();
    expect(await lostIds()).toEqual([]);
    expect((await call("changes", { change })).outcome).toBe("ok");
  });
});
