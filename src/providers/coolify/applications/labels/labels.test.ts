import { expect, test } from "vitest";
import { openScenario, SHOP, SITE_URL } from "../../../../../test/support/site.ts";
import { labelLines, readLabels } from "./parse.ts";

const ALLOW_LIST = "traefik.http.middlewares.office.ipallowlist.sourcerange=203.0.113.0/24";
const BLIND = ["read", "write", "deploy"];

async function open(options, fields) {
  const scenario = await openScenario(options);
  await scenario.createFromImage("2.0", fields);
  const shop = scenario.sim.application("shop");
  return {
    ...scenario,
    shop,
    change: (fields) => scenario.write("coolify.update_application", { uuid: "shop", ...fields }),
    /** Deploys, and gives what visitors get. */
    async pages(...urls) {
      await scenario.call("deploy", { ...SHOP, wait: 2 });
      return Promise.all(urls.map((url) => scenario.page(url)));
    },
    guard(router = "http-0") {
      const list = new RegExp(`(routers\\.${router}-\\w+\\.middlewares=.*)`);
      shop.custom_labels = `${readLabels(shop).replace(list, "$1,office")}\n${ALLOW_LIST}`;
    },
  };
}

test.each([
  { domains: "https://a.lab.test,http://b.lab.test:8080/api,https://www.c.lab.test/x" },
  { domains: "https://a.lab.test/api", is_force_https_enabled: false },
  { domains: "https://a.lab.test/api,https://www.a.lab.test", redirect: "www", ports_exposes: "4000,3000" },
  { domains: "http://www.a.lab.test", redirect: "non-www", is_gzip_enabled: false },
  {
    domains: "https://a.lab.test/api",
    is_stripprefix_enabled: false,
    noindex_domains: ["https://a.lab.test/api"],
  },
])("the labels for %j are those that Coolify generates, also after an undo", async (fields) => {
  const { sim, shop, update } = await open();
  const sorted = () => labelLines(readLabels(shop)).map((line) => line.split(/[=,]/).sort().join());
  const first = sorted();
  shop.settings.is_container_label_readonly_enabled = false;
  await update(fields);
  const edited = sorted();

  shop.settings.is_container_label_readonly_enabled = true;
  await fetch(`${sim.url}/api/v1/applications/${shop.uuid}`, {
    method: "PATCH",
    headers: { authorization: `Bearer ${sim.token}`, "content-type": "application/json" },
    body: JSON.stringify({ domains: fields.domains }),
  });
  expect(edited).toEqual(sorted());
  expect(edited).not.toEqual(first);

  shop.settings.is_container_label_readonly_enabled = false;
  const flags = { is_force_https_enabled: true, is_gzip_enabled: true, is_stripprefix_enabled: true };
  await update({ ...flags, domains: SITE_URL, redirect: "both", ports_exposes: "3000" });
  expect(sorted()).toEqual(first);
});

test.each(["4.0.0", "4.3.11", "4.5.3"])("on %s a new port and a new domain are routed", async (version) => {
  const { change, pages } = await open({ version });
  expect((await change({ ports_exposes: "4000" })).outcome).toBe("ok");
  expect(await pages(SITE_URL)).toEqual(["site 2.0"]);
  expect((await change({ domains: "http://b.lab.test" })).outcome).toBe("ok");
  expect(await pages(SITE_URL, "http://b.lab.test")).toEqual([404, "site 2.0"]);
});

test("forced HTTPS reaches the proxy, both ways", async () => {
  const { update, change, pages } = await open({}, { domains: "https://shop.lab.test" });
  await update({ is_force_https_enabled: false });
  expect(await pages(SITE_URL)).toEqual(["site 2.0"]);
  expect((await change({ is_force_https_enabled: true })).outcome).toBe("ok");
  expect(await pages(SITE_URL)).toEqual([302]);
});

