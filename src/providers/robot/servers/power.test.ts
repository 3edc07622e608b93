import { describe, expect, test } from "vitest";
import { openRobot } from "../../../../test/support/robot.ts";
import { CallScope } from "../../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../../engine/runtime/caller.ts";
import { revealChange } from "../../../engine/secrets/reveal.ts";

const DB = { server_number: "db-1" };

async function setUp(facts = {}) {
  const robot = await openRobot();
  const server = Object.assign(robot.sim.server("db-1"), facts);
  return { ...robot, server, control: (action) => robot.call("control", { targets: ["db-1"], action }) };
}

describe("control", () => {
  test("stops and starts, and sends nothing if the power is already as requested", async () => {
    const { control, server, writes } = await setUp();
    for (const action of ["start", "stop", "stop"]) expect((await control(action)).outcome).toBe("ok");
    expect(server).toMatchObject({ running: false, resets: ["power"] });
    expect(await control("restart")).toMatchObject({ outcome: "refused", reason: "conflict" });
    expect((await control("start")).outcome).toBe("ok");
    expect(server.running).toBe(true);
    expect(writes()).toHaveLength(2);
  });

  test("never presses the power button blindly", async () => {
    const { control, write, server } = await setUp({ reportsPower: false });
    expect(await control("stop")).toMatchObject({ outcome: "refused", reason: "unsupported" });
    expect(await control("start")).toMatchObject({ outcome: "accepted", verification: "unavailable" });
    expect((await write("reset_server", { ...DB, type: "power" })).outcome).toBe("planned");
    expect(server).toMatchObject({ running: true, resets: [] });
  });

  test("does not claim a restart that Robot cannot show", async () => {
    const { control, sim } = await setUp({ bootKinds: [] });
    expect(await control("restart")).toMatchObject({ outcome: "accepted", verification: "unavailable" });
    sim.inject({ kind: "drop", apply: true, mutating: true });
    expect((await control("restart")).outcome).toBe("indeterminate");
  });

  test("does not fall back on a harder reset", async () => {
    const { control } = await setUp({ resetTypes: ["hw", "man"] });
    expect(await control("restart")).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining("hw, man"),
    });
  });
});

test.each(["hw", "power_long", "man"])("the reset %s is planned", async (type) => {
  const { write } = await setUp();
  expect(await write("reset_server", { ...DB, type })).toMatchObject({ data: { effect: "destructive" } });
});

describe("with an installer armed", () => {
  test.each([
    ["restart", true],
    ["stop", true],
    ["start", false],
  ])("%s is a plan that warns of the wipe", async (action, running) => {
    const { control, sim, server, writes } = await setUp({ running });
    sim.arm(server, "linux");
    const plan = await control(action);
    expect(plan).toMatchObject({ outcome: "planned", confirm: expect.stringContaining("installer armed") });
    expect(plan.data.dangers[0]).toContain("WIPES THE DISKS");
    expect(writes()).toEqual([]);
  });

  test("so is the undo of a stop", async () => {
    const { control, call, sim, server } = await setUp();
    const { change } = await control("stop");
    sim.arm(server, "vnc");
    expect((await call("undo", { change })).outcome).toBe("planned");
  });

  test.each(["linux", "rescue"])("a plan from before %s was armed is stale", async (kind) => {
    const { write, apply, sim, server } = await setUp();
    const plan = await write("reset_server", { ...DB, type: "hw" });
    sim.arm(server, kind);
    expect(await apply(plan)).toMatchObject({ outcome: "refused", reason: "stale" });
    expect(server.resets).toEqual([]);
  });

  test("no reset is sent if the boot configuration cannot be read", async () => {
    const { control, sim, writes } = await setUp();
    sim.inject({ kind: "reply", status: 500, path: /^\/boot/, times: 3 });
    expect((await control("restart")).outcome).toBe("failed");
    expect(writes()).toEqual([]);
  });
});

describe("arming", () => {
  test.each([false, true])("keeps the password for a person alone (reply lost: %s)", async (lost) => {
    const { run, read, call, apply, control, engine, sim, server } = await setUp();
    if (lost) sim.inject({ kind: "drop", apply: true, mutating: true });
    const result = await run("activate_rescue", { ...DB, os: "linux" });
    const { password } = server.armed;
    const seen = [
      result,
      await read("get_boot", DB, { select: "rescue.password" }),
      await call("changes", { change: result.change }),
      await apply(await control("restart")),
      await read("get_last_rescue", DB),
    ];
    expect(seen.map(({ outcome }) => outcome)).toEqual(Array(5).fill("ok"));
    expect(server.bootedFrom).toBe("rescue");
    expect(JSON.stringify(seen)).not.toContain(password);

    const scope = new CallScope(engine, { caller: { ...LOCAL_AGENT, person: true } });
    expect(await revealChange(scope, result.change)).toEqual({ rescue_password: password });
    expect(await call("undo", { change: result.change })).toMatchObject({ reason: "stale" });
  });

  test("names the valid choices, and a boot that is already armed", async () => {
    const { write, sim, server } = await setUp();
    const args = { ...DB, dist: "Debian", lang: "en" };
    expect((await write("activate_linux", args)).message).toContain("Debian 13 base");
    sim.arm(server, "rescue");
    expect(await write("activate_linux", args)).toMatchObject({ outcome: "refused", reason: "conflict" });
  });

  test("an installer again through undo is planned", async () => {
    const { write, call, sim, server } = await setUp();
    sim.arm(server, "linux");
    const { change, outcome } = await write("deactivate_linux", DB);
    expect(outcome).toBe("ok");
    expect((await call("undo", { change })).outcome).toBe("planned");
  });
});
