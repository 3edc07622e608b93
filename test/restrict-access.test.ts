import { describe, expect, test } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { expectSameEndAfterEachKill } from "./support/kill.ts";
import { robotConnection, startTestRobot } from "./support/robot.ts";
import { openStack, rowsOf } from "./support/stack.ts";
import { openWholeDemo } from "./support/whole-demo.ts";

const ID = "stack.restrict_access";
const OFFICE = "192.0.2.7/32";
const EVERYONE = ["0.0.0.0/0", "::/0"];
const tcp = (port, source_ips = EVERYONE) => ({ direction: "in", protocol: "tcp", port, source_ips });
const byLabel = (selector) => [{ type: "label_selector", label_selector: { selector } }];
const byId = ({ id }) => [{ type: "server", server: { id } }];

/** The cloud servers `one` and `two`, which have a label in common, and whatever else is asked for. */
async function open({ withCoolify = false, withRobot = false } = {}) {
  const [hetzner, coolify, robot] = await Promise.all([
    startTestHetzner(),
    withCoolify && startTestCoolify({ seedData: "empty" }),
    withRobot && startTestRobot(),
  ]);
  const [one, two] = ["one", "two"].map((name, index) =>
    hetzner.addServer({ name, ipv4: `203.0.113.${index + 1}`, labels: { env: "prod" } }),
  );
  const stack = openStack({
    prod: hetznerConnection(hetzner),
    ...(coolify && { apps: { provider: "coolify", url: coolify.url, token: coolify.token } }),
    ...(robot && { metal: robotConnection(robot) }),
  });
  const plan = (args) => stack.write(ID, { port: 22, allow: ["192.0.2.7"], ...args });
  const firewalls = () => hetzner.project.firewalls;
  return {
    ...{ ...stack, hetzner, coolify, robot, one, two, plan },
    async restrict(args, outcome = "ok") {
      const planned = await plan(args);
      expect(planned.outcome, planned.message).toBe("planned");
      const result = await stack.apply(planned);
      expect(result.outcome, result.message).toBe(outcome);
      return result;
    },
    sources: (server, port, protocol) => sourcesAt(firewalls(), server, port, protocol),
    rules: () =>
      firewalls().map(({ name, rules }) => [name, rules.map((each) => `${each.port} ${each.source_ips}`)]),
  };
}

/** Who reaches a port, worked out from the simulator's own rows. */
function sourcesAt(firewalls, server, port, protocol = "tcp") {
  const isBound = (binding) =>
    binding.server?.id === server.id || binding.label_selector?.selector === `env=${server.labels.env}`;
  const own = firewalls.filter(({ applied_to }) => applied_to.some(isBound));
  const covers = (rule) => {
    const [from, to = from] = (rule.port ?? "any").replace("any", "1-65535").split("-").map(Number);
    return rule.direction === "in" && rule.protocol === protocol && from <= port && port <= to;
  };
  const rules = own.flatMap(({ rules }) => rules).filter(covers);
  return own.length === 0 ? EVERYONE : [...new Set(rules.flatMap(({ source_ips }) => source_ips))].sort();
}

/** Whether Robot's filter accepts a new TCP connection. The first rule that matches decides. */
function passes({ firewall }, source, port) {
  const version = source.includes(":") ? "ipv6" : "ipv4";
  if (firewall.status !== "active" || (version === "ipv6" && !firewall.filter_ipv6)) return true;
  const rule = firewall.rules.input.find(({ ip_version, src_ip, dst_port, tcp_flags }) => {
    const [from, to = from] = (dst_port ?? "0-65535").split("-").map(Number);
    const fits = (ip_version ?? version) === version && (src_ip ?? source) === source;
    return fits && from <= port && port <= to && tcp_flags !== "ack";
  });
  return rule?.action === "accept";
}