test("a domain's port, the health check's and PORT move with the main port, and undo moves them back", async () => {
  const fields = { domains: `${SITE_URL}:3000`, health_check_enabled: true, health_check_port: "3000" };
  const { sim, shop, call, change, pages } = await open({}, fields);
  await call("set_env", { ...SHOP, set: { PORT: "3000" } });
  const port = async () => (await sim.exec(shop, "printenv PORT")).output.trim();

  const result = await change({ ports_exposes: "4000" });
  expect(result, result.message).toMatchObject({
    outcome: "ok",
    next: [{ tool: "deploy" }, { tool: "undo" }],
  });
  expect([await pages(SITE_URL), await port()]).toEqual([["site 2.0"], "4000"]);
  expect((await call("undo", { change: result.change })).outcome).toBe("ok");
  expect([await pages(SITE_URL), await port()]).toEqual([["site 2.0"], "3000"]);
});

test("labels that an earlier change left on the old port are diagnosed, and the suggested fix corrects them", async () => {
  const { shop, call, pages } = await open();
  shop.ports_exposes = "4000";
  expect(await pages(SITE_URL)).toEqual([502]);
  const diagnosis = await call("diagnose", { target: "shop" });
  expect(JSON.stringify(diagnosis)).toContain("to port 3000, but it exposes 4000");
  const fix = diagnosis.next.find(({ tool }) => tool === "write_operation");
  await call(fix.tool, fix.args);
  expect(await pages(SITE_URL)).toEqual(["site 2.0"]);
});

test("custom middlewares follow their domain, and a new domain is planned if the others' middlewares differ", async () => {
  const { change, guard, pages } = await open({}, { domains: `${SITE_URL},http://admin.lab.test` });
  guard("http-1");
  expect((await change({ domains: `http://admin.lab.test,${SITE_URL}` })).outcome).toBe("ok");
  expect(await pages(SITE_URL, "http://admin.lab.test")).toEqual(["site 2.0", 403]);
  expect((await change({ domains: `http://admin.lab.test,${SITE_URL},http://c.lab.test` })).outcome).toBe(
    "planned",
  );
});

test("removing the last domain of an application with custom middlewares needs a plan, and so does adding the next", async () => {
  const { change, guard, apply } = await open();
  guard();
  const plan = await change({ domains: null });
  expect(JSON.stringify(plan.data)).toContain("would not get office");
  await apply(plan);
  expect((await change({ domains: SITE_URL })).outcome).toBe("planned");
});

test("an allow-list outlasts a lost reply, and no result shows the labels", async () => {
  const { sim, change, guard, pages } = await open();
  guard();
  sim.inject({ kind: "drop", mutating: true, apply: true });
  const result = await change({ domains: "https://b.lab.test" });
  expect([result.outcome, await pages("https://b.lab.test")]).toEqual(["ok", [403]]);
  expect(JSON.stringify(result)).not.toContain("203.0.113");
});

