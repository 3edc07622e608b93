import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { databaseUrl } from "../sandbox/coolify/index.ts";
import { caddyPrograms } from "./support/caddy.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { expectSameEndAfterEachKill } from "./support/kill.ts";
import { openLiveStack } from "./support/live-stack.ts";
import { openStack, rowsOf, scratchDir } from "./support/stack.ts";

const SERVER = { name: "web-3", server_type: "cx23", location: "fsn1" };
const APP = {
  name: "forum",
  repository: "https://github.com/example/forum",
  domain: "forum.example.com",
  database: "postgresql",
  variables: { NODE_ENV: "production", SESSION_SECRET: "{{generate}}" },
};

/** Each workflow with the simulator that gets each of its requests. */
const WORKFLOWS = [
  { id: "stack.provision_server", args: SERVER, sent: "coolify cloud cloud cloud coolify coolify" },
  { id: "stack.launch_app", args: APP, sent: "coolify coolify coolify coolify coolify cloud coolify" },
].map((workflow) => ({ ...workflow, sent: workflow.sent.split(" ") }));

async function openWorld(options) {
  const [hetzner, coolify] = await Promise.all([
    startTestHetzner(),
    startTestCoolify({ seedData: "empty", stepMs: 5 }),
  ]);
  coolify.server("localhost").ip = "203.0.113.10";
  hetzner.addZone({ name: "example.com" });
  const stack = openStack(
    {
      apps: { provider: "coolify", url: coolify.url, token: coolify.token, settleMs: 100 },
      prod: hetznerConnection(hetzner),
    },
    { env: { STACKHAND_PROBES: "off" }, ...options },
  );
  const settle = (result) => (result.outcome === "planned" ? stack.apply(result) : result);
  return {
    ...stack,
    hetzner,
    coolify,
    cloud: hetzner.cloud,
    run: async (id, args) => settle(await stack.write(id, args)),
    undo: async ({ change }) => settle(await stack.call("undo", { change })),
    writes: () =>
      [coolify, hetzner.cloud].flatMap(({ requests }) => requests.filter(({ mutating }) => mutating)),
  };
}

/** All that the workflows touch, without what differs by chance. */
function stateOf({ hetzner: { project }, coolify }) {
  const { state } = coolify;
  const names = (rows) => rows.map(({ name }) => name);
  const nameOf = (rows, id) => rows.find((row) => row.id === id)?.name;
  return {
    machines: project.servers.map(({ name, status, sim }) => [
      name,
      status,
      sim.sshKeys.map((id) => nameOf(project.ssh_keys, id)),
    ]),
    addresses: project.primary_ips.length,
    keys: [...names(project.ssh_keys), ...names(state.privateKeys)],
    firewalls: project.firewalls.map(({ name, rules, applied_to }) => [name, rules, applied_to.length]),
    records: project.zones[0].rrsets
      .filter(({ type }) => type === "A")
      .map(({ name, records }) => [name, records]),
    servers: state.servers.map(({ name, ip, settings }) => [
      name,
      project.primary_ips.some((each) => each.ip === ip),
      settings.is_usable,
    ]),
    projects: names(state.projects),
    databases: state.databases.map(({ name, status }) => [name, status]),
    applications: state.applications.map(({ name, status, fqdn, sim }) => [
      ...[name, status, fqdn, Object.keys(sim.runningEnv).sort()],
      state.databases.some((database) => databaseUrl(database) === sim.runningEnv.DATABASE_URL),
    ]),
  };
}

