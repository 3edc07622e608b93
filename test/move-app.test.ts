import { describe, expect, onTestFinished, test, vi } from "vitest";
import { databaseUrl } from "../sandbox/coolify/index.ts";
import { caddyPrograms, plainServer, startBackend, startCaddy } from "./support/caddy.ts";
import { startTestCaddyUi } from "./support/caddyui.ts";
import { ORIGIN, openCdnStack } from "./support/cdn-stack.ts";
import { applyUntilKilled, expectSameEndAfterEachKill, finishChange } from "./support/kill.ts";
import { proxyRoute } from "./support/live-stack.ts";
import { forwardedPorts } from "./support/loopback-guard.mjs";
import { POLL } from "./support/scenario.ts";
import { openStackIn, rowsOf } from "./support/stack.ts";
import { ADDRESSES, openTwoServers, SHOP_URL } from "./support/two-servers.ts";

const SECRET = "correct-horse-battery-staple";
const WWW_URL = "http://www.example.com";
const NO_PROBES = { STACKHAND_PROBES: "off" };

const expectOk = (result) => expect(result.outcome, result.message).toBe("ok");
const titlesOf = (result) => rowsOf(result.data.steps).map(({ title }) => title);

const labelsOf = (app) => String(Buffer.from(app.custom_labels ?? "", "base64")).replaceAll(app.uuid, "<id>");

async function addLabel({ original, call, write, apply }) {
  expectOk(await call("deploy", { targets: ["shop"] }));
  const custom_labels = `${Buffer.from(original.custom_labels, "base64")}\ncom.example.team=shop`;
  expectOk(await apply(await write("coolify.update_application", { uuid: "shop", custom_labels })));
}

test("moves an application and back while visitors see no error, with its commit, variables, labels, tasks and tags", async () => {
  const shop = { fqdn: `${SHOP_URL},${WWW_URL}`, env: { SESSION_SECRET: SECRET }, tags: ["storefront"] };
  const world = await openTwoServers({ shop });
  const { coolify, hetzner, zone, original, call, apply, underLoad, stateOf } = world;
  hetzner.addRrset(zone, { name: "www", type: "CNAME", records: ["shop.example.com."] });
  coolify.addTask(original, { name: "nightly" });
  await addLabel(world);
  const { currentImage } = original.sim;
  const labels = labelsOf(original);
  original.sim.headCommit = "f".repeat(40);
  const before = stateOf();

  const plan = await world.move();
  expect(plan.data.dangers.join(), plan.message).toContain(`new id`);
  const moving = await underLoad(() => apply(plan), [SHOP_URL, WWW_URL]);
  expectOk(moving.result);
  expect(Object.keys(moving.counts).sort()).toEqual(["web-1 200", "web-2 200"]);
  expect(JSON.stringify([plan, moving.result])).not.toContain(SECRET);
  expect(moving.result.next.map(({ tool }) => tool)).toEqual(["undo"]);

  const [was] = before.applications;
  expect(stateOf().applications).toEqual([
    { ...was, name: "shop-old", domains: null, containers: [], tags: [], tasks: [["nightly", false]] },
    { ...was, server: "web-2" },
  ]);
  expect([world.recordOf("shop"), world.recordOf("www", "CNAME")]).toEqual([
    ADDRESSES["web-2"],
    "shop.example.com.",
  ]);
  const copy = coolify.application("shop");
  const [container] = coolify.containersOf(copy);
  expect(copy.sim.currentImage).toBe(currentImage);
  expect(container).toMatchObject({
    env: { SESSION_SECRET: SECRET },
    labels: { "com.example.team": "shop" },
  });
  expect(JSON.stringify(container.labels)).not.toContain(original.uuid);
  expect([original, copy].map(({ settings }) => settings.is_auto_deploy_enabled)).toEqual([false, true]);
  for (const target of ["shop", "shop.example.com"])
    expect((await call("get", { target })).data.ref).toBe(`apps/application/${copy.uuid}`);

  const undoing = await underLoad(() => world.undo(moving.result), [SHOP_URL, WWW_URL]);
  expectOk(undoing.result);
  expect(Object.keys(undoing.counts).sort()).toEqual(["web-1 200", "web-2 200"]);
  expect(stateOf()).toEqual(before);
  expect([original.sim.currentImage, labelsOf(original)]).toEqual([currentImage, labels]);
});

