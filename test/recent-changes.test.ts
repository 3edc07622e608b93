import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LOCAL_AGENT } from "../src/engine/runtime/caller.ts";
import { callTool } from "../src/tools/call.ts";
import { HOUR_MS, openContainerStack } from "./support/container-stack.ts";
import { openStack, rowsOf } from "./support/stack.ts";
import { startTestDemo } from "./support/whole-demo.ts";

const SHOP = "shop.example.com";

async function openDemo() {
  // These tests break an application in Coolify's record, which its server's containers would overrule.
  const demo = await startTestDemo({ dockerOnServers: false });
  const connections = Object.entries(demo.connections).map(([name, { tokenEnv, ...connection }]) => [
    name,
    { ...connection, token: demo.env[tokenEnv] },
  ]);
  const stack = openStack(Object.fromEntries(connections), { env: { STACKHAND_PROBES: "off" } });
  const run = async (tool, args) => {
    const result = await stack.call(tool, args);
    const done = result.outcome === "planned" ? await stack.apply(result) : result;
    expect(done.outcome, done.message).toBe("ok");
    return done.change;
  };
  const diagnose = async (target = SHOP) => {
    const { data, next = [] } = await stack.call("diagnose", { target });
    return { ...rowsOf(data.findings)[0], undo: next.find(({ tool }) => tool === "undo")?.args.change };
  };
  const write = (operation, args) => run("write_operation", { operation, args });
  return { ...demo.simulators, ...stack, run, write, diagnose };
}

/** The simulator's periodic check would otherwise put the status of the running container back. */
function markExited(application) {
  Object.defineProperty(application, "status", { get: () => "exited:unhealthy", set() {} });
}

function advanceClock(ms) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

describe("a cause names the change before it", () => {
  test("on its own resource, before a later one on its path, and not one on another application", async () => {
    const { run, write, diagnose } = await openDemo();
    const change = await run("control", { targets: ["shop"], action: "stop" });
    await write("hetzner.change_zone_rrset_ttl", {
      id_or_name: "example.com",
      rr_name: "shop",
      rr_type: "A",
      ttl: 900,
    });
    await run("control", { targets: ["blog"], action: "stop" });
    expect(await diagnose()).toMatchObject({
      changed: expect.stringMatching(new RegExp(`^\\d min ago: stop .*shop.* \\(${change}\\)$`)),
      undo: change,
    });
  });

  test("if that set a variable", async () => {
    const { run, diagnose, coolify } = await openDemo();
    const change = await run("set_env", { targets: ["shop"], set: { API_SECRET: "kept-out-of-results-1" } });
    markExited(coolify.application("shop"));
    const { changed, undo } = await diagnose();
    expect([changed, undo]).toEqual([expect.stringContaining(change), change]);
    expect(changed).not.toContain("kept-out");
  });

  test("if that deleted the domain's record, but not for another domain", async () => {
    const { write, diagnose } = await openDemo();
    const change = await write("hetzner.delete_zone_rrset", {
      id_or_name: "example.com",
      rr_name: "shop",
      rr_type: "A",
    });
    expect(await diagnose()).toMatchObject({
      hop: "record",
      changed: expect.stringContaining(change),
      undo: change,
    });
    for (const other of ["crm.example.com", "example.com"])
      expect((await diagnose(other)).undo).toBeUndefined();
  });

  test("if that took the domain off its application", async () => {
    const { write, diagnose } = await openDemo();
    const change = await write("coolify.update_application", {
      uuid: "shop",
      domains: "https://store.example.com",
    });
    expect((await diagnose()).changed).toContain(change);
  });

  test("if that closed the firewall", async () => {
    const { write, diagnose, hetzner } = await openDemo();
    const { id } = hetzner.project.firewalls[0];
    const change = await write("hetzner.set_firewall_rules", { id: String(id), rules: [] });
    expect(await diagnose()).toMatchObject({ hop: "firewall", undo: change });
  });

  test("by the time at which a plan ran, and for 24 hours", async () => {
    const { call, apply, diagnose } = await openDemo();
    const plan = await call("control", { targets: ["web-1"], action: "stop" });
    advanceClock(20 * HOUR_MS);
    const { change } = await apply(plan);
    advanceClock(10.5 * HOUR_MS);
    expect((await diagnose()).changed).toMatch(new RegExp(`^10 h ago: .*${change}`));
    advanceClock(14 * HOUR_MS);
    expect(await diagnose()).not.toHaveProperty("changed");
  });
});

