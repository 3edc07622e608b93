import { expect, test } from "vitest";
import { openStack, rowsOf } from "./support/stack.ts";
import { startTestDemo } from "./support/whole-demo.ts";

const GIB = 2 ** 30;

async function openDemo(options, settings = {}) {
  const demo = await startTestDemo(options);
  const connections = Object.entries(demo.connections).map(([name, each]) => [
    name,
    { ...each, ...settings[name] },
  ]);
  const { call } = openStack(Object.fromEntries(connections), { env: demo.env });
  const report = async (args) => {
    const result = await call("report", { topic: "capacity", ...args });
    const machines = rowsOf(result.data.machines);
    const byName = Object.fromEntries(machines.map((row) => [row.machine, row]));
    return { ...result, machines, byName, largest: rowsOf(result.data.largest) };
  };
  return { ...demo.simulators, call, report };
}

test("a machine that three connections know has one row, with what each of them knows", async () => {
  const { report } = await openDemo();
  const { machines, byName, largest, next } = await report();
  expect(machines.map(({ machine }) => machine).sort()).toEqual([
    "db-1",
    "db-2",
    "home",
    "tools",
    "web-1",
    "web-2",
  ]);
  expect(byName["web-2"]).toMatchObject({
    ref: expect.stringMatching(/^prod\/server\//),
    state: "unknown",
    disk_gb: 40,
    memory_gib: 4,
    cores: 2,
    cpu_percent: expect.any(Number),
    lower_bounds: ["disk", "memory"],
  });
  expect(byName.home).toMatchObject({ state: "ok", disk_used_gb: 228, memory_gib: 32, cpu_percent: 9 });
  expect(largest).toContainEqual(
    expect.objectContaining({
      machine: "tools",
      application: "intranet",
      name: "intranet_pages",
      disk_gb: 0.64,
    }),
  );
  expect(largest).toContainEqual(
    expect.objectContaining({ machine: "web-2", application: "analytics", type: "container" }),
  );
  expect(next).toBeUndefined();
  expect((await report({ connection: "box" })).machines).toMatchObject([{ machine: "tools", disk_gb: 40 }]);
});

test("nearly full machines come first, with the calls that help", async () => {
  const { report, call, docker } = await openDemo();
  docker.addImage("example/huge:1", { size: 33e9 });
  docker.addContainer({ name: "hungry", memoryUsage: 3.4 * GIB });
  const { machines, largest, message, next } = await report();
  expect(machines[0]).toMatchObject({ machine: "tools", state: "nearly_full" });
  expect(message).toMatch(/Nearly full: tools \(disk 9\d%, memory 9\d%\)/);
  expect(largest[0]).toMatchObject({ type: "image", name: "example/huge:1", application: null, disk_gb: 33 });

  const [prune, resize] = next;
  expect(prune.args).toMatchObject({ operation: "docker.prune_unused", connection: "box" });
  expect(JSON.stringify(await call(prune.tool, prune.args))).toContain("example/huge:1");
  expect(resize.args).toMatchObject({
    operation: "stack.resize_server",
    args: { server: machines[0].ref, server_type: "cx33", upgrade_disk: true },
  });
  expect((await call(resize.tool, resize.args)).outcome).toBe("planned");
});

test("what is not measured is unknown, with the way to learn it", async () => {
  const denied = { box: { deny: ["docker.get_disk_usage"] }, home: { deny: ["hub.system_load"] } };
  const { report } = await openDemo({ dockerOnServers: false }, denied);
  const { byName, unchecked } = await report();
  expect(byName["web-2"]).toMatchObject({
    state: "unknown",
    disk_gb: 40,
    disk_used_gb: null,
    memory_used_gib: null,
  });
  expect(byName.tools).toMatchObject({ disk_used_gb: null, lower_bounds: ["memory"] });
  expect(byName.home).toMatchObject({ state: "unknown", disk_gb: null });
  expect(unchecked).toEqual(
    expect.arrayContaining([
      { source: "web-1, web-2", message: expect.stringContaining("need a Docker connection") },
      { source: "tools", message: expect.stringContaining("docker.get_disk_usage is not allowed") },
      expect.objectContaining({ source: "home", reason: "capability" }),
    ]),
  );
});