test("killed at each step, ends as an undisturbed move does", async () => {
  const kills = await expectSameEndAfterEachKill(async () => {
    const world = await openTwoServers({ env: NO_PROBES });
    await addLabel(world);
    const stateOf = () => [world.stateOf(), labelsOf(world.coolify.application("shop"))];
    return { stack: world, plan: await world.move(), stateOf };
  });
  expect(kills).toBeGreaterThanOrEqual(8);
}, 180_000);

describe("with a volume", () => {
  const files = {
    "": { mode: 0o750, uid: 1000, gid: 1000 },
    "orders.db": { mode: 0o600, uid: 1000, gid: 50, content: Buffer.from("order 1\n".repeat(50_000)) },
  };
  const filesOn = (engine) => engine.state.volumes.find(({ name }) => name === "shop-data")?.files;

  async function openWithVolume(options) {
    const world = await openTwoServers({ docker: true, ...options });
    world.coolify.addVolume(world.original, { name: "shop-data", mount_path: "/data" });
    world.engines[0]?.addVolume("shop-data", { files });
    return world;
  }

  test("stops first and says so, carries the data, and is not undone while the copy runs on it", async () => {
    const { move, apply, undo, call, engines, stateOf } = await openWithVolume();
    const before = stateOf();
    const plan = await move();
    expect(plan.data?.dangers[0], plan.message).toMatch(/is down while its volumes are copied/);
    expect(titlesOf(plan).join("\n")).toMatch(/^set name on application "shop".*^stop application/ms);
    const moved = await apply(plan);
    expectOk(moved);
    expect(engines.map(filesOn)).toEqual([files, files]);
    expect(stateOf().applications[1]).toEqual({ ...before.applications[0], server: "web-2" });

    expect(await undo(moved)).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("move it back"),
    });
    expectOk(await call("control", { action: "stop", targets: ["shop"] }));
    expectOk(await undo(moved));
    expect(stateOf()).toEqual(before);
  });

  test("the copy of a volume names all its obstacles at once", async () => {
    const { write, engines } = await openWithVolume();
    engines[1].addVolume("shop-data");
    const args = { volume: "shop-data", from: "box-1" };
    const { message } = await write("docker.copy_volume", args, { connection: "box-2" });
    expect(message).toMatch(/can write to shop-data.*has a volume shop-data already/);
  });

  // The sixth write makes the empty volume, and the eighth fills it.
  test.each([6, 8])("killed at write %i, in the middle of the copy, makes it again", async (nth) => {
    const world = await openWithVolume({ env: NO_PROBES });
    const plan = await world.move();
    expect(await applyUntilKilled(world, plan, nth)).toBe(true);
    expect((await world.call("changes", { change: plan.change })).message).toContain("not known to be whole");
    expectOk(await finishChange(world, plan));
    expect(world.engines.map(filesOn)).toEqual([files, files]);
    const names = world.engines.flatMap(({ state }) => state.containers.map(({ name }) => name));
    expect(names.filter((name) => name.startsWith("stackhand-"))).toEqual([]);
  });
});