test("hand-written routers take a new port, and nothing else", async () => {
  const { shop, change, pages } = await open();
  shop.custom_labels = readLabels(shop).replaceAll(`http-0-${shop.uuid}`, "own");
  expect(await change({ domains: "http://b.lab.test" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("hand-written"),
  });
  expect((await change({ ports_exposes: "4000" })).outcome).toBe("ok");
  expect(await pages(SITE_URL)).toEqual(["site 2.0"]);
});

test("labels given at creation are kept, and a Dockerfile's port is routed", async () => {
  const { sim, shop, run, call, page } = await open({}, { custom_labels: "a=b" });
  expect(readLabels(shop)).toBe("a=b");
  await run("create_dockerfile_application", {
    name: "wiki",
    project_uuid: "default",
    server_uuid: "localhost",
    domains: "http://wiki.lab.test",
    dockerfile: "FROM registry.lab.test/site:2.0\nEXPOSE 8080",
  });
  await call("deploy", { targets: ["wiki"] });
  expect((await sim.exec(sim.application("wiki"), "printenv PORT")).output.trim()).toBe("8080");
  expect(await page("http://wiki.lab.test")).toBe("site 2.0");
});

test("a token that cannot see the labels gets a plan, or a refusal if Coolify would not regenerate them", async () => {
  const { shop, change, apply, pages } = await open({ abilities: BLIND });
  const plan = await change({ ports_exposes: "4000" });
  expect([plan.outcome, JSON.stringify(plan.data)]).toEqual([
    "planned",
    expect.stringContaining("allow-list"),
  ]);
  expect(await apply(plan)).toMatchObject({ outcome: "ok", undoable: false });
  expect(await pages(SITE_URL)).toEqual(["site 2.0"]);

  shop.settings.is_container_label_readonly_enabled = false;
  expect((await change({ ports_exposes: "5000" })).reason).toBe("permission_denied");
  expect(shop.ports_exposes).toBe("4000");
});

test("from 4.3.15 a domain's hidden port is confirmed, kept by undo, and can be taken away", async () => {
  const { shop, call, change, pages } = await open({ version: "4.3.15" }, { domains: `${SITE_URL}:8080` });
  await call("set_env", { ...SHOP, set: { PORT: "8080" } });
  const moved = await change({ domains: "http://b.lab.test:8080" });
  expect([moved.outcome, await pages("http://b.lab.test")]).toEqual(["ok", ["site 2.0"]]);
  expect((await call("undo", { change: moved.change })).outcome).toBe("ok");
  expect(await pages(SITE_URL)).toEqual(["site 2.0"]);
  expect(Object.values(shop.sim.domainPorts)).toEqual(["8080"]);

  await call("set_env", { ...SHOP, set: { PORT: "3000" } });
  expect((await change({ domains: SITE_URL })).outcome).toBe("ok");
  expect([await pages(SITE_URL), shop.sim.domainPorts]).toEqual([["site 2.0"], {}]);
});

test("from 4.3.15 a token that cannot see a domain's port says so beforehand", async () => {
  const { change, apply } = await open({ version: "4.3.15", abilities: BLIND });
  const plan = await change({ domains: `${SITE_URL}:8080` });
  expect(plan).toMatchObject({ outcome: "planned", undoable: false });
  expect(await apply(plan)).toMatchObject({ outcome: "accepted", verification: "unavailable" });
});

test("from 4.3.15 such a token takes a port away through a plan, and keeps it when it adds a domain", async () => {
  const { shop, change, apply } = await open({ version: "4.3.15", abilities: BLIND });
  await apply(await change({ domains: `${SITE_URL}:8080` }));
  expect((await change({ add_domains: [SITE_URL] })).outcome).toBe("ok");
  expect(Object.values(shop.sim.domainPorts)).toEqual(["8080"]);

  const plan = await change({ domains: SITE_URL });
  expect(plan.data.dangers).toContainEqual(expect.stringContaining("loses any port"));
  expect([(await apply(plan)).outcome, shop.fqdn, shop.sim.domainPorts]).toEqual(["accepted", SITE_URL, {}]);
});

test.each([
  ["a 500", { kind: "reply", status: 500, body: { message: "No." } }],
  ["a 429", { kind: "reply", status: 429, headers: { "retry-after": "50" }, body: { message: "No." } }],
  ["a lost request", { kind: "drop" }],
])("after %s between a new domain and its labels, undo brings the allow-list back", async (_, fault) => {
  const { sim, shop, call, change, guard, pages } = await open();
  guard();
  sim.inject({ ...fault, method: "PATCH", path: shop.uuid, skip: 1 });
  const broken = await change({ domains: "http://b.lab.test" });
  expect(broken).toMatchObject({
    outcome: "failed",
    undoable: true,
    message: expect.stringContaining("neither the earlier nor the new custom_labels"),
    next: [{ tool: "undo" }],
  });
  const refusal = { outcome: "refused", next: [{ tool: "undo", args: { change: broken.change } }] };
  expect(await change({ domains: "http://b.lab.test" })).toMatchObject(refusal);
  expect(await call("deploy", SHOP)).toMatchObject(refusal);
  expect((await call("undo", { change: broken.change })).outcome).toBe("ok");
  expect(await pages(SITE_URL, "http://b.lab.test")).toEqual([403, 404]);
});

test("labels that were only to be kept come back too, unless they were edited since", async () => {
  const { sim, shop, call, change, guard, pages } = await open();
  guard();
  sim.inject({ kind: "reply", status: 500, method: "PATCH", path: shop.uuid, skip: 1 });
  const { change: id } = await change({ domains: SITE_URL, limits_memory: "1g" });
  const left = shop.custom_labels;
  shop.custom_labels += "\nnewer=work";
  expect((await call("undo", { change: id })).reason).toBe("stale");
  expect((await change({ description: "mended by hand" })).outcome).toBe("ok");
  shop.custom_labels = left;
  expect((await call("undo", { change: id })).outcome).toBe("ok");
  expect([await pages(SITE_URL), shop.limits_memory]).toEqual([[403], "0"]);
});

test.each([1, 2, 3])(
  "taking a hidden port away can be undone when it stops after request %i",
  async (skip) => {
    const fields = { domains: `${SITE_URL}:8080`, noindex_domains: [SITE_URL] };
    const { sim, shop, call, change, update, guard, pages } = await open({ version: "4.3.15" });
    await update(fields);
    guard();
    sim.inject({ kind: "reply", status: 500, method: "PATCH", path: shop.uuid, skip });
    const broken = await change({ domains: SITE_URL });
    expect(broken.outcome).toBe("failed");
    expect((await call("undo", { change: broken.change })).outcome).toBe("ok");
    expect([await pages(SITE_URL), Object.values(shop.sim.domainPorts), shop.noindex_domains]).toEqual([
      [403],
      ["8080"],
      [SITE_URL],
    ]);
  },
);

test.each([{ is_gzip_enabled: true }, { domains: SITE_URL }])(
  "a token that cannot see the labels does not lose them by repeating %j",
  async (same) => {
    const { change, guard, pages } = await open({ abilities: BLIND });
    guard();
    expect((await change(same)).outcome).toBe("ok");
    expect((await change({ ...same, limits_memory: "1g" })).outcome).toBe("ok");
    expect(await pages(SITE_URL)).toEqual([403]);
  },
);

test.each([
  [undefined, "ok"],
  [BLIND, "planned"],
])("an application without a domain keeps its labels (abilities: %j)", async (abilities, outcome) => {
  const { shop, change } = await open({ abilities });
  Object.assign(shop, { fqdn: null, custom_labels: "backup=daily" });
  expect((await change({ ports_exposes: "4000" })).outcome).toBe("ok");
  expect([(await change({ is_gzip_enabled: false })).outcome, readLabels(shop)]).toEqual([
    outcome,
    "backup=daily",
  ]);
});

test.each([true, false])("null leaves only Coolify's own labels (read-only: %s)", async (readOnly) => {
  const { shop, undo, change, apply, guard, pages } = await open();
  shop.settings.is_container_label_readonly_enabled = readOnly;
  guard();
  const plan = await change({ custom_labels: null });
  const cleared = await apply(plan);
  expect([plan.outcome, cleared.outcome, await pages(SITE_URL)]).toEqual(["planned", "ok", ["site 2.0"]]);
  expect((await undo(cleared)).outcome).toBe("ok");
  expect(await pages(SITE_URL)).toEqual([403]);
});

test("an application's first stored labels can be undone", async () => {
  const { shop, call, apply, update, pages } = await open();
  shop.custom_labels = null;
  const { change } = await update({ custom_labels: "backup=daily", as_given: true });
  expect((await apply(await call("undo", { change }))).outcome).toBe("ok");
  expect([await pages(SITE_URL), readLabels(shop)]).toEqual([
    ["site 2.0"],
    expect.not.stringContaining("backup"),
  ]);
});

test("a token that cannot see the labels cannot clear them", async () => {
  const { change } = await open({ abilities: BLIND });
  expect((await change({ custom_labels: null })).reason).toBe("permission_denied");
});
