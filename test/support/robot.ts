import { expect, onTestFinished } from "vitest";
import { startRobot } from "../../sandbox/robot/index.ts";
import { seedDemo } from "../../sandbox/robot/seed.ts";
import { openStack } from "./stack.ts";

/** A simulator for the length of one test, which fails if a request departs from the route table. */
export async function startTestRobot(options) {
  const sim = await startRobot(options);
  onTestFinished(async () => {
    await sim.close();
    expect(sim.violations).toEqual([]);
  });
  return sim;
}

export function robotConnection(sim) {
  return { provider: "robot", url: sim.url, user: sim.user, token: sim.password };
}

/** The demo data behind a connection named `metal`. Operations are given without `robot.`. */
export async function openRobot({ settings, empty = false, ...options } = {}) {
  const sim = await startTestRobot(options);
  if (!empty) seedDemo(sim);
  const stack = openStack({ metal: { ...robotConnection(sim), ...settings } });
  const write = (name, args, more) => stack.write(`robot.${name}`, args, more);
  const settle = (result, more) => (result.outcome === "planned" ? stack.apply(result, more) : result);
  return {
    ...stack,
    sim,
    write,
    read: (name, args, more) => stack.read(`robot.${name}`, args, more),
    /** Writes, and applies the plan if there is one. */
    run: async (name, args, more) => settle(await write(name, args, more), more),
    undo: async ({ change }) => settle(await stack.call("undo", { change })),
    writes: () => sim.requests.filter(({ mutating }) => mutating),
  };
}

export async function robotSubject(secret) {
  const sim = await startTestRobot();
  const server = sim.addServer({ name: "db" });
  sim.arm(server, "rescue", { password: secret });
  const server_number = String(server.server_number);
  const ref = `up/dedicated_server/${server_number}`;
  const readBoot = (operation) => ["read_operation", { operation, args: { server_number } }];
  return {
    sim,
    connection: robotConnection(sim),
    kind: "dedicated_server",
    read: ["find", { kind: "dedicated_server" }],
    write: [
      "write_operation",
      { operation: "robot.rename_server", args: { server_number, server_name: "db-new" } },
    ],
    applied: async () => server.server_name === "db-new",
    showSecret: ["robot.get_boot", "robot.get_rescue", "robot.get_last_rescue"].map(readBoot),
    withId: (id) => ["get", { target: `up/dedicated_server/${id}` }],
    readWhole: ["get", { target: ref, view: "full" }],
    hugeBody: (text) => ({ server: { server_number: server.server_number, custom_field: text } }),
    grow: async (count) => {
      for (let index = 0; index < count; index++) sim.addServer({ name: `node-${index}` });
    },
  };
}
