import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startFaultProxy } from "../../../../../sandbox/kit/fault-proxy.ts";
import { caddyPrograms, openCaddy, startBackend } from "../../../../../test/support/caddy.ts";
import { openStack, rowsOf } from "../../../../../test/support/stack.ts";
import { Problem } from "../../../../core/problem.ts";
import { checkConnection } from "../../../../engine/queries/health-check.ts";
import { CallScope } from "../../../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../../../engine/runtime/caller.ts";
import { localFiles } from "../../../../transport/files/local.ts";

const SECRETS = ["Zq81xKp42mWd", "pin7", "hunter2-in-a-comment", "mappedkey", "@pw", "!%&"];

describe.each(caddyPrograms)("Caddy $version", (program) => {
  async function open(connection = (caddy) => ({ caddyfile: caddy.file })) {
    const [backend, spare] = await Promise.all([startBackend("app"), startBackend("spare")]);
    const caddyfile = ({ port }) => `
# The shop
http://shop.test:${port} {
	# ${SECRETS[2]}
	reverse_proxy ${backend.address} {
		header_up X-Key ${SECRETS[0]}
		header_up X-Pin ${SECRETS[1]}
		header_up X-At ${SECRETS[4]}
		header_up X-Signs ${SECRETS[5]}
	}
	map {header.X-Key} {user} {
		${SECRETS[3]} ann
	}
}

http://blog.test:${port} {
	respond blog
}
`;
    const stack = await openCaddy(program, { caddyfile, connection });
    const text = () => readFileSync(stack.caddy.file, "utf8");
    const check = async () => {
      const scope = new CallScope(stack.engine, { caller: LOCAL_AGENT });
      return checkConnection(scope, await scope.connect("edge"));
    };
    return { ...stack, backend, spare, text, original: text(), check };
  }

  test("changes are undone in any order, and keep an edit that a person made meanwhile", async () => {
    const { caddy, expose, run, undo, page, spare, text, original } = await open();
    const [one, two] = [await expose("one.test", spare.address), await expose("two.test", spare.address)];
    const moved = await run("caddy.update_proxy", { site: "shop.test", to: spare.address });
    const removed = await run("caddy.remove_site", { site: "blog.test" });
    expect(one.message).toContain(`saved in ${caddy.file}`);
    writeFileSync(caddy.file, text().replace("# The shop", "# Our shop"));

    expect(await undo(one)).toMatchObject({ outcome: "ok" });
    await caddy.reload();
    expect([await page("one.test"), await page("two.test"), await page("shop.test")]).toEqual([
      "",
      "spare",
      "spare",
    ]);
    for (const change of [moved, removed, two]) {
      const result = await undo(change);
      expect(result.outcome, result.message).toBe("ok");
    }
    expect(text()).toBe(original.replace("# The shop", "# Our shop"));
    expect([await page("shop.test"), await page("blog.test")]).toEqual(["app", "blog"]);
  });

  test("an undo can be undone", async () => {
    const { caddy, expose, undo, call, apply, page, spare, text } = await open();
    const exposed = await expose("one.test", spare.address);
    const written = text();
    const redo = await call("undo", { change: (await undo(exposed)).change });
    expect(redo.outcome === "planned" ? await apply(redo) : redo).toMatchObject({ outcome: "ok" });
    expect(text()).toBe(written);
    await caddy.reload();
    expect(await page("one.test")).toBe("spare");
  });

  test("an undo is refused if the site was edited since, or if it would load somebody's draft", async () => {
    const { caddy, expose, undo, spare, backend, text } = await open();
    const exposed = await expose("one.test", spare.address);
    const written = text();
    for (const [edited, reloads] of [
      [written.replace(spare.address, backend.address), true],
      [written.replace("respond blog", "respond draft"), false],
    ]) {
      writeFileSync(caddy.file, written);
      await caddy.reload();
      writeFileSync(caddy.file, edited);
      if (reloads) await caddy.reload();
      const running = await caddy.config();
      expect(await undo(exposed)).toMatchObject({ outcome: "refused", reason: "stale" });
      expect([text(), await caddy.config()]).toEqual([edited, running]);
    }
  });

  test("an undo for all names is refused while one of them has its own copy of the block", async () => {
    const { caddy, run, undo, text } = await open();
    const shared = text().replace("http://blog.test", `http://www.test:${caddy.port}, http://blog.test`);
    writeFileSync(caddy.file, shared);
    await caddy.reload();
    const site = "blog.test";
    const both = await run("caddy.set_allow_list", { site, addresses: ["127.0.0.1"], all_names: true });
    const one = await run("caddy.set_login", { site: "www.test", user: "ann", password: "correct-horse" });
    expect(await undo(both)).toMatchObject({ reason: "stale", message: expect.stringContaining("www.test") });
    for (const change of [one, both]) expect(await undo(change)).toMatchObject({ outcome: "ok" });
    expect(text()).toBe(shared);
  });

  test("a plan shows the changed lines without secrets, and outlasts another site's change", async () => {
    const { caddy, write, apply, expose, undo, call, spare, backend } = await open();
    const plan = await write("caddy.remove_site", { site: "shop.test" });
    const { before } = rowsOf(plan.data.diff).find(({ field }) => field === caddy.file);
    expect(before).toContain(`\t# ***\n\treverse_proxy ${backend.address} {\n\t\theader_up X-Key ***\n`);
    await expose("one.test", spare.address);
    const removed = await apply(plan);
    expect(removed.outcome, removed.message).toBe("ok");
    const results = [plan, removed, await call("undo", { change: removed.change }), await undo(removed)];
    for (const secret of SECRETS) expect(JSON.stringify(results)).not.toContain(secret);
  });

  test("concurrent changes all reach the file", async () => {
    const { caddy, expose, page, spare } = await open();
    const names = ["a", "b", "c", "d", "e"].map((name) => `${name}.test`);
    const results = await Promise.all(names.map((name) => expose(name, spare.address)));
    expect(results.map(({ outcome }) => outcome)).toEqual(names.map(() => "ok"));
    await caddy.reload();
    for (const name of names) expect(await page(name)).toBe("spare");
  });

  test("a file that Caddy has not loaded is left alone, until reload_caddyfile loads it", async () => {
    const { caddy, expose, run, undo, page, spare, text, check } = await open();
    appendFileSync(caddy.file, `http://draft.test:${caddy.port} {\n\trespond draft\n}\n`);
    const edited = text();
    const refused = await expose("one.test", spare.address);
    expect(refused).toMatchObject({ outcome: "refused", reason: "conflict" });
    expect(refused.message).toContain("draft.test");
    expect((await check()).findings).toMatchObject([{ level: "warning", message: /draft\.test/ }]);
    expect([text(), await page("draft.test")]).toEqual([edited, ""]);

    expect(await undo(await run("caddy.reload_caddyfile", {}))).toMatchObject({ outcome: "ok" });
    expect(await page("draft.test")).toBe("");
    await run("caddy.reload_caddyfile", {});
    expect(await page("draft.test")).toBe("draft");
    expect((await check()).findings).toEqual([]);
    expect(await expose("one.test", spare.address)).toMatchObject({ outcome: "ok" });
  });

  test("a change that was made through the API is moved into the file by a reload and a redo", async () => {
    const { caddy, expose, spare, text, page, env } = await open(() => ({ persist: "resume" }));
    const { change } = await expose("one.test", spare.address);
    const edge = { provider: "caddy", url: caddy.adminUrl, caddyfile: caddy.file };
    const { call, write, apply } = openStack(
      { edge },
      { env: { STACKHAND_DATA_DIR: env.STACKHAND_DATA_DIR } },
    );

    expect(await apply(await write("caddy.reload_caddyfile", {}))).toMatchObject({ outcome: "ok" });
    expect(rowsOf((await call("changes")).data)).toContainEqual(
      expect.objectContaining({ change, lost: true }),
    );
    expect(await write("stack.redo_change", { change })).toMatchObject({ outcome: "ok" });
    expect(text()).toContain("one.test");
    await caddy.reload();
    expect(await page("one.test")).toBe("spare");
  });

  test("if the file cannot be written, Caddy runs its earlier config again", async () => {
    const { caddy, expose, spare, text, original } = await open();
    const running = await caddy.config();
    const replace = vi
      .spyOn(localFiles, "replace")
      .mockRejectedValue(new Problem("upstream_error", "ENOSPC."));
    onTestFinished(() => replace.mockRestore());
    const result = await expose("one.test", spare.address);
    expect(result).toMatchObject({ outcome: "failed", message: expect.stringContaining("ENOSPC") });
    expect([text(), await caddy.config()]).toEqual([original, running]);
  });

  test("after a lost reply the file follows the config, and after a lost request it stays", async () => {
    const { caddy, spare, text, original } = await open();
    const proxy = await startFaultProxy(caddy.adminUrl);
    onTestFinished(proxy.close);
    const { call } = openStack({ edge: { provider: "caddy", url: proxy.url, caddyfile: caddy.file } });
    const expose = () => call("expose", { domain: "one.test", to: spare.address, wait: 5 });
    const load = { path: /^\/config\//, mutating: true };

    proxy.inject({ kind: "drop", ...load });
    expect(await expose()).toMatchObject({ outcome: "indeterminate" });
    expect(text()).toBe(original);
    proxy.inject({ kind: "drop", apply: true, ...load });
    expect(await expose()).toMatchObject({ outcome: "ok" });
    expect(text()).toContain("one.test");
  });

  test("a missing file is refused with the fix", async () => {
    const { caddy, expose, spare } = await open();
    rmSync(caddy.file);
    const result = await expose("one.test", spare.address);
    expect(result).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining('Correct "caddyfile"'),
    });
  });

  test("only an undo may restore a file", async () => {
    const { caddy, write, call } = await open();
    const args = { location: { path: join(caddy.dir, "Caddyfile") }, files: [], names: [] };
    expect(await write("caddy.restore_caddyfile", args)).toMatchObject({
      outcome: "refused",
      reason: "unsupported",
    });
    expect(JSON.stringify(await call("search_operations", { query: "restore caddyfile" }))).not.toContain(
      "restore_caddyfile",
    );
  });

  test("raw config warns that it is not saved", async () => {
    const { caddy, write } = await open();
    const plan = await write("caddy.set_config", { path: ["logging"], value: {} });
    expect(plan.data.warnings).toEqual([expect.stringContaining(`not written to ${caddy.file}`)]);
  });

  test("without a setting, a change is a plan with a block that works when pasted", async () => {
    const { caddy, expose, apply, page, spare, text, original, check } = await open(() => ({}));
    const plan = await expose("one.test", spare.address);
    expect(plan).toMatchObject({
      outcome: "planned",
      data: { dangers: [expect.stringContaining("loses this change")] },
    });
    expect(await apply(plan)).toMatchObject({ outcome: "ok" });
    expect(text()).toBe(original);
    await caddy.reload();
    expect(await page("one.test")).toBe("");
    expect(await check()).toMatchObject({ settings: { caddyfile: caddy.file } });

    appendFileSync(caddy.file, plan.data.warnings.join().split("Caddyfile:\n")[1]);
    await caddy.reload();
    expect(await page("one.test")).toBe("spare");
  });
});