describe.each(WORKFLOWS)("$id", ({ id, args, sent }) => {
  let undisturbed = null;
  async function endState() {
    if (undisturbed) return undisturbed;
    const world = await openWorld();
    const result = await world.run(id, args);
    expect(result.outcome, result.message).toBe("ok");
    undisturbed = stateOf(world);
    return undisturbed;
  }
  const faultAt = (world, step, fault) => {
    const skip = sent.slice(0, step).filter((name) => name === sent[step]).length;
    return world[sent[step]].inject({ ...fault, mutating: true, skip });
  };

  test("is one plan, and undoes in reverse as one change", async () => {
    const world = await openWorld();
    const before = stateOf(world);
    const plan = await world.write(id, args);
    expect(plan, plan.message).toMatchObject({ outcome: "planned", undoable: true });
    expect(plan.data.steps.rows).toHaveLength(sent.length);
    expect(world.writes()).toEqual([]);

    const result = await world.apply(plan);
    expect(result, result.message).toMatchObject({ outcome: "ok", undoable: true });
    expect(world.writes()).toHaveLength(sent.length);
    expect((await world.write(id, args)).reason).toBe("conflict");

    const undoing = await world.call("undo", { change: result.change });
    expect(undoing.outcome, undoing.message).toBe("planned");
    const undone = await world.apply(undoing);
    expect(undone.outcome, undone.message).toBe("ok");
    expect(stateOf(world)).toEqual(before);
  });

  test("killed at each step, ends as an undisturbed run does", async () => {
    const kills = await expectSameEndAfterEachKill(async () => {
      const world = await openWorld();
      const plan = await world.write(id, args);
      return { stack: world, plan, stateOf: () => ({ ...stateOf(world), writes: world.writes().length }) };
    });
    expect(kills).toBe(sent.length);
  });

  test.each([...sent.keys()].slice(1))(
    "refused at step %i is resumed once, then undone whole",
    async (step) => {
      const expected = await endState();
      const world = await openWorld();
      const before = stateOf(world);
      faultAt(world, step, { kind: "reply", status: 403, body: { message: "No." } });
      const failed = await world.run(id, args);
      expect(failed, failed.message).toMatchObject({ outcome: "failed", undoable: true });

      const resumed = await world.run("stack.resume_change", { change: failed.change });
      expect(resumed.outcome, resumed.message).toBe("ok");
      expect(stateOf(world)).toEqual(expected);
      for (const again of [world.run("stack.resume_change", { change: failed.change }), world.undo(failed)]) {
        expect(await again).toMatchObject({
          reason: "conflict",
          message: expect.stringContaining(resumed.change),
        });
      }
      expect((await world.undo(resumed)).outcome).toBe("ok");
      expect(stateOf(world)).toEqual(before);
    },
  );
});

test.each([
  ["new server for coolify", "stack.provision_server"],
  ["create a server and add it to coolify", "stack.provision_server"],
  ["create a new app with a domain", "stack.launch_app"],
  ["deploy a new app from github with a database", "stack.launch_app"],
])("a search for %j offers the workflow", async (query, id) => {
  const { call } = await openWorld();
  const hits = rowsOf((await call("search_operations", { query, limit: 3 })).data);
  expect(hits.map((hit) => hit.id)).toContain(id);
});

test("a domain whose server could not be read is not blamed on the arguments", async () => {
  const { coolify, call, writes } = await openWorld();
  coolify.addApplication({ name: "forum" });
  coolify.inject({ kind: "reply", status: 403, body: { message: "No." }, path: "/servers", times: Infinity });
  expect(await call("expose", { domain: APP.domain, to: "forum" })).toMatchObject({
    reason: "permission_denied",
    message: expect.stringContaining('"apps" could not be read'),
  });
  expect(writes()).toEqual([]);
});