describe("refuses, before anything is written,", () => {
  const addVolume = ({ coolify, original }, fields) =>
    coolify.addVolume(original, { name: "shop-data", mount_path: "/data", ...fields });
  const addVariable = ({ coolify, original }, key, value) => coolify.addEnv(original, { key, value });
  const addDatabase = ({ coolify, servers }) => coolify.addDatabase({ name: "shop-db", server: servers[0] });
  const addNeighbour = ({ coolify, servers }, fields) =>
    coolify.addApplication({ name: "api", fqdn: null, server: servers[0], ...fields });
  const setOnShop =
    (fields) =>
    ({ original }) =>
      Object.assign(original, fields);

  test.each([
    [
      "a database on the old network",
      (world) => addVariable(world, "DATABASE_URL", databaseUrl(addDatabase(world))),
      /lose shop-db \(DATABASE_URL\).*#external_db_url/,
    ],
    [
      "the same in a connection string",
      (world) => addVariable(world, "DSN", `host=${addDatabase(world).uuid} user=shop`),
      /lose shop-db \(DSN\)/,
    ],
    [
      "a container that Coolify does not know",
      (world) => addVariable(world, "SMTP_HOST", "mailer"),
      /SMTP_HOST, a name that only means something on web-1/,
    ],
    [
      "a neighbour that uses its alias",
      (world) => {
        world.original.custom_network_aliases = "store";
        addNeighbour(world, { env: { SHOP: "http://store:3000" } });
      },
      /"api" reaches "shop" on its present server, through SHOP/,
    ],
    [
      "a name whose zone is not connected",
      setOnShop({ fqdn: `${SHOP_URL},http://shop.example.org` }),
      /shop.example.org cannot follow.*Connect its DNS provider/,
    ],
    [
      "a name that leads to an unknown proxy",
      ({ zone }) => Object.assign(zone.rrsets.at(-1).records[0], { value: "127.0.0.99" }),
      /leads it to 127.0.0.99/,
    ],
    [
      "a domain with another application's path",
      (world) => addNeighbour(world, { fqdn: `${SHOP_URL}/api` }),
      /would take shop.example.com from apps/,
    ],
    [
      "a firewall that closes the new server",
      ({ hetzner }) =>
        hetzner.addFirewall({
          name: "closed",
          rules: [],
          applied_to: [{ type: "server", server: { id: hetzner.server("web-2").id } }],
        }),
      /closes port 80 of web-2 to visitors/,
    ],
    [
      "a port that is taken",
      (world) => {
        world.original.ports_mappings = "8080:3000";
        addNeighbour(world, { server: world.servers[1], ports_mappings: "8080:80" });
      },
      /has port 8080 of web-2/,
    ],
    ["a volume without Docker", addVolume, /needs a Docker connection to web-1.*\["\/data"\] to "leave"/],
    [
      "a directory of the server",
      (world) => addVolume(world, { host_path: "/srv/shop" }),
      /mounts \/srv\/shop from its server/,
    ],
    ["a compose application", setOnShop({ build_pack: "dockercompose" }), /runs a compose file/],
    ["a stopped application", setOnShop({ status: "exited:unhealthy" }), /is exited.*Start it first/],
    ["a database", addDatabase, /only moves Coolify's applications/, { app: "shop-db" }],
    ["an unknown server", () => {}, /not a server of "apps", which has web-1, web-2/, { to: "web-3" }],
    ["its own server", () => {}, /is on web-1 already/, { to: "web-1" }],
    ["a path that is no mount", addVolume, /takes these mount paths: \/data/, { leave: ["/dta"] }],
  ])("%s", async (_, given, cause, args) => {
    const world = await openTwoServers();
    given(world);
    expect(await world.move(args)).toMatchObject({
      outcome: "refused",
      message: expect.stringMatching(cause),
    });
    expect(world.coolify.requests.filter(({ mutating }) => mutating)).toEqual([]);
  });
});

test("leaves DNS and the original alone if the copy does not answer, and the undo removes the copy", async () => {
  const { move, apply, undo, stateOf, recordOf, coolify, original } = await openTwoServers();
  coolify.addTask(original, { name: "mail / invoices" });
  const before = stateOf();
  const plan = await move();
  original.docker_registry_image_tag = "unhealthy";
  const result = await apply(plan);
  expect(result.message).toMatch(/Step 4 .*no visitor was led there/);
  expect([recordOf("shop"), stateOf().applications[0]]).toEqual([ADDRESSES["web-1"], before.applications[0]]);
  expect(stateOf().applications[1].tasks).toEqual([["mail / invoices", false]]);
  expectOk(await undo(result));
  expect(stateOf()).toEqual(before);
});

describe("after a TTL that outlasts the process", () => {
  async function interruptMove() {
    const world = await openTwoServers({ ttl: 600 });
    const { change } = await world.apply(await world.move(), { wait: 0 });
    const later = openStackIn(world.env);
    await expect
      .poll(async () => (await later.call("changes", { change, wait: 0 })).data.waits_until, POLL)
      .toBeDefined();
    await world.engine.close();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000, shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const containers = () => world.stateOf().applications.map((each) => each.containers);
    return { ...world, containers, resume: () => later.write("stack.resume_change", { change }) };
  }

  test("the move is resumed without a second approval", async () => {
    const { resume, containers } = await interruptMove();
    expect(containers()).toEqual([["running"], ["running"]]);
    expectOk(await resume());
    expect(containers()).toEqual([[], ["running"]]);
  });

  test("the original keeps running if the record was pointed back", async () => {
    const { resume, containers, zone } = await interruptMove();
    zone.rrsets.at(-1).records[0].value = ADDRESSES["web-1"];
    expect(await resume()).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("no longer holds"),
    });
    expect(containers()).toEqual([["running"], ["running"]]);
  });
});

