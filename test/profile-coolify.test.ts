import { describe, expect, test } from "vitest";
import { confirmDeletion, newApplication, openProfile } from "./support/profile.ts";
import { cliJson } from "./support/program.ts";
import { rowsOf } from "./support/stack.ts";

const reply = (status, body = { message: "upstream's own words" }, headers = {}) => ({
  kind: "reply",
  status,
  body,
  headers,
});
const idsOf = (rows) => rows.map((row) => row.deployment_uuid).sort();
const live = (sim) => sim.state.deployments.filter(({ status }) => status === "queued");

async function openHeld(options) {
  const profile = await openProfile(options);
  profile.sim.state.holdDeployments = "queued";
  return profile;
}

describe("deployments", () => {
  test("a deploy by tag is accepted, also when it only starts a service", async () => {
    const { sim, call } = await openHeld();
    const { outcome, data } = await call("deploy", { tag: "storefront" });
    expect([outcome, data.deployments.length, idsOf(data.deployments)]).toEqual([
      "accepted",
      2,
      idsOf(live(sim)),
    ]);

    const { uuid, sim: service } = sim.service("analytics");
    service.tags.push("stats");
    expect(await call("deploy", { tag: "stats" })).toMatchObject({
      outcome: "accepted",
      data: { deployments: [] },
    });
    expect((await call("deploy", { uuid })).data.deployments).toEqual([
      { resource_uuid: uuid, message: expect.stringContaining("started") },
    ]);
    expect(await call("deploy", { tag: "none" })).toMatchObject({ outcome: "failed", reason: "not_found" });
  });

  test("docker_tag is refused with the way out, and nothing is sent", async () => {
    const { call, shop, sim } = await openProfile();
    expect(await call("deploy", { uuid: shop.uuid, docker_tag: "v2" })).toMatchObject({
      outcome: "refused",
      reason: "unsupported_operation",
      message: expect.stringContaining("without docker_tag"),
      request: { attempted: false },
    });
    expect(sim.requests).toEqual([]);
  });

  test("on 4.1.2 only force:true forces a rebuild", async () => {
    const { sim, call, shop } = await openHeld({ coolify: { version: "4.1.2" } });
    await call("deploy", { uuid: shop.uuid, force: false });
    await call("start_application", { uuid: sim.application("api").uuid });
    await call("deploy", { uuid: shop.uuid, force: true });
    expect(live(sim).map((row) => row.force_rebuild)).toEqual([false, false, true]);
  });

  test("a skipped request answers with the real deployment, never a phantom", async () => {
    const { sim, call, shop, as } = await openHeld();
    const { uuid } = shop;
    const real = (await call("start_application", { uuid })).data.deployment_uuid;
    const same = { deployment_uuid: real, message: expect.stringContaining("already queued") };
    expect((await call("deploy", { uuid })).data.deployments).toMatchObject([same]);
    expect((await call("start_application", { uuid })).data).toEqual(same);
    expect(
      (await call("restart_application", { uuid, confirm: `restart application ${uuid}` })).data,
    ).toEqual(same);
    expect(idsOf((await call("deploy", { tag: "storefront" })).data.deployments)).toEqual(idsOf(live(sim)));

    const deployOnly = await as(sim.createToken(["deploy"]));
    for (const args of [{ uuid }, { tag: "storefront" }]) {
      const blind = await deployOnly("deploy", args);
      expect(blind).toMatchObject({
        outcome: "unverified",
        reason: "data_unavailable",
        evidence: { already_queued: true },
      });
      expect(JSON.stringify(blind)).not.toContain("deployment_uuid");
    }
  });

  test("a full queue fails, though a start is acknowledged with an id", async () => {
    const { sim, call, shop } = await openHeld();
    sim.server("web-1").settings.deployment_queue_limit = 1;
    const byTag = await call("deploy", { tag: "storefront" });
    expect([byTag.outcome, byTag.reason, live(sim).length]).toEqual(["indeterminate", "rate_limited", 1]);

    const full = { outcome: "failed", reason: "rate_limited" };
    expect(await call("start_application", { uuid: shop.uuid })).toMatchObject({ ...full, http_status: 200 });
    expect(await call("deploy", { uuid: shop.uuid })).toMatchObject({
      ...full,
      evidence: { retry_after: "60" },
    });
  });

  test("a token that may only deploy can, and nothing is read first", async () => {
    const { sim, as, shop } = await openHeld();
    const call = await as(sim.createToken(["deploy"]));
    expect(await call("start_application", { uuid: shop.uuid })).toMatchObject({
      outcome: "accepted",
      data: {
        deployment_uuid: live(sim)[0].deployment_uuid,
        message: expect.stringContaining("not checked"),
      },
    });
    expect(sim.requests[0].method).toBe("POST");
  });

  test("a refusal inside a 200 is a failure", async () => {
    const { sim, call, shop } = await openProfile();
    const deployments = [{ resource_uuid: shop.uuid, message: "Unauthorized to deploy this application." }];
    sim.inject({ path: "/deploy", ...reply(200, { deployments }) });
    expect(await call("deploy", { uuid: shop.uuid })).toMatchObject({
      outcome: "failed",
      reason: "permission_denied",
    });
  });

  test("a cancel that works and then answers 500 is read back", async () => {
    const { call, shop } = await openHeld({ coolify: { version: "4.3.0" } });
    const uuid = (await call("start_application", { uuid: shop.uuid })).data.deployment_uuid;
    expect(await call("cancel_deployment", { uuid, confirm: `cancel deployment ${uuid}` })).toMatchObject({
      outcome: "ok",
      http_status: 500,
      data: { status: "cancelled-by-user" },
    });
  });
});