describe("stack.provision_server", () => {
  test("takes its settings and firewalls from another server, unless those would keep Coolify out", async () => {
    const { hetzner, write, run, undo } = await openWorld();
    const { project } = hetzner;
    const rules = [{ direction: "in", protocol: "tcp", port: "22", source_ips: ["192.0.2.0/24"] }];
    await run("hetzner.create_server", {
      name: "web-2",
      server_type: "cx33",
      location: "nbg1",
      image: "debian-12",
    });
    await run("hetzner.create_firewall", { name: "office", rules });
    await run("hetzner.apply_firewall_to_resources", { id: "office", apply_to: ["web-2"] });
    const args = { name: "web-3", like: "web-2" };
    const firewalls = () => project.firewalls.map(({ name, applied_to }) => [name, applied_to.length]);

    for (const more of [{}, { ssh_from: ["198.51.100.0/24"] }, { firewalls: [], ssh_from: ["::/0"] }]) {
      const refused = await write("stack.provision_server", { ...args, ...more });
      expect(refused.message).toContain('Pass "ssh_from" with 203.0.113.10/32');
    }
    expect((await write("stack.provision_server", { name: "web-3" })).message).toContain(
      'a server as "like"',
    );
    const beside = await run("stack.provision_server", { ...args, ssh_from: ["203.0.113.10/32"] });
    expect(beside.outcome, beside.message).toBe("ok");
    expect(hetzner.server("web-3")).toMatchObject({ server_type: "cx33", location: "nbg1" });
    expect(firewalls()).toEqual([
      ["office", 2],
      ["web-3", 1],
    ]);
    expect((await undo(beside)).outcome).toBe("ok");

    await run("hetzner.add_firewall_rule", { id: "office", ...rules[0], source_ips: ["203.0.113.0/24"] });
    const plan = await write("stack.provision_server", { ...args, firewalls: ["office"] });
    expect(plan.confirm, plan.message).toContain("(cx33, debian-12, nbg1)");
    expect((await run("stack.provision_server", args)).outcome).toBe("ok");
    expect(firewalls()).toEqual([["office", 2]]);
  });

  test("says what each difference belongs to, and names the new server", async () => {
    const world = await openWorld();
    const named = ({ data }) =>
      rowsOf(data.diff).flatMap(({ ref, operation, field }) => (field === "name" ? (ref ?? operation) : []));
    const plan = await world.write("stack.provision_server", SERVER);
    expect(named(plan)).toEqual([
      "coolify.create_private_key",
      "hetzner.create_ssh_key",
      "hetzner.create_firewall",
      "hetzner.create_server",
    ]);
    const result = await world.apply(plan);
    const registered = `apps/coolify_server/${world.coolify.server("web-3").uuid}`;
    expect(result.data.ref).toBe(registered);
    expect(named(result)).toMatchObject({ 0: "coolify.create_private_key", 4: registered });
  });

  test("its undo does not say that the machine stays, as removing it from Coolify alone does", async () => {
    const world = await openWorld();
    const { change } = await world.run("stack.provision_server", SERVER);
    const saysItStays = ({ data }) => data.warnings.join().includes("The machine is not deleted");
    expect(saysItStays(await world.write("coolify.delete_server", { uuid: "web-3" }))).toBe(true);
    const plan = await world.call("undo", { change });
    expect([plan, await world.apply(plan)].map(saysItStays)).toEqual([false, false]);
  });

  test("its undo waits for the undo of what was launched on it", async () => {
    const world = await openWorld();
    const provisioned = await world.run("stack.provision_server", SERVER);
    const launched = await world.run("stack.launch_app", { ...APP, server: "web-3" });
    expect((await world.undo(provisioned)).message).toContain("or undo the change that made them");
    expect((await world.undo(launched)).outcome).toBe("ok");
    expect((await world.undo(provisioned)).outcome).toBe("ok");
  });

  test("and stack.launch_app are found with the arguments that most calls need", async () => {
    const { call } = await openWorld();
    const { args } = (await call("search_operations", { query: "stack.provision_server" })).data;
    expect(args.properties.ssh_from.items.anyOf).toEqual([
      { type: "string", format: "cidrv4" },
      { type: "string", format: "cidrv6" },
    ]);
    const [launch] = rowsOf((await call("search_operations", { query: "launch an app with a domain" })).data);
    expect(launch.args).toMatch(/domain\?.*, repository\?, image\?, server\?, database\?.*, variables\?/);
  });

  test("shows the price of the server and its address, and no key", async () => {
    const world = await openWorld();
    const plan = await world.write("stack.provision_server", SERVER);
    const single = await world.write("hetzner.create_server", { ...SERVER, image: "ubuntu-24.04" });
    expect(plan.data.price).toEqual(single.data.price);
    const result = await world.apply(plan);

    const { private_key } = world.coolify.state.privateKeys.at(-1);
    expect(JSON.stringify([plan, result])).not.toContain(private_key.split("\n")[4]);
    const file = join(scratchDir(), "key");
    writeFileSync(file, `${private_key}\n`, { mode: 0o600 });
    const derived = execFileSync("ssh-keygen", ["-y", "-f", file], { encoding: "utf8" });
    expect(derived.trim()).toBe(world.hetzner.project.ssh_keys[0].public_key);
  });

  test("is not resumed while it is unknown whether the server was bought", async () => {
    const world = await openWorld();
    world.cloud.inject({ kind: "drop", method: "POST", path: "/servers" });
    const { change, outcome } = await world.run("stack.provision_server", SERVER);
    expect(outcome).toBe("indeterminate");
    expect(await world.write("stack.resume_change", { change })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("is not known yet"),
    });
  });

  test("of two plans that resume it, one runs", async () => {
    const world = await openWorld();
    world.cloud.inject({ kind: "reply", status: 403, method: "POST", path: "/servers" });
    const { change } = await world.run("stack.provision_server", SERVER);
    const plans = [
      await world.write("stack.resume_change", { change }),
      await world.write("stack.resume_change", { change }),
    ];
    const results = await Promise.all(plans.map((plan) => world.apply(plan)));
    expect(results.map(({ outcome }) => outcome).sort()).toEqual(["ok", "refused"]);
    expect(results.find(({ outcome }) => outcome === "refused").undoable).toBeFalsy();
    expect(world.hetzner.project.servers).toHaveLength(1);
  });

  test("goes on after a failed validation without a second bill", async () => {
    const world = await openWorld();
    world.coolify.state.newHosts = "unreachable";
    const { change, outcome } = await world.run("stack.provision_server", SERVER);
    expect(outcome).toBe("failed");
    world.coolify.server("web-3").sim.host = "no_docker";
    const plan = await world.write("stack.resume_change", { change });
    expect(plan.data.price).toBeUndefined();
    expect(rowsOf(plan.data.steps)).toMatchObject([{ operation: "coolify.validate_server" }]);
    expect((await world.apply(plan)).outcome).toBe("ok");
  });
});

