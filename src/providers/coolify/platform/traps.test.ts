import { expect, test } from "vitest";
import { fakePrivateKey } from "../../../../sandbox/coolify/model/private-key.ts";
import { openPlatform, PRODUCTION, SEEDS, WEB_2 } from "../../../../test/support/coolify-platform.ts";

const happened = (sim, event) => sim.state.hostEffects.some(({ kind }) => kind === event);

test("a validation is judged by what changes, since the old verdict stands until it ends", async () => {
  const { write, run, sim } = await openPlatform();
  expect(await write("validate_server", WEB_2)).toMatchObject({
    outcome: "accepted",
    verification: "unavailable",
  });

  sim.server("web-2").sim.host = "no_docker";
  expect(await write("validate_server", WEB_2)).toMatchObject({
    outcome: "failed",
    data: { untrusted_log: expect.stringContaining("Docker Engine is not installed") },
  });
  const plan = await write("validate_server", { ...WEB_2, install: true });
  expect(plan.outcome).toBe("planned");
  expect((await run("validate_server", { ...WEB_2, install: true })).outcome).toBe("ok");
});

test("instant_validate waits for the verdict", async () => {
  const { write, sim } = await openPlatform();
  const [id, args] = SEEDS.spare;
  expect(await write(id, { ...args, instant_validate: true })).toMatchObject({ outcome: "ok" });
  expect(sim.server("spare").settings.is_usable).toBe(true);
});

test("before 4.2, routes that change things on a GET are reached, and the team under its old path", async () => {
  const { run, read } = await openPlatform({ version: "4.1.2" }, ["spare"]);
  for (const [id, args] of [["validate_server", { uuid: "spare" }], ["disable_api"], ["enable_api"]])
    expect(await run(id, args)).toMatchObject({ outcome: "ok" });
  for (const id of ["get_current_team", "list_current_team_members"])
    expect(await read(id)).toMatchObject({ outcome: "ok" });
});

test("a server with resources goes only by force, and the plan names them and the bill", async () => {
  const { write, finish, sim, ref } = await openPlatform();
  for (const args of [WEB_2, { uuid: "web-1", force: true }])
    expect(await write("delete_server", args)).toMatchObject({ outcome: "refused", reason: "conflict" });

  const plan = await write("delete_server", { ...WEB_2, force: true });
  expect(plan.confirm).toContain("with force");
  expect(plan.data).toMatchObject({
    affects: expect.arrayContaining([ref("blog")]),
    warnings: [expect.stringContaining("billed")],
  });
  sim.addApplication({ name: "late", server: sim.server("web-2") });
  expect(await finish(plan)).toMatchObject({ reason: "stale" });
});

test.each([
  ["exited", false, "ok"],
  ["running", true, "failed"],
])(
  "a proxy that was %s is restarted (fails: %s) with the outcome %s",
  async (status, proxyFails, outcome) => {
    const { write, finish, sim } = await openPlatform();
    sim.server("web-2").proxy.status = status;
    sim.server("web-2").sim.proxyFails = proxyFails;
    const plan = await write("restart_server_proxy", WEB_2);
    expect(plan).toMatchObject({ outcome: "planned", confirm: expect.stringContaining("web-2") });
    expect(await finish(plan)).toMatchObject({ outcome });
  },
);

test.each([
  ["update_server", { concurrent_builds: 4 }],
  ["update_server_proxy", { generate_exact_labels: true }],
])("%s does not restart the proxy by repeating its type", async (id, change) => {
  const { write, sim } = await openPlatform();
  expect((await write(id, { ...WEB_2, ...change, proxy_type: "traefik" })).outcome).toBe("ok");
  sim.settle();
  expect(happened(sim, "proxy_restarted")).toBe(false);
});

test("a cleanup spares volumes even where the server's setting would not, and reports a failure", async () => {
  const { run, sim } = await openPlatform();
  sim.server("web-2").settings.delete_unused_volumes = true;
  await run("run_docker_cleanup", WEB_2);
  expect([happened(sim, "images_pruned"), happened(sim, "volumes_pruned")]).toEqual([true, false]);

  sim.server("web-2").sim.cleanupFailure = "Error: daemon is not running";
  expect(await run("run_docker_cleanup", WEB_2)).toMatchObject({ outcome: "failed" });
});

test("turning a tunnel off shows the address that comes back, and its undo restores both", async () => {
  const { write, finish, undo, sim } = await openPlatform();
  const server = Object.assign(sim.server("web-2"), { ip: "ssh.example.com", ip_previous: "203.0.113.20" });
  server.settings.is_cloudflare_tunnel = true;
  const plan = await write("disable_cloudflare_tunnel", WEB_2);
  expect(plan.data.diff.rows).toContainEqual(["ip", "ssh.example.com", "203.0.113.20"]);
  expect((await undo(await finish(plan))).outcome).toBe("ok");
  expect([server.ip, server.settings.is_cloudflare_tunnel]).toEqual(["ssh.example.com", true]);
});

test("an environment named like a route is reached, with the engines that its record leaves out", async () => {
  const { read, write, sim } = await openPlatform();
  const created = await write("create_environment", { uuid: "webshop", name: "envs" });
  const environment = sim.state.projects[0].environments.at(-1);
  sim.addDatabase({ name: "events", engine: "clickhouse", environment });
  const args = { uuid: "webshop", environment_name_or_uuid: "envs" };
  expect((await read("get_environment", args)).data.resources).toMatchObject([{ name: "events" }]);
  expect(await write("delete_environment", args)).toMatchObject({ outcome: "refused", reason: "conflict" });
  expect(created.outcome).toBe("ok");
});

test("a project is deleted on a version without shared variables", async () => {
  const { run } = await openPlatform({ version: "4.0.0" }, ["lab"]);
  expect(await run("delete_project", { uuid: "lab" })).toMatchObject({ outcome: "ok" });
});

test("a project is not undone once it holds something", async () => {
  const { write, undo } = await openPlatform();
  const created = await write(...SEEDS.lab);
  await write("create_shared_environment_variable", { ...PRODUCTION, uuid: "lab", key: "A", value: "b" });
  expect(await undo(created)).toMatchObject({ outcome: "refused", reason: "stale" });
});

test("without read:sensitive, a key is replaced but not renamed, and overwriting a value is planned", async () => {
  const { write, run } = await openPlatform({ abilities: ["read", "write"] }, ["key", "team"]);
  expect(await write("update_private_key", { uuid: "ci", name: "x" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("read:sensitive"),
  });
  expect(await run("replace_private_key", { uuid: "ci", private_key: fakePrivateKey("new") })).toMatchObject({
    outcome: "ok",
    undoable: false,
  });
  expect(await write("update_shared_team_variable", { env_id: "API_KEY", value: "other" })).toMatchObject({
    outcome: "planned",
    undoable: false,
  });
});

test("an S3 test that fails inside a 200 is a failure", async () => {
  const { write, sim } = await openPlatform({}, ["bucket"]);
  const [storage] = sim.state.s3Storages.slice(-1);
  storage.sim.failure = `The key ${storage.key} is unknown.`;
  expect(await write("validate_s3_storage", { uuid: "vault" })).toMatchObject({ outcome: "failed" });
});

test("a repository may have a dot in its name", async () => {
  const { read, sim } = await openPlatform();
  sim.state.githubApps[0].sim.repositories.push("example/next.js");
  const args = { github_app_id: "example-deploys", owner: "example", repo: "next.js" };
  expect(await read("list_github_branches", args)).toMatchObject({ outcome: "ok" });
});