test("on the demo, SSH is restricted on cloud and dedicated servers, and Coolify keeps its way in", async () => {
  const { write, apply, undo, hetzner, robot } = await openWholeDemo();
  const plan = await write(ID, { port: 22, allow: ["192.0.2.7"] });
  expect(plan.confirm, plan.message).toBe(
    "restrict port 22 to 192.0.2.7/32 on web-1, web-2, tools, db-1, db-2",
  );
  expect(plan.data.warnings.join(" ")).toContain("Coolify connects from there over SSH to web-2");
  const result = await apply(plan);
  expect(result.outcome, result.message).toBe("ok");
  expect(result.unchecked).toBeUndefined();

  const ssh = () => sourcesAt(hetzner.project.firewalls, hetzner.server("web-2"), 22);
  expect(ssh()).toEqual([OFFICE, "203.0.113.10/32"]);
  const visitors = ["192.0.2.7", "192.0.2.8", "2001:db8::1"];
  for (const name of ["db-1", "db-2"]) {
    expect(visitors.map((source) => passes(robot.server(name), source, 22))).toEqual([true, false, false]);
    expect(passes(robot.server(name), "2001:db8::1", 80)).toBe(true);
  }
  expect(["db-1", "db-2"].map((name) => passes(robot.server(name), "192.0.2.8", 80))).toEqual([false, true]);

  expect((await undo(result)).outcome).toBe("ok");
  expect([ssh(), robot.server("db-2").firewall.status]).toEqual([["192.0.2.0/28"], "disabled"]);
});

describe("Hetzner Cloud", () => {
  test("the port leaves every rule of every firewall, and its neighbours stay", async () => {
    const { hetzner, one, two, restrict, plan, sources, rules, undo } = await open();
    hetzner.addFirewall({
      name: "all",
      rules: [tcp("20-23"), tcp("22", ["::/0"])],
      applied_to: byLabel("env=prod"),
    });
    hetzner.addFirewall({ name: "partner", rules: [tcp("any", ["198.51.100.0/24"])], applied_to: byId(two) });
    const before = rules();
    const result = await restrict();
    expect([sources(one, 22), sources(two, 22)]).toEqual([[OFFICE], [OFFICE]]);
    for (const port of [20, 21, 23]) expect(sources(one, port)).toEqual(EVERYONE);
    for (const port of [1, 24, 65535]) expect(sources(two, port)).toEqual(["198.51.100.0/24"]);

    const written = rules();
    expect((await plan()).outcome).toBe("ok");
    expect(rules()).toEqual(written);
    expect((await undo(result)).outcome).toBe("ok");
    expect(rules()).toEqual(before);
  });

  test("a machine that shares the firewall and was not named neither loses nor gains access", async () => {
    const { hetzner, one, two, restrict, sources, rules, undo } = await open();
    hetzner.addFirewall({
      name: "all",
      rules: [tcp("22-80", ["198.51.100.0/24"])],
      applied_to: byLabel("env=prod"),
    });
    const before = rules();
    const result = await restrict({ servers: ["one"], allow: ["192.0.2.7", "2001:DB8::/48"] });
    expect([sources(one, 22), sources(two, 22)]).toEqual([[OFFICE, "2001:db8::/48"], ["198.51.100.0/24"]]);
    expect(sources(one, 80)).toEqual(["198.51.100.0/24"]);
    expect((await undo(result)).outcome).toBe("ok");
    expect(rules()).toEqual(before);
  });

  test("a machine without a firewall keeps all else open, and a closed port is only opened by name", async () => {
    const { hetzner, one, two, restrict, plan, sources } = await open();
    hetzner.addFirewall({ name: "web", rules: [tcp("443")], applied_to: byId(two) });
    await restrict({ port: 5432 });
    expect([sources(one, 5432), sources(two, 5432)]).toEqual([[OFFICE], []]);
    for (const [port, protocol] of [[1], [5431], [5433], [65535], [53, "udp"], [1, "icmp"]])
      expect(sources(one, port, protocol)).toEqual(EVERYONE);

    await restrict({ port: 5432, servers: ["two"] });
    expect([sources(two, 5432), sources(two, 22)]).toEqual([[OFFICE], []]);
    expect((await plan({ allow: ["0.0.0.0/0"] })).message).toContain("is everyone");
    expect((await plan({ allow: ["office"] })).message).toContain("not an address");
  });

  test("a load balancer keeps its way in, unless it uses the private network", async () => {
    const { hetzner, one, two, restrict, sources } = await open();
    const health_check = { protocol: "tcp", port: 8080, interval: 15, timeout: 10, retries: 3 };
    const { public_net: net } = hetzner.addLoadBalancer({
      services: [{ protocol: "tcp", listen_port: 80, destination_port: 8080, health_check }],
      targets: [...byId(one), { ...byId(two)[0], use_private_ip: true }],
    });
    net.ipv4.ip = "203.0.113.40";
    await restrict({ port: 8080 });
    expect([sources(one, 8080), sources(two, 8080)]).toEqual([
      expect.arrayContaining([OFFICE, "203.0.113.40/32"]),
      [OFFICE],
    ]);
  });

  test("a firewall that opens the port after the plan was made leaves it unverified", async () => {
    const { hetzner, one, plan, apply } = await open();
    const planned = await plan();
    hetzner.addFirewall({ name: "late", rules: [tcp("22", ["::/0"])], applied_to: byId(one) });
    const result = await apply(planned);
    expect(result.outcome).toBe("unverified");
    expect(result.message).toContain("on one, port 22 is open to everyone");
  });
});