describe("stack.launch_app", () => {
  test.skipIf(caddyPrograms.length === 0)("ends with a site that answers, and shows no secret", async () => {
    const { write, apply, call, coolify } = await openLiveStack();
    const plan = await write("stack.launch_app", APP);
    const result = await apply(plan);
    expect(result, result.message).toMatchObject({
      outcome: "ok",
      data: { url: "https://forum.example.com/", status: 200 },
    });
    const { DATABASE_URL, SESSION_SECRET } = coolify.application("forum").sim.runningEnv;
    for (const secret of [new URL(DATABASE_URL).password, SESSION_SECRET]) {
      expect(JSON.stringify([plan, result])).not.toContain(secret);
    }
    expect((await call("diagnose", { target: APP.domain })).data.findings.rows).toEqual([]);
  });

  test("makes nothing twice, by a second plan or by a repeat after a failure", async () => {
    const world = await openWorld();
    const plans = [await world.write("stack.launch_app", APP), await world.write("stack.launch_app", APP)];
    world.coolify.inject({ kind: "reply", status: 403, path: "/applications/public" });
    expect((await world.apply(plans[0])).outcome).toBe("failed");
    expect((await world.apply(plans[1])).reason).toBe("stale");
    expect((await world.write("stack.launch_app", APP)).reason).toBe("conflict");
    expect(world.coolify.state.databases).toHaveLength(1);
  });

  test("plans a shared variable, and undoes what is left of it", async () => {
    const world = await openWorld();
    const before = stateOf(world);
    const plan = await world.write("stack.launch_app", {
      name: "ci",
      image: "nginx",
      variables: { REGION: "{{team.REGION}}" },
    });
    expect(plan.data.dangers.join()).toContain("{{team.REGION}}");
    const result = await world.apply(plan);
    expect(result.outcome, result.message).toBe("ok");
    expect((await world.run("coolify.delete_application", { uuid: "ci" })).outcome).toBe("ok");
    const undone = await world.undo(result);
    expect(undone.outcome, undone.message).toBe("ok");
    expect(stateOf(world)).toEqual(before);
  });

  test("from an image into an existing project needs no plan", async () => {
    const world = await openWorld({ capability: "write" });
    const result = await world.write("stack.launch_app", {
      name: "hello",
      image: "nginx:1.27",
      port: 80,
      project: "default",
    });
    expect(result.outcome, result.message).toBe("ok");
    expect(world.coolify.application("hello")).toMatchObject({
      docker_registry_image_tag: "1.27",
      fqdn: null,
    });
  });

  test.each([
    [{ image: "nginx" }, '"repository" or "image"'],
    [{ variables: { DATABASE_URL: "mine" } }, "Leave it out"],
    [{ domain: "https://forum.example.com/x" }, "is not a domain"],
    [{ server: "nowhere" }, "nowhere"],
    [{ github_app: "nope" }, "nope"],
    [{ variables: { "BAD KEY": "1" } }, "BAD KEY"],
  ])("refuses %j before anything is made", async (change, cause) => {
    const world = await openWorld();
    expect(await world.write("stack.launch_app", { ...APP, ...change })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining(cause),
    });
    expect(world.writes()).toEqual([]);
  });
});