test("plans the restart for a certificate, both families' records, and a volume that stays behind", async () => {
  const { move, coolify, hetzner, zone, original } = await openTwoServers({ env: NO_PROBES });
  original.fqdn = "https://shop.example.com";
  coolify.addVolume(original, { name: "shop-cache", mount_path: "/cache" });
  hetzner.addRrset(zone, {
    name: "shop",
    type: "AAAA",
    records: ["2001:db8::1"],
  });
  const plan = await move({ to: `prod/server/${hetzner.server("web-2").id}`, leave: ["/cache"] });
  expect(titlesOf(plan).slice(-5)).toEqual(
    [/AAAA/, /^point .* at 127.0.0.20/, /^restart .* certificates/, /^take the domains/, /^stop/].map(
      (each) => expect.stringMatching(each),
    ),
  );
  expect(plan.data.dangers.join()).toMatch(/runs on both servers.*\/cache stays behind.*meet a TLS error/);
});

test.skipIf(caddyPrograms.length === 0)(
  "points a route of Caddy at the new server's port, and back",
  async () => {
    const backend = await startBackend("shop");
    await Promise.all(Object.values(ADDRESSES).map((ip) => backend.listenAlsoOn(ip)));
    const [from, to] = Object.values(ADDRESSES).map((ip) => `${ip}:${backend.port}`);
    const caddy = await startCaddy(caddyPrograms.at(-1), {
      json: plainServer([proxyRoute("store.example.com", from)]),
    });
    const edge = { provider: "caddy", persist: "resume", url: caddy.adminUrl };
    const { move, apply, undo, original, stateOf } = await openTwoServers({ connections: { edge } });
    Object.assign(original, { fqdn: null, ports_mappings: `${backend.port}:3000` });
    const before = [stateOf(), await caddy.config()];

    const moved = await apply(await move());
    expectOk(moved);
    expect(JSON.stringify(await caddy.config())).toContain(to);
    expect(titlesOf(moved).at(-1)).toBe("stop application shop-old");
    expectOk(await undo(moved));
    expect([stateOf(), await caddy.config()]).toEqual(before);
  },
);

test("points only that backend of a CaddyUI host at the new server which leads to the application", async () => {
  const caddyui = await startTestCaddyUi();
  const extra_upstreams = JSON.stringify([`${ADDRESSES["web-1"]}:8080`]);
  caddyui.addProxyHost({
    domains: "store.example.com",
    forward_host: "192.0.2.9",
    forward_port: 8080,
    extra_upstreams,
  });
  const tools = { provider: "caddyui", url: caddyui.url, token: caddyui.token };
  const { move, original } = await openTwoServers({ connections: { tools }, env: NO_PROBES });
  Object.assign(original, { fqdn: null, ports_mappings: "8080:3000" });
  const plan = await move();
  const changed = rowsOf(plan.data.diff).filter(({ ref }) => ref?.startsWith("tools/"));
  expect(changed).toMatchObject([
    { field: "extra_upstreams", after: expect.stringContaining(`${ADDRESSES["web-2"]}:8080`) },
  ]);
});

test("behind Cloudflare's proxy, moves the origin and keeps the name proxied", async () => {
  const { coolify, zone, write, apply, point } = await openCdnStack();
  const server = coolify.addServer({ name: "web-2", ip: ADDRESSES["web-2"] });
  const { ip } = server;
  // A loopback address only goes into a record if the server's other names have it.
  coolify.addApplication({ name: "blog", fqdn: "https://blog.example.com", server });
  point("blog", ip);
  for (const port of [80, 443]) forwardedPorts.set(`${ip}:${port}`, forwardedPorts.get(`${ORIGIN}:${port}`));
  const plan = await write("stack.move_app", { app: "shop.example.com", to: "web-2" });
  expect(plan.data?.dangers.join(), plan.message).toMatch(/runs on both servers/);
  expectOk(await apply(plan));
  expect(zone.records.filter(({ name }) => name === "shop.example.com")).toMatchObject([
    { content: ip, proxied: true },
  ]);
});