describe("a change is named, but its undo is not offered", () => {
  test("if it is only on the cause's path", async () => {
    const { write, diagnose, coolify } = await openDemo();
    const rrset = { id_or_name: "example.com", rr_name: "shop", rr_type: "A" };
    const change = await write("hetzner.change_zone_rrset_ttl", { ...rrset, ttl: 900 });
    markExited(coolify.application("shop"));
    expect(await diagnose()).toMatchObject({ changed: expect.stringContaining(change), undo: undefined });
  });

  test("if that would delete the resource", async () => {
    const { write, diagnose, coolify } = await openDemo();
    const change = await write("coolify.create_dockerimage_application", {
      name: "crm",
      project_uuid: coolify.state.projects[0].uuid,
      server_uuid: coolify.state.servers[0].uuid,
      environment_name: "production",
      docker_registry_image_name: "nginx",
      ports_exposes: "80",
    });
    expect(await diagnose("crm")).toMatchObject({
      changed: expect.stringContaining(change),
      undo: undefined,
    });
  });

  test("if that would change another application too", async () => {
    const { run, diagnose, coolify } = await openDemo();
    const change = await run("set_env", { targets: ["shop", "blog"], set: { LOG_LEVEL: "trace" } });
    markExited(coolify.application("shop"));
    expect(await diagnose()).toMatchObject({ changed: expect.stringContaining(change), undo: undefined });
  });
});

test("a plan, a failed change and an undone one are left out", async () => {
  const { call, run, write, diagnose, coolify } = await openDemo();
  const undone = await write("coolify.update_application", { uuid: "shop", description: "Shop" });
  const undo = await run("undo", { change: undone });
  coolify.application("shop").sim.nextDeployments.push("build_fails");
  expect((await call("deploy", { targets: ["shop"] })).outcome).toBe("failed");
  const plan = await call("write_operation", {
    operation: "coolify.delete_application",
    args: { uuid: "shop" },
  });
  expect(plan.outcome).toBe("planned");
  markExited(coolify.application("shop"));
  expect((await diagnose()).changed).toContain(undo);
});

test("a caller sees only the changes that the journal shows it, and gets no undo that it may not run", async () => {
  const { run, engine } = await openDemo();
  const change = await run("control", { targets: ["shop"], action: "stop" });
  const diagnoseAs = async (permissions) =>
    JSON.stringify(
      await callTool(
        engine,
        "diagnose",
        { target: SHOP },
        { caller: { ...LOCAL_AGENT, id: "key", permissions } },
      ),
    );
  const limited = await diagnoseAs({ capability: "write", allow: ["*.list_*", "*.get_*"] });
  expect([limited.includes("has exited"), limited.includes(change)]).toEqual([true, false]);
  const reader = await diagnoseAs({ capability: "read" });
  expect([reader.includes(change), reader.includes('"undo"')]).toEqual([true, false]);
});

test("without a change, a cause names the last deployment", async () => {
  const { diagnose, coolify } = await openDemo();
  const shop = coolify.application("shop");
  const last = coolify.state.deployments.findLast(({ sim }) => sim.application === shop);
  last.created_at = new Date(Date.now() - 3.5 * HOUR_MS).toISOString();
  markExited(shop);
  expect((await diagnose()).changed).toBe(`3 h ago: deployment of shop (${last.commit.slice(0, 7)})`);
});

test.each([
  [1.5 * HOUR_MS, "90 min ago: creation of the container shop"],
  [30 * HOUR_MS, undefined],
])("a container that is %i ms old gives %j", async (ageMs, expected) => {
  const { add, findings } = await openContainerStack(
    { shop: "shop:3000" },
    { proxy: { ageMs: 50 * HOUR_MS } },
  );
  add("shop", { state: "exited", exitCode: 1, ageMs });
  expect((await findings(SHOP))[0].changed).toBe(expected);
});
