import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { makeCertificate, openCaddyUi, textRoute } from "../../../test/support/caddyui.ts";
import { rowsOf } from "../../../test/support/stack.ts";

const MANAGED = { name: "wild", source: "managed", domains: "*.a.test", dns_provider: "hetzner" };

/** The part of a key that differs from one to the next. */
const secretOf = ({ key_pem }) => key_pem.split("\n")[1].slice(-16);

describe("private keys", () => {
  test.each(["2.20.1", "2.68.12"])("no read shows one on %s, not even with reveal", async (version) => {
    const { sim, read, call } = await openCaddyUi({ version, settings: { allowReveal: true } });
    const pair = makeCertificate("shop.test");
    sim.addCertificate({ name: "apart", ...pair });
    sim.addCertificate({ name: "bundle", ...pair, cert_pem: pair.cert_pem + pair.key_pem });

    const shown = [
      await read("list_certificates"),
      await read("list_unused_certificates"),
      await call("find"),
    ];
    const asked = [];
    for (const id of ["apart", "bundle"]) {
      shown.push(
        await read("get_certificate", { id }),
        await read("get_certificate", { id }, { select: "[key_pem, cert_pem]" }),
        await call("get", { target: id, view: "full" }),
      );
      for (const reveal of ["key_pem", "cert_pem"]) {
        asked.push(await call("get", { target: id, view: "full", reveal }));
      }
    }
    expect(shown.filter(({ outcome }) => outcome !== "ok")).toEqual([]);
    expect(JSON.stringify([shown, asked])).not.toContain(secretOf(pair));
  });

  test("no write, plan, undo or journal file shows one, and undo still restores it", async () => {
    const { sim, env, write, apply, undo, call } = await openCaddyUi();
    sim.addProxyHost({ domains: "shop.test" });
    const [first, second] = [makeCertificate("shop.test"), makeCertificate("shop.test")];
    const dry = await write("create_certificate", { name: "shop", ...first }, { dry_run: true });
    const created = await write("create_certificate", { name: "shop", ...first });
    const renewed = await write("update_certificate", { id: "shop", ...second });
    const done = [created, renewed, await undo(renewed)];
    const plan = await write("delete_certificate", { id: "shop" });
    done.push(await apply(plan), await undo(plan));
    expect(done.map(({ outcome }) => outcome)).toEqual(Array(5).fill("ok"));
    expect(sim.state.certificates).toMatchObject([{ ...first, domains: "shop.test" }]);

    const journal = await Promise.all(done.map(({ change }) => call("changes", { change })));
    const files = readdirSync(env.STACKHAND_DATA_DIR, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => readFileSync(join(env.STACKHAND_DATA_DIR, name), "latin1"));
    expect(files.join()).toContain(created.change);
    const everything = JSON.stringify([dry, done, plan, journal]) + files.join();
    for (const pair of [first, second]) expect(everything.includes(secretOf(pair))).toBe(false);
  });

  test("one cannot be copied out by reference", async () => {
    const { sim, write, writes } = await openCaddyUi();
    sim.addCertificate({ name: "shop" });
    const args = { json_data: textRoute("a.test"), caddyfile_src: "{{edge/certificate/1#key_pem}}" };
    expect(await write("create_raw_route", args)).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("key_pem"),
    });
    expect(writes()).toEqual([]);
  });

  test("one that does not fit, or sits in cert_pem, is refused without being quoted", async () => {
    const { write, writes } = await openCaddyUi();
    const [pair, other] = [makeCertificate("a.test"), makeCertificate("a.test")];
    for (const [given, message] of [
      [{ ...other, key_pem: pair.key_pem }, /not the key of/],
      [{ ...pair, cert_pem: pair.cert_pem + pair.key_pem }, /holds a private key/],
      [{ ...pair, cert_pem: pair.key_pem }, /not a certificate/],
    ]) {
      const refused = await write("create_certificate", { name: "a", ...given });
      expect(refused.message).toMatch(message);
      expect(JSON.stringify(refused)).not.toContain(secretOf(pair));
    }
    expect(writes()).toEqual([]);
  });
});

test("expiry and names are read from the PEM", async () => {
  const { sim, read } = await openCaddyUi();
  for (const days of [1, 20, 90]) {
    sim.addCertificate({ name: `${days} days`, domains: "wrong.test", ...makeCertificate("a.test", days) });
  }
  sim.addCertificate({ name: "junk", cert_pem: "junk" });
  sim.addCertificate({ name: "file", source: "path", cert_path: "/a.crt" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2.5 * 86_400_000 });
  onTestFinished(() => vi.useRealTimers());
  expect(rowsOf((await read("list_certificates")).data)).toMatchObject([
    { status: "expired" },
    { status: "expiring", days_left: 17 },
    { status: "valid", days_left: 87, domains: ["a.test"] },
    { status: "invalid" },
    { status: "unknown" },
  ]);
});

test("a certificate is in use if any row on any server names it, even a disabled one", async () => {
  const { sim, read, write } = await openCaddyUi();
  const { id: server_id } = sim.addServer({ name: "second" });
  const { id } = sim.addCertificate({ name: "used" });
  sim.addCertificate({ name: "spare" });
  sim.addCertificate(MANAGED);
  sim.addRawRoute({ route: textRoute("a.test"), certificate_id: id, enabled: false, server_id });
  expect(rowsOf((await read("list_unused_certificates")).data)).toMatchObject([{ name: "spare" }]);
  expect(await write("delete_certificate", { id })).toMatchObject({
    reason: "conflict",
    message: expect.stringContaining("edge/raw_route/1"),
  });
});

test("nothing is called unused when a list failed or may be partial", async () => {
  const admin = await openCaddyUi();
  admin.sim.addCertificate({ name: "spare" });
  admin.sim.inject({ kind: "reply", path: "/raw-routes", status: 403, body: { error: "forbidden" } });
  expect((await admin.read("list_unused_certificates")).outcome).toBe("failed");

  const { read } = await openCaddyUi({ role: "user" });
  expect((await read("list_unused_certificates")).reason).toBe("permission_denied");
});

test("a managed certificate's status is asked of its own server", async () => {
  const { sim, read, write } = await openCaddyUi();
  sim.addServer({ name: "second" });
  expect((await write("create_certificate", { ...MANAGED, server_id: "second" })).outcome).toBe("ok");
  expect(rowsOf((await read("get_certificate_status", { id: "wild" })).data)).toMatchObject([
    { server_name: "primary", status: "not_configured" },
    { server_name: "second", status: "healthy" },
  ]);
  expect((await write("delete_certificate", { id: "wild" })).data.warnings.join()).toContain(
    "no longer renewed",
  );

  sim.addCertificate({ name: "uploaded" });
  expect((await read("get_certificate_status", { id: "uploaded" })).reason).toBe("invalid_arguments");
  sim.state.version = "2.17.1";
  expect((await read("get_certificate_status", { id: "wild" })).message).toContain("2.17.2");
});
