import { describe, expect, test } from "vitest";
import { inspectContainer } from "../../../sandbox/docker/http/container-views.ts";
import { startTestDocker } from "../../../test/support/docker.ts";
import { openStack, rowsOf } from "../../../test/support/stack.ts";
import { checkConnection } from "../../engine/queries/health-check.ts";
import { CallScope } from "../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";

const MIB = 2 ** 20;

async function open(settings = {}) {
  const sim = await startTestDocker({ name: "docker-1" });
  const stack = openStack({ box: { ...sim.connection, ...settings } });
  const scope = new CallScope(stack.engine, { caller: LOCAL_AGENT });
  const get = (target, view, more) => stack.call("get", { target, view, ...more });
  const answer = (route, body, status = 200) => sim.inject({ route, kind: "reply", status, body });
  return { ...stack, sim, scope, get, answer, handle: await scope.connect("box") };
}

describe("the health check", () => {
  test("gives the version, and says that the socket is root", async () => {
    const { scope, handle } = await open();
    expect(await checkConnection(scope, handle)).toMatchObject({
      reachable: true,
      version: expect.stringMatching(/^20\.10\S* \(API 1\.41\)$/),
      rights: expect.stringContaining("acts as root on docker-1"),
    });
  });

  test.each([
    ["1.40", false],
    ["1.9", false],
    ["1.100", true],
  ])("API %s is supported: %s", async (ApiVersion, reachable) => {
    const { scope, handle, answer } = await open();
    answer("/version", { Version: "19.03.15", ApiVersion });
    const check = await checkConnection(scope, handle);
    expect(check).toMatchObject(reachable ? { reachable } : { reachable, reason: "unsupported" });
  });
});

describe("metrics", () => {
  const sample = (stats, more) => ({
    read: "2026-03-01T10:00:02Z",
    preread: "2026-03-01T10:00:00Z",
    cpu_stats: { cpu_usage: { total_usage: 4e9 } },
    precpu_stats: { cpu_usage: { total_usage: 1e9 } },
    memory_stats: { usage: 300 * MIB, limit: 512 * MIB, stats },
    ...more,
  });

  test.each([
    ["v1", { cache: 250 * MIB, inactive_file: 10 * MIB, total_inactive_file: 200 * MIB }],
    ["v2", { file: 250 * MIB, inactive_file: 200 * MIB }],
  ])("leave out the page cache with cgroup %s", async (_, stats) => {
    const { sim, get, answer } = await open();
    sim.addContainer({ name: "shop" });
    answer("/containers/{name}/stats", sample(stats));
    expect((await get("shop", "metrics")).data).toEqual({
      cpu_percent: 150,
      memory_mib: 100,
      memory_limit_mib: 512,
    });
  });

  test("are null, not 0, where the cgroups have none", async () => {
    const { sim, get, answer } = await open();
    sim.addContainer({ name: "shop" });
    const none = { cpu_usage: { total_usage: 0 } };
    answer("/containers/{name}/stats", sample({}, { cpu_stats: none, precpu_stats: none, memory_stats: {} }));
    expect((await get("shop", "metrics")).data).toMatchObject({ cpu_percent: null, memory_mib: null });
  });
});

describe("an exit by SIGKILL without the engine's flag", () => {
  const missed = (sim) => sim.crash("shop", { oomKilled: true, oomReport: "missing" });
  const send = (sim, action) => fetch(`${sim.url}/containers/shop/${action}`, { method: "POST" });
  const forget = (sim) => sim.state.events.splice(0);

  test.each([
    [
      "a late event",
      "no",
      [(sim) => sim.crash("shop", { oomKilled: true, oomReport: "late" })],
      "was killed for running",
      true,
    ],
    ["no event", "no", [missed], "was killed, probably for running", undefined],
    ["an earlier reload", "no", [(sim) => send(sim, "kill?signal=HUP"), missed], "probably", undefined],
    ["a request", "no", [(sim) => send(sim, "kill")], "shop exited with code 137.", false],
    ["events that are gone", "no", [missed, forget], "either on request or for running", undefined],
    ["a restart to come", "always", [missed, forget], "probably", undefined],
    ["no restart despite the policy", "always", [(sim) => send(sim, "kill"), forget], "exited with", false],
  ])("is judged by %s", async (_, restart, steps, text, isKilled) => {
    const { sim, get } = await open();
    // A long delay keeps the container from running again.
    Object.assign(sim.addContainer({ name: "shop", restart }), { restartDelayMs: 30_000 });
    for (const step of steps) await step(sim);
    const { message, data } = await get("shop");
    expect(message).toContain(text);
    expect(data.oom_killed).toBe(isKilled);
  });
});