describe("Coolify", () => {
  test("must have a known address, on the SSH port that it uses", async () => {
    const { coolify, one, two, plan, restrict, sources } = await open({ withCoolify: true });
    coolify.addServer({ name: "worker", ip: "203.0.113.2", port: 2222 });
    expect(await plan({ port: 2222 })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining('Pass "coolify_addresses"'),
    });
    await restrict({ port: 2222, coolify_addresses: ["198.51.100.9"] });
    expect([sources(one, 2222), sources(two, 2222)]).toEqual([[OFFICE], [OFFICE, "198.51.100.9/32"]]);
    await restrict();
    expect(sources(two, 22)).toEqual([OFFICE]);
  });

  test("gets its servers' reports on port 8000, and a server that no firewall covers is not claimed", async () => {
    const { coolify, one, restrict, sources } = await open({ withCoolify: true });
    coolify.server("localhost").ip = "203.0.113.1";
    const { uuid } = coolify.addServer({ name: "rented", ip: "198.51.100.50" });
    const result = await restrict({ port: 8000 }, "accepted");
    expect(sources(one, 8000)).toEqual([OFFICE, "198.51.100.50/32"]);
    expect(result.unchecked.map(({ source }) => source)).toEqual([`apps/coolify_server/${uuid}`]);
    expect(rowsOf(result.data.steps).at(-1).message).toContain("On one, two, only");
  });

  test("an application that would lose its database is named", async () => {
    const { coolify, plan } = await open({ withCoolify: true });
    coolify.server("localhost").ip = "203.0.113.1";
    coolify.addApplication({ name: "shop", env: { DATABASE_URL: "postgres://shop@203.0.113.2:5432/shop" } });
    const { data } = await plan({ port: 5432 });
    expect(data.dangers).toContainEqual(expect.stringMatching(/^shop connects .* of two.* add 203.0.113.1 /));
  });
});

test("Robot keeps a blocked address blocked, and refuses what its ten IPv4 rules cannot say", async () => {
  const { robot, plan, restrict } = await open({ withRobot: true });
  const input = [
    { ip_version: "ipv4", src_ip: "192.0.2.66", action: "discard" },
    { ip_version: "ipv4", protocol: "tcp", dst_port: "1-1024", action: "accept" },
  ];
  const firewall = {
    status: "active",
    filter_ipv6: true,
    whitelist_hos: true,
    rules: { input, output: [{ action: "accept" }] },
  };
  const server = robot.addServer({ name: "db", firewall });
  const many = Array.from({ length: 8 }, (_, index) => `192.0.2.${index}`);
  expect((await plan({ allow: many })).message).toContain("would need 11 rules");
  expect((await plan({ allow: ["2001:db8::1"] })).message).toContain("Add an IPv4 address");

  await restrict({ servers: ["db"], allow: ["192.0.2.7", "192.0.2.66", "2001:db8::1"] });
  expect(["192.0.2.7", "192.0.2.8", "192.0.2.66"].map((ip) => passes(server, ip, 22))).toEqual([
    true,
    false,
    false,
  ]);
  await restrict({ servers: ["db"], allow: ["192.0.2.8"] });
  expect(["192.0.2.7", "192.0.2.8"].map((ip) => passes(server, ip, 22))).toEqual([false, true]);
  expect([passes(server, "192.0.2.7", 80), server.firewall.rules.input.length]).toEqual([true, 4]);
});

test("killed at each step, ends as if undisturbed", async () => {
  const kills = await expectSameEndAfterEachKill(async () => {
    const world = await open({ withRobot: true });
    world.hetzner.addFirewall({ name: "all", rules: [tcp("22")], applied_to: byLabel("env=prod") });
    const server = world.robot.addServer({ name: "db" });
    const plan = await world.plan({ servers: ["db", "one"] });
    const stateOf = () => [world.rules(), world.sources(world.one, 22), server.firewall.rules];
    return { stack: world, plan, stateOf };
  });
  expect(kills).toBe(4);
});
