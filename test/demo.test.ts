import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { cli, cliJson, connectMcp, startProgram } from "./support/program.ts";
import { rowsOf, scratchDir } from "./support/stack.ts";

async function bringUp(env = { STACKHAND_DATA_DIR: scratchDir(), TMPDIR: scratchDir() }) {
  const { child, done } = startProgram(["demo", "up"], env);
  await new Promise((ready) =>
    child.stdout.on("data", (chunk) => String(chunk).includes("The stack is up") && ready()),
  );
  const end = (signal) => child.kill(signal) && done;
  return { env, end, demo: (...args) => cliJson(["demo", ...args], env) };
}

test("commands share the stack that demo up keeps, and it leaves nothing behind", async () => {
  const { env, end, demo } = await bringUp();
  const [fix] = (await demo("diagnose", "blog.example.com")).next;
  const { change } = await demo(fix.tool, fix.args.action, ...fix.args.targets);
  expect((await demo("diagnose", "blog.example.com")).data.findings.rows).toEqual([]);
  expect((await demo("undo", change)).data.diff.rows).toEqual([["status", "running", "off"]]);
  expect(await cli(["demo", "up"], env)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("already up"),
  });

  expect((await end("SIGINT")).code).toBe(0);
  expect([env.STACKHAND_DATA_DIR, env.TMPDIR].flatMap((folder) => readdirSync(folder))).toEqual([]);
});

test("the status page's container is killed for memory until it is updated", async () => {
  const { demo } = await bringUp();
  const findings = async () => rowsOf((await demo("diagnose", "status.example.com")).data.findings);
  expect((await findings())[0]).toMatchObject({
    ref: "box/container/intranet-status-1",
    evidence: expect.stringContaining("running out of memory"),
    untrusted_log: "Loading 2,400,000 past checks into memory",
  });
  const service = ["project=intranet", "service=status", "--connection", "box"];
  const { change, confirm } = await demo("write_operation", "docker.update_compose_service", ...service);
  expect((await demo("apply", change, "--confirm", confirm)).outcome).toBe("ok");
  expect(await findings()).toEqual([]);
});

test("an agent's plan in the demo is approved from the command line", async () => {
  const { env, demo } = await bringUp();
  const { call } = await connectMcp({ ...env, STACKHAND_CAPABILITY: "write" }, { args: ["demo", "mcp"] });
  const { change, confirm } = await call("write_operation", {
    operation: "hetzner.delete_volume",
    args: { id: "old-uploads" },
  });
  expect((await call("apply", { change, confirm })).reason).toBe("capability");
  expect((await cli(["demo", "changes", change], env)).stdout).toContain(`stackhand demo approve ${change}`);
  expect((await demo("approve", change, "--confirm", confirm)).outcome).toBe("ok");
  expect((await call("changes", { change })).outcome).toBe("ok");
});

test("a demo that was killed is not joined, and does not block the next", async () => {
  const { env, end, demo } = await bringUp();
  await end("SIGKILL");
  expect((await demo("get", "prod/server/41000005")).data.status).toBe("running");
  await bringUp(env);
  expect((await demo("get", "prod/server/41000005")).data.status).toBe("off");
});

test("a dotted name sets one member of an argument", async () => {
  const form = ["form.BUDGET_EMAIL=me@example.com", "form.BUDGET_PASSWORD={{generate}}"];
  const { data } = await cliJson(["demo", "write_operation", "hub.install_app", "appUrn=budget", ...form], {
    STACKHAND_DATA_DIR: scratchDir(),
  });
  expect(rowsOf(data.diff).slice(1)).toEqual([
    { field: "BUDGET_EMAIL", before: null, after: "me@example.com" },
    { field: "BUDGET_PASSWORD", before: null, after: "***" },
  ]);
});