describe("history", () => {
  const actions = ({ data }) => rowsOf(data).map(({ action }) => action);

  test("has the last start and exit after the engine has dropped their events", async () => {
    const { sim, get } = await open();
    sim.addContainer({ name: "shop" });
    sim.advance(60_000);
    sim.crash("shop", { exitCode: 137, oomKilled: true });
    const complete = actions(await get("shop", "history"));
    expect(complete).toEqual(["die", "oom", "start", "create"]);

    sim.state.events.length = 0;
    expect(actions(await get("shop", "history"))).toEqual(complete);
  });

  test("ends by the host's clock, and applies since", async () => {
    const { sim, read } = await open();
    sim.addContainer({ name: "shop" });
    sim.advance(3_600_000);
    sim.crash("shop", { exitCode: 2 });
    const since = new Date(Date.now() + 60_000).toISOString();
    const { data } = await read("docker.list_events", { since, type: "container" });
    expect(rowsOf(data)).toMatchObject([{ name: "shop", action: "die", exit_code: 2 }]);
  });
});

test("get says that a running container has only just been restarted", async () => {
  const { sim, get } = await open();
  const shop = sim.addContainer({ name: "shop" });
  expect((await get("shop")).message).toBeUndefined();
  const record = { ...inspectContainer(shop), RestartCount: 7 };
  const startedAgo = (ms) => {
    const State = { ...record.State, StartedAt: new Date(Date.now() - ms).toISOString() };
    sim.inject({ route: "/containers/{name}/json", kind: "reply", status: 200, body: { ...record, State } });
    return get("shop");
  };
  expect((await startedAgo(1000)).message).toBe(
    "shop has just started again: it has been restarted 7 times.",
  );
  expect((await startedAgo(3_600_000)).message).toBeUndefined();
});

test("the host says which figures are unknown", async () => {
  const { get, answer } = await open();
  answer("/system/df", { message: "a disk usage operation is already running" }, 500);
  const { outcome, data, message } = await get("box/docker_host/docker-1");
  expect({ outcome, ...data }).toMatchObject({
    outcome: "ok",
    disk_free_mb: null,
    memory_available_mib: null,
  });
  expect(message).toMatch(/free memory and disk space are unknown.*could free is unknown.*already running/);
});

test("disk usage and pruning read the reply of API 1.52 and later", async () => {
  const { sim, read, call, answer } = await open();
  const reply = {
    ImageUsage: {
      TotalSize: 9e6,
      Items: [{ Id: "sha256:0123456789abcdef", Size: 5e6, SharedSize: 1e6, Containers: 0 }],
    },
    ContainerUsage: {},
    VolumeUsage: { Items: [{ Name: "old", Labels: null, UsageData: { Size: 2e6, RefCount: 0 } }] },
    BuildCacheUsage: { Items: [{ ID: "step", Size: 3e6, InUse: false, Shared: false }] },
  };
  answer("/system/df", reply);
  expect(rowsOf((await read("docker.get_disk_usage", {})).data)).toMatchObject([
    { type: "images", size_mb: 9, reclaimable_mb: 4 },
    { type: "containers", count: 0 },
    { type: "volumes", reclaimable_mb: 2 },
    { type: "build_cache", reclaimable_mb: 3 },
  ]);
  expect(sim.requests.at(-1).query).toEqual({ verbose: "true" });
  answer("/system/df", reply);
  const plan = await call("write_operation", { operation: "docker.prune_unused", args: {} });
  expect(JSON.stringify(plan)).toContain("0123456789ab");
});

test("a project leaves out the containers of compose run, and its log goes on without an unreadable one", async () => {
  const { sim, get, call } = await open();
  const add = (name, service, more) =>
    sim.addContainer({ name, compose: { project: "shop", service }, ...more });
  add("shop-web-1", "web", { log: ["first"] });
  add("shop-db-1", "db", { hostConfig: { LogConfig: { Type: "none" } } });
  add("shop-web-run-1", "web", { log: ["by hand"] }).config.Labels["com.docker.compose.oneoff"] = "True";
  sim.advance(1000);
  add("shop-api-1", "api", { log: ["second"] });
  sim.advance(1000);
  sim.addLog("shop-web-1", ["", "third"], "stderr");

  expect((await get("shop")).data).toMatchObject({ status: "running", running: "3/3" });
  expect(await call("logs", { target: "shop" })).toMatchObject({
    message: expect.stringContaining("shop-db-1 is left out"),
    data: { lines: ["shop-web-1 | first", "shop-api-1 | second", "shop-web-1 | ", "shop-web-1 | third"] },
  });
});