describe("reading back", () => {
  test("a github.com URL is the same as its stored owner/repo, and another branch is a mismatch", async () => {
    const { sim, call, shop } = await openProfile();
    for (const git_repository of ["https://github.com/example/site", "https://github.com/example/site.git"]) {
      expect(await call("create_application", newApplication(sim, { git_repository }))).toMatchObject({
        outcome: "ok",
        data: { application: { git_repository: expect.stringMatching(/^example\/site/) } },
      });
    }
    sim.inject({ method: "GET", ...reply(200, { uuid: shop.uuid, git_branch: "other" }) });
    expect(await call("create_application", newApplication(sim))).toMatchObject({
      outcome: "unverified",
      verification: "mismatch",
      evidence: { mismatched_fields: ["git_branch"] },
    });
  });

  test("empty and padded values verify, and look-alikes of references stay text", async () => {
    const { sim, call, shop } = await openProfile();
    for (const [index, value] of [
      "",
      "  ",
      " padded\n",
      "{{generate}}",
      "***",
      "é".repeat(32_768),
    ].entries()) {
      const args = { uuid: shop.uuid, key: `V${index}`, value, is_preview: false };
      for (const verb of ["create", "update"])
        expect((await call(`${verb}_application_env`, args)).data).toMatchObject({ verified: true });
      expect(sim.env(shop, args.key).value).toBe(value.trim() || null);
    }
  });

  test("an update keeps the flags that are set, and sends no others", async () => {
    const { sim, call, shop, writes } = await openProfile();
    sim.addEnv(shop, { key: "PEM", value: "a\nb", is_literal: true, is_multiline: true });
    const args = { uuid: shop.uuid, key: "PEM", value: "c\nd", is_preview: false };
    expect((await call("update_application_env", args)).outcome).toBe("ok");
    expect(writes()[0].body).toEqual({
      key: "PEM",
      value: "c\nd",
      is_preview: false,
      is_literal: true,
      is_multiline: true,
    });
    await call("update_application_env", { ...args, is_literal: false });
    expect(sim.env(shop, "PEM").is_literal).toBe(false);
  });

  test("what cannot be read back is unverified", async () => {
    const { sim, call, as, shop } = await openProfile();
    const args = (key) => ({ uuid: shop.uuid, key, value: "some value", is_preview: false });
    const unread = (reason) => ({
      outcome: "unverified",
      verification: "unavailable",
      reason,
      http_status: 201,
    });
    const writeOnly = await as(sim.createToken(["write"]));
    expect(await writeOnly("create_application_env", args("A"))).toMatchObject(unread("data_unavailable"));
    expect(await writeOnly("update_application_env", args("A"))).toMatchObject(unread("data_unavailable"));
    const blind = await as(sim.createToken(["write", "read"]));
    expect(await blind("create_application_env", args("B"))).toMatchObject(unread("verification_failed"));
    sim.inject({ method: "GET", ...reply(429) });
    expect(await call("create_application_env", args("C"))).toMatchObject(unread("verification_failed"));
  });

  test("a delete looks first, and is accepted while the application is visible", async () => {
    const { sim, call, shop, writes } = await openProfile();
    const absent = {
      outcome: "failed",
      reason: "not_found",
      request: { method: "DELETE", attempted: false },
    };
    const remove = (uuid) => call("delete_application", { uuid, confirm: confirmDeletion(uuid) });
    expect(await remove("gone")).toMatchObject({ ...absent, http_status: 404 });
    const confirm = `delete env gone of application ${shop.uuid}`;
    expect(
      await call("delete_application_env", { uuid: shop.uuid, env_uuid: "gone", confirm }),
    ).toMatchObject(absent);
    expect(writes()).toEqual([]);

    sim.state.stepMs = 60_000;
    const pending = await remove(shop.uuid);
    expect([pending.outcome, pending.data]).toEqual(["accepted", { uuid: shop.uuid }]);
    sim.state.stepMs = 0;
    const { uuid } = sim.application("blog");
    expect(await remove(uuid)).toMatchObject({ outcome: "ok", data: { uuid, deleted: true } });
  });
});

