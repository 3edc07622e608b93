import { writeFileSync } from "node:fs";
import { hashSync } from "bcryptjs";
import { describe, expect, test } from "vitest";
import { caddyModes, OUTSIDER, openSites } from "../../../../test/support/caddy-routes.ts";
import { rowsOf } from "../../../../test/support/stack.ts";
import { CallScope } from "../../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../../engine/runtime/caller.ts";
import { revealChange } from "../../../engine/secrets/reveal.ts";

const site = "shop.test";
const HASH = hashSync("the-password-of-bob", 4);
const bob = { auth: "bob:the-password-of-bob" };
const ann = { auth: "ann:correct-horse-battery" };
const annsLogin = { site, user: "ann", password: "correct-horse-battery" };
const outsider = { from: OUTSIDER };

/** A Caddyfile with one site, whose block has these lines. `APP` and `API` stand for the backends. */
function block(lines, names = [site]) {
  return ({ port, app, api }) => {
    const body = lines.map((line) => `\t${line.replace("APP", app).replace("API", api)}\n`).join("");
    return `${names.map((name) => `http://${name}:${port}`).join(", ")} {\n${body}}\n`;
  };
}

const PLAIN = block(["reverse_proxy APP"]);
const TWO_NAMES = block(["reverse_proxy APP"], [site, "www.test"]);
const wildcard = (...lines) =>
  block(
    [...lines, "@shop host shop.test", "handle @shop {", "\treverse_proxy APP", "}", "respond other"],
    ["*.test"],
  );