test.each(["docker_volume/data", "docker_network/front", "docker_image/shop:1"])(
  "%s names its containers only to a caller who may list them",
  async (target) => {
    for (const deny of [[], ["docker.list_containers"]]) {
      const { sim, get } = await open({ deny });
      sim.addContainer({ name: "payroll", image: "shop:1", volumes: ["data:/data"], networks: ["front"] });
      const { data } = await get(`box/${target}`);
      expect(data.status).toBe("in_use");
      expect(JSON.stringify(data).includes("payroll")).toBe(deny.length === 0);
    }
  },
);

describe("secrets", () => {
  test.each([
    ["homepage.widget.key", "marble-sunrise", "***"],
    ["vault.secret-id", "7f3a9c2e1b8d4f6a0c5e", "***"],
    ["caddy.tls.dns", "cloudflare Zq81xKp42mWd7Tn3", "***"],
    ["caddy_0.basicauth.bob", "JDJhJDE0", "***"],
    ["traefik.http.middlewares.door.digestauth.users", "bob:realm:a2688e031edb4be6", "***"],
    ["traefik.http.middlewares.api.headers.customrequestheaders.Authorization", "Bearer abc", "***"],
    ["caddy.route.0_basic_auth.bob", "JDJhJDE0", "***"],
    ["caddy.reverse_proxy.header_up", "X-Api-Key marble-sunrise", "***"],
    ["traefik.http.middlewares.door.plugin.apikey.keys.0", "marble-sunrise", "***"],
    ["coolify.backup.password", "marble-sunrise", "***"],
    ["caddy.reverse_proxy.header_up", "Host {upstream_hostport}"],
    ["caddy.forward_auth", "authelia:9091"],
    ["caddy_0", "k4s8g0c2wo4c8s0k.example.com"],
    ["traefik.http.middlewares.door.basicauth.realm", "Staff"],
    ["traefik.http.routers.auth.entrypoints", "https"],
    ["traefik.http.routers.shop.rule", "Host(`k4s8g0c2wo4c8s0k.example.com`)"],
    ["com.docker.compose.project", "k4s8g0c2wo4c8s0k"],
  ])("the label %s=%s", async (name, value, shown = value) => {
    const { sim, get, call } = await open();
    sim.addContainer({ name: "shop", labels: { [name]: value } });
    const [listed] = rowsOf((await call("find", { kind: "container", fields: ["labels"] })).data);
    expect(listed.labels[name]).toBe(shown);
    expect((await get("shop", "full")).data.Config.Labels[name]).toBe(shown);
  });

  test("a weak password does not mask the container's image, and plainEnv shows a variable", async () => {
    const { sim, get } = await open({ plainEnv: ["TZ"] });
    sim.addContainer({ name: "db", image: "postgres:16", env: { POSTGRES_PASSWORD: "postgres", TZ: "UTC" } });
    expect((await get("db")).data.image).toBe("postgres:16");
    expect(rowsOf((await get("db", "env")).data)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: "POSTGRES_PASSWORD", value: "***" }),
        expect.objectContaining({ name: "TZ", value: "UTC" }),
      ]),
    );
  });

  test("a password in a command is masked even if it is also the container's name", async () => {
    const { sim, get } = await open();
    sim.addContainer({ name: "redis", command: ["redis-server", "--requirepass", "redis", "--save", ""] });
    const { Config, Args } = (await get("redis", "full")).data;
    expect([Config.Cmd, Args]).toEqual([
      "redis-server --requirepass *** --save ''",
      "--requirepass *** --save ''",
    ]);
  });

  test("a short password is masked where the record has it apart from its program", async () => {
    const { sim, get } = await open();
    const { config } = sim.addContainer({ name: "dump", command: ["-uroot", "-pab12"] });
    config.Entrypoint = ["mysqldump"];
    const { Path, Args, Config } = (await get("dump", "full")).data;
    expect([Path, Args, Config.Entrypoint, Config.Cmd]).toEqual(["mysqldump", "***", "mysqldump", "***"]);
  });

  test.each([
    { command: ["tunnel", "-token", "marble-sunrise"] },
    { env: { REDIS_ARGS: "--requirepass marble-sunrise" } },
    { labels: { "ofelia.job-exec.dump.command": "mysqldump -pmarble-sunrise" } },
  ])("the password in %j is masked in the log", async (settings) => {
    const { sim, call } = await open();
    sim.addContainer({ name: "shop", log: ["got marble-sunrise"], ...settings });
    expect((await call("logs", { target: "shop" })).data.lines).toEqual(["got ***"]);
  });

  test("a project's log hides a whole password and a whole key, and keeps its order", async () => {
    const { sim, call } = await open();
    const add = (service, more) =>
      sim.addContainer({ name: service, compose: { project: "shop", service }, ...more });
    const key = [
      "-----BEGIN PRIVATE KEY-----",
      "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
      "-----END PRIVATE KEY-----",
    ];
    add("web", { env: { DB_PASSWORD: "ab cd ef" }, log: ["password=ab cd ef", ...key] });
    sim.advance(1000);
    add("api", { log: ["second"] });
    sim.advance(1000);
    sim.addLog("web", ["third"]);

    const { lines } = (await call("logs", { target: "shop" })).data;
    expect(lines[0]).toBe("web | password=***");
    expect(lines.join()).not.toContain("MIIE");
    expect(lines.slice(-2)).toEqual(["api | second", "web | third"]);
  });

  test("a log hides the password of another service of the project", async () => {
    const { sim, call } = await open();
    const add = (service, init) =>
      sim.addContainer({ name: service, compose: { project: "shop", service }, ...init });
    add("db", { env: { POSTGRES_PASSWORD: "marble-sunrise" } });
    add("web", { log: ["config.yml has marble-sunrise"] });
    expect((await call("logs", { target: "box/container/web" })).data.lines).toEqual(["config.yml has ***"]);

    sim.requests.length = 0;
    await call("logs", { target: "box/compose_project/shop" });
    const inspections = sim.requests.filter(({ route }) => route === "/containers/{name}/json");
    expect(inspections, "once for the project, and once for the container's own log").toHaveLength(4);
  });

  test.each([
    ["fails", { kind: "reply", status: 500 }],
    ["hangs", { kind: "hang" }],
  ])("a log is still read, with a caveat, if inspecting another service %s", async (_, fault) => {
    const { sim, call } = await open({ timeoutMs: 12_000 });
    const add = (service, init) =>
      sim.addContainer({ name: service, compose: { project: "shop", service }, ...init });
    sim.inject({ path: `/containers/${add("stuck").id}/json`, times: Infinity, ...fault });
    add("db", { env: { POSTGRES_PASSWORD: "marble-sunrise" } });
    add("web", { log: ["config.yml has marble-sunrise"] });
    expect(await call("logs", { target: "box/container/web" })).toMatchObject({
      message: expect.stringContaining("not masked with the secrets of every container"),
      data: { lines: ["config.yml has ***"] },
    });
  });

  test("a proxy's password is masked in the host's record", async () => {
    const { sim, get, answer } = await open();
    const info = await (await fetch(`${sim.url}/info`)).json();
    answer("/info", { ...info, HttpProxy: "bob:marble-sunrise@proxy:3128", HttpsProxy: "http://proxy:3128" });
    expect((await get("box/docker_host/docker-1", "full")).data).toMatchObject({
      HttpProxy: "***",
      HttpsProxy: "http://proxy:3128",
    });
  });
});

describe("other providers", () => {
  test("get a log whose variables the redactor knows", async () => {
    const { sim, scope, handle } = await open();
    sim.addContainer({ name: "shop", env: { DB_PASSWORD: "marble-sunrise" }, log: ["using marble-sunrise"] });
    const [host] = await scope.context(handle).containerHosts();
    expect(scope.redactor.output(await host.logs("shop", 10))).toBe("using ***\n");
    expect(await host.inspect("gone")).toBeUndefined();
  });

  test.each([
    ["docker.list_containers", (host) => host.list()],
    ["docker.get_container", (host) => host.inspect("shop")],
    ["docker.get_container_logs", (host) => host.logs("shop", 10)],
  ])("are refused %s if it is denied", async (operation, ask) => {
    const { sim, scope, handle } = await open({ deny: [operation] });
    sim.addContainer({ name: "shop" });
    const [host] = await scope.context(handle).containerHosts();
    await expect(ask(host)).rejects.toMatchObject({ reason: "capability" });
    expect(sim.requests).toEqual([]);
  });
});