describe("faults", () => {
  test("each status has its reason, is not retried, and loses upstream's text", async () => {
    const { sim, call, shop } = await openProfile();
    const reasons = {
      ...{
        302: "unexpected_response",
        400: "upstream_error",
        401: "credential_rejected",
        403: "permission_denied",
      },
      ...{ 404: "not_found", 409: "conflict", 422: "upstream_error", 429: "rate_limited" },
    };
    for (const [status, reason] of Object.entries(reasons)) {
      for (const name of ["get_application", "start_application"]) {
        const before = sim.requests.length;
        sim.inject(reply(Number(status), undefined, { location: "/login" }));
        const envelope = await call(name, { uuid: shop.uuid });
        expect(envelope).toMatchObject({
          outcome: "failed",
          reason,
          http_status: Number(status),
          verification: "not_applicable",
        });
        expect([sim.requests.length - before, envelope.message.includes("own words")]).toEqual([1, false]);
      }
    }
    sim.inject({ path: "/services", ...reply(503) });
    expect(await call("list_resources")).toMatchObject({
      ...{ outcome: "failed", reason: "upstream_error", http_status: 503 },
      evidence: { failed_component: "/api/v1/services" },
    });
  });

  test("a write that may have applied is indeterminate, here and in the journal", async () => {
    const { sim, env, call, shop, writes } = await openProfile({ env: { VBCDX_COOLIFY_TIMEOUT_MS: "1500" } });
    const faults = [
      [reply(500), "upstream_error"],
      [{ ...reply(502, "<html>Bad gateway</html>"), apply: true }, "upstream_error"],
      [{ kind: "drop", apply: true }, "network_error"],
      [{ kind: "hang" }, "timeout"],
      [reply(200, "{"), "indeterminate_write"],
      [reply(200, { message: "No id." }), "indeterminate_write"],
    ];
    for (const [fault, reason] of faults) {
      sim.inject({ mutating: true, ...fault });
      expect(await call("start_application", { uuid: shop.uuid })).toMatchObject({
        ...{ outcome: "indeterminate", reason, verification: "not_applicable" },
        request: { attempted: true },
        message: expect.stringContaining("list_deployments"),
      });
    }
    expect(writes()).toHaveLength(faults.length);
    const { data } = await cliJson(["changes"], { ...env, COOLIFY_URL: sim.url, COOLIFY_TOKEN: sim.token });
    expect(rowsOf(data).map(({ outcome }) => outcome)).toEqual(faults.map(() => "indeterminate"));
  });

  test("the timeout spans the whole call", async () => {
    const { sim, call } = await openProfile({ env: { VBCDX_COOLIFY_TIMEOUT_MS: "2000" } });
    await call("create_application", newApplication(sim));
    sim.inject({ kind: "delay", ms: 1200, times: 2 });
    expect(await call("create_application", newApplication(sim))).toMatchObject({
      outcome: "unverified",
      message: expect.stringContaining("ran out of time"),
    });
  });

  test("replies, envelopes and logs have their caps", async () => {
    const { sim, call, shop } = await openProfile();
    const tooLarge = { outcome: "failed", reason: "response_too_large" };
    sim.inject(reply(200, [{ uuid: "a", padding: "x".repeat(2 * 2 ** 20) }]));
    expect(await call("list_projects")).toMatchObject(tooLarge);
    sim.inject(reply(200, [{ uuid: "a", description: "word ".repeat(60_000) }]));
    expect(await call("list_projects")).toMatchObject(tooLarge);

    shop.sim.logs = ["€".repeat(30_000), `newest ${sim.token}`];
    const { data } = await call("get_application_logs", { uuid: shop.uuid, include_sensitive: true });
    expect(data).toMatchObject({ truncated: true, logs: expect.stringMatching(/^€+\nnewest \*\*\*$/) });
    expect(65_536 - Buffer.byteLength(data.logs)).toBeOneOf([0, 1, 2]);
  });
});

test("values are shown only on request, and never the caller's token", async () => {
  const { sim, call, as } = await openProfile();
  const api = sim.application("api");
  sim.addEnv(api, { key: "EMPTY", value: null });
  sim.addEnv(api, { key: "COOLIFY", value: sim.token });
  const states = async (caller) => {
    const { items } = (await caller("list_application_envs", { uuid: api.uuid, include_values: true })).data;
    const production = items.filter(({ is_preview }) => !is_preview);
    return Object.fromEntries(production.map(({ key, value_state, value }) => [key, [value_state, value]]));
  };
  expect(await states(call)).toMatchObject({
    DATABASE_URL: ["available", sim.env(api, "DATABASE_URL").value],
    EMPTY: ["available", ""],
    PAYMENT_API_KEY: ["redacted", undefined],
    COOLIFY: ["redacted", undefined],
  });
  expect((await states(await as(sim.createToken(["read"])))).PORT).toEqual(["absent", undefined]);
});
