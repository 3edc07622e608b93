import { describe, expect, test } from "vitest";
import { coolifyCorrections } from "../../../../sandbox/coolify/spec-corrections.ts";
import { hasOperation } from "../../../../sandbox/kit/spec-check.ts";
import { coolifySpec, startTestCoolify } from "../../../../test/support/coolify.ts";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { openStack, rowsOf } from "../../../../test/support/stack.ts";
import { provider } from "../provider.ts";

const namesIn = ({ data }) => rowsOf(data).map(({ name }) => name);

test.skipIf(!coolifySpec)("every operation's route is in Coolify's spec", () => {
  const missing = provider.operations.filter(
    ({ method, path }) => !hasOperation(coolifySpec, method, path, coolifyCorrections),
  );
  expect(missing.map(({ id }) => id)).toEqual([]);
});

describe("resources", () => {
  test.each(["4.0.0", "4.3.0", "4.3.11"])(
    "on %s no database is lost to another engine's row number",
    async (version) => {
      const { call } = await openDemoStack({ version });
      expect(namesIn(await call("find", { kind: "database" })).sort()).toEqual(["cache", "shop-db"]);
    },
  );

  test("an application names its server and project, and they can be fetched", async () => {
    const { call } = await openDemoStack();
    const neighbours = rowsOf((await call("get", { target: "blog" })).data.neighbours);
    expect(neighbours).toMatchObject([
      { relation: "server", name: "web-2" },
      { relation: "project", name: "content" },
    ]);
    for (const { ref, name } of neighbours) expect((await call("get", { target: ref })).data.name).toBe(name);
  });

  test("domains come from URL lists, compose maps and a service's containers", async () => {
    const { call, sim } = await openDemoStack();
    sim.addApplication({ name: "many", fqdn: "https://A.example.com:3000/path,http://b.example.com" });
    sim.addApplication({
      name: "composed",
      build_pack: "dockercompose",
      docker_compose_domains: '{"web":{"domain":"https://c.example.com"}}',
    });
    const nameOf = async (host) => (await call("get", { target: `${host}.example.com` })).data.name;
    expect(await Promise.all(["a", "b", "c", "analytics"].map(nameOf))).toEqual([
      "many",
      "many",
      "composed",
      "analytics",
    ]);
  });

  test("KeyDB, whose rows do not name their engine, is still known", async () => {
    const { call, sim } = await openDemoStack();
    sim.addDatabase({ name: "queue", engine: "keydb" });
    expect((await call("get", { target: "queue" })).data.engine).toBe("keydb");
  });

  test("neither a stopped proxy nor a status from an unreachable server reads as healthy", async () => {
    const { call, sim } = await openDemoStack();
    sim.server("web-1").proxy.status = "exited";
    sim.server("web-2").settings.is_reachable = false;
    expect((await call("get", { target: "web-1" })).data.status).toBe("degraded:proxy_exited");
    expect(await call("get", { target: "blog" })).toMatchObject({
      data: { status: "running:stale" },
      message: expect.stringContaining("cannot reach"),
    });
  });

  test("live deployments are read when PHP sends them as an object", async () => {
    const { call, sim } = await openDemoStack();
    const row = (id) => ({ id, deployment_uuid: `d${id}`, status: "queued", application_name: `app-${id}` });
    sim.inject({ kind: "reply", status: 200, body: { 1: row(1), 0: row(0) } });
    expect(namesIn(await call("find", { kind: "deployment" }))).toEqual(["app-0", "app-1"]);
  });

  test("tags that a version cannot report are listed as unchecked", async () => {
    const { call } = await openDemoStack({ version: "4.1.2" });
    const result = await call("find", { labels: "storefront" });
    expect(namesIn(result)).toEqual(["api", "shop"]);
    expect(result.unchecked.map(({ source }) => source)).toEqual(["apps/database", "apps/service"]);
  });

  test("an instance below a path prefix is reached, with or without the API path", async () => {
    const sim = await startTestCoolify({ pathPrefix: "/coolify" });
    for (const ending of ["", "/", "/api/v1/"]) {
      const { read } = openStack({ apps: { provider: "coolify", url: sim.url + ending, token: sim.token } });
      expect((await read("coolify.get_version")).data).toEqual({ version: "4.3.11" });
    }
  });
});

describe("logs", () => {
  test("of a stopped application lead to its build log", async () => {
    const { call, sim } = await openDemoStack();
    sim.application("shop").status = "exited:unhealthy";
    const { outcome, next } = await call("logs", { target: "shop" });
    expect(outcome).toBe("failed");
    expect((await call(next[0].tool, next[0].args)).data.lines.length).toBeGreaterThan(3);
  });

  test("of a service offer a call for each container", async () => {
    const { call } = await openDemoStack();
    const { next } = await call("logs", { target: "analytics" });
    expect(next.map(({ args }) => args.container)).toEqual(["umami", "postgresql"]);
    expect((await call("logs", next[0].args)).outcome).toBe("ok");
  });

  test("of a database name the version that has them", async () => {
    const { call } = await openDemoStack({ version: "4.1.2" });
    expect(await call("logs", { target: "shop-db" })).toMatchObject({
      reason: "unsupported",
      message: expect.stringContaining("4.2.0"),
    });
  });

  test("hide what a shared variable stands for", async () => {
    const { call, sim } = await openDemoStack();
    sim.state.sharedEnvs["team.MAIL"] = "open sesame please";
    sim.addEnv(sim.application("blog"), { key: "MAIL_PASSWORD", value: "{{team.MAIL}}" });
    sim.application("blog").sim.logs = ["login with open sesame please in production"];
    expect((await call("logs", { target: "blog" })).data.lines).toEqual(["login with *** in production"]);
  });
});

describe("Coolify's refusals name their fix", () => {
  test.each([
    [
      "the API is off",
      (sim) => Object.assign(sim.state, { apiEnabled: false }),
      "permission_denied",
      "turn on API access",
    ],
    [
      "the address is not allowed",
      (sim) => sim.state.allowedIps.push("203.0.113.9"),
      "permission_denied",
      "allowlist",
    ],
    [
      "the token has expired",
      (sim) => Object.assign(sim.state.tokens[0], { expired: true }),
      "credential_rejected",
      "expired",
    ],
    [
      "its user has left",
      (sim) => Object.assign(sim.state.tokens[0], { role: "removed" }),
      "credential_rejected",
      "no longer",
    ],
    [
      "a member holds it",
      (sim) => Object.assign(sim.state.tokens[0], { role: "member" }),
      "permission_denied",
      "admin's or owner's",
    ],
    [
      "it lacks an ability",
      (sim) => Object.assign(sim.state.tokens[0], { abilities: ["write"] }),
      "permission_denied",
      "permissions: read",
    ],
  ])("when %s", async (_, arrange, reason, fix) => {
    const { call, sim } = await openDemoStack();
    arrange(sim);
    expect(await call("find")).toMatchObject({
      outcome: "failed",
      reason,
      message: expect.stringContaining(fix),
    });
  });

  test.each([{ name: ["Too long."] }, { name: "Too long." }, ["name: Too long."]].map((errors) => [errors]))(
    "with errors shaped %j",
    (errors) => {
      const text = JSON.stringify({ message: "Validation failed.", errors });
      expect(provider.dialect.explain({ status: 422, text }).message).toBe(
        "Validation failed. name: Too long.",
      );
    },
  );
});