describe.runIf(process.platform === "linux").each(caddyModes)(
  "Caddy $version, through its $mode",
  (setup) => {
    const open = (sites) => openSites(setup, sites);

    describe("maintenance", () => {
      test("control starts it, status and diagnose show it, and the offered call ends it", async () => {
        const { call, caddy, settle, visit, change, api } = await open(PLAIN);
        const started = await call("control", { targets: [site], action: "maintenance_on" });
        expect(started).toMatchObject({ outcome: "ok", data: { status: 503 } });
        await settle(started);
        expect(await caddy.fetch(site, "/any/path")).toMatchObject({
          status: 503,
          headers: { "retry-after": "300" },
        });
        expect((await call("get", { target: site })).data).toMatchObject({ status: "maintenance" });

        expect((await change("update_proxy", { site, to: api })).message).toContain("is in maintenance");
        const diagnosis = await call("diagnose", { target: site });
        expect(rowsOf(diagnosis.data.findings)[0]).toMatchObject({
          weight: "cause",
          evidence: "shop.test shows its maintenance page.",
        });
        await settle(await call(diagnosis.next[0].tool, diagnosis.next[0].args));
        expect(await visit(site)).toBe("api /");
      });

      test("a message is shown as written, is kept by control, and can be undone", async () => {
        const { call, caddy, change, page, undo, settle } = await open(PLAIN);
        const message = "/status says: zurück um 12 # soon";
        await change("set_maintenance", { site, maintenance: true, message });
        expect((await call("control", { targets: [site], action: "maintenance_on" })).undoable).toBe(false);
        expect(await page(site)).toBe(message);
        await settle(
          await undo(await change("set_maintenance", { site, maintenance: true, message: "Later" })),
        );
        expect(await caddy.fetch(site)).toMatchObject({ status: 503, text: message });
      });

      test("one name of two goes down and comes back without splitting the block", async () => {
        const { caddy, change, visit, text } = await open(TWO_NAMES);
        const [config, file] = [await caddy.config(), text()];
        const both = () => Promise.all([visit(site), visit("www.test")]);
        const first = await change("set_maintenance", { site, maintenance: true });
        expect(first.next[0].args.args).toEqual({ site: "srv0/www.test", maintenance: true });
        expect(await both()).toEqual([503, "app /"]);
        await change("set_maintenance", { site, maintenance: true, all_names: true });
        expect(await both()).toEqual([503, 503]);
        await change("set_maintenance", { site, maintenance: false });
        expect(await both()).toEqual(["app /", 503]);
        await change("set_maintenance", { site: "www.test", maintenance: false });
        expect(text()).toBe(file);
        if (setup.mode === "API") expect(await caddy.config()).toEqual(config);
      });

      test("a wildcard's covers its sites, and is ended there", async () => {
        const { call, write, settle, visit } = await open(wildcard());
        const plan = await write("caddy.set_maintenance", { site: "srv0/*.test", maintenance: true });
        expect(plan.data.dangers).toEqual(["Interrupts several sites: *.test, shop.test."]);
        await settle(plan);
        expect([await visit(site), await visit("any.test")]).toEqual([503, 503]);
        const refused = await call("control", {
          targets: ["edge/site/srv0/shop.test"],
          action: "maintenance_off",
        });
        expect(refused.message).toContain("inside srv0/*.test");
        const [fix] = (await call("diagnose", { target: site })).next;
        await settle(await call(fix.tool, fix.args));
        expect(await visit(site)).toBe("app /");
      });

      test("goes in front of a person's rules, around a setting that cannot move", async () => {
        const denied = ["@out not remote_ip 127.0.0.1", "handle @out {", "\trespond 403", "}"];
        const lines = [...denied, "basicauth {", `\tbob ${HASH}`, "}", "log", "reverse_proxy APP"];
        const { caddy, change, visit } = await open(block(lines));
        const config = await caddy.config();
        await change("set_maintenance", { site, maintenance: true });
        expect([await visit(site), await visit(site, "/", bob)]).toEqual([503, 503]);
        await change("set_maintenance", { site, maintenance: false });
        expect(await caddy.config()).toEqual(config);
      });

      test.each([
        ["abort @outside", "closed"],
        ["respond @outside 403", 403],
      ])("stays behind an imported `%s`", async (rule, refusal) => {
        const snippet = `(lan) {\n\t@outside not remote_ip 127.0.0.1\n\t${rule}\n}\n`;
        const { change, visit, text } = await open(
          (stack) =>
            snippet +
            [site, "www.test"]
              .map((name) => block(["import lan", "reverse_proxy APP"], [name])(stack))
              .join(""),
        );
        const original = text();
        await change("set_maintenance", { site, maintenance: true, message: "* Back soon" });
        const answers = [visit(site), visit(site, "/", outsider), visit("www.test")];
        expect(await Promise.all(answers)).toEqual([503, refusal, "app /"]);
        await change("set_maintenance", { site, maintenance: false });
        expect([await visit(site), text()]).toEqual(["app /", original]);
      });

      test("a 503 that the user wrote is left alone", async () => {
        const { call, visit } = await open(block(['respond "Closed" 503']));
        const result = await call("control", { targets: [site], action: "maintenance_off" });
        expect(result).toMatchObject({ outcome: "refused", message: expect.stringContaining("did not add") });
        expect(await visit(site)).toBe(503);
      });
    });

    describe("login", () => {
      test("a generated password works, is revealed to a person, and is in no result", async () => {
        const { engine, call, read, write, settle, visit, caddy } = await open(PLAIN);
        const plan = await write("caddy.set_login", { site, user: "ann", password: "{{generate}}" });
        expect(plan.data.dangers.join()).toContain("plain HTTP");
        const result = await settle(plan);
        expect(result.data.status).toBe(401);
        const scope = new CallScope(engine, { caller: { ...LOCAL_AGENT, person: true } });
        const { password } = await revealChange(scope, result.change);
        expect(await visit(site, "/", { auth: `ann:${password}` })).toBe("app /");

        const [hash] = JSON.stringify(await caddy.config()).match(/(?<=\$2a\$10\$)[^"]+/);
        const again = await write("caddy.set_login", { site, user: "ann", password });
        expect(again).toMatchObject({ outcome: "ok", undoable: false });
        const shown = JSON.stringify([
          [plan, result, again],
          await call("get", { target: site, view: "full" }),
          await read("caddy.get_config"),
          await call("undo", { change: result.change }),
        ]);
        for (const secret of [password, hash.slice(-20)]) expect(shown).not.toContain(secret);
      });

      test("users are added to a basicauth that a person wrote, changed and removed", async () => {
        const base64 = Buffer.from(HASH).toString("base64");
        const stack = await open(block(["basicauth {", `\tbob ${base64} # boss`, "}", "reverse_proxy APP"]));
        const { write, settle, change, visit, text } = stack;
        const file = text();
        const same = await write("caddy.set_login", { site, user: "bob", password: "the-password-of-bob" });
        expect(same).toMatchObject({ outcome: "ok", undoable: false });
        const plan = await write("caddy.set_login", annsLogin);
        expect(plan.data.dangers).toEqual([
          "Gives ann access to shop.test.",
          expect.stringContaining("plain HTTP"),
        ]);
        expect(JSON.stringify(plan)).not.toContain(base64.slice(-20));
        await settle(plan);
        expect([await visit(site, "/", ann), await visit(site, "/", bob)]).toEqual(["app /", "app /"]);

        await change("set_login", { ...annsLogin, password: "pass wörd: {with} #all" });
        expect(await visit(site, "/", ann)).toBe(401);
        expect(await visit(site, "/", { auth: "ann:pass wörd: {with} #all" })).toBe("app /");
        await change("remove_login", { site, user: "ann" });
        expect(text()).toBe(file);
        expect((await write("caddy.remove_login", { site, user: "bob" })).message).toContain("only user");
        await change("remove_login", { site });
        expect(await visit(site)).toBe("app /");
      });

      test("one name gets it alone, or all names together", async () => {
        const { change, visit, undo, settle } = await open(TWO_NAMES);
        const both = () => Promise.all([visit(site), visit("www.test")]);
        const one = await change("set_login", annsLogin);
        expect(await both()).toEqual([401, "app /"]);
        await settle(await undo(one));
        await change("set_login", { ...annsLogin, all_names: true });
        expect(await both()).toEqual([401, 401]);
      });

      test("a wildcard's login is not reported as removed from a site inside it", async () => {
        const { write } = await open(wildcard("basicauth {", `\tbob ${HASH}`, "}"));
        expect(await write("caddy.remove_login", { site })).toMatchObject({ reason: "unsupported" });
      });
    });

    describe("allow-list", () => {
      test("says that the probe is shut out, and what a new list opens and closes", async () => {
        const { change, write, visit } = await open(PLAIN);
        const result = await change("set_allow_list", { site, addresses: [OUTSIDER, "10.0.0.0/24"] });
        expect(result.message).toContain("Stackhand's probes are shut out");
        const forged = { headers: { "x-forwarded-for": OUTSIDER } };
        expect([await visit(site, "/", forged), await visit(site, "/", outsider)]).toEqual([403, "app /"]);
        const plan = await write("caddy.set_allow_list", { site, addresses: ["10.0.0.0/8"] });
        expect(plan.data.dangers).toEqual([
          "Opens shop.test to 10.0.0.0/8.",
          `Takes access to shop.test away from ${OUTSIDER}.`,
        ]);
      });

      test.each([
        ["respond", ["@denied not remote_ip 10.0.0.0/8", "respond @denied 403", "reverse_proxy APP"], 403],
        [
          "abort",
          ["@denied {", "\tnot remote_ip private_ranges", "}", "abort @denied", "reverse_proxy APP"],
          "closed",
        ],
        [
          "a handle for the allowed",
          ["@lan remote_ip 10.0.0.0/8", "handle @lan {", "\treverse_proxy APP", "}", "respond 403"],
          403,
        ],
      ])(
        "a person's rule with %s gets the new addresses, and covers new paths",
        async (_, lines, refusal) => {
          const { change, visit, api, call } = await open(block(lines));
          await change("set_allow_list", { site, addresses: ["127.0.0.1"] });
          expect((await call("get", { target: site })).data).toMatchObject({ allow_list: ["127.0.0.1"] });
          await change("set_path_proxy", { site, path: "/v1", to: api });
          await change("set_path_proxy", { site, path: "/v2", to: api, strip_prefix: true });
          const answers = (options) =>
            Promise.all(["/", "/v1/a", "/v2/a"].map((path) => visit(site, path, options)));
          expect(await answers()).toEqual(["app /", "api /v1/a", "api /a"]);
          expect(await answers(outsider)).toEqual([refusal, refusal, refusal]);
        },
      );

      // Caddy 2.6.2 has no trusted proxies for a whole server.
      test.skipIf(setup.version === "2.6.2")(
        "behind a trusted proxy, the visitor's address counts",
        async () => {
          const stack = await open(PLAIN);
          const { caddy, change, visit, text } = stack;
          const trusted = "servers {\ntrusted_proxies static 127.0.0.1/32\n}\nauto_https";
          writeFileSync(caddy.file, text().replace("auto_https", trusted));
          await caddy.reload();
          const result = await change("set_allow_list", { site, addresses: ["203.0.113.7"] });
          expect(result.data.warnings.join()).toContain("trusted_proxies_strict");
          const forwarding = (address, from) =>
            visit(site, "/", { from, headers: { "x-forwarded-for": address } });
          expect(await forwarding("203.0.113.7")).toBe("app /");
          expect([await forwarding("203.0.113.8"), await forwarding("203.0.113.7", OUTSIDER)]).toEqual([
            403, 403,
          ]);
        },
      );

      test("a rule that handle blocks bypass is replaced by one that they do not", async () => {
        const lines = ["@denied not remote_ip 127.0.0.1", "respond @denied 403"];
        const { write, settle, visit } = await open(wildcard(...lines));
        expect(await visit(site, "/", outsider)).toBe("app /");
        await settle(await write("caddy.set_allow_list", { site: "srv0/*.test", addresses: ["127.0.0.1"] }));
        expect([await visit(site, "/", outsider), await visit(site)]).toEqual([403, "app /"]);
      });
    });

    describe("path", () => {
      test("a longer prefix wins, whichever came first", async () => {
        const { change, visit, api, app } = await open(PLAIN);
        await change("set_path_proxy", { site, path: "/a/b/c/", to: api });
        await change("set_path_proxy", { site, path: "/a/*", to: api, strip_prefix: true });
        await change("set_path_proxy", { site, path: "/a/b", to: app, strip_prefix: true });
        const answers = await Promise.all(
          ["/a/x", "/a/b/x", "/a/b/c/x", "/ab"].map((path) => visit(site, path)),
        );
        expect(answers).toEqual(["api /x", "app /x", "api /a/b/c/x", "app /ab"]);
      });

      test("a person's handle_path is repointed, rewritten and removed", async () => {
        const lines = ["handle_path /api/* {", "\treverse_proxy APP", "}", "reverse_proxy APP"];
        const { change, write, settle, visit, api } = await open(block(lines));
        const plan = await write("caddy.set_path_proxy", { site, path: "/api", to: api });
        expect(plan.data.dangers.join()).toContain("already in use");
        await settle(plan);
        expect([await visit(site, "/api/x"), await visit(site)]).toEqual(["api /x", "app /"]);
        await change("set_path_proxy", { site, path: "/api", to: api, strip_prefix: false });
        expect(await visit(site, "/api/x")).toBe("api /api/x");
        await change("remove_path_proxy", { site, path: "/api" });
        expect(await visit(site, "/api/x")).toBe("app /api/x");
      });

      test.each([
        [
          "in a handle block",
          ["handle {", "\tbasicauth {", `\t\tbob ${HASH}`, "\t}", "\treverse_proxy APP", "}"],
        ],
        ["for that path", ["basicauth /api/* {", `\tbob ${HASH}`, "}", "reverse_proxy APP"]],
        ["after a rewrite", ["rewrite * /", "basicauth {", `\tbob ${HASH}`, "}", "reverse_proxy APP"]],
      ])("stays behind a person's login %s", async (_, lines) => {
        const { change, visit, api } = await open(block(lines));
        await change("set_path_proxy", { site, path: "/api", to: api });
        expect([await visit(site, "/api/x"), await visit(site, "/api/x", bob)]).toEqual([401, "api /api/x"]);
      });

      test("a second path to a backend with a guarded path needs a plan", async () => {
        const { write, app } = await open(block(["respond /admin/* 403", "reverse_proxy APP"]));
        const plan = await write("caddy.set_path_proxy", { site, path: "/x", to: app, strip_prefix: true });
        expect(plan.data.dangers).toEqual([expect.stringContaining("guards /admin/*")]);
      });

      test("a dead backend is not ok, and an admin port needs a plan", async () => {
        const { write, caddy } = await open(PLAIN);
        const admin = await write("caddy.set_path_proxy", { site, path: "/admin", to: caddy.adminListen });
        expect(admin.data.dangers.join()).toContain("admin API");
        const dead = await write("caddy.set_path_proxy", { site, path: "/api", to: "127.0.0.1:1" });
        expect(dead).toMatchObject({
          outcome: "unverified",
          message: expect.stringContaining("/api/ gives 502"),
        });
      });
    });

    test("bad input is refused with its cause, and changes nothing", async () => {
      const { write, caddy, api } = await open(PLAIN);
      const config = await caddy.config();
      for (const [operation, args, cause] of [
        ["set_maintenance", { maintenance: true, message: "{env.HOME}" }, "placeholder"],
        ["set_maintenance", { maintenance: false, message: "Back" }, "goes with"],
        ["set_login", { user: "ann", password: "é".repeat(37) }, "72 bytes"],
        ["set_login", { user: "ann", password: "line\nbreak" }, "control character"],
        ["set_login", { user: "a:b", password: "correct-horse" }, "letters"],
        ["set_allow_list", { addresses: ["10.0.0.5/8"] }, "10.0.0.0/8 for the whole network"],
        ["set_allow_list", { addresses: ["010.0.0.1"] }, "not an IP address"],
        ["set_allow_list", { addresses: ["::1/129"] }, "not an IP address"],
        ["set_allow_list", { addresses: ["office.test"] }, "not an IP address"],
        ["set_path_proxy", { path: "/", to: api }, "update_proxy"],
        ["set_path_proxy", { path: "/a/../b", to: api }, "prefix"],
        ["set_path_proxy", { path: "/a b", to: api }, "prefix"],
      ]) {
        const result = await write(`caddy.${operation}`, { site, ...args });
        expect(result).toMatchObject({
          reason: "invalid_arguments",
          message: expect.stringContaining(cause),
        });
      }
      expect(await caddy.config()).toEqual(config);
    });
  },
);
